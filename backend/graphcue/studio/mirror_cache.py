"""The mirror on disk, so that a restart need not read the project again. It is disposable: any fault empties it."""

import logging
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import orjson

log = logging.getLogger(__name__)
SCHEMA = """
CREATE TABLE IF NOT EXISTS tasks (id INTEGER PRIMARY KEY, record BLOB);
CREATE TABLE IF NOT EXISTS state (project TEXT, cursor REAL);
"""


def load(path: Path, project: str) -> tuple[float | None, list[tuple[int, Any]]]:
    """The time up to which changes were read, and the tasks. `project` tells it from another of the same id."""
    if path.exists():
        try:
            with closing(sqlite3.connect(path)) as database:
                database.execute("BEGIN")
                [(cursor,)] = database.execute("SELECT cursor FROM state WHERE project = ?", [project])
                return cursor, [(task, orjson.loads(row)) for task, row in database.execute("SELECT * FROM tasks")]
        except (sqlite3.Error, ValueError) as error:
            _discard(path, error)
    return None, []


def save(path: Path, project: str, cursor: float | None, changes: dict[int, Any], whole: int) -> bool:
    """Store the changed tasks (None: deleted). False if that failed, or if the rest of the `whole` is not there."""
    if len(changes) < whole and not path.exists():
        return False
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path)) as database, database:
            database.executescript(SCHEMA)
            database.executemany("DELETE FROM tasks WHERE id = ?", [(task,) for task in changes])
            rows = ((task, orjson.dumps(row, default=list)) for task, row in changes.items() if row is not None)
            database.executemany("INSERT INTO tasks VALUES (?, ?)", rows)
            database.execute("DELETE FROM state")
            database.execute("INSERT INTO state VALUES (?, ?)", [project, cursor])
    except (sqlite3.Error, OSError) as error:
        _discard(path, error)
        return False
    return True


def _discard(path: Path, error: Exception) -> None:
    log.warning("The cache %s is of no use and will be made again: %s", path, error)
    with suppress(OSError):
        path.unlink()
