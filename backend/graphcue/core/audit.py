"""How good is the model, and can we stop?

Chosen labels are the hard ones, so they give a biased score. Audits are tasks drawn at random whose labels are held
out of training: the share of them that the current model gets right estimates its accuracy on the untaught tasks.
"""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from scipy.special import betaincinv

if TYPE_CHECKING:
    from graphcue.core.learner import Learner

TAIL = 0.05  # on each side of the 90% interval
STOP_TAIL = 0.025  # stricter than the interval, because the admin looks again after every label
FEWEST_TO_STOP = 20
MOST_RELEASED = 3  # in one round, since each costs a refit


@dataclass(frozen=True)
class Estimate:
    accuracy: float  # 0.5 with no audits, when the interval is 0 to 1
    low: float
    high: float
    audits: int
    stop: bool


def estimate(hits: int, audits: int, target: float | None) -> Estimate:
    """Accuracy with its 90% interval, and whether it is safely above the target."""
    if not audits:
        return Estimate(0.5, 0.0, 1.0, 0, False)
    stop = target is not None and audits >= FEWEST_TO_STOP and _at_least(hits, audits, STOP_TAIL) >= target
    low, high = _at_least(hits, audits, TAIL), 1 - _at_least(audits - hits, audits, TAIL)
    return Estimate(hits / audits, low, high, audits, stop)


def _at_least(hits: int, trials: int, tail: float) -> float:
    """Clopper and Pearson's exact bound."""
    return float(betaincinv(hits, trials - hits + 1, tail)) if hits else 0.0


def release_audits(
    learner: "Learner", held: Mapping[Any, Any], among: Iterable[Hashable] | None = None, now: Any = None
) -> list[Any]:
    """Teach the held-out audits that the strategy would ask next, and return their ids. They stop being audits.

    The strategy then picks as if there were no audits, so the rest stay a uniform sample of the untaught tasks.
    Were it to skip them, the audits would keep hard tasks that the pool has lost, and would score too low.
    """
    candidates = None if among is None else [*among, *held]
    released: list[Any] = []
    while len(released) < min(len(held), MOST_RELEASED):
        wanted = learner.query(1, candidates, now)
        if not wanted or wanted[0] not in held:
            break
        learner.teach({wanted[0]: held[wanted[0]]}, now, asked=False)
        released += wanted
    return released
