"""The project settings that our order depends on: recorded, repaired in each round, and restored."""

from typing import Any

from graphcue.errors import GraphcueError
from graphcue.settings import Settings
from graphcue.store import Record
from graphcue.studio.client import Json, Project

DEFAULTS = {"sampling": "Sequential sampling", "show_collab_predictions": True, "model_version": ""}


class OtherModel(GraphcueError):
    pass


def needed(settings: Settings) -> Json:
    values: Json = {"sampling": "Uncertainty sampling", "show_collab_predictions": settings.prefill}
    # A skipped question was asked all the same, so it must not go to someone else.
    return values | {"skip_queue": "IGNORE_SKIPPED"} if settings.limited else values


def other_model(record: Record, state: Json, versions: dict[str, int], backends: list[Json]) -> str | None:
    """The name of the model that the project uses, unless that is ours or has nothing behind it."""
    name = state["model_version"] or ""
    theirs = [backend["title"] for backend in backends if not is_ours(record, backend)]
    return name if name and not name.startswith(record.store.prefix) and (name in versions or name in theirs) else None


def is_ours(record: Record, backend: Json) -> bool:
    """Label Studio stores the version that /setup returns, which proves that the backend's URL leads to us."""
    return (backend["model_version"] or "").startswith(record.store.prefix)


def refuse_takeover(record: Record, other: str | None) -> None:
    if other is not None and other != record.get("take_over"):
        whose = "another graphcue server" if other.startswith("graphcue-") else "another model"
        raise OtherModel(
            f"The project uses the predictions of {whose} ({other!r}), so graphcue is changing nothing. "
            f"To order the queue all the same, run: graphcue connect {record.id} --take-over"
        )


def remember(record: Record, state: Json, names: list[str]) -> None:
    """Record what these settings were before we first changed them."""
    original = record.get("original", {})
    if any(name not in original for name in names):
        record.put(original={name: state[name] for name in names} | original)


def enforce(project: Project, record: Record, state: Json, settings: Settings) -> None:
    """Mend all but `model_version`, which the window sets. `state` is updated to match."""
    wanted, original = needed(settings), record.get("original", {})
    let_go = "skip_queue" in original and "skip_queue" not in wanted
    wanted = wanted | {"skip_queue": original["skip_queue"]} if let_go else wanted
    changes = {name: value for name, value in wanted.items() if state[name] != value}
    remember(record, state, ["model_version", *changes])
    if changes:
        project.change(**changes)
        state |= changes | ({"model_version": ""} if changes.get("show_collab_predictions") is False else {})
    if let_go:
        record.put(original={name: value for name, value in original.items() if name != "skip_queue"})


def changes(record: Record, state: Json) -> list[dict[str, Any]]:
    pairs = record.get("original", {}).items()
    return [{"setting": name, "from": before, "to": state[name]} for name, before in pairs if before != state[name]]


def restore(project: Project, record: Record) -> None:
    state, (versions, backends) = project.read(), project.models()
    original = dict(record.get("original", {}))
    before = {"model_version": original.pop("model_version", "")}
    # A model that the admin has chosen since stays chosen, and one that is gone cannot be chosen.
    version = other_model(record, state, versions, backends) or other_model(record, before, versions, backends) or ""
    if original:
        project.change(**original)
    project.change(model_version=version)  # apart, since turning show_collab_predictions off clears it
