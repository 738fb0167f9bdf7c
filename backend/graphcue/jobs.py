"""Work for a project's worker, passed through the store. With no server running, the caller does it itself."""

import json
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from graphcue.environment import Environment
from graphcue.errors import GraphcueError
from graphcue.store import Record, Store

MAX_WAITING = 200
KEPT_SECONDS = 24 * 3600


class Busy(GraphcueError):
    pass


def submit(record: Record, kind: str, **arguments: Any) -> int:
    store = record.store
    store.execute("DELETE FROM jobs WHERE at < ?", time.time() - KEPT_SECONDS)
    if store.execute("SELECT count(*) FROM jobs WHERE outcome IS NULL").fetchone()[0] >= MAX_WAITING:
        raise Busy(f"{MAX_WAITING} requests are waiting already, which is the limit. Try again later.")
    sql = "INSERT INTO jobs (project, kind, arguments, at) VALUES (?, ?, ?, ?)"
    return int(store.execute(sql, record.id, kind, json.dumps(arguments), time.time()).lastrowid or 0)


def waiting(record: Record) -> list[tuple[int, str, dict[str, Any]]]:
    sql = "SELECT id, kind, arguments FROM jobs WHERE project = ? AND outcome IS NULL ORDER BY id"
    return [(row[0], row[1], json.loads(row[2])) for row in record.store.execute(sql, record.id)]


def finish(store: Store, job: int, **outcome: Any) -> None:
    store.execute("UPDATE jobs SET outcome = ? WHERE id = ?", json.dumps(outcome), job)


def run(env: Environment, record: Record, kind: str, tick: Callable[[], None] | None = None, **arguments: Any) -> Any:
    """Submit a job and wait for its result. `tick` is called while waiting."""
    store, job = record.store, submit(record, kind, **arguments)
    try:
        while (outcome := store.execute("SELECT outcome FROM jobs WHERE id = ?", job).fetchone()[0]) is None:
            if not store.server_running():
                from graphcue.live.worker import attend

                attend(env, record.id)
                continue
            time.sleep(0.02)
            if tick:
                tick()
    finally:
        store.execute("DELETE FROM jobs WHERE id = ?", job)
    outcome = json.loads(outcome)
    if "error" in outcome:
        raise GraphcueError(outcome["error"])
    return outcome["result"]


def scratch_file(store: Store, suffix: str = "") -> Path:
    """A path through which a file passes to or from a worker. The receiver removes it; leftovers go after a day."""
    folder = store.folder / "scratch"
    folder.mkdir(exist_ok=True)
    for old in folder.iterdir():
        if old.stat().st_mtime < time.time() - KEPT_SECONDS:
            old.unlink(missing_ok=True)
    return folder / f"{uuid.uuid4().hex}{suffix}"
