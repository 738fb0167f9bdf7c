"""What a model is."""

import numpy as np

from graphcue.core.arrays import Array, Sparse, shares
from graphcue.core.graph import Graph
from graphcue.core.labels import Labels
from graphcue.core.propagation import averaging, padded, propagated, with_self_links
from graphcue.errors import GraphcueError
from graphcue.settings import Settings


class Model:
    """Subclass it and write `fit`. One instance lives across rounds, so it may train on from the last."""

    #: True where `fit` judges each class on its own when a task may have several. Otherwise rows sum to 1.
    judges_classes_apart = False

    graph: Graph
    labels: Labels
    proba: Array

    def __init__(self, settings: Settings, thorough: bool = False) -> None:
        self.settings = settings
        self.thorough = thorough  # a single fit for a reported score: train as long as the paper does
        self.rng = np.random.default_rng(settings.seed)

    def fit(self, graph: Graph, labels: Labels) -> Array:
        """Learn from the labels (there may be none) and return probabilities, tasks × classes."""
        raise NotImplementedError

    def predict_on(self, adjacency: Sparse) -> Array:
        """Probabilities if the links were these. By default: the model's own, averaged over two steps of them."""
        walk = averaging(with_self_links(adjacency))
        return shares((walk @ (walk @ padded(self.proba, adjacency.shape[0])))[: self.graph.n_tasks])

    def embed(self, tasks: Array) -> Array:
        """A row for each of these tasks, such that alike tasks are near. By default, propagated content."""
        return self.graph.derived(propagated)[tasks]

    def trust(self) -> dict[str, float]:
        """How much each source of evidence counts, where the model can say."""
        return {}

    def update(self, graph: Graph, labels: Labels) -> None:
        """Fit unless nothing has changed, and check the result."""
        if getattr(self, "graph", None) is graph and self.labels is labels:
            return
        proba = np.asarray(self.fit(graph, labels), np.float32)
        if proba.shape != (graph.n_tasks, labels.n_classes) or not np.isfinite(proba).all():
            raise GraphcueError(f"The model {type(self).__name__} must give a finite number for each task and class.")
        self.graph, self.labels, self.proba = graph, labels, proba
