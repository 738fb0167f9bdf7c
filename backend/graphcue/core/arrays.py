"""Small array operations that several methods share."""

from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

Array = NDArray[Any]
Sparse: TypeAlias = sp.csr_array
TINY = 1e-12


def unit_rows(points: Array) -> Array:
    """Each row scaled to length 1; a row of zeros stays so."""
    lengths = np.sqrt(np.einsum("ij,ij->i", points, points))[:, None]
    return np.divide(points, np.maximum(lengths, TINY), dtype=np.float32)


def shares(weights: Array) -> Array:
    """Each row scaled to sum to 1; a row of zeros becomes even."""
    padded = weights + np.float32(TINY)
    return padded / padded.sum(-1, keepdims=True)


def softmax(scores: Array) -> Array:
    raised = np.exp(scores - scores.max(-1, keepdims=True))
    return raised / raised.sum(-1, keepdims=True)


def entropy(proba: Array) -> Array:
    """Shannon entropy along the last axis, in nats."""
    return -(proba * np.log(np.maximum(proba, TINY))).sum(-1)


def margin(proba: Array) -> Array:
    """How far the likeliest class is ahead of the second."""
    if proba.shape[1] < 2:
        return np.ones(len(proba), proba.dtype)
    best = np.partition(proba, -2, axis=1)
    return best[:, -1] - best[:, -2]


def percentile(values: Array) -> Array:
    """For each value, the share of the values that are smaller (PerbALGraph, III-A3)."""
    return np.searchsorted(np.sort(values), values) / max(len(values), 1)


def top(scores: Array, count: int) -> Array:
    """The positions of the highest scores, best first."""
    if count >= len(scores):
        return np.argsort(-scores, kind="stable")
    head = np.argpartition(-scores, count)[:count]
    return head[np.argsort(-scores[head], kind="stable")]


def sample(items: Array, most: int, rng: np.random.Generator) -> Array:
    """All the items, or `most` of them at random, in their order."""
    return items if len(items) <= most else items[np.sort(rng.choice(len(items), most, replace=False))]


def places(chosen: Array, count: int) -> Array:
    """For each of `count` items, where it stands among the chosen ones, or -1."""
    found = np.full(count, -1)
    found[chosen] = np.arange(len(chosen))
    return found


def squared_distances(points: Array, others: Array) -> Array:
    lengths = np.einsum("ij,ij->i", points, points)[:, None] + np.einsum("ij,ij->i", others, others)
    return np.maximum(lengths - 2 * points @ others.T, 0)


def nearest(points: Array, others: Array) -> tuple[Array, Array]:
    """For each point, which of the others is nearest and how far it is. Memory stays bounded."""
    which, distance = np.zeros(len(points), np.intp), np.zeros(len(points), np.float32)
    step = max(1, 4_000_000 // len(others))
    for start in range(0, len(points), step):
        block = squared_distances(points[start : start + step], others)
        which[start : start + step], distance[start : start + step] = block.argmin(1), np.sqrt(block.min(1))
    return which, distance


def membership(groups: Array, count: int) -> Sparse:
    """A groups × items matrix: multiplying by it sums each group's rows."""
    items = np.arange(len(groups), dtype=np.int32)
    return Sparse((np.ones(len(groups), np.float32), (groups.astype(np.int32), items)), shape=(count, len(groups)))


def principal_axes(points: Array, count: int) -> tuple[Array, Array]:
    """The strongest directions through the origin (columns) and their singular values, found on a sample."""
    rows = points[:: max(1, len(points) // 20_000)]
    power, axes = np.linalg.eigh((rows.T @ rows).astype(np.float64))
    return axes[:, ::-1][:, :count].astype(np.float32), np.sqrt(power[::-1][:count].clip(0)).astype(np.float32)
