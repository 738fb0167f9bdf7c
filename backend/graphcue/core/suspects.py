"""Labels that look wrong: those that the other labels contradict."""

import numpy as np

from graphcue.core.arrays import top
from graphcue.core.models.auto import Auto
from graphcue.core.round import Round


def suspects(state: Round, count: int) -> list[tuple[int, int, float]]:
    """At most `count` of (task, suggested class, doubt from 0 to 1), the most doubted first.

    Doubt is how unlikely the given class would be, had the task no label. Where a task may have several classes, the
    suggested one is the class whose tick, given or missing, looks most wrong.
    """
    labels = state.labels
    if len(labels) < 2:
        return []
    proba = state.fitted(Auto).left_out()
    if labels.answers == "several":
        against = np.abs(proba - labels.targets)
        doubt, suggested, contradicted = against.max(1), against.argmax(1), against.max(1) > 0.5
    else:
        given = (proba * (labels.targets == labels.targets.max(1, keepdims=True))).max(1)
        doubt, suggested, contradicted = 1 - given, proba.argmax(1), proba.max(1) > given
    rows = [row for row in top(doubt * contradicted, count) if contradicted[row]]
    return [(int(labels.tasks[row]), int(suggested[row]), float(doubt[row])) for row in rows]
