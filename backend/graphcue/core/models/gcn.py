"""Graph convolutional networks (Kipf and Welling, ICLR 2017): the textbook one, and PerbALGraph's."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import GCNConv

from graphcue.core.arrays import Array, Sparse, softmax
from graphcue.core.graph import Graph
from graphcue.core.labels import Labels
from graphcue.core.models.layers import Dropout, Inputs, Operator, Projection, array, tensor
from graphcue.core.models.neural import Loss, NeuralModel
from graphcue.core.perturb import Links
from graphcue.core.propagation import normalised, strength
from graphcue.settings import Settings

SAMPLED_LINKS = 2048  # a step, and as many pairs that are not linked


class Convolution(GCNConv):
    """GCNConv on links that are normalised already. It keeps no graph of its own, so it sees perturbed ones."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, normalize=False)

    def propagate(self, edge_index: Any, x: Tensor, **_: Any) -> Tensor:
        return edge_index @ x


class TwoLayers(nn.Module):
    """The first layer is split in two, since its sum over neighbours is the same in every step and is done once."""

    def __init__(self, graph: Graph, hidden: int, outputs: int, dropout: Dropout, head: nn.Module) -> None:
        super().__init__()
        self.project, self.bias = Projection(graph.derived(Inputs.of), hidden), nn.Parameter(torch.zeros(hidden))
        self.dropout, self.second, self.head = dropout, Convolution(hidden, outputs), head

    def forward(self, summed: Tensor, walk: Any) -> Tensor:
        return self.second(self.dropout((summed + self.bias).relu_()), walk)


class Walk:
    """A GCN's D^-1/2 (A + I) D^-1/2 for links that are used once, where building that matrix would not pay."""

    def __init__(self, adjacency: Sparse) -> None:
        self.links, self.scale = Operator(adjacency), tensor((strength(adjacency) + 1) ** -0.5)[:, None]

    def __matmul__(self, values: Tensor) -> Tensor:
        scaled = values * self.scale
        return self.links.times(scaled).add_(scaled).mul_(self.scale)


def first_step(graph: Graph) -> tuple[Inputs, Operator]:
    """The inputs summed over neighbours, and the normalised links."""
    walk = normalised(graph.adjacency)
    return graph.derived(Inputs.of).mixed(walk), Operator(walk, symmetric=True)


class TextbookGCN(NeuralModel):
    """64 hidden units, dropout 0.5, Adam 0.01, decay 0.0005, and 200 epochs for a reported score."""

    rate, decay = 0.01, 0.0005
    net: TwoLayers
    _projected: Tensor | None = None

    def network(self, graph: Graph, n_classes: int) -> nn.Module:
        return TwoLayers(graph, 64, n_classes, Dropout(0.5, self.rng), nn.Identity())

    def objective(self, graph: Graph, labels: Labels) -> Loss:
        """Only the labeled tasks and their neighbours bear on the loss, so the rest is never computed."""
        inputs, walk = graph.derived(first_step)
        rows = walk.matrix[labels.tasks]
        near = np.unique(rows.indices)
        inputs, walk, targets = inputs[near], Operator(rows[:, near]), tensor(labels.distribution)
        return lambda: functional.cross_entropy(self.net(self.net.project(inputs), walk), targets)

    def encode(self, graph: Graph) -> Tensor:
        inputs, walk = graph.derived(first_step)
        return self.net(self.net.project(inputs), walk)

    def outputs(self, graph: Graph) -> tuple[Tensor, Tensor]:
        self._projected = None
        embedding = self.encode(graph)
        return embedding, self.net.head(embedding)

    @torch.no_grad()
    def predict_on(self, adjacency: Sparse) -> Array:
        if self._projected is None:
            self._projected = self.net.project(self.graph.derived(Inputs.of))
        walk = Walk(adjacency)
        return softmax(array(self.net.head(self.net(walk @ self._projected, walk)[: self.graph.n_tasks])))


class LinkSampler:
    """Linked pairs, and random pairs of the same kinds of node: a message and an account, where links join those."""

    def __init__(self, graph: Graph) -> None:
        self.ends = graph.derived(Links).ends
        self.sides = [np.unique(side) for side in self.ends]

    def pairs(self, rng: np.random.Generator) -> Array:
        """2 × 2 × pairs: the two ends, of links and then of random pairs."""
        count = min(SAMPLED_LINKS, self.ends.shape[1])
        linked = self.ends.take(rng.integers(max(self.ends.shape[1], 1), size=count), axis=1)
        random = [side.take(rng.integers(max(len(side), 1), size=count)) for side in self.sides]
        return np.stack([linked, random], axis=1)


def link_loss(embedding: Tensor, pairs: Array, link_weight: float = 1.0) -> Tensor:
    """The cross-entropy of an inner-product decoder, on `LinkSampler.pairs`."""
    if not pairs.size:
        return embedding.sum() * 0
    first, second = embedding.index_select(0, tensor(pairs.ravel())).view(*pairs.shape, -1).unbind()
    linked, random = (first * second).sum(-1).unbind()
    return link_weight * functional.softplus(-linked).mean() + functional.softplus(random).mean()


class GCN(TextbookGCN):
    """PerbALGraph's (IV-A3): 32 then 16 units and a linear head, trained on the labels and to predict the links."""

    thorough_epochs = 500
    learns_without_labels = True

    def __init__(self, settings: Settings, thorough: bool = False) -> None:
        super().__init__(settings, thorough)
        # The long training is the released code's, and so is its optimiser: the paper's decay would drown the labels.
        self.rate, self.decay = (0.01, 0.0) if thorough else (0.02, 0.005)

    def network(self, graph: Graph, n_classes: int) -> nn.Module:
        return TwoLayers(graph, 32, 16, Dropout(0.2, self.rng), nn.Linear(16, n_classes))

    def objective(self, graph: Graph, labels: Labels) -> Loss:
        sampler, tasks, targets = graph.derived(LinkSampler), tensor(labels.tasks), tensor(labels.distribution)
        label_weight, link_weight = (0.1, 1.0) if self.thorough else (1.0, 0.1)

        def loss() -> Tensor:
            embedding = self.encode(graph)
            wrong = functional.cross_entropy(self.net.head(embedding.index_select(0, tasks)), targets, reduction="sum")
            mislinked = link_loss(embedding, sampler.pairs(self.rng))
            return label_weight * wrong / max(len(tasks), 1) + link_weight * mislinked

        return loss
