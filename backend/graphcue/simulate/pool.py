"""One run of pool-based active learning, with the known labels as the oracle. All benchmarks go through it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from time import process_time
from typing import Any, Self, TypedDict

import numpy as np
import pandas as pd

from graphcue.core.fields import column, labels_in
from graphcue.core.keys import SEQUENCES, coded_keys, is_missing
from graphcue.core.learner import Learner
from graphcue.core.metrics import calibration_error, label_scores
from graphcue.errors import GraphcueError
from graphcue.files import read_folder, read_links, read_table


@dataclass(eq=False)
class Labeled:
    """Tasks with their labels kept apart, so that no learner can see them."""

    tasks: pd.DataFrame
    links: pd.DataFrame | None
    truth: pd.Series  # the class of each task that has one, by id

    @classmethod
    def of(cls, tasks: pd.DataFrame, links: pd.DataFrame | None, label: str = "label") -> Self:
        labels = column(tasks, label)
        if any(isinstance(value, (dict, *SEQUENCES)) for value in labels):
            raise GraphcueError(f"A simulation needs one class for each task, but {label!r} holds lists or objects.")
        known = ~labels.map(is_missing).to_numpy(bool)
        truth = pd.Series(labels_in(labels[known], [])[0], column(tasks, "id")[known], object)
        if truth.nunique() < 2:
            raise GraphcueError(f"A simulation needs two or more classes in {label!r}. It has {truth.nunique()}.")
        return cls(tasks.drop(columns=labels.name), links, truth)

    @classmethod
    def read(cls, path: Path, links: Path | None = None, label: str = "label") -> Self:
        """From a tasks file, or a folder that holds the tasks and perhaps links."""
        tasks, found = read_folder(path) if path.is_dir() else (read_table(path), None)
        return cls.of(tasks, found if links is None else read_links(links), label)

    @cached_property
    def classes(self) -> list[str]:
        return sorted(set(self.truth))

    def learner(self, **settings: Any) -> Learner:
        """Fork it for each run: the forks share the graph and all that is computed from it."""
        return Learner(self.tasks, self.links, classes=self.classes, **settings)


class Run(TypedDict):
    asked: list[Any]
    budgets: list[int]
    accuracy: list[float]  # a figure for each budget, on the tasks not asked about
    macro_f1: list[float]
    calibration_error: list[float]
    seconds_a_round: float  # of CPU time, the median


def class_numbers(learner: Learner, truth: pd.Series) -> pd.Series:
    codes, keys = coded_keys(truth)
    return pd.Series(np.array([learner.classes.positions[key] for key in keys])[codes], truth.index)


def replay(
    learner: Learner, truth: pd.Series, budgets: Iterable[int], batch: int, noise: float = 0.0, thorough: bool = True
) -> Run:
    """Teach a learner that has no labels `batch` of its own picks a round, and score it at each budget.

    Tasks that are not in `truth` are never asked or scored. A share `noise` of the answers is wrong, the same ones
    for the same seed. With `thorough`, the score is that of a fresh model, trained as its paper trains it.
    """
    names, right = learner.classes.names, class_numbers(learner, truth).to_numpy()
    rng = np.random.default_rng([learner.settings.seed, len(truth)])
    answers = (right + (rng.random(len(right)) < noise) * rng.integers(1, len(names), len(right))) % len(names)
    among = None if len(truth) == len(learner.pool.ids) else truth.index
    run = Run(asked=[], budgets=sorted(budgets), accuracy=[], macro_f1=[], calibration_error=[], seconds_a_round=0)
    if run["budgets"][-1] >= len(truth):
        raise GraphcueError(f"A budget of {run['budgets'][-1]} leaves none of the {len(truth)} labels to score on.")
    asked, seconds = run["asked"], []
    for budget in run["budgets"]:
        while len(asked) < budget:
            start = process_time()
            ids = learner.query(min(batch, budget - len(asked)), among)
            if not ids:
                raise GraphcueError(f"The limits on questions allow {len(asked)} labels, not {budget}. Try `stream`.")
            learner.teach({task: names[answer] for task, answer in zip(ids, answers[truth.index.get_indexer(ids)])})
            seconds.append(process_time() - start)
            asked += ids
        left = ~truth.index.isin(asked)
        proba = learner.predict_proba(thorough=thorough).loc[truth.index[left]].to_numpy()
        scores = label_scores(right[left], proba)
        run["accuracy"].append(scores["accuracy"])
        run["macro_f1"].append(scores["macro_f1"])
        run["calibration_error"].append(calibration_error(right[left], proba))
    run["seconds_a_round"] = float(np.median(seconds or 0))
    return run
