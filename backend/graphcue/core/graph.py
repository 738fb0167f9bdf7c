"""The graph that every model and strategy works on. Tasks come first among its nodes, then context nodes."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import add
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import scipy.sparse as sp

from graphcue.core.arrays import Array, Sparse
from graphcue.core.clustering import neighbours
from graphcue.core.content import Content

T = TypeVar("T")
NEIGHBOURS = 10


@dataclass(eq=False)
class Graph:
    ids: pd.Index
    content: Content
    links: dict[str, Sparse] = field(default_factory=dict)  # symmetric, one matrix for each kind of link
    context: list[tuple[str, str]] = field(default_factory=list)  # (kind, key) of each context node
    subjects: Array | None = None  # a code for each task, -1 for none
    subject_keys: pd.Index = field(default_factory=lambda: pd.Index([], dtype=object))
    days: Array | None = None
    findings: dict[str, Any] = field(default_factory=dict)
    cache: Path | None = None  # a folder for costly arrays that depend on the graph alone
    earlier: "Graph | None" = None  # the graph that this one replaces, until its arrays have been reused
    _derived: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def n_tasks(self) -> int:
        return len(self.ids)

    @property
    def n_nodes(self) -> int:
        return len(self.ids) + len(self.context)

    @cached_property
    def given(self) -> Sparse:
        """All the links that the user gave."""
        if not self.links:
            return Sparse((self.n_nodes, self.n_nodes), dtype=np.float32)
        return reduce(add, self.links.values())

    @cached_property
    def adjacency(self) -> Sparse:
        """The given links, and for tasks that have none, links to their nearest neighbours by content."""
        isolated = np.flatnonzero(np.diff(self.given.indptr)[: self.n_tasks] == 0)
        if not len(isolated) or self.content.dense is None:
            return self.given
        return self.given + symmetric(*neighbours(self.content.dense, isolated, NEIGHBOURS), self.n_nodes)

    @cached_property
    def degree(self) -> Array:
        """The number of links of each task."""
        return np.diff(self.adjacency.indptr)[: self.n_tasks]

    def derived(self, compute: Callable[..., T], *arguments: Hashable) -> T:
        """`compute(graph, *arguments)`, computed once for this graph. New labels never redo it."""
        key = (compute, *arguments)
        if key not in self._derived:
            self._derived[key] = compute(self, *arguments)
        return self._derived[key]


def symmetric(sources: Array, targets: Array, size: int, weights: Array | None = None) -> Sparse:
    """Undirected links without self-links. A repeated link counts once, or where weighted, adds its weight."""
    apart = sources != targets
    ends = sources[apart].astype(np.int32), targets[apart].astype(np.int32)
    data = np.ones(len(ends[0]), np.float32) if weights is None else weights[apart].astype(np.float32)
    matrix = Sparse(sp.coo_array((data, ends), shape=(size, size)))
    matrix = Sparse(matrix.maximum(matrix.T))
    matrix.eliminate_zeros()
    if matrix.nnz:  # only relative weights matter, and self-links in propagation weigh 1
        matrix.data = np.ones_like(matrix.data) if weights is None else matrix.data / np.median(matrix.data)
    return matrix
