"""The fixed encoder of the default model: several views of each task, none of which depends on a label."""

import numpy as np

from graphcue.core.arrays import Array, principal_axes, unit_rows
from graphcue.core.graph import Graph
from graphcue.core.propagation import diffuse, eigenvectors, normalised, strength


def centred(points: Array) -> Array:
    points = unit_rows(points)
    return unit_rows(points - points.mean(0))


def views(graph: Graph) -> dict[str, Array]:
    found, adjacency = {}, graph.adjacency
    if graph.content.dense is not None:
        found["content"] = centred(graph.content.dense)
        spread = centred(diffuse(normalised(adjacency), found["content"], 0.1, 15)[: graph.n_tasks])
        axes, sizes = principal_axes(spread, 96)
        found["linked content"] = centred(spread @ axes * sizes**0.75)
    if adjacency.nnz:
        values, vectors = eigenvectors(normalised(adjacency, strength(adjacency).mean()), 64, 30)
        weights = (values / max(values[:2].min(), 1e-6)).clip(0, 1) ** 3
        found["position"] = centred(vectors[: graph.n_tasks] * weights)
    return found or {"nothing": np.zeros((graph.n_tasks, 1), np.float32)}
