"""The cost of a round of the published methods. Each function returns rows for speed.py."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from experiment import save
from generated import generated
from graphcue import Learner, registry
from graphcue.simulate.pool import Labeled
from plain_perbal import PlainPerbAL
from timing import row, timed

Row = dict[str, Any]
WINDOW = 50


def _rounds(learner: Learner, truth: pd.Series, labels: int, count: int) -> list[float]:
    """The first round, which also prepares what depends on the graph alone; then rounds of one more label each."""

    def one(taught: pd.Series) -> None:
        learner.teach(taught.to_dict())
        learner.query(WINDOW)

    batches = [truth[:labels], *(truth[labels + more :][:1] for more in range(count))]
    return [timed(partial(one, batch)) for batch in batches]


def perbal_rows() -> list[Row]:
    """The paper's largest size: 4,386 messages with no content, 6,807 accounts and 98,302 links. Medians."""
    tasks, links = generated(4386, classes=2, links_each=30, width=0, accounts=6807)
    assert links is not None
    data = Labeled.of(tasks, links.drop_duplicates()[:98_302])
    learner = data.learner(strategy="perbal", model="gcn")
    ours = float(np.median(_rounds(learner, data.truth, 10, 9)[1:]))
    state = learner.round()
    plain = PlainPerbAL(np.array(state.graph.adjacency.nonzero()), state.graph.n_nodes, state.graph.n_tasks, 2)
    one = partial(plain.round, state.labels.tasks, state.labels.likeliest, WINDOW)
    peer = float(np.median([timed(one) for _ in range(3)]))
    what, target = "a PerbALGraph round with GCN at the paper's largest size", "25× plain PyG and NetworkX"
    return [row(what, target, f"{ours:.2f} s ({peer / ours:.0f}×)", peer / ours >= 25, f"{peer:.1f} s")]


def method_seconds(count: int = 100_000) -> dict[str, list[float]]:
    """The first and second round of each strategy on the GCN, and of each model under perbal, its heaviest user."""
    data = Labeled.of(*generated(count))
    base = data.learner(strategy="random", model="gcn")
    graph = base.round().graph
    assert graph.content.dense is not None  # encoding the tasks is no part of a round
    methods = {name: {"strategy": name} for name in registry.registered("strategy") if name != "auto"}
    methods["perbal, betweenness"] = {"strategy": "perbal", "centrality": "betweenness"}
    models = [name for name in registry.registered("model") if name not in ("auto", "gcn")]
    methods |= {f"perbal with {name}": {"strategy": "perbal", "model": name} for name in models}
    seconds = {}
    for name, settings in methods.items():
        graph._derived.clear()  # no method may lean on another's work
        seconds[name] = _rounds(base.fork(**settings), data.truth, 500, 1)
    return seconds


def every_method_rows() -> list[Row]:
    seconds, rows = method_seconds(), []
    save("speed_methods", seconds)
    for which, what in enumerate(("the first round", "a later round")):
        name, times = max(seconds.items(), key=lambda item: item[1][which])
        figure = f"at most {times[which]:.0f} s ({name})"
        rows.append(row(f"{what} of every other strategy and model, 100,000 tasks", "30 s", figure, times[which] <= 30))
    return rows
