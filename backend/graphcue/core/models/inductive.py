"""GraphSAGE and GAT: torch-geometric's layers, run on just the part of the graph that is needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import GATConv, SAGEConv

from graphcue.core.arrays import Array, Sparse, softmax
from graphcue.core.graph import Graph
from graphcue.core.labels import Labels
from graphcue.core.models.layers import Dropout, array, tensor
from graphcue.core.models.neural import Loss, NeuralModel
from graphcue.core.propagation import node_inputs, with_self_links

TRAINING_LINKS = 30_000  # a layer; beyond this, neighbours are sampled
LINKS_AT_ONCE = 4_000_000  # in prediction, which is exact; this only bounds memory


@dataclass
class Block:
    """What one layer needs to compute some nodes: the nodes that it reads, those same ones first, and the links."""

    reads: Array
    count: int
    links: Tensor

    @classmethod
    def of(cls, adjacency: Sparse, nodes: Array, rng: np.random.Generator | None = None) -> Self:
        rows = adjacency[nodes]
        degrees, sources = np.diff(rows.indptr), rows.indices
        targets = np.repeat(np.arange(len(nodes)), degrees)
        if rng is not None and rows.nnz > TRAINING_LINKS:
            each = max(TRAINING_LINKS / len(nodes), 2)
            kept = (rng.random(rows.nnz) * degrees[targets] < each) | (sources == nodes[targets])
            sources, targets = sources[kept], targets[kept]
        further = np.zeros(adjacency.shape[0], bool)
        further[sources], further[nodes] = True, False
        reads, place = np.concatenate([nodes, np.flatnonzero(further)]), np.zeros(len(further), np.int64)
        place[reads] = np.arange(len(reads))
        return cls(reads, len(nodes), tensor(np.stack([place[sources], targets])))

    def through(self, layer: nn.Module, values: Tensor) -> Tensor:
        return layer(values if len(values) == self.count else (values, values[: self.count]), self.links)


def _cover(adjacency: Sparse) -> list[Block]:
    """Blocks that together compute every node, in order."""
    cuts = np.unique(np.searchsorted(adjacency.indptr[:-1], np.arange(0, adjacency.nnz, LINKS_AT_ONCE))[1:])
    return [Block.of(adjacency, nodes) for nodes in np.split(np.arange(adjacency.shape[0]), cuts) if len(nodes)]


def _prepared(graph: Graph, self_links: bool) -> tuple[Sparse, list[Block]]:
    adjacency = with_self_links(graph.adjacency) if self_links else graph.adjacency
    return adjacency, _cover(adjacency)


def _gathered(values: Tensor, links: Tensor, count: int, **how: Any) -> Tensor:
    """Each target's sum or mean of its sources' rows, with no row for each link. A block's links go by target."""
    starts = torch.searchsorted(links[1], torch.arange(count, device=links.device))
    return functional.embedding_bag(links[0], values.contiguous(), starts, **how)


class _Mean(SAGEConv):
    def propagate(self, edge_index: Tensor, x: tuple[Tensor, Tensor], **_: Any) -> Tensor:
        return _gathered(x[0], edge_index, len(x[1]), mode="mean")


class _Attention(GATConv):
    def propagate(self, edge_index: Tensor, x: tuple[Tensor, Tensor], alpha: Tensor, **_: Any) -> Tensor:
        gather = partial(_gathered, links=edge_index, count=len(x[1]), mode="sum")
        heads = zip(x[0].unbind(1), alpha.T.contiguous())
        return torch.stack([gather(values, per_sample_weights=weights) for values, weights in heads], 1)


class _Stack(nn.Module):
    def __init__(self, layers: Sequence[nn.Module], activation: nn.Module, dropout: Dropout) -> None:
        super().__init__()
        self.layers, self.between = nn.ModuleList(layers), nn.Sequential(activation, dropout)

    def forward(self, values: Tensor, blocks: list[Block]) -> Tensor:
        for depth, (layer, block) in enumerate(zip(self.layers, blocks)):
            values = block.through(layer, self.between(values) if depth else values)
        return values

    def everywhere(self, values: Tensor, cover: list[Block]) -> tuple[Tensor, Tensor]:
        for depth, layer in enumerate(self.layers):
            hidden = self.between(values) if depth else values
            values = torch.cat([block.through(layer, hidden.index_select(0, tensor(block.reads))) for block in cover])
        return hidden, values


class _Inductive(NeuralModel):
    rate, decay = 0.01, 0.0005
    self_links: bool
    net: _Stack

    def objective(self, graph: Graph, labels: Labels) -> Loss:
        adjacency, nodes, blocks = graph.derived(_prepared, self.self_links)[0], labels.tasks, list[Block]()
        for _ in self.net.layers:
            blocks.insert(0, Block.of(adjacency, nodes, self.rng))
            nodes = blocks[0].reads
        inputs, targets = tensor(graph.derived(node_inputs)[nodes]), tensor(labels.distribution)
        return lambda: functional.cross_entropy(self.net(inputs, blocks), targets)

    def outputs(self, graph: Graph) -> tuple[Tensor, Tensor]:
        return self.net.everywhere(tensor(graph.derived(node_inputs)), graph.derived(_prepared, self.self_links)[1])

    @torch.no_grad()
    def predict_on(self, adjacency: Sparse) -> Array:
        cover = _cover(with_self_links(adjacency) if self.self_links else adjacency)
        scores = self.net.everywhere(tensor(self.graph.derived(node_inputs)), cover)[1]
        return softmax(array(scores[: self.graph.n_tasks]))


class GraphSAGE(_Inductive):
    """Hamilton, Ying and Leskovec (NeurIPS 2017): two layers that join a node to the mean of its neighbours."""

    self_links = False

    def network(self, graph: Graph, n_classes: int) -> nn.Module:
        layers = [_Mean(graph.derived(node_inputs).shape[1], 64), _Mean(64, n_classes)]
        return _Stack(layers, nn.ReLU(), Dropout(0.5, self.rng))


class GAT(_Inductive):
    """Veličković et al. (ICLR 2018), as GRAIL sets it up: three layers, 32 units, 2 heads, dropout 0.5."""

    self_links = True

    def network(self, graph: Graph, n_classes: int) -> nn.Module:
        shapes = [(graph.derived(node_inputs).shape[1], 32, True), (64, 32, True), (64, n_classes, False)]
        layers = [_Attention(ins, outs, heads=2, concat=concat, add_self_loops=False) for ins, outs, concat in shapes]
        return _Stack(layers, nn.ELU(), Dropout(0.5, self.rng))
