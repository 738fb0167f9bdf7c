"""Taking tasks out of everyone's queue, by setting their overlap to 0, and putting them back."""

from collections.abc import Callable, Iterable

from graphcue.store import Record
from graphcue.studio.client import Json, StudioError
from graphcue.studio.mirror import Mirror

Progress = Callable[[int, int], None]


def held(record: Record) -> dict[int, int]:
    """For each task that we hold, the overlap that it had."""
    return {row["task"]: row["overlap"] for row in record.rows("holds")}


def hold(mirror: Mirror, record: Record, tasks: list[int], progress: Progress) -> None:
    """Recorded first: a crash may leave a record with no hold, never a hold that we cannot undo."""
    overlaps = {task: mirror.tasks[task].overlap for task in tasks}
    record.write("holds", [{"task": task, "overlap": overlap} for task, overlap in overlaps.items() if overlap])
    for done, task in enumerate(tasks):
        progress(done, len(tasks))
        _set_overlap(mirror, task, 0)


def release(mirror: Mirror, record: Record, overlaps: dict[int, int], progress: Progress) -> None:
    for done, (task, overlap) in enumerate(overlaps.items()):
        progress(done, len(overlaps))
        if task in mirror.tasks:
            _set_overlap(mirror, task, overlap)
        record.delete("holds", "task = ?", task)


def _set_overlap(mirror: Mirror, task: int, overlap: int) -> None:
    """With overlap 0 any recount marks a task finished, so one that nobody answered is unmarked as well."""
    values: Json = {"overlap": overlap} | ({} if mirror.tasks[task].annotations else {"is_labeled": False})
    try:
        mirror.project.studio.call("PATCH", f"/api/tasks/{task}/", values)
    except StudioError as error:
        if error.status != 404:
            raise
    mirror.note(task, **values)


def create_held(mirror: Mirror, record: Record, tasks: Iterable[Json]) -> None:
    """Tasks that are held from their first moment. One request each: a bulk import resets the overlap."""
    if record.get("held_after") is None:  # their ids are not known yet, so this is the record of their holds
        record.put(held_after=max(mirror.tasks, default=0))
    for data in tasks:
        body = {"project": record.id, "data": data, "overlap": 0}
        mirror.project.studio.call("POST", "/api/tasks/", body)


def adopt_created(mirror: Mirror, record: Record) -> None:
    if (after := record.get("held_after")) is not None:
        new = [task for task, state in mirror.tasks.items() if task > after and state.overlap == 0]
        with record.store.transaction():
            record.write("holds", [{"task": task, "overlap": 1} for task in new])
            record.put(held_after=None)
