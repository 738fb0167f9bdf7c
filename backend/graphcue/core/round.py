"""All that a strategy may look at in one round. The model is trained only if the strategy asks for it."""

from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from graphcue import registry
from graphcue.core.arrays import Array, shares
from graphcue.core.graph import Graph
from graphcue.core.labels import Labels
from graphcue.core.models.base import Model
from graphcue.core.propagation import propagated
from graphcue.settings import Settings

M = TypeVar("M", bound=Model)


@dataclass(eq=False)
class Round:
    graph: Graph
    labels: Labels
    candidates: Array  # positions of the tasks that may be asked, ascending
    settings: Settings
    rng: np.random.Generator  # seeded by the seed and the number of labels
    models: dict[type[Model], Any]  # kept from round to round
    notes: dict[str, Any] = field(default_factory=dict)  # a strategy's terms, for its `explain`

    def fitted(self, kind: type[M]) -> M:
        """A model of this kind, trained on the labels so far."""
        if kind not in self.models:
            self.models[kind] = kind(self.settings)
        self.models[kind].update(self.graph, self.labels)
        return self.models[kind]

    @property
    def model(self) -> Model:
        """The model that the settings name."""
        return self.fitted(registry.load("model", self.settings.model))

    @property
    def proba(self) -> Array:
        """The model's distribution over classes, tasks × classes."""
        return shares(self.model.proba) if self.labels.answers == "several" else self.model.proba

    def embed(self, tasks: Array) -> Array:
        if self.settings.representation == "propagation":
            return self.graph.derived(propagated)[tasks]
        return self.model.embed(tasks)

    @property
    def progress(self) -> float:
        """From 0 with no labels to 1 at the horizon."""
        return min(len(self.labels) / self.settings.horizon, 1.0)

    def among(self, candidates: Array) -> "Round":
        return replace(self, candidates=candidates)
