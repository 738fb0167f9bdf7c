"""How good predictions are. scikit-learn gives the same figures, but its checks cost more than a day's round."""

from collections.abc import Sequence

import numpy as np

from graphcue.core.arrays import Array

METRICS = ("accuracy", "micro_f1", "macro_f1", "precision", "recall", "auc_roc", "auc_pr")  # GRAIL's seven


def label_scores(truth: Array, proba: Array) -> dict[str, float]:
    """`truth` holds class numbers. The macro means are over the classes that are true or predicted for some task."""
    guess, n_classes = proba.argmax(1), proba.shape[1]
    right, true, guessed = (np.bincount(some, minlength=n_classes) for some in (truth[truth == guess], truth, guess))
    seen = true + guessed > 0
    right, true, guessed = right[seen], true[seen], guessed[seen]
    accuracy = float(right.sum() / len(truth))
    return {
        "accuracy": accuracy,
        "micro_f1": accuracy,  # the same, where a task has one class
        "macro_f1": float(np.mean(2 * right / (true + guessed))),
        "precision": float(np.mean(right / guessed.clip(1))),
        "recall": float(np.mean(right / true.clip(1))),
    }


def seven_scores(truth: Array, proba: Array) -> dict[str, float]:
    """NaN where a figure has no meaning. The areas are each class against the rest; of two classes, the second."""
    if not len(truth):
        return dict.fromkeys(METRICS, np.nan)
    present = np.unique(truth)
    judged = present[1:] if proba.shape[1] == 2 or len(present) == 1 else present
    areas = [_areas(truth == label, proba[:, label]) for label in judged] or [(np.nan, np.nan)]
    return label_scores(truth, proba) | dict(zip(("auc_roc", "auc_pr"), np.mean(areas, axis=0).tolist()))


def _areas(positive: Array, scores: Array) -> tuple[float, float]:
    """Under the ROC curve, and average precision."""
    _, level, sizes = np.unique(-scores, return_inverse=True, return_counts=True)
    hits = np.bincount(level, positive)
    found = hits.cumsum()
    roc = (sizes - hits) @ (found - hits / 2) / (found[-1] * (len(scores) - found[-1]))
    return roc, hits @ (found / sizes.cumsum()) / found[-1]


def calibration_error(truth: Array, proba: Array, bins: int = 10) -> float:
    """Expected calibration error: how far confidence is from accuracy, over equal-width bins of confidence."""
    confidence = proba.max(1)
    excess = confidence - (proba.argmax(1) == truth)
    return float(np.abs(np.bincount((confidence * bins).astype(int).clip(max=bins - 1), excess)).sum() / len(truth))


def cpi(values: Sequence[float] | Array, days: Sequence[int] | Array) -> float:
    """GRAIL's cumulative performance index: the area under a daily curve over its span, so that perfect is 1."""
    known = np.isfinite(values)
    values, days = np.asarray(values)[known], np.asarray(days)[known]
    if len(values) < 2:
        return float(values[0]) if len(values) else np.nan
    return float(np.trapezoid(values, days) / (days[-1] - days[0]))
