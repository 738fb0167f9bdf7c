"""The default against each set's best baseline, under the protocol of baselines.py."""

import json
from concurrent.futures import Executor
from typing import Any

import numpy as np
import pandas as pd

from baselines import MULTIPLES, SETS
from experiment import RESULTS, command_line, save
from graphcue import Learner
from graphcue.executor import open_executor
from graphcue.simulate.pool import Labeled, replay
from graphcue.simulate.runs import run_seeds

METRICS = ("macro_f1", "accuracy", "calibration_error")
WITH_LANGUAGE = ("wiki_science", "python_peps", "senate109", "timme_tweets", "airline_tweets")
#: The best macro-F1 of an earlier study of quick implementations, under the same protocol. Only its means survive.
EARLIER = {
    "cora": (69, 73, 78, 81),
    "citeseer": (55, 57, 59, 60),
    "wiki_science": (74, 79, 83, 86),
    "python_peps": (62, 66, 71, 74),
    "facebook_pages": (51, 55, 63, 72),
    "polblogs": (83, 85, 83, 84),
    "senate109": (94, 95, 97, 98),
    "timme_tweets": (98, 99, 99, 99),
    "airline_tweets": (31, 38, 44, 46),
    "chameleon_filtered": (27, 26, 30, 31),
}
Figures = dict[str, list[list[float]]]  # [metric][seed][budget]


def protocol(learner: Learner, truth: pd.Series, noise: float) -> Any:
    batch = len(learner.classes.names)
    return replay(learner, truth, [multiple * batch for multiple in MULTIPLES], batch, noise, thorough=False)


def measure(data: Labeled, seeds: int, executor: Executor, noise: float = 0.0, embeddings: str = "off") -> Figures:
    jobs = [{"settings": {}, "noise": noise}]
    [runs] = run_seeds(protocol, data, {"embeddings": embeddings}, jobs, seeds, executor, None)
    return {metric: [run[metric] for run in runs] for metric in METRICS}


def best_baseline(title: str) -> tuple[str, np.ndarray]:
    """The method with the highest mean over the budgets, and its macro-F1 in points, seeds × budgets."""
    methods = json.loads((RESULTS / "baselines.json").read_text())[title]
    found = {name: 100 * np.array(figures["macro_f1"]) for name, figures in methods.items()}
    found |= {"earlier study": np.array([EARLIER[title]])} if title in EARLIER else {}
    return max(found.items(), key=lambda pair: pair[1].mean())


def points(figures: Figures, metric: str = "macro_f1") -> np.ndarray:
    return 100 * np.mean(figures[metric], 0)


def shown(values: np.ndarray) -> str:
    return " / ".join(f"{value:.1f}" for value in values)


def report(results: dict[str, Figures]) -> None:
    ours, theirs = [], []
    for name in SETS.split():
        (method, baseline), mine = best_baseline(name), 100 * np.array(results[name]["macro_f1"])
        ours.append(mine.mean(0))
        theirs.append(baseline.mean(0))
        error = np.sqrt(sum(runs.var(0) / max(len(runs) - 1, 1) for runs in (mine, baseline)))
        gaps = zip(MULTIPLES, theirs[-1] - ours[-1], np.maximum(3, 2 * error))
        behind = ", ".join(f"{gap:.1f} at {multiple}C" for multiple, gap, allowed in gaps if gap > allowed)
        print(f"| {name} | {shown(ours[-1])} | {method} | {shown(theirs[-1])} | {behind} |")
    for summary in np.mean, np.median:
        print(f"| {summary.__name__} | {shown(summary(ours, 0))} | | {shown(summary(theirs, 0))} | |")
    for name in "cora", "citeseer":
        print(f"accuracy on {name}: {shown(points(results[name], 'accuracy'))}")
    errors = np.mean([points(results[name], "calibration_error") for name in SETS.split()], 0)
    print(f"mean calibration error in points: {shown(errors)}")
    for name in WITH_LANGUAGE:
        gained = points(results[f"{name}, embeddings"])
        print(f"| {name} with embeddings | {shown(gained)} | {shown(gained - points(results[name]))} |")


def main() -> None:
    options = command_line(__doc__, seeds=10).parse_args()
    results = {}
    with open_executor(options.workers, options.cluster) as executor:
        for name in SETS.split():
            data = Labeled.read(options.data / name)
            results[name] = measure(data, options.seeds, executor)
            if name in WITH_LANGUAGE:
                results[f"{name}, embeddings"] = measure(data, options.seeds, executor, embeddings="on")
    save("label_efficiency", results)
    report(results)


if __name__ == "__main__":
    main()
