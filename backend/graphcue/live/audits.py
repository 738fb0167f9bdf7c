"""Audits in a live queue: a few tasks drawn at random, whose labels measure the model. See core/audit.py."""

import numpy as np
import pandas as pd

from graphcue.core.audit import Estimate, estimate, release_audits
from graphcue.core.learner import Pick
from graphcue.live import history
from graphcue.live.project import LiveProject
from graphcue.settings import Settings

REASON = "It was drawn at random, to measure how good the model is."
MOST_WAITING = 3


def teach_wanted(live: LiveProject, among: pd.Index | None) -> None:
    held = live.held_out()
    released = release_audits(live.learner, held, among, live.now) if held else []
    live.record.write("audits", [{"task": task, "taught": True} for task in released])
    live.taught |= {task: held[task] for task in released}


def due(live: LiveProject, settings: Settings, among: pd.Index | None) -> list[Pick]:
    """The audits that wait for an answer, with a new one drawn whenever their share has fallen behind."""
    if not settings.audit_share:
        return []
    drawn = [row["task"] for row in live.record.rows("audits")]
    waiting = [task for task in drawn if task in live.mirror.tasks and task not in live.mirror.answered]
    owed = int(settings.audit_share * (history.served(live)["answered"] + 1)) - len(drawn)
    if (count := min(owed, MOST_WAITING - len(waiting))) > 0:
        state = live.learner.round(live.now, among)
        pool = state.graph.ids[state.candidates].difference(drawn)
        rng = np.random.default_rng([settings.seed, len(drawn)])
        new = rng.choice(pool.to_numpy(), min(count, len(pool)), replace=False).tolist()
        live.record.write("audits", [{"task": task, "taught": False} for task in new])
        waiting += new
    return [Pick(task, REASON, []) for task in waiting]


def score(live: LiveProject, ticks: pd.DataFrame, settings: Settings) -> Estimate:
    """`ticks` are the model's answers. A hit is the very answer that people gave."""
    audited = [task for task in live.held_out() if task in ticks.index]
    answers = [np.atleast_1d(live.label_of(task)) for task in audited]
    hits = sum(set(ticks.columns[row]) == set(answer) for row, answer in zip(ticks.loc[audited].to_numpy(), answers))
    return estimate(hits, len(audited), settings.target_accuracy)
