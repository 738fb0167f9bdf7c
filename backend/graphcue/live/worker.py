"""What runs in a project's own process: its jobs and its rounds, one at a time."""

import logging
import sqlite3
import time
from collections.abc import Callable
from functools import cache
from typing import Any

from graphcue import export, jobs
from graphcue.environment import Environment
from graphcue.errors import GraphcueError
from graphcue.live import connection, insight, intake
from graphcue.live.limits import Paused
from graphcue.live.project import LiveProject
from graphcue.live.round import run_round
from graphcue.store import Record, Store
from graphcue.studio.control import OtherModel

log = logging.getLogger(__name__)


def _settle(live: LiveProject) -> None:
    live.record.require()
    run_round(live)


JOBS: dict[str, Callable[..., Any]] = {
    "round": _settle,
    "preview": connection.preview,
    "connect": connection.connect,
    "links": connection.upload_links,
    "disconnect": connection.disconnect,
    "release": connection.release,
    "import": intake.import_tasks,
    "ask": intake.whom_to_ask,
    "export": export.write,
    **insight.JOBS,
}


@cache
def _loaded(env: Environment, project: int) -> LiveProject:
    return LiveProject(env, Store(env.folder).project(project))


def attend(env: Environment, project: int, in_server: bool = False) -> bool:
    """Do the waiting jobs, and a round if one is wanted. False if the round failed."""
    record = Store(env.folder).project(project)
    with record.store.lock(f"project-{project}"):
        for job, kind, arguments in jobs.waiting(record):
            try:
                jobs.finish(record.store, job, result=JOBS[kind](_loaded(env, project), **arguments))
            except Exception as error:
                jobs.finish(record.store, job, error=_explained(error))
            if not record.connected and kind == "disconnect":
                _loaded.cache_clear()
        counters, fine = record.counters(), True
        if counters is not None and counters["wanted"] > counters["served"]:
            fine = _round(env, record, in_server)
            record.serve(counters["wanted"])
        record.put(progress=None)
        return fine


def _round(env: Environment, record: Record, in_server: bool) -> bool:
    began = time.time()
    try:
        live = _loaded(env, record.id)
        removed = record.get("from_model_page") and record.get("status") and not record.get("backend")
        if record.get("leaving") or removed:
            connection.disconnect(live)
            _loaded.cache_clear()
            return True
        time.sleep(max(live.rest_until - time.time(), 0))
        run_round(live)
        record.put(error=None)
        live.mirror.save()
        if in_server:
            live.background.start(live.learner.pool)
        removed = record.get("from_model_page") and not record.get("backend")  # by the admin, on that page
        if removed or live.mirror.in_doubt:
            record.want()
    except Paused:
        record.want()
    except Exception as error:
        blocking = isinstance(error, OtherModel)
        record.put(error={"message": _explained(error), "at": time.time(), "blocking": blocking})
        record.put(failures=record.get("failures", 0) + 1)
        return False
    finally:
        if record.connected:
            record.put(busy_seconds=record.get("busy_seconds", 0) + time.time() - began)
    return True


def _explained(error: Exception) -> str:
    if isinstance(error, GraphcueError):
        log.warning("%s", error)
        return str(error)
    log.error("Unexpected error", exc_info=error)
    if isinstance(error, OSError | sqlite3.OperationalError):
        return f"graphcue cannot use its data folder: {error}. Free some space there, or mend MODEL_DIR."
    return f"Unexpected {type(error).__name__}. The server's log has the details."
