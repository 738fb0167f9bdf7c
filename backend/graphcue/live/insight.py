"""What the admin page draws: a part of the graph, and the labels that look wrong."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphcue.core.arrays import Array, Sparse, sample
from graphcue.core.suspects import suspects
from graphcue.live import connection
from graphcue.live.outcome import Guesses
from graphcue.live.project import LiveProject
from graphcue.studio.client import Json

MOST_NODES, MOST_LINKS = 800, 3000
MOST_ASKED, MOST_NEXT, MOST_SUSPECTS = 200, 10, 30
FAN_OUT = 6  # neighbours taken from one node at a time, so that a hub cannot fill the picture


def _catch_up(live: LiveProject) -> None:
    """Show what the last round saw, which costs Label Studio nothing. A preview may have left other settings."""
    settings = live.record.require().settings
    if not hasattr(live, "learner"):
        live.read()
    live.learn(settings)


def neighbourhood(adjacency: Sparse, seeds: list[int], most: int) -> Array:
    """The seeds and the nodes around them, breadth first. All the nodes, if they are few enough."""
    if adjacency.shape[0] <= most:
        return np.arange(adjacency.shape[0])
    chosen = list(dict.fromkeys(seeds))[:most]
    seen = set(chosen)
    for node in chosen:  # which grows as we go
        around = adjacency.indices[adjacency.indptr[node] : adjacency.indptr[node + 1]]
        spread = around[:: max(len(around) // FAN_OUT, 1)].tolist()
        new = [other for other in spread if other not in seen][: min(FAN_OUT, most - len(chosen))]
        chosen += new
        seen.update(new)
    return np.array(chosen, np.intp)


def _view(live: LiveProject, guesses: Guesses | None) -> Json:
    graph = live.learner.round(live.now).graph
    asked = {row["task"]: row["place"] for row in live.record.rows("answers", "place ORDER BY place DESC")}
    window = live.record.get("status", {}).get("window", [])
    waiting = [task for task in window if task not in live.mirror.answered][:MOST_NEXT]
    upcoming = {task: place for place, task in enumerate(waiting, 1)}
    seeds = graph.ids.get_indexer([*upcoming, *list(asked)[:MOST_ASKED]])
    seeds = seeds[seeds >= 0].tolist() or list(range(0, graph.n_tasks, graph.n_tasks // MOST_NEXT + 1))
    nodes = neighbourhood(graph.adjacency, seeds, MOST_NODES)

    def describe(node: int) -> Json:
        if node >= graph.n_tasks:
            kind, key = graph.context[node - graph.n_tasks]
            return {"name": f"{kind}:{key}", "text": f"{kind}: {key[:100]}"}
        task = int(graph.ids[node])
        found = {"name": str(task), "task_id": task, "text": live.snippet(task, 120), "label": live.label_of(task)}
        if guesses is not None and found["label"] is None:
            best = live.interface.classes[guesses.classes(task)[0]]
            found |= {"prediction": best, "confidence": round(float(guesses.confidence[task]), 3)}
        return found | {"order": asked.get(task), "next": upcoming.get(task)}

    upper = sp.triu(graph.adjacency[nodes][:, nodes]).tocoo()
    kept = sample(np.arange(upper.nnz), MOST_LINKS, np.random.default_rng(0))
    return {
        "classes": live.interface.classes,
        "all_nodes": graph.n_nodes,
        "nodes": [describe(node) for node in nodes.tolist()],
        "links": np.stack([upper.row[kept], upper.col[kept]], 1).tolist(),
    }


def graph_view(live: LiveProject, settings: Json | None = None, links: connection.Upload | None = None) -> Json:
    """The asked tasks, the next ones and what is around them. With `settings`, a preview and its picture."""
    if settings is not None:
        found, tried = connection.preview(live, settings, links), live.record.settings.changed(settings)
        return found | {"settings": tried.model_dump(mode="json"), "view": _view(live, None)}
    _catch_up(live)
    return _view(live, Guesses.of(live) if live.taught else None)


def suspect_labels(live: LiveProject) -> list[Json]:
    _catch_up(live)
    state = live.learner.round(live.now)
    return [
        {
            "task_id": (task := int(state.graph.ids[node])),
            "text": live.snippet(task),
            "label": live.label_of(task),
            "suggested": live.interface.classes[better],
            "doubt": round(doubt, 3),
        }
        for node, better, doubt in suspects(state, MOST_SUSPECTS)
    ]


JOBS: dict[str, Callable[..., Any]] = {"graph": graph_view, "suspects": suspect_labels}
