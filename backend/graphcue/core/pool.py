"""The tasks and links, and the graph that they form as of any day."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from graphcue.core.arrays import Array, places
from graphcue.core.build import build_graph, check_links
from graphcue.core.days import NO_DAY, days_of
from graphcue.core.embeddings import Embeddings
from graphcue.core.fields import column
from graphcue.core.graph import Graph
from graphcue.core.keys import coded_keys, key_of
from graphcue.core.picking import priorities
from graphcue.errors import GraphcueError
from graphcue.settings import FIELD_LISTS, SINGLE_FIELDS, Settings

#: The settings that the pool depends on. A change to any other keeps the graph and all computed from it.
POOL_SETTINGS = {*FIELD_LISTS, *SINGLE_FIELDS, "filter", "embeddings", "text_model", "image_model"}
POOL_SETTINGS |= {"timezone", "date_order"}


@dataclass(eq=False)
class Visible:
    """The part of the pool that exists on some day."""

    graph: Graph
    rows: Array  # for each of the graph's tasks, its row in the pool
    positions: Array  # for each row of the pool, its position in the graph, or -1
    levels: Array | None  # the admin's priorities


class Pool:
    def __init__(
        self, tasks: pd.DataFrame, links: pd.DataFrame | None, settings: Settings, embeddings: Embeddings
    ) -> None:
        if not isinstance(tasks, pd.DataFrame) or not isinstance(links, pd.DataFrame | None):
            raise GraphcueError("tasks must be a DataFrame, and links a DataFrame or None.")
        self.tasks = tasks.rename(columns={column(tasks, "id").name: "id"}).reset_index(drop=True)
        self.links = None if links is None or links.empty else check_links(links)
        self.settings, self.embeddings = settings, embeddings
        self.ids = pd.Index(self.tasks["id"], name="id")
        if self.ids.hasnans:
            raise GraphcueError(f"The task in row {np.flatnonzero(self.ids.isna())[0] + 1} has no id.")
        if not self.ids.is_unique:
            raise GraphcueError(f"Each task needs an id of its own: {self.ids[self.ids.duplicated()][0]!r} repeats.")
        if len(tasks):
            settings.check_fields(self.tasks.columns)
        self.days = self._days(self.tasks, settings.time)
        self.link_days = self._days(self.links, "time" if self.links is not None and "time" in self.links else None)
        self.keep_days = False  # simulations visit each day many times
        self.cache: Path | None = None
        self.earlier: Graph | None = None
        self._visible: dict[tuple[int, int], Visible] = {}

    def _days(self, table: pd.DataFrame | None, field: str | None) -> Array:
        if table is None or table.empty or not (field and self.settings.time):
            return np.full(0 if table is None else len(table), NO_DAY)
        return days_of(column(table, field), self.settings)

    @cached_property
    def subjects(self) -> Array:
        """Each task's subject, or None."""
        if not self.settings.subject or self.tasks.empty:
            return np.full(len(self.ids), None)
        codes, keys = coded_keys(column(self.tasks, self.settings.subject))
        return np.append(keys, np.array([None]))[codes]

    @cached_property
    def _row_of_key(self) -> dict[str | None, int]:
        return {key_of(task): row for row, task in enumerate(self.ids.tolist())}

    def rows_of(self, ids: Iterable[Hashable]) -> Array:
        wanted = pd.Index(ids if isinstance(ids, pd.Index | pd.Series | np.ndarray) else list(ids))
        rows = self.ids.get_indexer(wanted)
        for place in np.flatnonzero(rows < 0):  # perhaps "7" for 7
            rows[place] = self._row_of_key.get(key_of(wanted[place]), -1)
            if rows[place] < 0:
                raise GraphcueError(f"No task has the id {wanted[place]!r}.")
        return rows

    def on(self, day: int) -> Visible:
        """Later tasks and links are left out before anything is computed, so nothing of them can leak."""
        timed = bool(self.settings.time)
        key = (int((self.days <= day).sum()), int((self.link_days <= day).sum())) if timed else (0, 0)
        if key not in self._visible:
            rows = np.flatnonzero(self.days <= day)
            tasks = self.tasks if len(rows) == len(self.tasks) else self.tasks.iloc[rows].reset_index(drop=True)
            graph = build_graph(tasks, self._links_on(day), self.settings)
            graph.content.embeddings = self.embeddings.of(tasks, self.settings)
            graph.cache, graph.earlier, self.earlier = self.cache, self.earlier, None
            positions = places(rows, len(self.ids))
            if not self.keep_days:
                self._visible.clear()
            self._visible[key] = Visible(
                graph, rows, positions, priorities(tasks, self.settings) if len(rows) else None
            )
        return self._visible[key]

    def _links_on(self, day: int) -> pd.DataFrame | None:
        if self.links is None or not self.settings.time:
            return self.links
        # Left in, a link to a later task or to a subject who has not joined yet would pass for a context node.
        fields = [name for name in (self.settings.key, self.settings.subject) if name]
        names = [column(self.tasks, name) for name in fields]
        later, present = (
            coded_keys(pd.concat([values[shown] for values in names]))[1]
            for shown in (self.days > day, self.days <= day)
        )
        shown = self.link_days <= day
        if hidden := set(later) - set(present):
            for end in ("source", "target"):
                codes, keys = coded_keys(self.links[end])
                shown &= ~np.array([*(key in hidden for key in keys), False])[codes]
        return self.links[shown]

    def latest_graph(self) -> Graph | None:
        return next((visible.graph for visible in reversed(self._visible.values())), None)
