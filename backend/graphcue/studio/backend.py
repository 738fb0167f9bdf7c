"""Our entry on the project's Model page: its registration, its webhook, and the settings in its box."""

import base64
import json

from graphcue.errors import GraphcueError
from graphcue.settings import Settings, parse_box
from graphcue.store import Record
from graphcue.studio.client import Json, Project, StudioError
from graphcue.studio.control import is_ours

# Not PROJECT_UPDATED: each of our own version switches would wake us.
ACTIONS = ["TASKS_CREATED", "TASKS_DELETED"]
ACTIONS += ["ANNOTATION_CREATED", "ANNOTATIONS_CREATED", "ANNOTATION_UPDATED", "ANNOTATIONS_DELETED"]
LOCAL_REMEDY = (
    "For a local address, start Label Studio with ML_BLOCK_LOCAL_IP=false and SSRF_PROTECTION_ENABLED=false. "
    "Or leave out the backend URL: graphcue then polls."
)


def find(record: Record, backends: list[Json]) -> Json | None:
    known = record.get("backend", {}).get("id")
    return next((backend for backend in backends if backend["id"] == known or is_ours(record, backend)), None)


def box_text(settings: Settings) -> str:
    """Text, since Label Studio shows an object as [object Object]. The strategy is always there, to be edited."""
    return json.dumps({"strategy": settings.strategy} | settings.chosen(), ensure_ascii=False)


def register(project: Project, record: Record, url: str) -> None:
    """Add us to the Model page, or move our entry to this URL."""
    url, existing = url.rstrip("/"), find(record, project.models()[1])
    if existing is not None and existing["url"].rstrip("/") != url:
        remove(project, record)
    if existing is None or existing["url"].rstrip("/") != url:
        try:
            project.studio.call("POST", "/api/ml/", _form(record, url) | {"title": "graphcue"})
        except StudioError as error:
            remedy = f"Check that `graphcue serve` runs and that Label Studio can reach it there. {LOCAL_REMEDY}"
            raise GraphcueError(f"Label Studio did not accept the backend URL {url}. {remedy} ({error})") from None
    record.put(backend=None)  # the next round sets up the webhook and the box


def _form(record: Record, url: str) -> Json:
    """The password opens only this project's protocol calls, and takes the place of any that the admin typed."""
    return {
        "project": record.id,
        "url": url,
        "auth_method": "BASIC_AUTH",
        "basic_auth_user": f"project-{record.id}",
        "basic_auth_pass": record.store.secret("protocol", record.id),
        "extra_params": box_text(record.settings),
    }


def read_box(record: Record, backend: Json) -> None:
    """Adopt what the admin saved in the box. Only the saved form counts, never a /setup call."""
    known = record.get("backend")
    if known is not None and known["box"] == backend["extra_params"]:
        return
    with record.store.transaction():
        try:
            typed = parse_box(backend["extra_params"])
            # The box holds all the settings; but a new one, perhaps empty, adds to those made before it.
            record.change_settings(typed if known is None else dict.fromkeys(record.get("settings", {})) | typed)
        except GraphcueError as error:
            record.put(refused=str(error))
        if known is not None:
            record.put(backend=known | {"box": backend["extra_params"]})


def write_box(project: Project, record: Record, backend: Json) -> None:
    """Show the saved settings in the box. At first sight of our entry, also narrow its secret and its webhook."""
    known = record.get("backend")
    if known is not None and _means(backend["extra_params"]) == record.settings:
        return
    form = _form(record, backend["url"])
    project.studio.call("PATCH", f"/api/ml/{backend['id']}", form)
    webhook = known["webhook"] if known else _narrow_webhook(project, record, backend["url"])
    record.put(backend={"id": backend["id"], "url": backend["url"], "box": form["extra_params"], "webhook": webhook})


def _means(box: object) -> Settings | None:
    try:
        return Settings.of(parse_box(box))
    except GraphcueError:
        return None


def webhooks(project: Project, url: str) -> list[Json]:
    hooks = project.studio.call("GET", "/api/webhooks/", project=project.id)
    return [hook for hook in hooks if hook["url"] == f"{url.rstrip('/')}/webhook"]


def _narrow_webhook(project: Project, record: Record, url: str) -> bool:
    """The one that Label Studio makes sends everything, with no credential. False where it made none."""
    pair = base64.b64encode(f"project-{record.id}:{record.store.secret('webhook', record.id)}".encode()).decode()
    values = {"headers": {"Authorization": f"Basic {pair}"}, "send_payload": False, "send_for_all_actions": False}
    hooks = webhooks(project, url)
    for hook in hooks:
        project.studio.call("PATCH", f"/api/webhooks/{hook['id']}/", values | {"actions": ACTIONS, "is_active": True})
    return bool(hooks)


def remove(project: Project, record: Record) -> None:
    backend = find(record, project.models()[1])
    if url := (backend or record.get("backend", {})).get("url"):
        for hook in webhooks(project, url):
            project.studio.call("DELETE", f"/api/webhooks/{hook['id']}/")
    if backend is not None:
        project.studio.call("DELETE", f"/api/ml/{backend['id']}")
    record.put(backend=None)
