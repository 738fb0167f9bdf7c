"""Burden limits as guarantees in a live queue.

When a window runs out, Label Studio serves a random task. So every task is held, except a few *open questions* that
may all be asked today without breaking a limit. We cannot see who has a task open, so a question counts as asked
from the moment it is let out, and it is never swapped for a better one.
"""

from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd

from graphcue import clock
from graphcue.core.burden import Allowance, Question, breaches, young_enough
from graphcue.core.burden_metrics import burden_figures
from graphcue.core.days import NO_DAY, day_of, start_of
from graphcue.core.learner import Pick
from graphcue.errors import GraphcueError
from graphcue.live.project import LiveProject
from graphcue.settings import Settings
from graphcue.studio import holds

LIMITS = {"subject", "timezone", "rest_days", "per_day", "per_subject"}
USUAL_GAP = 5  # days: GRAIL's threshold for over-exertion


class Paused(Exception):
    """The admin paused the project during a long run of writes."""


def _progress(live: LiveProject, doing: str, heed_pause: bool = True) -> holds.Progress:
    def report(done: int, total: int) -> None:
        if heed_pause and live.record.get("settings", {}).get("paused"):
            raise Paused
        if done % 20 == 0:
            live.progress(doing, done, total)

    return report


def check(live: LiveProject, settings: Settings) -> None:
    if settings.limited and live.state["maximum_annotations"] > 1:
        raise GraphcueError("Burden limits need one annotation a task: a second would be a second question.")


def open_tasks(live: LiveProject) -> list[int]:
    return [row["task"] for row in live.record.rows("questions", "open ORDER BY open")]


def hold_the_rest(live: LiveProject) -> None:
    """Comes before the Learner in a round, so that nothing that goes wrong there can leave a task exposed."""
    mirror = live.mirror
    holds.adopt_created(mirror, live.record)
    allowed, ours = {*open_tasks(live), *mirror.answered}, holds.held(live.record)
    exposed = [
        task
        for task, state in mirror.tasks.items()
        if task not in allowed and (state.overlap or (state.is_labeled and task in ours))
    ]
    holds.hold(mirror, live.record, exposed[::-1], _progress(live, "Holding tasks"))  # new arrivals first


def release_all(live: LiveProject, even_unrecorded: bool = False) -> int:
    """Undo our holds. Without our records, any task with overlap 0 is taken for one."""
    holds.adopt_created(live.mirror, live.record)
    overlaps = holds.held(live.record)
    if even_unrecorded:
        usual = live.state["maximum_annotations"]
        overlaps = {task: usual for task, state in live.mirror.tasks.items() if not state.overlap} | overlaps
    holds.release(live.mirror, live.record, overlaps, _progress(live, "Releasing tasks", heed_pause=False))
    live.record.delete("questions", "open")
    return len(overlaps)


def update_questions(live: LiveProject, settings: Settings) -> None:
    """Bring the history of questions up to date, and give it to the Learner."""
    record, pool, tasks = live.record, live.learner.pool, live.mirror.tasks
    today, limits = day_of(live.now, settings), settings.model_dump(include=LIMITS)
    in_force = settings.limited and record.get("limits") == limits
    rows = {row["task"]: dict(row) for row in record.rows("questions")}
    day_of_task = pd.Series(pool.days, pool.ids)
    changed = []
    for task in live.mirror.answered | rows.keys():
        row = rows.get(task)
        if row is not None and not row["open"]:
            continue
        if task in live.mirror.answered:
            first = tasks[task].annotations[0]
            moment = None if first.imported else clock.reading_at(live.env, datetime.fromtimestamp(first.at, UTC))
            day = day_of(moment, settings) if moment else row["day"] if row else int(day_of_task[task])
            origin = "planned" if row else "unplanned" if in_force and not first.imported else "earlier"
            day = day_of(datetime.fromtimestamp(first.at, UTC), settings) if day == NO_DAY else day
            changed.append(_question(live, settings, task, day, 0, origin))
        elif row is not None and task in tasks and young_enough(day_of_task[[task]].to_numpy(), today, settings).all():
            if row["day"] < today:  # still unanswered, so it uses up today's allowance too
                changed.append(_question(live, settings, task, today, row["open"], "planned"))
        elif row is not None:  # too old, or deleted: it may have been seen on any day until now
            last = max(row["day"], today - (task in tasks))
            changed.append({name: row[name] for name in ("task", "subject")} | _dated(last, 0, "planned"))
    with record.store.transaction():
        record.write("questions", changed)
        if not in_force:  # other limits held before, so nothing earlier is a breach of these
            record.store.execute("UPDATE questions SET origin = 'earlier' WHERE project = ? AND NOT open", record.id)
            record.put(limits=limits if settings.limited else None)
    live.learner.questions = _history(live, settings)


def _dated(day: int, place: int, origin: str) -> dict[str, Any]:
    return {"day": day, "open": place, "origin": origin}


def _question(live: LiveProject, settings: Settings, task: int, day: int, place: int, origin: str) -> dict[str, Any]:
    """`open` is the question's place in the queue, or 0 once it is over."""
    return {"task": task, "subject": live.field_of(task, settings.subject)} | _dated(day, place, origin)


def _history(live: LiveProject, settings: Settings) -> list[Question]:
    rows = live.record.rows("questions", "1 ORDER BY day, origin")
    present = live.mirror.tasks
    return [
        Question(task, live.field_of(task, settings.subject) if task in present else row["subject"], row["day"])
        for row in rows
        if (task := row["task"])
    ]


def choose(live: LiveProject, size: int) -> list[Pick]:
    """More questions for today, as far as the limits allow."""
    asked = {question.task for question in live.learner.questions}
    among = [task for task in holds.held(live.record) if task not in asked and task in live.mirror.tasks]
    return live.learner.explain(max(size - len(open_tasks(live)), 0), among, live.now)


def let_out(live: LiveProject, settings: Settings, picks: list[Pick]) -> None:
    """Record the picks as open questions; then hold what has aged out, and release them."""
    today = day_of(live.now, settings)
    last = max((row["open"] for row in live.record.rows("questions", "open")), default=0)
    rows = [_question(live, settings, pick.id, today, place, "planned") for place, pick in enumerate(picks, last + 1)]
    hold_the_rest(live)
    live.record.write("questions", rows)
    live.learner.questions = _history(live, settings)
    held = holds.held(live.record)
    # A held task that someone opened directly and answered needs its overlap back too.
    free = {task: held[task] for task in [*open_tasks(live), *live.mirror.answered] if task in held}
    holds.release(live.mirror, live.record, free, _progress(live, "Releasing tasks"))


def summary(live: LiveProject, settings: Settings) -> dict[str, Any]:
    questions, today = live.learner.questions, day_of(live.now, settings)
    origins = {row["task"]: row["origin"] for row in live.record.rows("questions")}
    broken = [question for question in breaches(questions, settings) if origins[question.task] != "earlier"]
    # On SQLite, Label Studio can give one task to two people whose requests overlap.
    tasks = live.mirror.tasks
    twice = (one for one in questions if one.task in tasks and len(tasks[one.task].annotations) > 1)
    broken += [question for question in twice if settings.limited and origins[question.task] != "earlier"]
    subjects = live.learner.round(live.now).graph.subject_keys.tolist()
    asked = pd.DataFrame(questions, columns=Question._fields).groupby("subject")["day"].agg(["size", "max"])
    until = None if open_tasks(live) else _next_day_with_room(live, settings, today)
    return {
        "asked_today": sum(question.day == today for question in questions),
        "open": len(open_tasks(live)),
        "held": len(holds.held(live.record)),
        "resting_until": None if until in (None, today) else start_of(until or 0, settings).isoformat(),
        "exhausted": settings.limited and until is None and not open_tasks(live),
        "breaches": len(broken),
        "breach_examples": [{"task": one.task, "subject": one.subject} for one in broken[-10:]],
        "figures": burden_figures(questions, subjects, settings.rest_days or USUAL_GAP) if subjects else {},
        "subjects": [
            {"subject": subject, "questions": int(count), "last": start_of(day, settings).date().isoformat()}
            for subject, count, day in asked.nlargest(500, "size").itertuples()
        ],
    }


def _next_day_with_room(live: LiveProject, settings: Settings, today: int) -> int | None:
    graph, questions = live.learner.round(live.now).graph, live.learner.questions
    rested = {question.day + settings.rest_days for question in questions}
    for day in sorted(day for day in {today, today + 1, *rested} if day >= today):
        allowance = Allowance.on(day, graph, questions, settings)
        if allowance.total and (not len(graph.subject_keys) or np.any(allowance.room[:-1] > 0)):
            return day
    return None
