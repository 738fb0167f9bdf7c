"""`graphcue doctor`: each check says what is so, or what is wrong and how to mend it."""

from collections.abc import Iterator

from graphcue.environment import Environment
from graphcue.errors import GraphcueError
from graphcue.status import status
from graphcue.store import Record, Store
from graphcue.studio import backend, control
from graphcue.studio.client import Json, Project, Studio
from graphcue.studio.interface import parse_interface

Finding = tuple[bool, str]


def examine(env: Environment, project_id: int | None) -> Iterator[Finding]:
    try:
        store = Store(env.folder)
        running = store.server_running()
        yield (
            running,
            f"A server is running on {env.folder}."
            if running
            else (f"No server is running on {env.folder}. Run `graphcue serve` with the same MODEL_DIR."),
        )
        studio = Studio(env)
        yield True, f"Label Studio at {studio.url} takes the token, as {studio.user()['email']}."
    except GraphcueError as error:
        yield False, str(error)
        return
    for number in (
        [project_id] if project_id else [one for one in store.projects() if not store.project(one).get("leaving")]
    ):
        try:
            findings = _examine_project(Project(studio, number), store.project(number))
            yield from ((fine, f"Project {number}: {words}") for fine, words in findings)
        except GraphcueError as error:
            yield False, f"Project {number}: {error}"


def _examine_project(project: Project, record: Record) -> Iterator[Finding]:
    state, (versions, backends), settings = project.read(), project.models(), record.settings
    interface = parse_interface(state["label_config"], settings.question)
    yield True, f"the interface asks {interface.name!r}, with {len(interface.classes)} classes."
    control.refuse_takeover(record, control.other_model(record, state, versions, backends))
    now = status(record)
    yield now["state"] != "error", now["message"]
    yield from ((True, notice) for notice in now["notices"])
    mend = f"graphcue settings {record.id} --set paused=false" if settings.paused else f"graphcue connect {record.id}"
    for name, value in control.needed(settings).items():
        fine = state[name] == value
        yield fine, f"{name} is {state[name]!r}." + ("" if fine else f" It must be {value!r}. Run: {mend}")
    if now.get("window"):
        count = (
            versions.get(state["model_version"], 0)
            if (state["model_version"] or "").startswith(record.store.prefix)
            else 0
        )
        yield bool(count), f"the active version has {count} of our predictions." + ("" if count else f" Run: {mend}")
    yield from _examine_route_back(project, record, backend.find(record, backends))


def _examine_route_back(project: Project, record: Record, ours: Json | None) -> Iterator[Finding]:
    if ours is None:
        yield True, "graphcue polls, so Label Studio needs no route to it."
        return
    ours = project.studio.call("GET", f"/api/ml/{ours['id']}")  # this makes Label Studio call us
    if ours["state"] in ("DI", "ER"):
        remedy = f"Start `graphcue serve` there, or run: graphcue connect {record.id} --backend-url URL."
        yield False, f"Label Studio cannot use {ours['url']}. {remedy} {ours['error_message'] or backend.LOCAL_REMEDY}"
    else:
        yield True, f"Label Studio reaches graphcue at {ours['url']}."
    if not any(hook["is_active"] for hook in backend.webhooks(project, ours["url"])):
        yield False, f"there is no active webhook, so graphcue notices labels later. {backend.LOCAL_REMEDY}"
