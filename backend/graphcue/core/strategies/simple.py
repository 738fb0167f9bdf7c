"""Strategies of one term: chance, the model's doubt, or a task's place in the graph."""

import numpy as np

from graphcue.core.arrays import Array, entropy, margin
from graphcue.core.centrality import node_betweenness, node_pagerank, real_links
from graphcue.core.round import Round
from graphcue.core.strategies.base import Strategy


class Random(Strategy):
    reason = "It was drawn at random."

    def score(self, state: Round) -> Array:
        """One draw for each task, the same in every round, so that a published window stays valid."""
        return np.random.default_rng(state.settings.seed).random(state.graph.n_tasks)[state.candidates]


class Entropy(Strategy):
    """Settles and Craven (EMNLP 2008)."""

    reason = "The model's guesses for it are spread most evenly over the classes."

    def score(self, state: Round) -> Array:
        return entropy(state.proba[state.candidates])


class LeastConfidence(Strategy):
    reason = "The model has little confidence in its best guess for it."

    def score(self, state: Round) -> Array:
        return -state.proba[state.candidates].max(1)


class Margin(Strategy):
    reason = "The model's two best guesses for it are nearly tied."

    def score(self, state: Round) -> Array:
        return -margin(state.proba[state.candidates])


class Degree(Strategy):
    reason = "It has many links."

    def score(self, state: Round) -> Array:
        return np.diff(real_links(state.graph).indptr)[state.candidates]


class PageRank(Strategy):
    reason = "It is central in the graph: many paths lead to it."

    def score(self, state: Round) -> Array:
        return state.graph.derived(node_pagerank)[state.candidates]


class Betweenness(Strategy):
    reason = "It is a bridge in the graph: many shortest paths pass through it."

    def score(self, state: Round) -> Array:
        return state.graph.derived(node_betweenness)[state.candidates]
