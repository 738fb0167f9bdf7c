"""A project's tasks and annotations, kept in step with Label Studio by reading only what changed."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from graphcue.studio import mirror_cache
from graphcue.studio.client import Json, Project, where

BRIEF = "id,data,overlap,is_labeled"  # twice as quick to read as WHOLE
# `include` also decides the fields of the annotations inside a task.
WHOLE = f"{BRIEF},created_at,updated_at,updated_by,annotations,result,was_cancelled,ground_truth,completed_by"
MARGIN = 2  # seconds: a change is stamped a moment before it can be read
SMALL_RANGE = 200


class Annotation(NamedTuple):
    author: Any
    result: Any
    skipped: bool
    ground_truth: bool
    at: float
    imported: bool  # it came with its task, so nobody was asked at that time


class Task(NamedTuple):
    data: Json
    overlap: int
    is_labeled: bool
    annotations: list[Annotation]  # oldest first

    @property
    def finished(self) -> bool:
        authors = {annotation.author for annotation in self.annotations if not annotation.skipped}
        return bool(self.annotations) and (self.is_labeled or len(authors) >= self.overlap)


def _seconds(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp()


def _task(reply: Json) -> Task:
    annotations = []
    for one in sorted(reply.get("annotations", []), key=lambda annotation: annotation["id"]):
        author, at = one["completed_by"], _seconds(one["created_at"])
        author = author.get("id") if isinstance(author, dict) else author
        imported = one.get("updated_by") is None  # Submit and Skip set it; an import does not
        annotations.append(Annotation(author, one["result"], one["was_cancelled"], one["ground_truth"], at, imported))
    return Task(reply["data"], reply["overlap"], reply["is_labeled"], annotations)


class Mirror:
    def __init__(self, project: Project, cache: Path, created_at: str) -> None:
        self.project, self._cache, self._created_at = project, cache, created_at
        self._cursor, stored = mirror_cache.load(cache, created_at)
        self.tasks = {
            task: Task(data, overlap, is_labeled, [Annotation(*one) for one in annotations])
            for task, (data, overlap, is_labeled, annotations) in stored
        }
        self.answered = {task for task, record in self.tasks.items() if record.annotations}
        #: Goes up when a task comes, goes or has its data edited; and when any annotation does.
        self.data_version = self.answers_version = 0
        self._unsaved: set[int] = set()
        self._miscount = 0  # by how much Label Studio's own count of annotations is off
        self._disagreed: tuple[int, int] | None = None
        self.in_doubt = False  # the counts differ, and only another sync can tell whether something was missed

    def sync(self, totals: Json, progress: Callable[[int], None]) -> None:
        """`totals` is the project as read just before."""
        if self._cursor is None:
            self._read_all(progress)
        since = datetime.fromtimestamp(self._cursor or 0, UTC).strftime(
            "%Y-%m-%dT%H:%M:%S.%fZ"
        )  # the one form it reads
        began, latest = self.project.studio.date, self._cursor or 0.0
        for reply in self.project.tasks(WHOLE, where("updated_at", "greater", since, "Datetime")):
            self._put(reply["id"], _task(reply))
            latest = max(latest, _seconds(reply["updated_at"]))
        self._cursor = max(self._cursor or 0, min(latest, (began or latest) - MARGIN))
        self._check(totals)

    def forget_cursor(self) -> None:
        """Read everything again next time. Some bulk actions change tasks and leave no stamp."""
        self._cursor = None

    def save(self) -> None:
        changes = {task: self.tasks.get(task) for task in self._unsaved}
        if mirror_cache.save(self._cache, self._created_at, self._cursor, changes, whole=len(self.tasks)):
            self._unsaved.clear()
        else:
            self._unsaved = set(self.tasks)

    def note(self, task: int, **values: Any) -> None:
        """A change that we just made ourselves."""
        self._put(task, self.tasks[task]._replace(**values))

    def _read_all(self, progress: Callable[[int], None]) -> None:
        latest, began = self.project.last_change(), self.project.studio.date
        found: dict[int, Task] = {}
        for reply in self.project.tasks(BRIEF):
            found[reply["id"]] = _task(reply)
            if len(found) % 5000 == 0:
                progress(len(found))
        for counter in ("total_annotations", "cancelled_annotations"):
            for reply in self.project.tasks(WHOLE, where(counter, "greater", 0)):
                found[reply["id"]] = _task(reply)
        self._replace(set(self.tasks), found)
        stamp = _seconds(latest) if latest else 0
        # After a long read the margin is spent, and going back would read a fresh import twice.
        quick = began is None or (self.project.studio.date or 0) - began < MARGIN
        self._cursor = min(stamp, (began or stamp) - MARGIN) if quick else stamp

    def _replace(self, old: Iterable[int], new: dict[int, Task]) -> None:
        for task in set(old) - set(new):
            self._put(task, None)
        for task, record in new.items():
            self._put(task, record)

    def _put(self, task: int, new: Task | None) -> None:
        old = self.tasks.get(task)
        if old == new:
            return
        self._unsaved.add(task)
        self.data_version += old is None or new is None or old.data != new.data
        self.answers_version += (old.annotations if old else []) != (new.annotations if new else [])
        self.answered.discard(task)
        if new is None:
            del self.tasks[task]
        else:
            self.tasks[task] = new
            self.answered.update([task] if new.annotations else [])

    def _annotations_of(self, tasks: Iterable[int]) -> int:
        return sum(not one.skipped for task in tasks for one in self.tasks[task].annotations)

    def _check(self, totals: Json) -> None:
        """Deletions and slow imports leave no fresh stamp, but they show in the totals."""
        theirs = totals["total_annotations_number"] or 0
        disagreement = (theirs, self._annotations_of(self.answered) + self._miscount)
        # While people label, the counts differ for a moment. A real difference shows twice, or on loading.
        differs = disagreement[0] != disagreement[1]
        lasting = differs and self._disagreed in (None, disagreement)
        self._disagreed, self.in_doubt = disagreement, differs and not lasting
        if lasting or (totals["task_number"] or 0) != len(self.tasks):
            self._mend(sorted(self.tasks), 0, 2**62)
            self._miscount = theirs - self._annotations_of(self.answered) if lasting else self._miscount

    def _mend(self, known: list[int], low: int, high: int) -> None:
        """Halve the ids from `low` up to `high` until the counts agree or the range is small enough to read."""
        span = [where("id", "greater_or_equal", low), where("id", "less", high)]
        counts = self.project.page("id", span, 1)
        if (counts["total"], counts["total_annotations"]) == (len(known), self._annotations_of(known)):
            return
        if min(counts["total"], len(known)) <= SMALL_RANGE:
            replies = self.project.tasks(WHOLE, *span)
            self._replace(known, {reply["id"]: _task(reply) for reply in replies})
            return
        half = len(known) // 2
        self._mend(known[:half], low, known[half])
        self._mend(known[half:], known[half], high)
