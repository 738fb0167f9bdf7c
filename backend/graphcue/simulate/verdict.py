"""What repeated runs can and cannot show."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import stats

from graphcue.core.arrays import Array


def margin_of_error(runs: Array, level: float = 0.95) -> Array:
    """Half the width of Student's interval for the mean over the first axis. Zero for a single run."""
    if len(runs) < 2:
        return np.zeros(runs.shape[1:])
    return stats.t.ppf((1 + level) / 2, len(runs) - 1) * runs.std(0, ddof=1) / np.sqrt(len(runs))


def method_name(method: Mapping[str, str]) -> str:
    return f"{method['strategy']} with {method['model']}"


def recommend(scores: Mapping[str, Sequence[float]], baseline: str, measure: str) -> str:
    """One line. Each method has a score for each seed, and methods are compared seed by seed.

    The best of many methods is partly lucky, so the interval widens with their number (Bonferroni).
    """
    runs = {name: np.array(values, float) for name, values in scores.items()}
    rivals = sorted((name for name in runs if name != baseline), key=lambda name: -runs[name].mean())
    if not rivals or len(runs[baseline]) < 2:
        return f"No recommendation: that takes two or more runs each of {baseline} and of another method."

    def lead(first: str, second: str) -> tuple[float, float]:
        differences = 100 * (runs[first] - runs[second])
        return differences.mean(), float(margin_of_error(differences, 1 - 0.05 / len(rivals)))

    best = rivals[0]
    gain, error = lead(best, baseline)
    figure = f"{gain:+.1f} ± {error:.1f} points of {measure}"
    if not abs(gain) > error:
        hint = f" {len(runs[best])} runs can show little." if len(runs[best]) < 5 else ""
        return f"The difference is within noise: at best {best}, {figure} against {baseline}.{hint}"
    if gain < 0:
        return f"Use {baseline}: the best of the others, {best}, is at {figure} against it."
    close = [name for name in rivals[1:] if np.less_equal(*lead(best, name))]
    return f"Use {best}: {figure} against {baseline}" + (f", and within noise of {close[0]}." if close else ".")
