"""What the published methods lose by their shortcuts on large graphs."""

from typing import Any
from unittest.mock import patch

import networkx as nx
import numpy as np

from experiment import save
from generated import generated
from graphcue.core import centrality, communities
from graphcue.core.arrays import top
from graphcue.core.models import gcn, inductive
from graphcue.core.strategies import coverage, rim
from graphcue.simulate.pool import Labeled, replay
from speed_methods import WINDOW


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
    results = approximation_errors()
    save("shortcuts", results)
    for what, figures in results.items():
        print(f"| {what} | {figures['approximate']:.3g} | {figures['exact']:.3g} |")
