"""A project's labels as tables and graphs. Each row says who gave the label and when the task was asked."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphcue.core.arrays import Array
from graphcue.core.audit import Estimate
from graphcue.core.pool import POOL_SETTINGS
from graphcue.core.propagation import node_inputs
from graphcue.environment import environment
from graphcue.errors import GraphcueError
from graphcue.formats import GRAPH_FORMATS
from graphcue.live import audits
from graphcue.live.outcome import Guesses
from graphcue.live.project import LiveProject
from graphcue.store import Store
from graphcue.writers import write_graphml, write_table

OURS = ["task_id", "label", "source", "confidence", "round", "strategy", "order"]
FEWEST_AUDITS = 20


def write(
    live: LiveProject,
    path: str,
    form: str,
    model_labels: bool = False,
    precision: float | None = None,
    context: bool = False,
) -> int:
    """Write the labels that Label Studio holds now, and return the number of rows or nodes."""
    live.read()
    live.learn(live.record.settings)
    if context and form not in GRAPH_FORMATS:
        table = context_table(live)
    else:
        table = task_table(live, model_labels or precision is not None, precision, every_task=form in GRAPH_FORMATS)
    if form == "graphml":
        graph = live.learner.round(live.now).graph
        stances = context_table(live, with_labels=context or model_labels or precision is not None)
        write_graphml(Path(path), graph, table, stances)
    elif form == "npz":
        with Path(path).open("wb") as file:
            np.savez_compressed(file, **_arrays(live, table))  # type: ignore[arg-type]
    else:
        write_table(Path(path), form, table)
    return len(table)


def task_table(live: LiveProject, model_labels: bool, precision: float | None, every_task: bool) -> pd.DataFrame:
    several = live.kind_of_answers == "several"
    rows: dict[int, dict[str, Any]] = {task: {} for task in live.mirror.tasks} if every_task else {}
    if model_labels and live.taught:
        guesses = Guesses.of(live)
        classes, ticks = np.array(live.interface.classes, object), guesses.ticks.to_numpy()
        for row in _sure_enough(live, guesses, precision):
            label = classes[ticks[row]].tolist()
            confidence = round(float(guesses.confidence.iloc[row]), 4)
            rows[int(guesses.ticks.index[row])] = _label(label if several else label[0], "model", confidence)
    for task, answer in live.answers.items():
        if answer.votes:  # a person's confidence is the share of the annotators who agree
            label = live.label_of(task)
            rows[task] = _label(label, "person", min(answer.votes[name] for name in (label if several else [label])))
    for asked in live.record.rows("answers"):
        if rows.get(asked["task"], {}).get("source") == "person":
            rows[asked["task"]] |= {"round": asked["round"], "strategy": asked["strategy"], "order": asked["place"]}
    records = [
        {"task_id": task, **rows[task], **{_own(name): value for name, value in live.mirror.tasks[task].data.items()}}
        for task in sorted(rows)
    ]
    table = pd.DataFrame(records, dtype=object)
    return table.reindex(columns=[*OURS, *(name for name in table.columns if name not in OURS)]).astype(object)


def _label(label: Any, source: str, confidence: float) -> dict[str, Any]:
    return {"label": label, "source": source, "confidence": confidence}


def _own(field: str) -> str:
    return f"data.{field}" if field in OURS or field == "node" else field  # GraphML's `node` is task or context


def _sure_enough(live: LiveProject, guesses: Guesses, precision: float | None) -> Array:
    """The rows of the unlabeled tasks, cut at `precision`."""
    labeled = guesses.ticks.index.isin([task for task, answer in live.answers.items() if answer.votes])
    rows = np.flatnonzero(~labeled)
    if precision is None or not len(rows):
        return rows
    if not 0 < precision <= 1:
        raise GraphcueError(f"The precision is a share between 0 and 1, such as 0.95, not {precision}.")
    audited = audits.score(live, guesses.ticks, live.record.settings)
    return rows[surest(guesses.confidence.to_numpy()[rows], precision, audited)]


def surest(confidence: Array, precision: float, audited: Estimate) -> Array:
    """The positions of the most confident answers, as many as keep the expected share of right ones at `precision`."""
    errors = 1 - confidence.astype(np.float64)
    if audited.audits >= FEWEST_AUDITS:  # where audits show more errors than the model expects, believe them
        errors = errors * max((1 - audited.accuracy) / max(errors.mean(), 1e-6), 1)
    order = np.argsort(errors, kind="stable")
    return order[np.cumsum(errors[order]) / np.arange(1, len(order) + 1) <= 1 - precision]


def context_table(live: LiveProject, with_labels: bool = True) -> pd.DataFrame:
    """Context nodes, such as accounts, each with the stance that its tasks give it."""
    graph = live.learner.round(live.now).graph
    table = pd.DataFrame(graph.context, columns=["kind", "key"], dtype=object)
    table["tasks"] = np.diff(graph.given[graph.n_tasks :, : graph.n_tasks].indptr)
    if with_labels and live.taught and len(table):
        proba = live.learner.context_proba(live.now)
        table = table.assign(label=proba.idxmax(axis=1).array, source="model")
        table["confidence"] = proba.max(axis=1).to_numpy(float).round(4)
    return table


def _arrays(live: LiveProject, table: pd.DataFrame) -> dict[str, Array]:
    """The fields of a PyG `Data`. y is -1 where there is no label, or a 0/1 matrix where there may be several."""
    graph, classes = live.learner.round(live.now).graph, live.interface.classes
    nodes = table.set_index("task_id").reindex([*graph.ids, *[-1] * len(graph.context)])
    given = nodes["label"].reset_index(drop=True).explode().dropna()
    y = np.zeros((len(nodes), len(classes)), np.float32)
    y[given.index, pd.Index(classes).get_indexer(given)] = 1
    links, is_task = graph.adjacency.tocoo(), np.arange(graph.n_nodes) < graph.n_tasks
    person, audit = (nodes["source"] == "person").to_numpy(), nodes.index.isin(list(live.held_out()))
    return {
        "x": graph.derived(node_inputs) if graph.n_tasks else np.zeros((0, 0), np.float32),
        "edge_index": np.stack([links.row, links.col]).astype(np.int64),
        "edge_weight": links.data,
        "y": y if live.kind_of_answers == "several" else np.where(y.any(1), y.argmax(1), -1),
        "task_id": nodes.index.to_numpy(np.int64),
        "task_mask": is_task,
        "train_mask": person & ~audit,
        "test_mask": person & audit,
        "model_mask": (nodes["source"] == "model").to_numpy(),
        "confidence": nodes["confidence"].to_numpy(np.float32, na_value=np.nan),
        "round": nodes["round"].to_numpy(np.int64, na_value=-1),
        "order": nodes["order"].to_numpy(np.int64, na_value=-1),
        "strategy": nodes["strategy"].to_numpy(str, na_value=""),
        "classes": np.array(classes),
    }


def labeled_project(project_id: int) -> tuple[pd.DataFrame, pd.DataFrame | None, list[str], dict[str, Any]]:
    """For the simulator: a project's tasks with a `label` column, its links, its classes and its graph's settings."""
    env = environment()
    live = LiveProject(env, Store(env.folder).project(project_id))
    live.read()
    live.learn(live.record.settings)
    labels = [
        answer.label(several=False) if (answer := live.answers.get(task)) and answer.votes else None
        for task in live.table["id"]
    ]
    settings = {name: value for name, value in live.learner.settings.chosen().items() if name in POOL_SETTINGS}
    return live.table.assign(label=pd.Series(labels, dtype=object)), live.links, live.interface.classes, settings
