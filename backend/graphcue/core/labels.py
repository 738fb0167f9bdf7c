"""What people have answered, as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from graphcue.core.arrays import Array, shares
from graphcue.core.keys import SEQUENCES, key_of
from graphcue.errors import GraphcueError, unknown

Answers = Literal["one", "several", "rating"]


@dataclass(eq=False)
class Labels:
    tasks: Array  # positions in the graph, in the order taught
    targets: Array  # labeled tasks × classes: the share of annotators who chose each class
    answers: Answers = "one"  # "several": a task may have many classes; "rating": the classes are ordered

    def __len__(self) -> int:
        return len(self.tasks)

    @property
    def n_classes(self) -> int:
        return self.targets.shape[1]

    @cached_property
    def distribution(self) -> Array:
        """The targets with each row summing to 1, for models that give a task one class."""
        return shares(self.targets)

    @cached_property
    def likeliest(self) -> Array:
        return self.targets.argmax(1)


class Classes:
    """Turns an answer (a class, a list of classes, or votes by class) into a row of targets."""

    def __init__(self, names: Sequence[Any]) -> None:
        self.names = list(names)
        self.positions = {key_of(name): position for position, name in enumerate(self.names)}
        if isinstance(names, str) or len(self.names) < 2 or len(self.positions) < len(self.names):
            raise GraphcueError(f"classes must list two or more different names, not {names!r}.")

    def target(self, answer: Any, several: bool) -> Array:
        row = np.zeros(len(self.names), np.float32)
        votes = answer if isinstance(answer, Mapping) else dict.fromkeys(_listed(answer), 1.0)
        for name, weight in votes.items():
            if key_of(name) not in self.positions:
                raise unknown("class", name, self.names)
            row[self.positions[key_of(name)]] = weight
        if not np.isfinite(row).all() or row.min() < 0 or (row.max() == 0 and not several):
            raise GraphcueError(f"{answer!r} is no answer: give a class, a list of classes, or votes by class.")
        return row / (max(row.max(), 1) if several else row.sum())


def _listed(answer: Any) -> list[Any]:
    return list(answer) if isinstance(answer, SEQUENCES) else [answer]
