"""What cannot be rebuilt from Label Studio, in SQLite. The server, its workers and the CLI meet here."""

import hashlib
import hmac
import json
import secrets
import socket
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from graphcue.errors import GraphcueError
from graphcue.settings import Settings

#: Entry N takes a store from version N to N + 1. Never edit a released one: add the next.
MIGRATIONS = [
    """
    CREATE TABLE installation (name TEXT NOT NULL, secret TEXT NOT NULL);
    CREATE TABLE projects (id INTEGER PRIMARY KEY, wanted INTEGER DEFAULT 1, served INTEGER DEFAULT 0);
    CREATE TABLE facts (project INTEGER, name TEXT, value TEXT, PRIMARY KEY (project, name));
    CREATE TABLE uploads (project INTEGER PRIMARY KEY, name TEXT, digest TEXT, content BLOB);
    CREATE TABLE rounds (project INTEGER, labels INTEGER, round INTEGER, at REAL, strategy TEXT, confidence REAL,
        audits INTEGER, accuracy REAL, low REAL, high REAL, PRIMARY KEY (project, labels));
    CREATE TABLE offers (project INTEGER, task INTEGER, key TEXT, round INTEGER, strategy TEXT, at REAL, why TEXT,
        PRIMARY KEY (project, task));
    CREATE INDEX offers_by_key ON offers (project, key);
    CREATE TABLE answers (project INTEGER, task INTEGER, place INTEGER, round INTEGER, strategy TEXT,
        PRIMARY KEY (project, task));
    CREATE TABLE audits (project INTEGER, task INTEGER, taught INTEGER, PRIMARY KEY (project, task));
    CREATE TABLE questions (project INTEGER, task INTEGER, subject TEXT, day INTEGER, open INTEGER, origin TEXT,
        PRIMARY KEY (project, task));
    CREATE TABLE holds (project INTEGER, task INTEGER, overlap INTEGER, PRIMARY KEY (project, task));
    CREATE TABLE jobs (id INTEGER PRIMARY KEY AUTOINCREMENT, project INTEGER, kind TEXT, arguments TEXT, at REAL,
        outcome TEXT)
    """
]
Table = Literal["facts", "uploads", "rounds", "offers", "answers", "audits", "questions", "holds"]
Purpose = Literal["protocol", "webhook", "why"]


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / "graphcue.sqlite3"
        self._local = threading.local()
        try:
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            self.path.touch(mode=0o600)  # it holds the secret that the projects' secrets derive from
            with FileLock(folder / "migration.lock"):
                self._migrate()
        except (OSError, sqlite3.DatabaseError) as error:
            raise GraphcueError(f"Cannot open the store {self.path}: {error}. MODEL_DIR names its folder.") from None

    def _migrate(self) -> None:
        self.execute("PRAGMA journal_mode = WAL")
        version = self.execute("PRAGMA user_version").fetchone()[0]
        if version > len(MIGRATIONS):
            raise GraphcueError(f"{self.path} was written by a newer graphcue (format {version}). Upgrade graphcue.")
        for number, script in enumerate(MIGRATIONS[version:], version + 1):
            with self.transaction():
                for statement in script.split(";"):
                    self.execute(statement)
                if number == 1:
                    # The name follows from the place, so after losing this folder we still know our own predictions.
                    name = hashlib.sha256(f"{socket.gethostname()}:{self.folder}".encode()).hexdigest()[:6]
                    self.execute("INSERT INTO installation VALUES (?, ?)", name, secrets.token_hex(32))
                self.execute(f"PRAGMA user_version = {number}")

    @property
    def connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            self._local.connection = sqlite3.connect(self.path, timeout=30, isolation_level=None)
            self._local.connection.row_factory = sqlite3.Row
            self._local.connection.execute("PRAGMA synchronous = NORMAL")
        return self._local.connection

    def execute(self, sql: str, *values: Any) -> sqlite3.Cursor:
        return self.connection.execute(sql, values)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if self.connection.in_transaction:
            yield
            return
        with self.connection:
            self.execute("BEGIN IMMEDIATE")
            yield

    @cached_property
    def _installation(self) -> sqlite3.Row:
        return self.execute("SELECT * FROM installation").fetchone()

    @property
    def prefix(self) -> str:
        """What all the model versions of this installation begin with."""
        return f"graphcue-{self._installation['name']}"

    def secret(self, purpose: Purpose, project: int) -> str:
        """Opens one thing in one project, so it may be kept where Label Studio's users can read it."""
        return hmac.new(self._installation["secret"].encode(), f"{purpose}:{project}".encode(), "sha256").hexdigest()[
            :32
        ]

    def project(self, project: int) -> "Record":
        return Record(self, project)

    def projects(self) -> list[int]:
        return [row[0] for row in self.execute("SELECT id FROM projects ORDER BY id")]

    def due(self) -> list[int]:
        """The projects that want a round or have a job waiting."""
        sql = "SELECT id FROM projects WHERE wanted > served UNION SELECT project FROM jobs WHERE outcome IS NULL"
        return [row[0] for row in self.execute(sql)]

    def lock(self, name: str) -> FileLock:
        return FileLock(self.folder / f"{name}.lock")

    def server_running(self) -> bool:
        try:
            with self.lock("server").acquire(timeout=0):
                return False
        except Timeout:
            return True


class Record:
    """One project's part of the store. Small facts are JSON values by name; the rest are rows."""

    def __init__(self, store: Store, project: int) -> None:
        self.store, self.id = store, project
        self.cache = store.folder / "cache" / str(project)

    def counters(self) -> sqlite3.Row | None:
        """`wanted` and `served`; None unless the project is connected."""
        return self.store.execute("SELECT wanted, served FROM projects WHERE id = ?", self.id).fetchone()

    @property
    def connected(self) -> bool:
        return self.counters() is not None

    def require(self) -> "Record":
        if not self.connected or self.get("leaving"):
            raise GraphcueError(f"Project {self.id} is not connected. Run: graphcue connect {self.id}")
        return self

    def create(self) -> None:
        self.store.execute("INSERT OR IGNORE INTO projects (id) VALUES (?)", self.id)
        self.put(connected_at=self.get("connected_at", time.time()), leaving=None)

    def forget(self, *tables: Table) -> None:
        """Disconnect. The history of who was asked what stays, for exports and for limits on reconnecting."""
        with self.store.transaction():
            self.store.execute("DELETE FROM projects WHERE id = ?", self.id)
            for table in ("facts", "offers", "holds", *tables):
                self.store.execute(f"DELETE FROM {table} WHERE project = ?", self.id)

    def want(self) -> None:
        """Ask for a round. A burst of these costs one round, and a crash loses none."""
        self.store.execute("UPDATE projects SET wanted = wanted + 1 WHERE id = ?", self.id)

    def serve(self, wanted: int) -> None:
        self.store.execute("UPDATE projects SET served = ? WHERE id = ?", wanted, self.id)

    def get(self, name: str, default: Any = None) -> Any:
        row = self.store.execute("SELECT value FROM facts WHERE project = ? AND name = ?", self.id, name).fetchone()
        value = None if row is None else json.loads(row[0])
        return default if value is None else value

    def put(self, **facts: Any) -> None:
        self.write("facts", [{"name": name, "value": json.dumps(value)} for name, value in facts.items()])

    @property
    def settings(self) -> Settings:
        return Settings.of(self.get("settings", {}))

    def change_settings(self, changes: dict[str, Any]) -> Settings:
        """Validate, save and ask for a round. A refused change leaves all as it was."""
        with self.store.transaction():
            settings = Settings.of({**self.require().get("settings", {}), **changes})
            if fields := self.get("fields"):
                settings.check_fields(fields)
            self.put(settings=settings.chosen(), refused=None)
            self.want()
        return settings

    def rows(self, table: Table, where: str = "1", *values: Any) -> list[sqlite3.Row]:
        return self.store.execute(f"SELECT * FROM {table} WHERE project = ? AND {where}", self.id, *values).fetchall()

    def write(self, table: Table, rows: Iterable[dict[str, Any]]) -> None:
        if rows := list(rows):
            marks = ", ".join("?" * len(rows[0]))
            sql = f"INSERT OR REPLACE INTO {table} (project, {', '.join(rows[0])}) VALUES (?, {marks})"
            with self.store.transaction():
                self.store.connection.executemany(sql, [(self.id, *row.values()) for row in rows])

    def delete(self, table: Table, where: str = "1", *values: Any) -> None:
        self.store.execute(f"DELETE FROM {table} WHERE project = ? AND {where}", self.id, *values)
