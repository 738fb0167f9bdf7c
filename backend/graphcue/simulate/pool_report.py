"""The report of `graphcue simulate`."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.manifold import TSNE

from graphcue.core.arrays import Array, sample
from graphcue.core.graph import Graph
from graphcue.core.propagation import averaging, propagated
from graphcue.simulate import charts
from graphcue.simulate.pool import Labeled
from graphcue.simulate.verdict import margin_of_error

TITLES = {"macro_f1": "Macro-F1", "accuracy": "Accuracy"}
DRAWN_TASKS, DRAWN_LINKS, NUMBERED = 1000, 2500, 30
SIDE, BORDER = 500, 14


def page(title: str, results: dict[str, Any], data: Labeled) -> str:
    methods = results["methods"]
    scores = {key: {name: np.array(one[key]) for name, one in methods.items()} for key in TITLES}
    lines = {key: {name: (runs.mean(0), margin_of_error(runs)) for name, runs in scores[key].items()} for key in TITLES}
    plots = {
        TITLES[key]: charts.curves("Labels", results["budgets"], f"{TITLES[key]} (%)", lines[key]) for key in TITLES
    }
    graph = data.learner(**results["settings"] | {"embeddings": "off"}).round().graph
    drawing = _drawing(graph, data, {name: one["asked"][0][:NUMBERED] for name, one in methods.items()})
    shown = {"plots": plots, "lines": lines, "titles": TITLES, "drawing": drawing, "findings": graph.findings}
    return charts.render("pool.html", title=title, styles=charts.styles(methods), **shown, **results)


def _drawing(graph: Graph, data: Labeled, asked: dict[str, list[Any]]) -> dict[str, Any]:
    """A sample of the tasks with all the numbered ones, and the links among them and their context nodes."""
    rng = np.random.default_rng(0)
    numbered = {name: graph.ids.astype(str).get_indexer(list(map(str, ids))) for name, ids in asked.items()}
    tasks = np.unique(np.concatenate([sample(np.arange(graph.n_tasks), DRAWN_TASKS, rng), *numbered.values()]))
    places = _layout(graph.derived(propagated)[tasks], rng)
    context = graph.adjacency[graph.n_tasks :][:, tasks]
    places = np.vstack([places, averaging(context) @ places]).round().astype(int)
    ends = np.column_stack(sp.vstack([sp.triu(graph.adjacency[tasks][:, tasks]), context]).nonzero())
    classes = data.truth.reindex(graph.ids[tasks]).tolist()
    colours = {name: style["colour"] for name, style in charts.styles(data.classes).items()}
    dots = [
        {"at": place, "colour": colours.get(name, "#bbb"), "about": f"{task}: {name}"}
        for place, name, task in zip(places, classes, graph.ids[tasks])
    ]
    return {
        "links": "".join("M{},{}L{},{}".format(*pair.ravel()) for pair in places[sample(ends, DRAWN_LINKS, rng)]),
        "dots": dots,
        "colours": colours,
        "asked": {name: [dots[at] for at in np.searchsorted(tasks, theirs)] for name, theirs in numbered.items()},
    }


def _layout(points: Array, rng: np.random.Generator) -> Array:
    """Linked and alike tasks lie together."""
    points = np.pad(points, ((0, 0), (0, 2)))
    points += 0.01 * rng.standard_normal(points.shape)  # copies would lie on one spot
    places = TSNE(perplexity=min(30, len(points) / 3), max_iter=400, random_state=0).fit_transform(points)
    return BORDER + (SIDE - 2 * BORDER) * (places - places.min(0)) / (np.ptp(places, axis=0) + 1e-9)
