"""`graphcue simulate`: every method for every seed, and what they add up to."""

from concurrent.futures import Executor
from pathlib import Path
from typing import Any

import numpy as np

from graphcue.core.arrays import Array
from graphcue.errors import GraphcueError
from graphcue.simulate.pool import Labeled, replay
from graphcue.simulate.runs import run_seeds
from graphcue.simulate.verdict import method_name, recommend

PAPER_BUDGETS = (5, 10, 15, 20, 30)
SCORES = ("accuracy", "macro_f1", "calibration_error")


def parse_budgets(text: str | None, labels: int) -> list[int]:
    """By default PerbALGraph's, as far as there are labels left to score on."""
    if text is None:
        return [budget for budget in PAPER_BUDGETS if budget < labels] or [labels // 2]
    parts = text.replace(",", " ").split()
    if not parts or not all(part.isdecimal() and 0 < int(part) < labels for part in parts):
        raise GraphcueError(f"Budgets are whole numbers from 1 to {labels - 1}, as in 5,10,20. Not {text[:80]!r}.")
    return sorted(set(map(int, parts)))


def compare(
    data: Labeled,
    settings: dict[str, Any],
    methods: list[dict[str, str]],
    plan: dict[str, Any],
    seeds: int,
    executor: Executor,
    journal: Path | None = None,
) -> dict[str, Any]:
    """`plan` holds the arguments of `replay`. Each model among the methods needs the strategy random too."""
    jobs = [plan | {"settings": method} for method in methods]
    found: dict[str, dict[str, Any]] = {}
    for method, own in zip(methods, run_seeds(replay, data, settings, jobs, seeds, executor, journal)):
        found[method_name(method)] = method | {key: [run[key] for run in own] for key in (*SCORES, "asked")}
        found[method_name(method)]["seconds_a_round"] = float(np.median([run["seconds_a_round"] for run in own]))
    for one in found.values():
        curves = (np.mean(found[method_name(each)]["macro_f1"], 0) for each in (one, one | {"strategy": "random"}))
        one["labels_saved"] = labels_saved(plan["budgets"], *curves)
    areas = {name: np.mean(one["macro_f1"], 1).tolist() for name, one in found.items()}
    line = recommend(areas, method_name(methods[0] | {"strategy": "random"}), "macro-F1 over the budgets")
    return plan | {"seeds": seeds, "settings": settings, "methods": found, "recommendation": line}


def labels_saved(budgets: list[int], curve: Array, random: Array) -> float | None:
    """How many labels sooner than random a curve reaches random's last score for good. None if it ends lower."""

    def needed(scores: Array) -> float:
        after = int(np.flatnonzero(scores < random[-1]).max(initial=-1)) + 1
        around = slice(max(after - 1, 0), after + 1)
        return float(np.interp(random[-1], scores[around], budgets[around]))

    return needed(random) - needed(curve) if curve[-1] >= random[-1] else None
