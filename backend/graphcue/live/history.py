"""What we offered, why, and whether people were really served it."""

import json
import time
from typing import Any

from graphcue.core.learner import Pick
from graphcue.live.project import LiveProject
from graphcue.studio.window import LOCK_SECONDS

AT_WORK_SECONDS = 600


def record_answers(live: LiveProject, first: bool) -> int:
    """Note which round offered each newly answered task. Returns how many of them were asked, not imported."""
    record, answered = live.record, live.mirror.answered
    places = {row["task"]: row["place"] for row in record.rows("answers")}
    new = answered - places.keys()
    asked = [] if first else [task for task in new if not live.mirror.tasks[task].annotations[0].imported]
    with record.store.transaction():
        for task in places.keys() - answered:
            record.delete("answers", "task = ?", task)
        record.write("answers", [{"task": task} for task in new])
        for task in asked:
            for offer in record.rows("offers", "task = ?", task):
                record.write("answers", [{name: offer[name] for name in ("task", "round", "strategy")}])
        if asked:
            _number(live, asked, {task: place for task, place in places.items() if place and task in answered})
    return len(asked)


def _number(live: LiveProject, new: list[int], places: dict[int, int]) -> None:
    """In order of time. A read can catch an answer and miss the one before it, so the last few may move up."""
    times = {task: live.mirror.tasks[task].annotations[0].at for task in [*new, *places]}
    earliest = min(times[task] for task in new)
    kept = max((place for task, place in places.items() if times[task] <= earliest), default=0)
    moving = [*new, *(task for task, place in places.items() if place > kept)]
    for place, task in enumerate(sorted(moving, key=times.__getitem__), kept + 1):
        sql = "UPDATE answers SET place = ? WHERE project = ? AND task = ?"
        live.record.store.execute(sql, place, live.record.id, task)


def served(live: LiveProject) -> dict[str, int]:
    """Of the tasks answered since connecting, how many had been in our window."""
    sql = "SELECT count(place), count(round) FROM answers WHERE project = ?"
    return dict(zip(("answered", "in_order"), live.record.store.execute(sql, live.record.id).fetchone()))


def at_work(live: LiveProject) -> tuple[int, float]:
    """How many people are labeling, and when the latest of them submitted."""
    latest = (live.mirror.tasks[task].annotations[-1] for task in live.mirror.answered)
    recent = [one for one in latest if not one.imported and one.at > time.time() - AT_WORK_SECONDS]
    return len({one.author for one in recent}), max((one.at for one in recent), default=0)


def record_offers(live: LiveProject, picks: list[Pick], strategies: dict[int, str], number: int) -> None:
    record, published, now = live.record, set(live.window.order), time.time()
    settings = record.settings
    rows = [
        {
            "task": pick.id,
            "key": live.field_of(pick.id, settings.key),
            "round": number,
            "strategy": strategies.get(pick.id, live.learner.settings.strategy),
            "at": now,
            # In a study the neighbours are other people's own answers, which are not for this person's eyes.
            "why": json.dumps(_why(live, pick, with_neighbours=not settings.subject)),
        }
        for pick in picks
        if pick.id in published
    ]
    with record.store.transaction():
        record.write("offers", rows)
        for task in published - {pick.id for pick in picks}:
            record.store.execute("UPDATE offers SET at = ? WHERE project = ? AND task = ?", now, record.id, task)
        record.delete("offers", "at < ?", now - LOCK_SECONDS)


def _why(live: LiveProject, pick: Pick, with_neighbours: bool) -> dict[str, Any]:
    like = pick.like if with_neighbours else []
    return {
        "text": live.snippet(pick.id),
        "reason": pick.reason,
        "like": [{"task": task, "label": live.label_of(task), "text": live.snippet(task, 90)} for task in like],
    }
