"""PerbALGraph: "Perturbation-based Graph Active Learning for Weakly-Supervised Belief Representation Learning"."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from sklearn.preprocessing import normalize

from graphcue.core import centrality
from graphcue.core.arrays import Array, Sparse, entropy, percentile, shares
from graphcue.core.graph import Graph
from graphcue.core.perturb import perturbed
from graphcue.core.round import Round
from graphcue.core.strategies.base import Strategy

OPENING = 3  # labels chosen by PageRank before the model has a say
FIRST_BETA, LAST_BETA = 9, 1  # instability's mean weight rises from 0.1 to 0.5
DUPLICATE = 0.9  # cosine
SPARES = 200  # ranked beyond the batch, to stand in for duplicates
COMPARED = 2500  # comparing a whole ranked file would be quadratic
BETWEENNESS_WORK = 2_000_000  # for each perturbed graph


class PerbALGraph(Strategy):
    """Asks where small changes to the links sway the model (instability) or a task's centrality (sensitivity)."""

    def score(self, state: Round) -> Array:
        """Eq. 7: structure decides early, the model's instability later."""
        if len(state.labels) < OPENING:
            return state.graph.derived(_opening)[state.candidates]
        gamma = state.rng.beta(1, FIRST_BETA + (LAST_BETA - FIRST_BETA) * state.progress)
        unstable, sensitive = map(percentile, terms(state))
        state.notes["unstable"] = np.zeros(state.graph.n_tasks, bool)
        state.notes["unstable"][state.candidates] = gamma * unstable > (1 - gamma) * sensitive
        return gamma * unstable + (1 - gamma) * sensitive

    def select(self, state: Round, count: int) -> Array:
        ranked = super().select(state, min(2 * count + SPARES, len(state.candidates)))
        passed = np.zeros(len(ranked), bool)
        passed[:COMPARED] = _duplicates(state, ranked[:COMPARED], count)
        return ranked[np.argsort(passed, kind="stable")[:count]]

    def explain(self, state: Round, task: int) -> str:
        if "unstable" not in state.notes:
            return "It is among the most central tasks in its part of the graph."
        if state.notes["unstable"][task]:
            return "The model's guess for it changes when a few links are added or dropped."
        if state.settings.raw_centrality:
            return "It is central in the graph."
        return "Its importance in the graph changes when a few links are added or dropped."


def instability(predictions: Iterable[Array]) -> Array:
    """Eq. 3: the Jensen–Shannon divergence of each task's predictions, given a tasks × classes matrix per graph."""
    total, entropies, count = np.zeros(1), np.zeros(1), 0
    for proba in predictions:
        proba = shares(proba.astype(np.float64))
        total, entropies, count = total + proba, entropies + entropy(proba), count + 1
    return np.maximum(entropy(total / count) - entropies / count, 0)


def terms(state: Round) -> tuple[Array, Array]:
    """Each candidate's instability and sensitivity (eq. 6), on the same perturbed graphs, one at a time."""
    graph, settings, candidates = state.graph, state.settings, state.candidates
    measure, centralities = _centrality(state), []

    def predict(adjacency: Sparse) -> Array:
        if not settings.raw_centrality:
            centralities.append(measure(adjacency)[candidates])
        return state.model.predict_on(adjacency)[candidates]

    unstable = instability(map(predict, perturbed(graph, settings.perturbations, state.rng)))
    if settings.raw_centrality:
        plain = centrality.node_pagerank if settings.centrality == "pagerank" else centrality.node_betweenness
        return unstable, graph.derived(plain)[candidates]
    return unstable, np.var(centralities, axis=0, dtype=np.float64)


def _centrality(state: Round) -> Callable[[Sparse], Array]:
    if state.settings.centrality == "pagerank":
        return partial(centrality.pagerank, start=state.graph.derived(centrality.node_pagerank), error=1e-3)
    # The same sources for every graph, or the variance would be that of the sampling.
    sources = centrality.sources_within(state.graph.adjacency, BETWEENNESS_WORK, state.rng)
    return partial(centrality.betweenness, sources=sources)


def _opening(graph: Graph) -> Array:
    """Top PageRank first, with each component getting picks in proportion to its size."""
    components = connected_components(graph.adjacency, directed=False)[1][: graph.n_tasks]
    ranks = pd.Series(graph.derived(centrality.node_pagerank)[: graph.n_tasks]).groupby(components)
    return np.bincount(components)[components] / ranks.rank(ascending=False).to_numpy()


def _fingerprints(graph: Graph) -> Array | Sparse:
    """Unit rows that tell tasks apart: their words, other content, or else their neighbours."""
    content = graph.content
    return normalize(next(rows for rows in (content.tfidf, content.dense, graph.adjacency) if rows is not None))


def _duplicates(state: Round, ranked: Array, count: int) -> Array:
    """Which of the ranked tasks are near copies of a labeled task, or of a better pick."""
    rows = state.graph.derived(_fingerprints)
    mine = rows[ranked]
    passed = np.asarray(((mine @ rows[state.labels.tasks].T) > DUPLICATE).sum(1)) > 0
    alike = (mine @ mine.T) > DUPLICATE
    alike = alike if isinstance(alike, np.ndarray) else alike.toarray()
    for place in range(len(ranked)):
        if not passed[place]:
            passed[place + 1 :] |= alike[place, place + 1 :]
            if not (count := count - 1):
                break
    return passed
