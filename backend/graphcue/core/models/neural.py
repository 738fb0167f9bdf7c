"""The training loop of every neural model: a few steps a round, on from where the last round stopped."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from graphcue.core.arrays import Array, softmax
from graphcue.core.graph import Graph
from graphcue.core.labels import Labels
from graphcue.core.models.base import Model
from graphcue.core.models.layers import array, device

Loss = Callable[[], Tensor]
HEAD_START = 3  # a fresh network trains for this many rounds' worth of steps


class NeuralModel(Model):
    rate: float
    decay: float
    thorough_epochs = 200
    learns_without_labels = False

    net: nn.Module
    embedding: Array
    trained = False

    def network(self, graph: Graph, n_classes: int) -> nn.Module:
        raise NotImplementedError

    def objective(self, graph: Graph, labels: Labels) -> Loss:
        """Prepare what this round's steps share, and return the function that gives one step's loss."""
        raise NotImplementedError

    def outputs(self, graph: Graph) -> tuple[Tensor, Tensor]:
        """Embeddings and class scores, each with a row for every task, and perhaps more."""
        raise NotImplementedError

    def fit(self, graph: Graph, labels: Labels) -> Array:
        if not (hasattr(self, "graph") and _same_columns(self.graph, graph)):
            self._start(graph, labels.n_classes)
        if (len(labels) or self.learns_without_labels) and not self._has_learned(graph, labels):
            self._train(self.objective(graph, labels))
        with torch.no_grad():
            embedding, scores = self.outputs(graph)
        self.embedding = array(embedding[: graph.n_tasks])
        return softmax(array(scores[: graph.n_tasks]) * bool(len(labels)))

    def embed(self, tasks: Array) -> Array:
        return self.embedding[tasks] if self.trained else super().embed(tasks)

    def _has_learned(self, graph: Graph, labels: Labels) -> bool:
        """New tasks alone, such as a new day's, call for no more training."""
        if not self.trained or not np.array_equal(self.labels.targets, labels.targets):
            return False
        return self.graph.ids[self.labels.tasks].equals(graph.ids[labels.tasks])

    def _start(self, graph: Graph, n_classes: int) -> None:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.settings.seed)
            self.net = self.network(graph, n_classes).to(device()).eval()
        self.optimiser = torch.optim.Adam(self.net.parameters(), self.rate, weight_decay=self.decay, fused=True)
        self.trained = False

    @torch.enable_grad()
    def _train(self, loss: Loss) -> None:
        epochs = self.thorough_epochs if self.thorough else self.settings.epochs * (1 if self.trained else HEAD_START)
        self.net.train()
        torch.set_flush_denormal(True)  # decay drives unused weights to numbers so small that the CPU crawls
        try:
            for _ in range(epochs):
                loss().backward()
                self.optimiser.step()
                self.net.zero_grad()
        finally:
            torch.set_flush_denormal(False)
            self.net.eval()
        self.trained = True


def _same_columns(old: Graph, new: Graph) -> bool:
    """Whether weights learned on one graph fit the other. Plain numbers keep their meaning; topics and nodes do not."""
    plain = [graph.content.numbers for graph in (old, new) if graph.content.dense is graph.content.numbers]
    widths = [numbers.shape[1] for numbers in plain if numbers is not None]
    return old is new or (len(widths) == 2 and widths[0] == widths[1] and old.context == new.context)
