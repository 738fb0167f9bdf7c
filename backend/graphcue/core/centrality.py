"""PageRank and betweenness on sparse matrices. NetworkX gives the same numbers, many times more slowly."""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from graphcue.core.arrays import Array, Sparse, sample
from graphcue.core.graph import Graph
from graphcue.core.propagation import strength

DAMPING = 0.85
WORK = 400_000_000  # sources × size of the graph: betweenness is exact up to here, and sampled beyond
LEAST_SOURCES = 32
LONGEST_PATH = 50  # each step is a pass over the graph, so a long chain would be quadratic


def pagerank(adjacency: Sparse, start: Array | None = None, error: float = 1e-6) -> Array:
    """PageRank of undirected links, summing to 1. `start` is that of a graph much like this one.

    With ranks = D·u, u solves the symmetric system (D − DAMPING·A)·u = 1. Conjugate gradients need a few steps
    for it where power iteration needs dozens, above all between messages and accounts, where a walk oscillates.
    """
    weights = strength(adjacency)
    linked = weights > 0
    weights = np.where(linked, weights, np.float32(1))
    system = LinearOperator(adjacency.shape, lambda u: weights * u - DAMPING * (adjacency @ u), dtype=np.float32)
    scaling = LinearOperator(adjacency.shape, lambda u: u / weights, dtype=np.float32)
    total = linked.sum() / (1 - DAMPING) + (~linked).sum()
    guess = None if start is None else (start * total / weights).astype(np.float32)
    ranks = weights * cg(system, np.ones_like(weights), guess, rtol=error, maxiter=100, M=scaling)[0]
    return ranks / ranks.sum()


def betweenness(adjacency: Sparse, sources: Array) -> Array:
    """The share of shortest paths through each node, estimated from those that begin at `sources` (Brandes 2001)."""
    size = adjacency.shape[0]
    links = Sparse((np.ones(adjacency.nnz), adjacency.indices, adjacency.indptr), shape=adjacency.shape)
    batches = np.array_split(sources, -(-len(sources) // np.clip(4_000_000 // size, 1, 64)))
    through = sum(_dependencies(links, batch) for batch in batches)
    return through * size / len(sources) / max((size - 1) * (size - 2), 1)


def _dependencies(links: Sparse, sources: Array) -> Array:
    """Brandes's two sweeps, for a column of nodes per source at once."""
    shape = links.shape[0], len(sources)

    def passed_on(places: Array, values: Array) -> Array:
        sent = np.zeros(shape)
        sent.ravel()[places] = values
        return (links @ sent).ravel()

    levels = [sources * len(sources) + np.arange(len(sources))]  # flat places in the nodes × sources table
    paths, owed = np.zeros((2, shape[0] * shape[1]))
    paths[levels[0]] = 1
    while len(levels[-1]) and len(levels) <= LONGEST_PATH:
        arriving = passed_on(levels[-1], paths[levels[-1]])
        levels.append(np.flatnonzero((arriving > 0) & (paths == 0)))
        paths[levels[-1]] = arriving[levels[-1]]
    for far, near in zip(levels[:1:-1], levels[-2:0:-1]):
        if len(far):
            owed[near] = paths[near] * passed_on(far, (1 + owed[far]) / paths[far])[near]
    return owed.reshape(shape).sum(1)


def sources_within(adjacency: Sparse, work: int, rng: np.random.Generator) -> Array:
    """All nodes, or as many at random as the work allows."""
    size = adjacency.shape[0]
    return sample(np.arange(size), max(work // (adjacency.nnz + 10 * size), LEAST_SOURCES), rng)


def real_links(graph: Graph) -> Sparse:
    """The given links, if any: the neighbours found for an isolated task would pass it off as a hub."""
    return graph.given if graph.given.nnz else graph.adjacency


def node_pagerank(graph: Graph) -> Array:
    return pagerank(real_links(graph))


def node_betweenness(graph: Graph) -> Array:
    return betweenness(real_links(graph), sources_within(real_links(graph), WORK, np.random.default_rng(0)))
