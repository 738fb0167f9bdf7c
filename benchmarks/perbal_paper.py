"""PerbALGraph's experiment (its table II and figure 6) on public sets: 20 labels, one a round, scored on the rest."""

from typing import Any

import numpy as np

from experiment import command_line, save
from graphcue.executor import open_executor
from graphcue.simulate.pool import Labeled, replay
from graphcue.simulate.runs import run_seeds

BUDGET = 20
SETS, MODELS = ("timme_tweets", "senate109", "polblogs"), ("gcn", "sgvgae")
METHODS: dict[str, dict[str, Any]] = {
    **{name: {"strategy": name} for name in ("random", "pagerank", "entropy", "age", "anrmab", "gpa", "rim")},
    "perbal, PageRank": {"strategy": "perbal", "horizon": BUDGET},
    "perbal, betweenness": {"strategy": "perbal", "horizon": BUDGET, "centrality": "betweenness"},
}
ABLATED_SET = "polblogs"  # the one whose labels do not derive from its links
ABLATIONS = {
    name: METHODS["perbal, PageRank"] | change
    for name, change in {
        "raw centrality, 10 graphs": {"raw_centrality": True},
        "5 graphs": {"perturbations": (2, 2, 1)},
        "15 graphs": {"perturbations": (6, 5, 4)},
    }.items()
}


def main() -> None:
    options = command_line(__doc__, seeds=5).parse_args()
    table: dict[str, dict[str, Any]] = {}
    with open_executor(options.workers, options.cluster) as executor:
        for name in SETS:
            data = Labeled.read(options.data / name)
            for model in MODELS:
                for method, settings in (METHODS | ABLATIONS if name == ABLATED_SET else METHODS).items():
                    jobs = [{"settings": settings | {"model": model}, "budgets": [BUDGET], "batch": 1}]
                    shared = {"embeddings": "off"}
                    [runs] = run_seeds(replay, data, shared, jobs, options.seeds, executor, options.journal)
                    scores = {metric: [run[metric][0] for run in runs] for metric in ("accuracy", "macro_f1")}
                    table.setdefault(method, {})[f"{name}, {model}"] = scores
    save("perbal_paper", table)
    for method, cells in table.items():
        print("|", " | ".join([method, *map(_cell, cells.values())]), "|")


def _cell(scores: dict[str, list[float]]) -> str:
    accuracy, f1 = 100 * np.array(list(scores.values()))
    return f"{accuracy.mean():.0f} / {f1.mean():.0f} ± {f1.std(ddof=1):.0f}"


if __name__ == "__main__":
    main()
