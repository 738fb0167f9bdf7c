"""The cost of a round of the published methods. Each function returns rows {what, target, ours, peer, met}."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest.mock import patch

import networkx as nx
import numpy as np
import pandas as pd

from experiment import save
from generated import generated
from graphcue import Learner, registry
from graphcue.core import centrality, communities
from graphcue.core.arrays import top
from graphcue.core.models import gcn, inductive
from graphcue.core.strategies import coverage, rim
from graphcue.simulate.pool import Labeled, replay
from plain_perbal import PlainPerbAL

Row = dict[str, Any]
WINDOW = 50


def _seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _rounds(learner: Learner, truth: pd.Series, labels: int, count: int) -> list[float]:
    """The first round, which also prepares what depends on the graph alone; then rounds of one more label each."""

    def one(taught: pd.Series) -> None:
        learner.teach(taught.to_dict())
        learner.query(WINDOW)

    batches = [truth[:labels], *(truth[labels + more :][:1] for more in range(count))]
    return [_seconds(partial(one, batch)) for batch in batches]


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
    peer = float(np.median([_seconds(one) for _ in range(3)]))
    return [
        {
            "what": "a PerbALGraph round with GCN at the paper's largest size",
            "target": "25× faster than plain PyG and NetworkX",
            "ours": f"{ours:.2f} s ({peer / ours:.0f}×)",
            "peer": f"{peer:.1f} s",
            "met": peer / ours >= 25,
        }
    ]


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


def every_method_rows(seconds: dict[str, list[float]] | None = None) -> list[Row]:
    seconds = seconds or method_seconds()
    first, later = (max(seconds.items(), key=lambda item: item[1][which]) for which in (0, 1))
    return [
        {
            "what": "a round of every other strategy and model at 100,000 tasks",
            "target": "30 s",
            "ours": f"at most {later[1][1]:.1f} s ({later[0]}); a first round {first[1][0]:.1f} s ({first[0]})",
            "peer": "",
            "met": max(first[1][0], later[1][1]) <= 30,
        }
    ]


def approximation_errors() -> dict[str, dict[str, float]]:
    """Each shortcut against the exact method, on 5,000 tasks, with its limit cut by 20 as if there were 100,000."""
    data = Labeled.of(*generated(5000, width=64))
    base = data.learner(strategy="random", model="textbook_gcn")
    graph, rng = base.round().graph, np.random.default_rng(0)
    exact = centrality.betweenness(graph.adjacency, np.arange(graph.n_nodes))
    sources = rng.choice(graph.n_nodes, centrality.WORK // 3_000_000, replace=False)  # as many as 100,000 tasks get
    kept = len(np.intersect1d(top(exact, WINDOW), top(centrality.betweenness(graph.adjacency, sources), WINDOW)))
    network, found = nx.from_scipy_sparse_array(graph.adjacency), communities.communities(graph.adjacency)
    ours = nx.community.modularity(network, [np.flatnonzero(found == number) for number in np.unique(found)])
    theirs = nx.community.modularity(network, nx.community.louvain_communities(network, seed=0))
    errors = {
        "betweenness, of the top 50": {"approximate": kept, "exact": WINDOW},
        "communities, modularity": {"approximate": ours, "exact": theirs},
    }

    def macro_f1(settings: dict[str, str], labels: int, module: Any, limits: dict[str, int]) -> float:
        graph._derived.clear()
        with patch.multiple(module, **limits):
            forks = [base.fork(seed=seed, **settings) for seed in range(5)]
            runs = [replay(fork, data.truth, [labels], labels // 2, thorough=False) for fork in forks]
        return float(np.mean([run["macro_f1"] for run in runs]))

    for settings, labels, module, limits in [
        ({"strategy": "featprop"}, 14, coverage, {"CLUSTERED": coverage.CLUSTERED // 20}),
        ({"strategy": "rim"}, 14, rim, {"EXACT_PATHS": 0}),
        ({"model": "gat"}, 100, inductive, {"TRAINING_LINKS": inductive.TRAINING_LINKS // 20}),
        ({"model": "gcn"}, 100, gcn, {"SAMPLED_LINKS": gcn.SAMPLED_LINKS // 20}),
    ]:
        errors[f"{', '.join(settings.values())}, macro-F1 at {labels} labels"] = {
            "approximate": macro_f1(settings, labels, module, limits),
            "exact": macro_f1(settings, labels, module, dict.fromkeys(limits, 10**9)),
        }
    return errors


if __name__ == "__main__":
    timed = method_seconds()
    results = {"rows": perbal_rows() + every_method_rows(timed), "seconds": timed, "errors": approximation_errors()}
    save("speed_methods", results)
    print(*results["rows"], *timed.items(), *results["errors"].items(), sep="\n")
