"""The parts that the neural models share. On a CPU, each is several times quicker than its usual form."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from graphcue.core.arrays import Array, Sparse
from graphcue.core.graph import Graph
from graphcue.core.propagation import padded


@cache
def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def tensor(values: Array) -> Tensor:
    return torch.from_numpy(np.require(values, requirements=["C", "W"])).to(device())


def array(values: Tensor) -> Array:
    return values.detach().cpu().numpy()


class Operator:
    """A fixed sparse matrix to multiply by. torch's own product transposes it anew in every backward pass."""

    def __init__(self, matrix: Sparse, symmetric: bool = False) -> None:
        self.matrix, self.symmetric = matrix, symmetric
        self.columns, self.starts = tensor(matrix.indices), tensor(matrix.indptr[:-1])
        self.weights = tensor(matrix.data.astype(np.float32, copy=False))

    @cached_property
    def transposed(self) -> "Operator":
        return Operator(Sparse(self.matrix.T))

    def times(self, dense: Tensor) -> Tensor:
        rows = dense.detach().contiguous()
        return functional.embedding_bag(self.columns, rows, self.starts, mode="sum", per_sample_weights=self.weights)

    def __matmul__(self, dense: Tensor) -> Tensor:
        return _Product.apply(dense, self)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, dense: Tensor, operator: Operator) -> Tensor:
        context.operator = operator
        return operator.times(dense)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        operator = context.operator
        return (operator if operator.symmetric else operator.transposed).times(gradient), None


@dataclass
class Inputs:
    """Input rows in two blocks: content, and an identity column for each node that has no content."""

    content: Array
    identity: Sparse

    @classmethod
    def of(cls, graph: Graph) -> "Inputs":
        dense = graph.content.dense
        blank = np.arange(0 if dense is None else graph.n_tasks, graph.n_nodes, dtype=np.int32)
        entries = np.ones(len(blank), np.float32), (blank, np.arange(len(blank), dtype=np.int32))
        content = padded(np.zeros((0, 0)) if dense is None else dense, graph.n_nodes)
        return cls(content, Sparse(entries, shape=(graph.n_nodes, len(blank))))

    def mixed(self, walk: Sparse) -> "Inputs":
        return Inputs(walk @ self.content, walk @ self.identity)

    def __getitem__(self, rows: Array) -> "Inputs":
        return Inputs(self.content[rows], self.identity[rows] if self.identity.nnz else Sparse((len(rows), 0)))

    @cached_property
    def on_device(self) -> tuple[Tensor, Operator]:
        return tensor(self.content), Operator(self.identity)


class Projection(nn.Module):
    """A linear map of `Inputs`, with no bias."""

    def __init__(self, inputs: Inputs, width: int) -> None:
        super().__init__()
        sizes = inputs.content.shape[1], inputs.identity.shape[1]
        limit = (6 / (sum(sizes) + width)) ** 0.5  # Glorot's
        self.content, self.identity = (nn.Parameter(torch.empty(size, width).uniform_(-limit, limit)) for size in sizes)

    def forward(self, inputs: Inputs) -> Tensor:
        content, identity = inputs.on_device
        if not len(self.identity):
            return content @ self.content
        known = identity @ self.identity
        return torch.addmm(known, content, self.content) if len(self.content) else known


class Dropout(nn.Module):
    """Drawing a mask costs more than the layer that it follows, so each is cut from one long draw, at random."""

    def __init__(self, rate: float, rng: np.random.Generator) -> None:
        super().__init__()
        self.rate, self.rng, self.draw = rate, rng, torch.empty(0)

    def forward(self, values: Tensor) -> Tensor:
        if not self.training:
            return values
        size = values.numel()
        if len(self.draw) < size + 10_000:
            kept = self.rng.random(size * 5 // 4 + 20_000, np.float32) >= self.rate
            self.draw = tensor(kept / np.float32(1 - self.rate))
        start = self.rng.integers(len(self.draw) - size)
        return values * self.draw[start : start + size].view(values.shape)
