"""What we offered, why, and whether people were really served it."""

import json
import time
from typing import Any

from graphcue.core.learner import Pick
from graphcue.live.project import LiveProject
from graphcue.studio.window import LOCK_SECONDS

AT_WORK_SECONDS = 600


def record_answers(live: LiveProject, first: bool) -> int:
    """Note which round offered each newly answered task. Returns how many there are."""
    record, tasks = live.record, live.mirror.tasks
    known = {row[0] for row in record.store.execute("SELECT task FROM answers WHERE project = ?", record.id)}
    new = sorted(live.mirror.answered - known, key=lambda task: tasks[task].annotations[0].at)
    place = served(live)["last"]
    with record.store.transaction():
        for task in known - live.mirror.answered:
            record.delete("answers", "task = ?", task)
        for task in new:
            row = {"task": task, "place": None, "round": None, "strategy": None}
            if not first and not tasks[task].annotations[0].imported:
                row["place"] = place = place + 1
                for offer in record.rows("offers", "task = ?", task):
                    row |= {"round": offer["round"], "strategy": offer["strategy"]}
            record.write("answers", [row])
    return len(new)


def served(live: LiveProject) -> dict[str, int]:
    """Of the tasks answered since connecting, how many had been in our window."""
    sql = "SELECT count(place), count(round), coalesce(max(place), 0) FROM answers WHERE project = ?"
    return dict(zip(("answered", "in_order", "last"), live.record.store.execute(sql, live.record.id).fetchone()))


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
