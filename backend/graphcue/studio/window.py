"""Publishing the head of the queue as predictions. Label Studio serves the lowest score of the active version.

A small project gets a new version each round and is switched to it at a stroke. A bulk import recounts every
task, though, and a prediction that someone has open must not be deleted; so in large projects, and wherever
annotators see predictions, the active version is edited in place with a few single writes. Where that would take
longer than the import, as with a large team, a large project gets a new version too.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from graphcue.studio.client import Json, Project, StudioError, where

BULK_UP_TO = 3000  # tasks
TASKS_A_WRITE = 400  # a bulk import recounts this many tasks in the time of one single write
LOCK_SECONDS = 24 * 3600  # Label Studio's TASK_LOCK_TTL: how long an opened task stays someone's
STORED_WINDOWS = 3  # where predictions must stay, we keep at most this many windows' worth
LAST_SCORE, STEP = 0.5, 1e-6  # scores above LAST_SCORE are for tasks outside the window
Result = list[Json]


@dataclass
class Entry:
    id: int
    task: int
    version: str
    score: float
    result: Result
    written: float


@dataclass
class Plan:
    picks: dict[int, Result]  # by task, best first
    head: int  # how many of them must be in exact order now
    askable: Callable[[int], bool]
    finished: Callable[[int], bool]
    exposed: bool  # annotators may have our predictions open
    n_tasks: int
    new_answers: int  # since the last round
    round: int


class Window:
    def __init__(self, project: Project, prefix: str) -> None:
        self.project, self.studio = project, project.studio
        self.queue_prefix, self.retired = f"{prefix}-round-", f"{prefix}-retired"
        self.version = ""
        self.order: list[int] = []  # the tasks as last published
        self._count = 0  # predictions in that version; finished tasks may keep theirs
        self._entries: list[Entry] | None = None

    def ours(self, versions: dict[str, int]) -> dict[str, int]:
        return {name: n for name, n in versions.items() if name.startswith((self.queue_prefix, self.retired))}

    def shown_in(self, state: Json) -> bool:
        """Whether a project so set shows our predictions to annotators."""
        return state["show_collab_predictions"] and (state["model_version"] or "").startswith(self.queue_prefix)

    def intact(self, active: str, versions: dict[str, int]) -> bool:
        """Whether the project serves what we last published and no more: a write that we gave up on may land late."""
        return not self.order or (active == self.version and versions.get(active, 0) == self._count)

    def publish(self, plan: Plan, active: str, versions: dict[str, int]) -> None:
        ours = self.ours(versions)
        numbers = [int(name.removeprefix(self.queue_prefix)) for name in ours if name != self.retired]
        fresh = f"{self.queue_prefix}{max(plan.round, max(numbers, default=0) + 1)}"
        try:
            if not plan.exposed:
                # The active version goes a round later: a request that has just read its name would get a random task.
                self.clear({name: ours.pop(name) for name in list(ours) if name != active})
            writes = plan.head + 2 * plan.new_answers + abs(ours.get(active, 0) - len(plan.picks))  # to edit in place
            if plan.n_tasks <= max(BULK_UP_TO, TASKS_A_WRITE * writes) and not plan.exposed and plan.picks:
                self._entries, self.version = None, fresh
                self._replace(plan)
            else:
                newest = f"{self.queue_prefix}{max(numbers)}" if numbers and plan.exposed else fresh
                self.version = active if active.startswith(self.queue_prefix) else newest
                self._edit(plan, self._known(ours))
            if self.order and active != self.version:
                self.project.change(model_version=self.version)
        except BaseException:
            self._entries = None  # a write may or may not have happened
            raise

    def clear(self, versions: dict[str, int]) -> None:
        for version in self.ours(versions):
            self.studio.call("DELETE", f"{self.project.path}/model-versions/", {"model_version": version})

    def _replace(self, plan: Plan) -> None:
        predictions = [
            {"task": task, "result": result, "model_version": self.version, "score": _score(rank, len(plan.picks))}
            for rank, (task, result) in enumerate(plan.picks.items())
        ]

        def landed() -> Json | None:
            count = self.project.models()[0].get(self.version)
            return {"created": count} if count else None

        path = f"{self.project.path}/import/predictions"
        created = self.studio.call("POST", path, predictions, landed=landed)["created"]
        if created != len(predictions):
            raise StudioError(f"Label Studio kept only {created} of {len(predictions)} predictions.")
        self.order, self._count = list(plan.picks), created

    def _known(self, ours: dict[str, int]) -> list[Entry]:
        if self._entries is None or len(self._entries) != sum(ours.values()):
            fields = "id,predictions,task,model_version,score,result,updated_at"
            scored = where("predictions_model_versions", "contains", list(ours), "List")
            replies = (
                [one for task in self.project.tasks(fields, scored) for one in task["predictions"]] if ours else []
            )
            unique = {one["id"]: _entry(one) for one in replies if one["model_version"] in ours}
            self._entries = list(unique.values())
        return self._entries

    def _edit(self, plan: Plan, entries: list[Entry]) -> None:
        # Of two predictions on a task, the active one counts.
        by_task = {entry.task: entry for entry in sorted(entries, key=lambda entry: entry.version == self.version)}
        live = {task: one for task, one in by_task.items() if one.version == self.version and plan.askable(task)}
        room = STORED_WINDOWS * len(plan.picks) - sum(not plan.finished(entry.task) for entry in entries)
        new = [task for task in plan.picks if task not in by_task]
        left_out = set(new[max(room, len(plan.picks) - len(live), 0) :] if plan.exposed else [])
        picks = [task for task in plan.picks if task not in left_out]

        head = picks[: plan.head]
        rest = sorted(set(live) - set(head), key=lambda task: live[task].score)
        floor = live[rest[0]].score if rest else LAST_SCORE
        if min((entry.score for entry in live.values()), default=LAST_SCORE) < 0.01:  # no room left below
            head, rest, floor, live = picks, [], LAST_SCORE, {}
        scores = {}
        for task in reversed(head):
            scores[task] = floor = live[task].score if task in live and live[task].score < floor else floor - STEP
        rest = rest[: max(len(plan.picks) - len(head), 0)]
        last = max([*scores.values(), *(live[task].score for task in rest)], default=LAST_SCORE)
        placed = {*head, *rest}
        tail = [task for task in picks if task not in placed][: len(plan.picks) - len(placed)]
        scores |= {task: last + STEP * place for place, task in enumerate(tail, 1)}

        for task in [*head, *tail]:
            self._write(entries, by_task, task, scores[task], plan.picks[task])
        self.order = [*head, *rest, *tail]
        self._tidy(plan, entries, {by_task[task].id for task in self.order})
        self._count = sum(entry.version == self.version for entry in entries)

    def _write(self, entries: list[Entry], by_task: dict[int, Entry], task: int, score: float, result: Result) -> None:
        entry, values = by_task.get(task), {"model_version": self.version, "score": score, "result": result}
        if entry is None:
            by_task[task] = self._create(values | {"task": task})
            entries.append(by_task[task])
        elif (entry.version, entry.score, entry.result) != (self.version, score, result):
            self.studio.call("PATCH", f"/api/predictions/{entry.id}/", values | {"task": task})
            entry.version, entry.score, entry.result = self.version, score, result

    def _create(self, prediction: Json) -> Entry:
        def landed() -> Json | None:
            there = self.studio.call("GET", "/api/predictions/", task=prediction["task"])
            return next((one for one in there if one["model_version"] == self.version), None)

        return _entry(self.studio.call("POST", "/api/predictions/", prediction, landed=landed))

    def _tidy(self, plan: Plan, entries: list[Entry], kept: set[int]) -> None:
        """Delete what is not in the window. What someone may have open is set aside until that cannot be."""
        excess = len(entries) - STORED_WINDOWS * len(plan.picks)
        for entry in sorted((entry for entry in entries if entry.id not in kept), key=lambda entry: entry.written):
            expired = entry.version != self.version and entry.written < time.time() - LOCK_SECONDS
            # A finished task's prediction goes last, since its annotator may still press Update.
            if not plan.exposed or expired or (excess > 0 and plan.finished(entry.task)):
                self.studio.call("DELETE", f"/api/predictions/{entry.id}/")
                entries.remove(entry)
                excess -= 1
            elif entry.version == self.version and not plan.finished(entry.task):
                self.studio.call("PATCH", f"/api/predictions/{entry.id}/", {"model_version": self.retired})
                entry.version, entry.written = self.retired, time.time()


def _score(rank: int, count: int) -> float:
    return LAST_SCORE * (1 + rank / count) / 2


def _entry(reply: Json) -> Entry:
    written = datetime.fromisoformat(reply["updated_at"]).timestamp()
    return Entry(reply["id"], reply["task"], reply["model_version"], reply["score"] or 0, reply["result"], written)
