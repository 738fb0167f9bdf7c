"""Communities by modularity, and GraphPart's merging of them into a few parts."""

import numpy as np

from graphcue.core.arrays import Array, Sparse, membership, nearest, squared_distances
from graphcue.core.graph import Graph
from graphcue.core.propagation import propagated, strength

SWEEPS, TURNS = 5, 8  # each node moves once a sweep, in one of its turns
MOST_COMMUNITIES = 200  # smaller ones join the most alike of these


def communities(adjacency: Sparse) -> Array:
    """A number for each node, by Louvain's greedy moves and merges (Blondel et al. 2008), many moves at a time."""
    rng, found, merged = np.random.default_rng(0), np.arange(adjacency.shape[0]), adjacency
    while adjacency.nnz:
        kept, groups = np.unique(_moved(merged, np.arange(merged.shape[0]), rng), return_inverse=True)
        if len(kept) == merged.shape[0]:
            return _moved(adjacency, found, rng)  # merging leaves some nodes on the wrong side
        members: Sparse = membership(groups, len(kept))
        found, merged = groups[found], Sparse(members @ merged @ members.T)
    return found


def _moved(adjacency: Sparse, groups: Array, rng: np.random.Generator) -> Array:
    """Nodes join the neighbouring group that raises modularity most. A few at a time, or they would undo each other."""
    size, weights = adjacency.shape[0], strength(adjacency).astype(np.float64)
    loops, linked = adjacency.diagonal(), np.flatnonzero(weights > 0)
    for movers in (some for _ in range(SWEEPS) for some in np.array_split(rng.permutation(linked), TURNS)):
        members: Sparse = membership(groups, size)
        ties = adjacency[movers] @ members.T
        rows = np.repeat(np.arange(len(movers)), np.diff(ties.indptr))
        nodes, totals = movers[rows], np.bincount(groups, weights, size)
        home = ties.indices == groups[nodes]
        expected = weights[nodes] * (totals[ties.indices] - home * weights[nodes]) / weights.sum()
        gains = ties.data - home * loops[nodes] - expected + 1e-9 * (home + rng.random(len(rows)))
        if len(movers):
            best = (gains == np.maximum.reduceat(gains, ties.indptr[:-1])[rows]) & (gains > 0)
            groups[nodes[best]] = ties.indices[best]
    return groups


def partitions(graph: Graph) -> list[Array]:
    """The tasks in 1, 2, 3 … parts, as far as the elbow past which more parts explain little more.

    Communities are merged by Ward's rule on their mean propagated content.
    """
    points, found = graph.derived(propagated), communities(graph.adjacency)[: graph.n_tasks]
    _, found, sizes = np.unique(found, return_inverse=True, return_counts=True)
    means = membership(found, len(sizes)) @ points / sizes[:, None]
    largest = np.argsort(-sizes, kind="stable")[:MOST_COMMUNITIES]
    home = nearest(means, means[largest])[0]
    home[largest] = np.arange(len(largest))
    found, means = home[found], means[largest]
    sizes = np.bincount(found).astype(float)
    merged, costs = [np.arange(len(sizes))], [0.0]
    while len(alive := np.unique(merged[-1])) > 1:
        ward = squared_distances(means[alive], means[alive]) / (1 / sizes[alive] + 1 / sizes[alive, None])
        np.fill_diagonal(ward, np.inf)
        pair = alive[list(np.unravel_index(ward.argmin(), ward.shape))]
        means[pair[0]], sizes[pair[0]] = np.average(means[pair], 0, sizes[pair]), sizes[pair].sum()
        merged.append(np.where(merged[-1] == pair[1], pair[0], merged[-1]))
        costs.append(ward.min())
    # Loose scraps make the curve's tail long, which would push the elbow out with it.
    curve = np.array(costs[::-1][: 2 * int(np.sqrt(graph.n_tasks)) // 3 + 2])
    elbow = max(int((np.linspace(curve[0], curve[-1], len(curve)) - curve).argmax()), 1)
    return [np.unique(parts, return_inverse=True)[1][found] for parts in merged[::-1][: elbow + 1]]
