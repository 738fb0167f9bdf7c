"""The store's format, and the way from one version to the next."""

import sqlite3
from pathlib import Path
from typing import get_args

import pytest

from graphcue import store as stores
from graphcue.errors import GraphcueError
from graphcue.store import Store


@pytest.fixture
def folder(tmp_path):
    record = Store(tmp_path).project(5)
    record.create()
    record.change_settings({"strategy": "entropy"})
    record.write("holds", [{"task": 7, "overlap": 1}])
    return tmp_path


def test_a_later_version_migrates_and_keeps_everything(folder, monkeypatch):
    secret = Store(folder).secret("why", 5)
    monkeypatch.setattr(stores, "MIGRATIONS", [*stores.MIGRATIONS, "ALTER TABLE holds ADD note TEXT DEFAULT 'new'"])
    record = Store(folder).project(5)
    assert [tuple(row) for row in record.rows("holds")] == [(5, 7, 1, "new")]
    assert record.settings.strategy == "entropy" and record.store.secret("why", 5) == secret
    monkeypatch.undo()
    with pytest.raises(GraphcueError, match="newer graphcue"):
        Store(folder)


def test_a_migration_that_fails_changes_nothing(folder, monkeypatch):
    monkeypatch.setattr(stores, "MIGRATIONS", [*stores.MIGRATIONS, "DELETE FROM holds; DROP TABLE missing"])
    with pytest.raises(GraphcueError, match="no such table"):
        Store(folder)
    monkeypatch.undo()
    assert len(Store(folder).project(5).rows("holds")) == 1


def test_a_store_of_format_1_opens_whole(tmp_path):
    """The dump was written by format 1 and is never changed."""
    with sqlite3.connect(tmp_path / "graphcue.sqlite3") as old:
        old.executescript((Path(__file__).parent / "store_format_1.sql").read_text())
    record = Store(tmp_path).project(1)
    assert record.settings.rest_days == 5 and record.get("original")["sampling"] == "Sequential sampling"
    assert all(record.rows(table) for table in get_args(stores.Table))
