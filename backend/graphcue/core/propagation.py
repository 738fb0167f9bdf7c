"""Passing values along links."""

import numpy as np
import scipy.sparse as sp

from graphcue.core.arrays import Array, Sparse, principal_axes, unit_rows
from graphcue.core.content import orthonormal
from graphcue.core.graph import Graph
from graphcue.core.threads import multiplier

LAZINESS = 0.5  # added to all eigenvalues, which damps the negative ones


def strength(adjacency: Sparse) -> Array:
    """The sum of each node's link weights."""
    return adjacency @ np.ones(adjacency.shape[1], np.float32)


def scaled(matrix: Sparse, rows: Array, columns: Array | None = None) -> Sparse:
    data = matrix.data * np.repeat(rows.astype(np.float32), np.diff(matrix.indptr))
    if columns is not None:
        data *= columns.astype(np.float32).take(matrix.indices)
    return Sparse((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def with_self_links(adjacency: Sparse) -> Sparse:
    return adjacency + sp.eye_array(adjacency.shape[0], dtype=np.float32, format="csr")


def normalised(adjacency: Sparse, regulariser: float = 0.0) -> Sparse:
    """D^-1/2 (A + I) D^-1/2, as in a GCN. A regulariser added to D quiets small, loose parts of the graph."""
    looped = with_self_links(adjacency)
    scale = (strength(looped) + regulariser) ** -0.5
    return scaled(looped, scale, scale)


def averaging(adjacency: Sparse) -> Sparse:
    """D^-1 A: multiplying by it averages over each node's neighbours."""
    return scaled(adjacency, 1 / np.maximum(strength(adjacency), 1e-12))


def padded(values: Array, n_nodes: int) -> Array:
    """Task rows followed by zeros for the context nodes."""
    return np.pad(values.astype(np.float32, copy=False), ((0, n_nodes - len(values)), (0, 0)))


def diffuse(walk: Sparse, values: Array, restart: float, steps: int) -> Array:
    """Personalised PageRank of the tasks' values, by power iteration, for every node."""
    start = padded(values, walk.shape[0]) * np.float32(restart)
    onward, spread = multiplier(walk * np.float32(1 - restart)), start
    for _ in range(steps - 1):
        spread = onward(spread)
        spread += start
    return spread


def eigenvectors(walk: Sparse, count: int, steps: int, seed: int = 0) -> tuple[Array, Array]:
    """The smoothest patterns on a graph: the top eigenvalues and eigenvectors of a symmetric walk matrix."""
    basis = np.random.default_rng(seed).standard_normal((walk.shape[0], min(count + 16, walk.shape[0])), np.float32)
    lazy = multiplier(walk + LAZINESS * sp.eye_array(walk.shape[0], dtype=np.float32, format="csr"))
    for step in range(steps):
        basis = lazy(basis)
        if step % 3 == 2 or step == steps - 1:
            basis = orthonormal(basis)
    values, axes = np.linalg.eigh(basis.T @ lazy(basis))
    return values[::-1][:count] - LAZINESS, basis @ axes[:, ::-1][:, :count]


def node_inputs(graph: Graph) -> Array:
    """Dense input rows for all nodes: content, or where there is none, position in the graph."""
    if graph.content.dense is not None:
        return padded(graph.content.dense, graph.n_nodes)
    values, vectors = eigenvectors(normalised(graph.adjacency, strength(graph.adjacency).mean()), 32, 30)
    return unit_rows(vectors * values.clip(0))


def propagated(graph: Graph) -> Array:
    """Inputs after two GCN steps with no weights: FeatProp's representation, and GRAIL's direct embedding."""
    step = multiplier(normalised(graph.adjacency))
    points = step(step(graph.derived(node_inputs)))[: graph.n_tasks]
    return unit_rows(points @ principal_axes(points, 64)[0] if points.shape[1] > 64 else points)
