"""DiffusAL's classifier (Gilhuber et al., ECML PKDD 2023): three small MLPs on diffused content."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from graphcue.core.graph import Graph
from graphcue.core.labels import Labels
from graphcue.core.models.layers import Dropout, tensor
from graphcue.core.models.neural import Loss, NeuralModel
from graphcue.core.strategies.diffusal import diffused

MEMBERS, HIDDEN = 3, 16


class _Members(nn.Module):
    def __init__(self, inputs: int, n_classes: int, dropout: Dropout) -> None:
        super().__init__()
        self.members = nn.ModuleList(nn.Linear(inputs, HIDDEN) for _ in range(MEMBERS))
        self.dropout, self.head = dropout, nn.Linear(HIDDEN, n_classes)

    def forward(self, points: Tensor) -> tuple[Tensor, Tensor]:
        hidden = torch.stack([member(self._blurred(points)).relu() for member in self.members]).sum(0)
        return hidden, self.head(self.dropout(hidden))

    def _blurred(self, points: Tensor) -> Tensor:
        """The authors drop half the words. On topics that is even noise of the same size, not dropping topics."""
        if not self.training:
            return points
        noise = tensor(self.dropout.rng.standard_normal(tuple(points.shape), np.float32))
        return points + noise * points.square().mean(1, keepdim=True).sqrt()


class Committee(NeuralModel):
    """As in the released code, the members' hidden layers are summed under one head."""

    rate, decay = 0.01, 0.0001

    def network(self, graph: Graph, n_classes: int) -> nn.Module:
        return _Members(graph.derived(diffused)[0].shape[1], n_classes, Dropout(0.5, self.rng))

    def objective(self, graph: Graph, labels: Labels) -> Loss:
        points, targets = tensor(graph.derived(diffused)[0][labels.tasks]), tensor(labels.distribution)
        return lambda: functional.cross_entropy(self.net(points)[1], targets)

    def outputs(self, graph: Graph) -> tuple[Tensor, Tensor]:
        return self.net(tensor(graph.derived(diffused)[0]))
