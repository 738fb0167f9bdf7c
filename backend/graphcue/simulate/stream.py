"""One run of the GRAIL benchmark (Khalid and Sano 2025): a study replayed day by day, through the Learner."""

from typing import Any

import numpy as np
import pandas as pd

from graphcue.core.arrays import Array
from graphcue.core.burden_metrics import burden_figures
from graphcue.core.days import NO_DAY, date_of
from graphcue.core.learner import Learner
from graphcue.core.metrics import METRICS, seven_scores
from graphcue.errors import GraphcueError
from graphcue.simulate.pool import class_numbers

GROUPS = {
    "queried": "Asked that day",
    "unqueried": "Not asked that day",
    "next_day": "Not asked the day before, ahead of the day's answers",
    "held_out": "Held-out subjects",
}


def replay_days(
    learner: Learner, truth: pd.Series, warm_up: int, held_out: float, gap: int, ask: bool = True
) -> dict[str, Any]:
    """All the pool is labeled for `warm_up` days; after that, each day's questions go to that day's tasks.

    The learner's settings say how many (`per_day`) and within what limits. Its seed draws the held-out subjects.
    "scores" is days × GROUPS × METRICS.
    """
    pool, names = learner.pool, np.array(learner.classes.names, object)
    pool.keep_days = True
    right = class_numbers(learner, truth).reindex(pool.ids, fill_value=-1).to_numpy()
    codes, subjects = pd.factorize(pool.subjects, sort=True)
    usable = (right >= 0) & (pool.days != NO_DAY) & (codes >= 0)
    days = np.unique(pool.days[usable]).tolist()
    if len(days) <= warm_up:
        raise GraphcueError(f"There are {len(days)} days of labeled tasks with a subject: none past the warm-up.")
    order = np.random.default_rng(learner.settings.seed).permutation(len(subjects))
    held, askable = np.split(order, [min(round(held_out * len(subjects)), len(subjects) - 1)])
    in_pool, rested, scores = ~np.isin(codes, held), np.zeros(0, int), []

    def teach(rows: Array, day: int, asked: bool) -> None:
        learner.teach(dict(zip(pool.ids[rows], names[right[rows]])), date_of(day), asked=asked)

    def predict(rows: Array, day: int) -> tuple[Array, Array]:
        """The model's own view, in which a labeled task can be wrong."""
        return right[rows], learner.round(date_of(day)).proba[pool.on(day).positions[rows]]

    for number, day in enumerate(days):
        today = np.flatnonzero(usable & (pool.days == day))
        offered = today[in_pool[today]]
        if number < warm_up:
            teach(offered, day, asked=False)
            predict(offered, day)  # neural models train a little each day
            continue
        ahead = predict(today[np.isin(codes[today], rested)], day)
        picked = pool.rows_of(learner.query(len(offered), pool.ids[offered], date_of(day))) if ask else today[:0]
        teach(picked, day, asked=True)
        others = np.setdiff1d(offered, picked)
        groups = predict(picked, day), predict(others, day), ahead, predict(today[~in_pool[today]], day)
        scores.append([[figures[name] for name in METRICS] for figures in (seven_scores(*each) for each in groups)])
        rested = np.setdiff1d(codes[others], codes[picked])
    return {
        "days": days[warm_up:],
        "scores": np.round(scores, 4).tolist(),
        "subjects": sorted(subjects[askable]),
        "questions": [[question.subject, question.day] for question in learner.questions],
        "burden": burden_figures(learner.questions, subjects[askable], gap),
    }
