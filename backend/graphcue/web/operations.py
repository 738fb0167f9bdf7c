"""Readiness and Prometheus metrics."""

import sqlite3
import time
from collections.abc import Iterator

from flask import Blueprint, Response, jsonify
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from graphcue.errors import GraphcueError
from graphcue.studio.client import Studio
from graphcue.web.context import env, store

routes = Blueprint("operations", __name__)
METRICS = {
    "rounds_total": "Rounds that ranked the queue.",
    "round_failures_total": "Rounds that ended in an error.",
    "busy_seconds_total": "Time spent in rounds.",
    "last_round_seconds": "How long the last round took.",
    "last_round_timestamp_seconds": "When the last round ended.",
    "failing": "1 while the project's last round has failed.",
    "behind": "1 while a round is wanted or under way.",
    "tasks": "Tasks in the graph.",
    "labels": "Labeled tasks.",
    "window_tasks": "Tasks in the published window.",
    "answered": "Tasks answered since connecting.",
    "answered_in_order": "Of those, the tasks that had been in our window.",
    "limit_breaches": "Questions that broke a burden limit.",
}


@routes.get("/ready")
def ready() -> tuple[Response, int]:
    """/health says that we are alive. This says that rounds can run."""
    try:
        if not store().server_running():
            raise GraphcueError("The supervisor is not running.")
        store().project(0).put(ready=time.time())  # a new value, since SQLite does not write one that is unchanged
        Studio(env()).user()
    except (GraphcueError, sqlite3.Error, OSError) as error:
        return jsonify(ready=False, error=str(error)), 503
    return jsonify(ready=True), 200


class _Projects(Collector):
    def collect(self) -> Iterator[Metric]:
        values = {str(project): _values(project) for project in store().projects()}
        for name, meaning in METRICS.items():
            kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
            family = kind(f"graphcue_{name}", meaning, labels=["project"])
            for project, figures in values.items():
                family.add_metric([project], figures[name] or 0)
            yield family


def _values(project: int) -> dict[str, float]:
    record = store().project(project)
    status, counters = record.get("status", {}), record.counters()
    last, served = status.get("round", {}), status.get("served", {})
    return {
        "rounds_total": last.get("number"),
        "round_failures_total": record.get("failures"),
        "busy_seconds_total": record.get("busy_seconds"),
        "last_round_seconds": last.get("seconds"),
        "last_round_timestamp_seconds": last.get("at"),
        "failing": bool(record.get("error")),
        "behind": bool(counters and counters["wanted"] > counters["served"]),
        "tasks": status.get("graph", {}).get("tasks"),
        "labels": status.get("labels"),
        "window_tasks": len(status.get("window", [])),
        "answered": served.get("answered"),
        "answered_in_order": served.get("in_order"),
        "limit_breaches": (status.get("burden") or {}).get("breaches", 0),
    }


@routes.get("/metrics")
def metrics() -> Response:
    return Response(generate_latest(_Projects()), content_type=CONTENT_TYPE_LATEST)
