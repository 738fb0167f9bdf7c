"""The report of `graphcue stream`."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from graphcue.core.days import date_of
from graphcue.simulate import charts
from graphcue.simulate.stream import GROUPS
from graphcue.simulate.verdict import margin_of_error

ROLLING_DAYS = 5
SHOWN_SUBJECTS = 150
TITLES = {
    "macro_f1": "Macro-F1",
    "accuracy": "Accuracy",
    "micro_f1": "Micro-F1",
    "precision": "Precision",
    "recall": "Recall",
    "auc_roc": "Area under the ROC curve",
    "auc_pr": "Area under the precision–recall curve",
}


def page(title: str, results: dict[str, Any]) -> str:
    methods, days = results["methods"], np.array(results["days"])
    cpis = {
        (name, group, metric): _mean_and_error(one["cpi"][group][metric])
        for name, one in methods.items()
        for group in GROUPS
        for metric in TITLES
    }
    exertions = [100 * one["burden"]["over_exertion"] for one in methods.values()]
    heights = [100 * cpis[name, "unqueried", "macro_f1"][0] for name in methods]
    trade = charts.Plot.over("Over-exertion (%)", [0, 100], "Macro-F1 CPI (%)", heights)
    return charts.render(
        "stream.html",
        title=title,
        styles=charts.styles(methods),
        groups=GROUPS,
        titles=TITLES,
        rolling=ROLLING_DAYS,
        dates=[date_of(days[0]), date_of(days[-1])],
        cpis=cpis,
        plots={GROUPS[group]: _rolling(methods, group, days) for group in GROUPS},
        trade={
            "plot": trade,
            "dots": {name: trade.points([x], [y]) for name, x, y in zip(methods, exertions, heights)},
        },
        calendars={name: _calendar(**one["first_run"], days=days, gap=results["gap"]) for name, one in methods.items()},
        **results,
    )


def _mean_and_error(values: list[float]) -> tuple[float, float]:
    known = np.array(values)[np.isfinite(values)]
    return (known.mean(), float(margin_of_error(known))) if len(known) else (np.nan, np.nan)


def _rolling(methods: dict[str, Any], group: str, days: np.ndarray) -> dict[str, Any]:
    table = pd.DataFrame({name: one["daily"][group]["macro_f1"] for name, one in methods.items()})
    lines = {name: (curve.to_numpy(), np.zeros(1)) for name, curve in table.rolling(ROLLING_DAYS, 1).mean().items()}
    return charts.curves("Days after the warm-up", days - days[0], "Macro-F1 (%)", lines)


def _calendar(subjects: list[str], questions: list[list[Any]], days: np.ndarray, gap: int) -> dict[str, Any]:
    """A row for each subject, the most asked first, and a mark for each question."""
    counts = Counter(subject for subject, _ in questions)
    rows = {who: row for row, who in enumerate(sorted(subjects, key=lambda who: -counts[who])[:SHOWN_SUBJECTS])}
    marks, last = [], dict[str, float]()
    for who, day in questions:
        if who in rows:
            soon = day - last.get(who, -np.inf) < gap
            marks.append({"x": day - days[0], "y": rows[who], "soon": soon, "about": f"{who}, {date_of(day)}"})
        last[who] = day
    return {"width": days[-1] - days[0] + 1, "height": len(rows), "marks": marks}
