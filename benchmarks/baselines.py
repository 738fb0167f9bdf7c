"""The strongest published strategies on the textbook GCN: what the default is held against.

No labels at the start, C labels a round (C classes), no validation labels, TF-IDF content; scored on the tasks not
asked about at 2C, 4C, 8C and 16C labels. results/baselines.json has [set][method][metric][seed][budget].
"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from experiment import command_line, save
from graphcue import Learner
from graphcue.executor import open_executor
from graphcue.simulate.pool import Labeled, replay
from graphcue.simulate.runs import run_seeds

SETS = (
    "cora citeseer wiki_science python_peps polblogs senate109 timme_tweets chameleon_filtered airline_tweets "
    "facebook_pages"
)
MULTIPLES = (2, 4, 8, 16)
METRICS = ("macro_f1", "accuracy")
METHODS: dict[str, dict[str, Any]] = {
    "diffusal": {"settings": {"strategy": "diffusal", "epochs": 100}},  # its authors train for long between rounds
    "diffusal, committee": {"settings": {"strategy": "diffusal", "epochs": 100, "model": "committee"}},
    "age": {"settings": {"strategy": "age"}},
    # These two cluster afresh for each budget, as in their papers, which a live queue cannot do.
    "graphpartfar": {"settings": {"strategy": "graphpartfar"}, "afresh": True},
    "featprop": {"settings": {"strategy": "featprop"}, "afresh": True},
}
ON_CORA = {"random": {"settings": {"strategy": "random"}}, "featprop, live": {"settings": {"strategy": "featprop"}}}
NOISY_SETS, NOISE = ("cora", "wiki_science"), 0.1


def protocol(learner: Learner, truth: pd.Series, noise: float, afresh: bool = False) -> dict[str, list[float]]:
    batch = len(learner.classes.names)
    budgets, run = [multiple * batch for multiple in MULTIPLES], partial(replay, truth=truth, noise=noise)
    plans = [([budget], budget) for budget in budgets] if afresh else [(budgets, batch)]
    runs: list[Any] = [run(learner.fork(), budgets=budgets, batch=batch) for budgets, batch in plans]
    return {metric: [figure for one in runs for figure in one[metric]] for metric in METRICS}


def main() -> None:
    options = command_line(__doc__, seeds=10).parse_args()
    results: dict[str, dict[str, Any]] = {}
    with open_executor(options.workers, options.cluster) as executor:
        for name, noise in [*((name, NOISE) for name in NOISY_SETS), *((name, 0.0) for name in SETS.split())]:
            data, title = Labeled.read(options.data / name), f"{name}, {noise:.0%} wrong" if noise else name
            for method, job in (METHODS | ON_CORA if title == "cora" else METHODS).items():
                shared, jobs = {"model": "textbook_gcn", "embeddings": "off"}, [job | {"noise": noise}]
                [runs] = run_seeds(protocol, data, shared, jobs, options.seeds, executor, options.journal)
                found = results.setdefault(title, {})[method] = {key: [run[key] for run in runs] for key in METRICS}
                means = " / ".join(f"{mean:.1f}" for mean in 100 * np.mean(found["macro_f1"], 0))
                print(f"| {title} | {method} | {means} |", flush=True)
            save("baselines", results)


if __name__ == "__main__":
    main()
