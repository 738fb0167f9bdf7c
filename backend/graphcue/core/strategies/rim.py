"""RIM: Zhang et al., "Reliable Influence-based Active Learning on Graphs" (NeurIPS 2021)."""

from collections.abc import Iterator

import numpy as np

from graphcue.core.arrays import Array, Sparse, membership, unit_rows
from graphcue.core.graph import Graph
from graphcue.core.propagation import averaging, propagated, scaled, strength, with_self_links
from graphcue.core.round import Round
from graphcue.core.strategies.greedy import Greedy, best

THRESHOLD = 0.05
ACCURACY = 0.9  # taken for an annotator's
EXACT_PATHS = 30_000_000  # two-step paths; beyond this, each node follows only its strongest links
STRONGEST = 16


class RIM(Greedy):
    """Picks the task that activates the most tasks: those on which no reliable label has much influence yet."""

    reason = "Its label would reach many linked tasks that no label reaches well yet."

    def picks(self, state: Round, count: int, free: Array) -> Iterator[int]:
        matrix, threshold = state.graph.derived(influence)
        idle = np.ones(state.graph.n_tasks, np.float32)
        known = scaled(matrix[state.labels.tasks], reliability(state))
        idle[known.indices[known.data > threshold]] = 0
        offered = matrix[state.candidates]
        reach = Sparse(offered * ACCURACY > threshold, dtype=np.float32)
        total = strength(offered) + 1e-3 * state.rng.random(len(free))
        tiebreak = total / (2 * total.max())
        while True:
            yield (place := best(reach @ idle + tiebreak, free))
            idle[reach.indices[reach.indptr[place] : reach.indptr[place + 1]]] = 0


def reliability(state: Round) -> Array:
    """The chance that each label is right, by how alike its task is to the others given that class."""
    labels = state.labels
    points = state.graph.derived(propagated)[labels.tasks]
    others = (membership(labels.likeliest, labels.n_classes) @ points)[labels.likeliest] - points
    alike = np.einsum("ij,ij->i", points, unit_rows(others)).clip(0, 1)
    chance = ACCURACY * alike / (ACCURACY * alike + (1 - ACCURACY) * (1 - alike) / (labels.n_classes - 1))
    return np.where(np.bincount(labels.likeliest)[labels.likeliest] > 1, chance, ACCURACY)


def influence(graph: Graph) -> tuple[Sparse, float]:
    """Row u, column v: the chance that two steps from task v end at task u. And the least that activates."""
    walk = averaging(with_self_links(graph.adjacency))
    if (np.diff(walk.indptr).astype(float) ** 2).sum() > EXACT_PATHS:
        walk = _strongest(walk)
    steps = Sparse(walk[: graph.n_tasks] @ walk[:, : graph.n_tasks])
    # Where tasks have many links no influence reaches the paper's threshold, and every task would tie.
    threshold = min(THRESHOLD, float(np.median(steps.max(1).toarray())) / 2)
    steps.data[steps.data <= threshold] = 0
    steps.eliminate_zeros()
    return Sparse(steps.T), threshold


def _strongest(walk: Sparse) -> Sparse:
    rows = np.repeat(np.arange(walk.shape[0]), np.diff(walk.indptr))
    order = np.lexsort((np.random.default_rng(0).random(walk.nnz), -walk.data, rows))
    walk.data[order[np.arange(walk.nnz) - walk.indptr[rows] >= STRONGEST]] = 0
    walk.eliminate_zeros()
    return walk
