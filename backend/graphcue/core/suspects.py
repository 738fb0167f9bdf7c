"""Labels that look wrong: those that the other labels contradict."""

import numpy as np

from graphcue.core.arrays import top
from graphcue.core.models.auto import Auto
from graphcue.core.round import Round


def suspects(state: Round, count: int) -> list[tuple[int, int, float]]:
    """At most `count` of (task, suggested class, doubt from 0 to 1), the most doubted first.

    Doubt is how much likelier the suggested class is than the given one, had the task no label. Where a task may have
    several classes, the suggested one is the class whose tick, given or missing, looks most wrong.
    """
    labels = state.labels
    if len(labels) < 2:
        return []
    proba = state.fitted(Auto).left_out()
    if labels.answers == "several":
        against = 2 * np.abs(proba - labels.targets) - 1
    else:
        against = proba - (proba * (labels.targets == labels.targets.max(1, keepdims=True))).max(1, keepdims=True)
    doubt, suggested = against.max(1), against.argmax(1)
    rows = [row for row in top(doubt, count) if doubt[row] > 0]
    return [(int(labels.tasks[row]), int(suggested[row]), float(doubt[row])) for row in rows]
