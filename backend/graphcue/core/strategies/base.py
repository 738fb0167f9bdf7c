"""What a strategy is."""

import numpy as np

from graphcue.core.arrays import Array, top
from graphcue.core.round import Round
from graphcue.errors import GraphcueError


class Strategy:
    """Subclass it and write `score`; or `select`, where the picks of a batch depend on each other."""

    #: Why a task was picked: a plain sentence for the annotator.
    reason = "The strategy ranked it highest."
    #: The weight of an even spread over subjects, unless the setting `spread` says otherwise.
    spread = 0.0

    def score(self, state: Round) -> Array:
        """How useful each of `state.candidates` is. Higher is asked sooner."""
        raise NotImplementedError

    def select(self, state: Round, count: int) -> Array:
        """The positions in the graph of `count` candidates, best first. There are at least that many."""
        scores = np.asarray(self.score(state), np.float64)
        if scores.shape != state.candidates.shape or np.isnan(scores).any():
            raise GraphcueError(f"The strategy {type(self).__name__} must give a number, not NaN, for each candidate.")
        shuffled = state.rng.permutation(len(scores))  # so that ties do not follow the order of the file
        return state.candidates[shuffled[top(scores[shuffled], count)]]

    def explain(self, state: Round, task: int) -> str:
        """The reason for one task that `select` just picked in this round."""
        return self.reason
