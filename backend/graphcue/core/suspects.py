"""Labels that look wrong: those that the other labels contradict."""

import numpy as np

from graphcue.core.arrays import top
from graphcue.core.models.auto import Auto
from graphcue.core.round import Round


def suspects(state: Round, count: int) -> list[tuple[int, int, float]]:
    """At most `count` of (task, suggested class, doubt from 0 to 1), the most doubted first."""
    labels = state.labels
    if len(labels) < 2:
        return []
    proba = state.fitted(Auto).proba[labels.tasks]
    doubt = proba.max(1) - (proba * labels.distribution).sum(1)
    best = proba.argmax(1)
    doubt[labels.targets[np.arange(len(labels)), best] > 0] = 0
    return [(int(labels.tasks[row]), int(best[row]), float(doubt[row])) for row in top(doubt, count) if doubt[row] > 0]
