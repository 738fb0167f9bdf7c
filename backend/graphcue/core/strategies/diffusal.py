"""DiffusAL: Gilhuber et al., "Coupling Active Learning with Graph Diffusion for Label-Efficient Node
Classification" (ECML PKDD 2023). Its own classifier is the model `committee`."""

from collections.abc import Iterator

import numpy as np

from graphcue.core.arrays import Array, entropy, nearest, sample
from graphcue.core.clustering import kmeans
from graphcue.core.graph import Graph
from graphcue.core.propagation import node_inputs, normalised
from graphcue.core.round import Round
from graphcue.core.strategies.coverage import CLUSTERED, gaps_to
from graphcue.core.strategies.greedy import Greedy, best

RESTARTS = np.array([0.05, 0.1, 0.2])
STEPS = 30
TRIES = 5  # of k-means


class DiffusAL(Greedy):
    """First the centres of two clusters a class; then entropy × importance × how few labels the cluster has."""

    reason = "The model is unsure of it, many tasks depend on it, and its group has few labels."

    def picks(self, state: Round, count: int, free: Array) -> Iterator[int]:
        points, importance = state.graph.derived(diffused)
        centres, clusters = state.graph.derived(_clusters, 2 * state.labels.n_classes, state.settings.seed)
        held = np.bincount(clusters[state.labels.tasks], minlength=len(centres))
        sizes, theirs = np.bincount(clusters, minlength=len(centres)), clusters[state.candidates]
        while held.sum() < len(centres):
            cluster = best(sizes, held == 0)
            held[cluster] += 1
            place = best(-gaps_to(points[state.candidates], centres[[cluster]]), free)
            state.notes[str(state.candidates[place])] = "It is at the centre of a group of tasks with no label yet."
            yield place
        worth = entropy(state.proba[state.candidates]) * importance[state.candidates]
        while True:
            yield (place := best(worth * (1 - held / (held.sum() + 1e-6))[theirs], free))
            held[theirs[place]] += 1


def diffused(graph: Graph) -> tuple[Array, Array]:
    """The inputs under personalised PageRank, summed over three restart rates; and each task's total influence."""
    walk = normalised(graph.adjacency)
    values = np.column_stack([graph.derived(node_inputs), np.ones(graph.n_nodes, np.float32)])
    total = np.zeros_like(values)
    for step in range(STEPS):
        total += float((RESTARTS * (1 - RESTARTS) ** step).sum()) * values
        values = walk @ values
    total += float(((1 - RESTARTS) ** STEPS).sum()) * values  # all longer walks, which by now differ little
    return total[: graph.n_tasks, :-1].copy(), total[: graph.n_tasks, -1].copy()


def _clusters(graph: Graph, count: int, seed: int) -> tuple[Array, Array]:
    points, rng = graph.derived(diffused)[0], np.random.default_rng(seed)
    some = sample(points, max(CLUSTERED, count), rng)
    centres = min((kmeans(some, count, rng) for _ in range(TRIES)), key=lambda tried: (gaps_to(some, tried) ** 2).sum())
    return centres, nearest(points, centres)[0]
