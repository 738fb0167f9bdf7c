"""Collective classification from before GNNs (Sen et al., AI Magazine 2008)."""

import numpy as np

from graphcue.core.arrays import Array, Sparse, shares
from graphcue.core.graph import Graph
from graphcue.core.labels import Labels
from graphcue.core.models.base import Model
from graphcue.core.propagation import averaging


class Relational(Model):
    """Label propagation: each node takes the weighted mean of its neighbours, and labeled tasks stay fixed."""

    def fit(self, graph: Graph, labels: Labels) -> Array:
        return _propagate_labels(graph.adjacency, labels)[: graph.n_tasks]

    def predict_on(self, adjacency: Sparse) -> Array:
        return _propagate_labels(adjacency, self.labels)[: self.graph.n_tasks]


def _propagate_labels(adjacency: Sparse, labels: Labels, steps: int = 30) -> Array:
    walk = averaging(adjacency)
    belief = np.full((adjacency.shape[0], labels.n_classes), 1 / labels.n_classes, np.float32)
    for _ in range(steps):
        belief[labels.tasks] = labels.distribution
        belief = walk @ belief
    return shares(belief)
