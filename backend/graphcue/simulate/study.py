"""`graphcue stream`: every method for every bootstrap, and what they add up to."""

from concurrent.futures import Executor
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from graphcue.core.arrays import Sparse, membership
from graphcue.core.burden import Question
from graphcue.core.burden_metrics import days_asked
from graphcue.core.graph import Graph
from graphcue.core.metrics import METRICS, cpi
from graphcue.errors import GraphcueError
from graphcue.simulate.pool import Labeled
from graphcue.simulate.runs import run_seeds
from graphcue.simulate.stream import GROUPS, replay_days
from graphcue.simulate.verdict import method_name, recommend

NO_QUESTIONS = "none"  # in place of a strategy: GRAIL's "no active learning"
CENTRALITIES = {
    "degree": nx.degree_centrality,
    "betweenness": nx.betweenness_centrality,
    "closeness": nx.closeness_centrality,
    "eigenvector": lambda network: nx.eigenvector_centrality(network, max_iter=100_000),
    "harmonic": nx.harmonic_centrality,
    "load": nx.load_centrality,
    "pagerank": nx.pagerank,
    "clustering": nx.clustering,
}
MOST_WORK = 20_000_000  # subjects × links: several of the centralities take that long


def study(
    data: Labeled,
    settings: dict[str, Any],
    methods: list[dict[str, Any]],
    plan: dict[str, Any],
    bootstraps: int,
    executor: Executor,
    journal: Path | None = None,
) -> dict[str, Any]:
    """`plan` holds the arguments of `replay_days`. A method is a strategy, a model and perhaps more settings."""
    if not (settings.get("subject") and settings.get("time")):
        raise GraphcueError("A day-by-day run needs the settings subject and time.")
    settings = settings | {"strategy": "random"}  # each method has its own
    jobs = []
    for method in methods:
        ask = method["strategy"] != NO_QUESTIONS
        jobs.append(plan | {"ask": ask, "settings": method if ask else method | {"strategy": "random"}})
    runs = run_seeds(replay_days, data, settings, jobs, bootstraps, executor, journal)
    central = subject_centralities(data.learner(**settings | {"embeddings": "off"}).round().graph)
    found = {method_name(method): method | _summary(own, central) for method, own in zip(methods, runs)}
    baselines = [method_name(methods[0] | {"strategy": name}) for name in ("random", NO_QUESTIONS)]
    scores = {name: one["cpi"]["unqueried"]["macro_f1"] for name, one in found.items()}
    baseline = next(name for name in [*baselines, *found] if name in found)
    line = recommend(scores, baseline, "macro-F1 CPI on those not asked")
    about = {"bootstraps": bootstraps, "settings": settings, "days": runs[0][0]["days"]}
    return plan | about | {"methods": found, "recommendation": line}


def _summary(runs: list[dict[str, Any]], central: pd.DataFrame) -> dict[str, Any]:
    """Daily scores and burden are means over the bootstraps; CPI is kept for each."""
    scores, days = np.array([run["scores"] for run in runs], float), runs[0]["days"]
    summary: dict[str, Any] = {"daily": {}, "cpi": {}}
    for place, group in enumerate(GROUPS):
        curves = dict(zip(METRICS, scores[:, :, place].transpose(2, 0, 1)))
        summary["daily"][group] = {name: pd.DataFrame(each).mean().round(4).tolist() for name, each in curves.items()}
        summary["cpi"][group] = {name: [cpi(curve, days) for curve in each] for name, each in curves.items()}
    return summary | {
        "burden": pd.DataFrame([run["burden"] for run in runs], dtype=float).mean().to_dict(),
        "correlations": correlations(runs, central),
        "first_run": {key: runs[0][key] for key in ("subjects", "questions")},
    }


def subject_centralities(graph: Graph) -> pd.DataFrame:
    """GRAIL's eight for each subject, where subjects are linked if any of their tasks are. Empty if it is too large."""
    assert graph.subjects is not None
    count = len(graph.subject_keys)
    members: Sparse = membership(np.where(graph.subjects < 0, count, graph.subjects), count + 1)
    joined = (members @ graph.given[: graph.n_tasks, : graph.n_tasks] @ members.T)[:count, :count]
    if not 0 < count * joined.nnz <= 2 * MOST_WORK:
        return pd.DataFrame()
    network = nx.empty_graph(count)
    network.add_edges_from((one, other) for one, other in zip(*joined.nonzero()) if one < other)
    table = pd.DataFrame({name: measure(network) for name, measure in CENTRALITIES.items()})
    return table.sort_index().set_axis(graph.subject_keys)


def correlations(runs: list[dict[str, Any]], central: pd.DataFrame) -> dict[str, dict[str, float]]:
    """Spearman's, over subjects: each centrality against how often they were asked, and the days in between."""
    rows = []
    for run in runs:
        asked = days_asked([Question(None, *question) for question in run["questions"]], run["subjects"])
        rows += [(who, len(days), np.diff(days).mean() if len(days) > 1 else np.nan) for who, days in asked.items()]
    burden = pd.DataFrame(rows, columns=["subject", "questions", "gap"]).groupby("subject").mean()
    table = burden.join(central.round(9)).corr("spearman")
    return {column: table.loc[central.columns, column].to_dict() for column in burden.columns}
