"""Importing tasks with no moment in which one could be served against the limits, and saying whom to ask."""

import json
import time
from pathlib import Path
from typing import Any

import pandas as pd

from graphcue.core.content import Content
from graphcue.core.days import days_of
from graphcue.core.keys import is_missing, key_of
from graphcue.errors import GraphcueError
from graphcue.files import parse_table
from graphcue.live.connection import Upload
from graphcue.live.project import LiveProject
from graphcue.live.round import run_round
from graphcue.studio import holds
from graphcue.studio.client import PAGE, PAUSES, Json, StudioError


def import_tasks(live: LiveProject, file: Upload) -> Json:
    """Tasks whose key the project has already are passed over, so an import that broke off can be repeated."""
    settings = live.record.require().settings
    if settings.paused:
        raise GraphcueError("The project is paused, so graphcue writes nothing to it.")
    needs = [name for name in (settings.key, settings.subject, settings.time) if name]
    table = parse_table(Path(file["path"]).read_bytes(), file["name"], needs)
    rows = [{name: value for name, value in row.items() if not is_missing(value)} for row in table.to_dict("records")]
    tasks = {key_of(row.get(settings.key)): json.loads(json.dumps(row, default=_plain)) for row in rows}
    if None in tasks or len(tasks) < len(rows):
        raise GraphcueError(f"Each task in {file['name']} needs its own {settings.key!r}, so that none comes twice.")
    live.read()
    _try_out(live, table)
    imported = None
    for pause in (*PAUSES, None):
        present = {live.field_of(task, settings.key) for task in live.mirror.tasks}
        new = [data for key, data in tasks.items() if key not in present]
        imported = len(new) if imported is None else imported
        try:
            _create(live, new, held=settings.limited)
            break
        except StudioError as error:
            if pause is None or 400 <= error.status < 429:
                raise
            time.sleep(pause)
            live.read()
    run_round(live)
    return {"imported": imported, "already_there": len(tasks) - (imported or 0)}


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _try_out(live: LiveProject, table: pd.DataFrame) -> None:
    """A bad date or number is refused here, where it would otherwise stop every later round."""
    live.learn(live.record.settings)
    used = live.learner.settings
    features = [name for name in used.features or [] if name in table.columns]
    Content.read(table, used.changed({"text": [], "features": features}))
    if live.record.settings.time:
        days_of([*table[live.record.settings.time], *live.table.get(used.time, [])], used)


def _create(live: LiveProject, tasks: list[Json], held: bool) -> None:
    if held:
        holds.create_held(live.mirror, live.record, tasks)
        return
    for start in range(0, len(tasks), PAGE):
        batch = [{"data": data} for data in tasks[start : start + PAGE]]
        live.project.studio.call("POST", f"{live.project.path}/import", batch)


def whom_to_ask(live: LiveProject) -> list[Json]:
    """The tasks to ask about now, best first. Under limits these are today's open questions, all of them allowed."""
    settings = live.record.require().settings
    run_round(live)
    why = {row["task"]: json.loads(row["why"]) for row in live.record.rows("offers")}
    return [
        {
            "task_id": task,
            "key": live.field_of(task, settings.key),
            "subject": live.field_of(task, settings.subject),
            "reason": why.get(task, {}).get("reason", ""),
        }
        for task in live.window.order
        if task in live.mirror.tasks and task not in live.mirror.answered
    ]
