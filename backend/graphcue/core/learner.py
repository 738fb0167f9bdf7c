"""The one loop that the live queue, the simulators and Python programs all drive."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd

from graphcue import registry
from graphcue.core.arrays import Array, squared_distances
from graphcue.core.build import check_links
from graphcue.core.burden import Allowance, Question, young_enough
from graphcue.core.days import NO_DAY, day_of
from graphcue.core.embeddings import Embeddings
from graphcue.core.fields import column
from graphcue.core.keys import SEQUENCES, is_missing
from graphcue.core.labels import Answers, Classes, Labels
from graphcue.core.models.base import Model
from graphcue.core.picking import pick
from graphcue.core.pool import POOL_SETTINGS, Pool, Visible
from graphcue.core.propagation import averaging
from graphcue.core.round import Round
from graphcue.core.strategies.base import Strategy
from graphcue.environment import environment
from graphcue.errors import GraphcueError
from graphcue.settings import Settings


@dataclass
class Pick:
    """A task worth asking about, and why."""

    id: Any
    reason: str
    like: list[Any]  # the nearest labeled tasks
    urgent: bool = False


class Learner:
    """Chooses which tasks to label, and learns from the labels.

    `tasks` has an `id` column. `links` has `source` and `target`, and perhaps `weight` and `time`; an end that
    is no task is a context node. `answers` is "several" where a task may have many classes (a list as a label
    implies it) and "rating" where the classes are in order. Every other keyword is a setting.
    """

    def __init__(
        self,
        tasks: pd.DataFrame,
        links: pd.DataFrame | None = None,
        *,
        classes: Sequence[Any],
        answers: Answers = "one",
        embedder: Embeddings | None = None,
        **settings: Any,
    ) -> None:
        if answers not in ("one", "several", "rating"):
            raise GraphcueError(f"answers must be one, several or rating, not {answers!r}.")
        self.settings = Settings.of(settings)
        self.classes, self.answers = Classes(classes), answers
        self.pool = Pool(tasks, links, self.settings, embedder or Embeddings(environment().folder / "embeddings"))
        self.questions: list[Question] = []
        self._targets: dict[int, Array] = {}  # by row of the pool, in the order taught
        self._skipped: set[int] = set()
        self._forget_training()

    def _forget_training(self) -> None:
        self._strategy: Strategy = registry.load("strategy", self.settings.strategy)()
        self._models: dict[type[Model], Any] = {}
        self._labels: tuple[Visible, Labels] | None = None
        self._trained_until = NO_DAY

    def query(self, count: int = 1, among: Iterable[Hashable] | None = None, now: Any = None) -> list[Any]:
        """The ids of the most useful tasks, best first. Fewer than `count` where the pool or the limits say so."""
        state, picks = self._pick(count, among, now)
        return state.graph.ids[picks].tolist()

    def explain(self, count: int = 1, among: Iterable[Hashable] | None = None, now: Any = None) -> list[Pick]:
        """As `query`, with the reason for each task and its nearest labeled tasks."""
        state, picks = self._pick(count, among, now)
        ids, labeled, levels = state.graph.ids, state.labels.tasks, self.pool.on(self.day(now)).levels
        like = np.zeros((len(picks), 0), np.intp)
        if picks and len(labeled):
            like = labeled[squared_distances(state.embed(np.array(picks)), state.embed(labeled)).argsort(1)[:, :3]]
        explained = []
        for task, task_id, near in zip(picks, ids[picks].tolist(), like):
            level = 0 if levels is None else levels[task]
            first = "It is marked urgent." if level > 1 else "It matches the admin's filter." if level else None
            reason = first or self._strategy.explain(state, task)
            explained.append(Pick(task_id, reason, ids[near].tolist(), urgent=bool(level > 1)))
        return explained

    def teach(self, labels: Mapping[Any, Any], now: Any = None, *, asked: bool = True) -> None:
        """Learn labels by task id: a class, a list of classes, or votes by class. None takes a label back.

        Each new label counts as a question at `now`, or else at its task's time; not with `asked=False`.
        """
        labels = dict(labels)
        rows = self.pool.rows_of(labels).tolist()
        several = self.answers == "several" or any(isinstance(label, SEQUENCES) for label in labels.values())
        targets = [None if is_missing(label) else self.classes.target(label, several) for label in labels.values()]
        if asked:
            self._record([row for row, y in zip(rows, targets) if y is not None and row not in self._targets], now)
        self.answers = "several" if several else self.answers
        for row, target in zip(rows, targets):
            if target is not None:
                self._targets[row] = target
            elif self._targets.pop(row, None) is not None and not self._targets:
                self._forget_training()
            self._labels = None

    def skip(self, ids: Iterable[Hashable], now: Any = None) -> None:
        """These tasks were asked and not answered. They count as questions and are not asked again."""
        rows = [row for row in dict.fromkeys(self.pool.rows_of(ids).tolist()) if row not in self._skipped]
        self._record(rows, now)
        self._skipped.update(rows)

    def predict_proba(self, now: Any = None, *, thorough: bool = False) -> pd.DataFrame:
        """A row per task, a column per class. A labeled task shows its label.

        `thorough` trains a fresh model for as long as its paper does for a reported score.
        """
        state = self.round(now)
        proba = np.zeros((0, len(self.classes.names)), np.float32)
        if state.graph.n_tasks:
            model = registry.load("model", self.settings.model)(self.settings, thorough) if thorough else state.model
            model.update(state.graph, state.labels)
            proba = model.proba.copy()
            if self.answers == "several" and not model.judges_classes_apart and len(state.labels):
                proba = np.minimum(proba * state.labels.targets.sum(1).mean(), 1)
            proba[state.labels.tasks] = state.labels.targets
        return pd.DataFrame(proba, state.graph.ids, self.classes.names, copy=False)

    def context_proba(self, now: Any = None) -> pd.DataFrame:
        """A row per context node, such as an account's stance: the mean over its tasks."""
        graph = self.round(now).graph
        proba = averaging(graph.given[graph.n_tasks :, : graph.n_tasks]) @ self.predict_proba(now).to_numpy()
        index = pd.MultiIndex.from_tuples(graph.context, names=["kind", "key"])
        return pd.DataFrame(proba, index, self.classes.names)

    def trust(self, now: Any = None) -> dict[str, float]:
        """How far the model trusts content, each kind of link and position in the graph."""
        return self.round(now).model.trust()

    def add(self, tasks: pd.DataFrame | None, links: pd.DataFrame | None = None) -> None:
        """More tasks, more links, or both."""
        old = self.pool
        if tasks is not None and len(tasks):
            tasks = pd.concat([old.tasks, tasks.rename(columns={column(tasks, "id").name: "id"})], ignore_index=True)
        else:
            tasks = old.tasks
        more = links is not None and len(links) > 0
        self.replace(tasks, pd.concat([old.links, check_links(links)], ignore_index=True) if more else old.links)

    def replace(self, tasks: pd.DataFrame, links: pd.DataFrame | None) -> None:
        """Other tasks and links in place of these. Tasks that stay keep their labels."""
        old, new = self.pool, Pool(tasks, links, self.settings, self.pool.embeddings)
        new.cache, new.earlier = old.cache, old.latest_graph()
        if new.earlier is not None:
            new.earlier.earlier = None  # or every graph there ever was would stay in memory
        moved = new.ids.get_indexer(old.ids)
        self._targets = {int(moved[row]): target for row, target in self._targets.items() if moved[row] >= 0}
        self._skipped = {int(moved[row]) for row in self._skipped if moved[row] >= 0}
        self.pool, self._labels = new, None

    def fork(self, **settings: Any) -> "Learner":
        """A learner with the same tasks and labels and these settings changed. They share the graph where they can."""
        twin = copy(self)
        twin.settings = self.settings.changed(settings)
        twin.questions, twin._targets, twin._skipped = list(self.questions), dict(self._targets), set(self._skipped)
        if any(getattr(twin.settings, name) != getattr(self.settings, name) for name in POOL_SETTINGS):
            twin.replace(self.pool.tasks, self.pool.links)
        twin._forget_training()
        return twin

    def day(self, now: Any = None) -> int:
        """The day that `now` falls on. By default the latest task's, or where tasks have no time, today."""
        latest = int(self.pool.days.max(initial=NO_DAY)) if now is None and self.settings.time else NO_DAY
        return latest if latest != NO_DAY else day_of(datetime.now(UTC) if now is None else now, self.settings)

    def round(self, now: Any = None, among: Iterable[Hashable] | None = None) -> Round:
        """The state that strategies see."""
        day = self.day(now)
        if day < self._trained_until:  # the model has seen what is now the future
            self._forget_training()
        self._trained_until = day if self.settings.time else NO_DAY
        visible = self.pool.on(day)
        if self._labels is None or self._labels[0] is not visible:
            positions = visible.positions[np.fromiter(self._targets, np.intp)]
            targets = np.array(list(self._targets.values()), np.float32).reshape(-1, len(self.classes.names))
            self._labels = visible, Labels(positions[positions >= 0], targets[positions >= 0], self.answers)
        labels = self._labels[1]
        free = np.full(len(self.pool.ids), among is None)
        if among is not None:
            free[self.pool.rows_of(among)] = True
        free[[*self._targets, *self._skipped]] = False
        if self.settings.max_age_days is not None:
            free &= young_enough(self.pool.days, day, self.settings)
        rng = np.random.default_rng([self.settings.seed, len(labels)])
        return Round(visible.graph, labels, np.flatnonzero(free[visible.rows]), self.settings, rng, self._models)

    def _pick(self, count: int, among: Iterable[Hashable] | None, now: Any) -> tuple[Round, list[int]]:
        if not isinstance(count, int | np.integer) or count < 0:
            raise GraphcueError(f"The number of tasks must be a whole number, 0 or more, not {count!r}.")
        state, day = self.round(now, among), self.day(now)
        limited = self.settings.limited or self.settings.subject
        allowance = Allowance.on(day, state.graph, self.questions, self.settings) if limited else None
        return state, pick(self._strategy, state, count, allowance, self.pool.on(day).levels)

    def _record(self, rows: list[int], now: Any) -> None:
        today = self.day(now)
        days = np.where((self.pool.days[rows] == NO_DAY) | (now is not None), today, self.pool.days[rows])
        self.questions += map(Question, self.pool.ids[rows].tolist(), self.pool.subjects[rows], days.tolist())
