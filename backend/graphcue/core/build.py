"""From tables of tasks and links to a graph."""

from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from graphcue.core.arrays import Array
from graphcue.core.content import Content
from graphcue.core.days import NO_DAY, days_of
from graphcue.core.fields import column, numbers
from graphcue.core.graph import Graph, symmetric
from graphcue.core.keys import coded_keys, items_in
from graphcue.errors import GraphcueError
from graphcue.settings import Settings, match_field

LINK_TABLE = "links"
Pairs = tuple[Array, Array, Array | None]


def build_graph(tasks: pd.DataFrame, links: pd.DataFrame | None, settings: Settings) -> Graph:
    if tasks.empty:
        return Graph(pd.Index(tasks["id"]), Content(0), findings={"tasks": 0, "links": 0})
    builder = _Builder(tasks, settings)
    for name in settings.link_to:
        builder.link_to(name)
    for name in settings.link_by:
        builder.link_by(name)
    if links is not None and len(links):
        builder.link_table(links)
    return builder.finish()


def check_links(links: pd.DataFrame) -> pd.DataFrame:
    """The link table with its columns under their own names."""
    names = {name: match_field(name, links.columns) for name in ("source", "target", "weight", "time")}
    if names["source"] is None or names["target"] is None:
        raise GraphcueError(f"Links need the columns source and target. Found: {', '.join(map(str, links.columns))}.")
    links = pd.DataFrame({name: links[found] for name, found in names.items() if found is not None})
    if "weight" in links and len(links):
        weights = numbers(links, "weight")
        if weights.shape[1] > 1 or (weights < 0).any() or np.isinf(weights).any():
            raise GraphcueError("A link's weight must be one number, 0 or more.")
        links["weight"] = weights[:, 0]
    return links.reset_index(drop=True)


class _Builder:
    def __init__(self, tasks: pd.DataFrame, settings: Settings) -> None:
        self.tasks, self.settings = tasks, settings
        self.graph = Graph(pd.Index(tasks["id"]), Content.read(tasks, settings))
        self.pairs: dict[str, Pairs] = {}
        self.unmatched: list[str] = []
        codes, keys = coded_keys(column(tasks, settings.key))
        self.keys = pd.Index(keys, dtype=object)
        keyed = np.flatnonzero(codes >= 0)
        self.task_of_key = np.append(keyed[np.unique(codes[keyed], return_index=True)[1]], -1)
        # Tasks that share a key are one thing to the user: links reach the first, which is tied to the rest.
        copies = keyed[self.task_of_key[codes[keyed]] != keyed]
        self.graph.findings["duplicate_keys"] = len(copies)
        if len(copies):
            self.pairs["same key"] = (copies, self.task_of_key[codes[copies]], None)
        if settings.subject:
            self.graph.subjects, subject_keys = coded_keys(column(tasks, settings.subject))
            self.graph.subject_keys = pd.Index(subject_keys, dtype=object)
        if settings.time:
            self.graph.days = days_of(column(tasks, settings.time), settings)

    def _listed(self, name: str) -> tuple[Array, Array, Array]:
        """For each key listed in a field: its task and its code; and the keys by code."""
        lists = [items_in(value) for value in column(self.tasks, name).tolist()]
        owners = np.repeat(np.arange(len(lists)), [len(items) for items in lists])
        codes, keys = coded_keys(chain.from_iterable(lists))
        return owners[codes >= 0], codes[codes >= 0], keys

    def _tasks_of(self, keys: Array) -> Array:
        return self.task_of_key[self.keys.get_indexer(keys)]

    def _new_context(self, kind: str, keys: Array) -> Array:
        first = self.graph.n_nodes
        self.graph.context += [(kind, key) for key in keys]
        return np.arange(first, first + len(keys))

    def link_to(self, name: str) -> None:
        owners, codes, keys = self._listed(name)
        found = self._tasks_of(keys)
        self.unmatched += list(keys[found < 0])
        real = found[codes] >= 0
        self.pairs[name] = (owners[real], found[codes][real], None)

    def link_by(self, name: str) -> None:
        owners, codes, keys = self._listed(name)
        self.pairs[name] = (owners, self._new_context(name, keys)[codes], None)

    def link_table(self, links: pd.DataFrame) -> None:
        codes, keys = coded_keys(pd.concat([links["source"], links["target"]], ignore_index=True))
        ends = codes.reshape(2, -1)
        whole = (ends >= 0).all(0)
        self.graph.findings["incomplete_links"] = int((~whole).sum())
        weights = links["weight"].fillna(1).to_numpy() if "weight" in links else None
        nodes = self._tasks_of(keys)
        subjects = self.graph.subject_keys.get_indexer(keys)[ends]
        between_subjects = whole & (subjects >= 0).all(0) & (nodes[ends] < 0).any(0)
        if between_subjects.any():
            days = days_of(links["time"], self.settings) if "time" in links else np.full(len(links), NO_DAY)
            self._join_subjects(subjects, days, weights, between_subjects)
        plain = whole & ~between_subjects
        outside = np.flatnonzero((nodes < 0) & (np.bincount(ends[:, plain].ravel(), minlength=len(keys)) > 0))
        if plain.any() and len(outside) and not (nodes >= 0).any():
            self.unmatched += list(keys[outside])  # a table that touches no task is a mistake, not context
            return
        nodes[outside] = self._new_context(LINK_TABLE, keys[outside])
        sources, targets = nodes[ends[:, plain]]
        self.pairs[LINK_TABLE] = (sources, targets, None if weights is None else weights[plain])

    def _join_subjects(self, ends: Array, days: Array, weights: Array | None, chosen: Array) -> None:
        """A link between subjects joins their tasks of one day: its own day, or every day if it has none."""
        table = pd.DataFrame({"a": ends[0], "b": ends[1], "on": days, "weight": 1.0 if weights is None else weights})
        table = table[chosen]
        tasks = pd.DataFrame({"subject": self.graph.subjects, "day": 0 if self.graph.days is None else self.graph.days})
        tasks = tasks.reset_index(names="task")
        # Each task meets the other subject's first task of the day; all pairs would be quadratic.
        firsts = tasks.drop_duplicates(["subject", "day"]).rename(columns={"subject": "b", "task": "other"})
        table = pd.concat([table, table.rename(columns={"a": "b", "b": "a"})])
        lasting = (table["on"] == NO_DAY) | (self.graph.days is None)
        mine = pd.concat(
            [
                table[lasting].merge(tasks, left_on="a", right_on="subject"),
                table[~lasting].merge(tasks, left_on=["a", "on"], right_on=["subject", "day"]),
            ]
        )
        pairs = mine.merge(firsts, on=["b", "day"])
        strengths = None if weights is None else pairs["weight"].to_numpy()
        self.pairs["contacts"] = (pairs["task"].to_numpy(), pairs["other"].to_numpy(), strengths)

    def finish(self) -> Graph:
        graph, content = self.graph, self.graph.content
        matrices = {kind: symmetric(a, b, graph.n_nodes, weights) for kind, (a, b, weights) in self.pairs.items()}
        graph.links = {kind: matrix for kind, matrix in matrices.items() if matrix.nnz}
        findings: dict[str, Any] = {
            "tasks": graph.n_tasks,
            "links": graph.given.nnz // 2,
            "links_by_kind": {kind: matrix.nnz // 2 for kind, matrix in graph.links.items()},
            "context_nodes": len(graph.context),
            "isolated_tasks": int((np.diff(graph.given.indptr)[: graph.n_tasks] == 0).sum()),
            "unmatched_keys": len(self.unmatched),
            "unmatched_examples": self.unmatched[:5],
            "self_links": sum(int((a == b).sum()) for a, b, _ in self.pairs.values()),
            "empty_texts": (content.texts or []).count(""),
            "missing_numbers": 0 if content.numbers is None else content.missing_numbers,
        }
        graph.findings |= findings
        return graph
