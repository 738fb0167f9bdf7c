"""GRAIL's experiment: its 13 strategies on its GAT at 8 questions a day, and the default at 4 with a 5-day rest."""

import time
from typing import Any

import numpy as np

from experiment import command_line, save
from graphcue.executor import open_executor
from graphcue.simulate.pool import Labeled
from graphcue.simulate.study import study

STRATEGIES = (
    "none random entropy least_confidence margin degree pagerank density coreset featprop graphpart graphpartfar grail"
)
# `grail` with no spread is AGE as GRAIL weighs it; one epoch is its one gradient step a day.
GRAIL = [{"strategy": name, "model": "gat", "epochs": 1, "spread": 0, "per_day": 8} for name in STRATEGIES.split()]
OURS = [{"strategy": name, "model": "auto", "per_day": 4, "rest_days": 5} for name in ("auto", "random")]
PLAN = {"warm_up": 6, "held_out": 0.2, "gap": 5}
SETTINGS = {"subject": "subject", "time": "time"}


def main() -> None:
    parser = command_line(__doc__, seeds=100)
    parser.add_argument("--our-seeds", type=int, default=50, help="bootstraps of the default on fnf_sleep")
    parser.add_argument("--covid-seeds", type=int, default=2, help="bootstraps on england_covid, six times the size")
    options = parser.parse_args()
    parts = [
        ("fnf_sleep", GRAIL, options.seeds),
        ("fnf_sleep", OURS, options.our_seeds),
        *(("england_covid", methods, options.covid_seeds) for methods in (GRAIL, OURS)),
    ]
    results: dict[str, dict[str, Any]] = {}
    with open_executor(options.workers, options.cluster) as executor:
        for name, methods, seeds in (part for part in parts if part[2]):
            data, start = Labeled.read(options.data / name), time.perf_counter()
            found = study(data, SETTINGS, methods, PLAN, seeds, executor, options.journal)
            rounds = len(methods) * seeds * len(found["days"])
            print(f"{name}: {rounds:,} day-rounds in {time.perf_counter() - start:.0f} s")
            for method, one in found["methods"].items():
                cpi = {group: float(np.nanmean(curves["macro_f1"])) for group, curves in one["cpi"].items()}
                spread = float(np.std(one["cpi"]["unqueried"]["macro_f1"]))
                burden = {key: value for key, value in one["burden"].items() if np.isfinite(value)}
                row = {"bootstraps": seeds, "macro_f1_cpi": cpi, "unqueried_deviation": spread, **burden}
                results.setdefault(name, {})[method] = row
                figures = [cpi["unqueried"], cpi["next_day"], cpi["held_out"], burden["over_exertion"]]
                print("|", " | ".join([method, *(f"{figure:.2f}" for figure in figures)]), "|", flush=True)
    save("grail_paper", results)


if __name__ == "__main__":
    main()
