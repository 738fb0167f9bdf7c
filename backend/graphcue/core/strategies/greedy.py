"""The frame for strategies in which each pick depends on those before it."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from graphcue.core.arrays import Array
from graphcue.core.round import Round
from graphcue.core.strategies.base import Strategy

MOST_PICKS = 1000  # each is a pass over the candidates, so ranking them all would be quadratic
UNRANKED = f"It follows the best {MOST_PICKS:,}, at random."


class Greedy(Strategy):
    def picks(self, state: Round, count: int, free: Array) -> Iterator[int]:
        """Yield places in `state.candidates`, best first. `free` is kept up to date with those not yet picked."""
        raise NotImplementedError

    def select(self, state: Round, count: int) -> Array:
        free, places = np.ones(len(state.candidates), bool), []
        for place in islice(self.picks(state, min(count, MOST_PICKS), free), min(count, MOST_PICKS)):
            places.append(place)
            free[place] = False
        if len(places) < count:
            places += state.rng.permutation(np.flatnonzero(free))[: count - len(places)].tolist()
        state.notes |= {str(task): UNRANKED for task in state.candidates[places[MOST_PICKS:]]}
        return state.candidates[places]

    def explain(self, state: Round, task: int) -> str:
        """`picks` may leave a reason of its own for a task in the notes."""
        return state.notes.get(str(task), self.reason)


def best(scores: Array, free: Array) -> int:
    return int(np.where(free, scores, -np.inf).argmax())
