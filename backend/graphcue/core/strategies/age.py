"""AGE: Cai, Zheng and Chang, "Active Learning for Graph Embedding" (2017)."""

from collections.abc import Iterator

import numpy as np

from graphcue.core.arrays import Array, entropy, percentile
from graphcue.core.centrality import node_pagerank
from graphcue.core.round import Round
from graphcue.core.strategies.base import Strategy
from graphcue.core.strategies.coverage import density
from graphcue.core.strategies.greedy import Greedy, best

TERM_REASONS = (
    "Above all, it is central in the graph.",
    "Above all, the model is unsure of it.",
    "Above all, it is typical of a group of similar tasks.",
)


def terms(state: Round, tasks: Array) -> Array:
    """3 × tasks: the percentiles of PageRank, entropy and density."""
    values = state.graph.derived(node_pagerank)[tasks], entropy(state.proba[tasks]), density(state, tasks)
    return np.stack([percentile(term) for term in values])


class AGE(Greedy):
    """Centrality decides early; entropy and density gain weight as the model learns."""

    def picks(self, state: Round, count: int, free: Array) -> Iterator[int]:
        percentiles = terms(state, state.candidates)
        for asked in range(len(state.labels), len(state.labels) + count):
            gamma = state.rng.beta(1, 1.005 - 0.95 ** (100 * asked / state.settings.horizon))
            weights = np.array([gamma, (1 - gamma) / 2, (1 - gamma) / 2])
            place = best(weights @ percentiles, free)
            state.notes[str(state.candidates[place])] = TERM_REASONS[(weights * percentiles[:, place]).argmax()]
            yield place


class Grail(Strategy):
    """AGE with the fixed weights of the GRAIL benchmark (Khalid and Sano 2025), and an even spread over subjects."""

    reason = "It best combines a central place in the graph, the model's doubt and being typical."
    spread = 0.5

    def score(self, state: Round) -> Array:
        return np.array([0.4, 0.3, 0.3]) @ terms(state, state.candidates)
