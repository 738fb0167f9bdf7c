"""Connecting a project and letting it go."""

import shutil
import time
from pathlib import Path
from typing import Any

from graphcue.errors import GraphcueError
from graphcue.live import limits
from graphcue.live.project import LiveProject
from graphcue.live.round import run_round
from graphcue.live.suggest import suggest_links
from graphcue.live.tables import data_fields
from graphcue.settings import Settings
from graphcue.studio import backend, control
from graphcue.studio.client import Json, StudioError
from graphcue.studio.window import LOCK_SECONDS

Upload = dict[str, str]  # a file's name, and the path of its content


def _content(links: Upload | None) -> tuple[str, bytes] | None:
    return None if links is None else (links["name"], Path(links["path"]).read_bytes())


def _try_settings(live: LiveProject, changes: Json, links: Upload | None) -> Settings:
    settings = Settings.of(live.record.get("settings", {}) | changes)
    live.read()
    live.progress("Building the graph")
    live.learn(settings, _content(links))
    limits.check(live, settings)
    live.learner.round(live.now)
    return settings


def _findings(live: LiveProject) -> Json:
    used = live.learner.settings
    taken = {*used.link_to, *used.link_by, *(used.text or []), *(used.image or []), *(used.features or [])}
    return {
        "title": live.state["title"],
        "fields": data_fields(live.table),
        "classes": live.interface.classes,
        "question": live.interface.name,
        "labels": sum(bool(answer.votes) for answer in live.answers.values()),
        "content": {kind: getattr(used, kind) for kind in ("text", "image", "features")},
        "graph": live.learner.round(live.now).graph.findings,
        "suggestions": suggest_links(live.table, taken | {used.time or "", used.subject or ""}, live.interface.classes),
    }


def preview(live: LiveProject, settings: Json, links: Upload | None = None) -> Json:
    """The graph that these settings would give. Changes nothing."""
    _try_settings(live, settings, links)
    return _findings(live)


def connect(
    live: LiveProject,
    settings: Json,
    backend_url: str | None = None,
    take_over: bool = False,
    links: Upload | None = None,
) -> Json:
    """All that can be refused is checked before the first write."""
    record, project = live.record, live.project
    other = control.other_model(record, project.read(), *project.models())
    if not take_over:
        control.refuse_takeover(record, other)
    if record.connected and hasattr(live, "mirror"):
        live.mirror.forget_cursor()
    chosen, was_connected = _try_settings(live, settings, links), record.connected
    with record.store.transaction():
        record.create()
        record.put(settings=chosen.chosen(), refused=None, notice=None, take_over=other)
        control.remember(record, live.state, ["model_version"])
    if backend_url:
        try:
            backend.register(project, record, backend_url)
        except GraphcueError:
            if not was_connected:
                record.forget()
            raise
    if upload := _content(links):
        live.adopt_links(*upload)
    if other:  # the other model is what disconnect goes back to
        record.put(original=record.get("original") | {"model_version": other})
    run_round(live)
    webhooks = record.get("backend", {}).get("webhook", False)
    return _findings(live) | {"changes": record.get("status")["changes"], "webhooks": webhooks, "paused": chosen.paused}


def upload_links(live: LiveProject, links: Upload | None) -> Json:
    """Replace the link file, or with None remove it. A file that cannot be read changes nothing."""
    live.record.require()
    if upload := _content(links):
        _try_settings(live, {}, links)
        live.adopt_links(*upload)
    else:
        live.record.delete("uploads")
    run_round(live)
    return _findings(live)


def disconnect(live: LiveProject) -> Json:
    """Safe to repeat. Predictions that someone may have open stay until their locks have expired."""
    record, project = live.record, live.project
    if not record.connected:
        raise GraphcueError(f"Project {record.id} is not connected.")
    outcome: dict[str, Any] = {"restored": [], "released": 0, "leftovers_until": None}
    try:
        state = project.read()
        if not record.get("leaving"):
            shown = live.window.shown_in(state)
            record.put(leaving=max(record.get("exposed_until", 0), time.time() + LOCK_SECONDS if shown else 1))
        if record.get("original") is not None:
            if record.rows("holds", "1 LIMIT 1") or record.get("held_after") is not None:
                live.read(state)
                outcome["released"] = limits.release_all(live)
            outcome["restored"] = control.changes(record, state)
            backend.remove(project, record)
            control.restore(project, record)
            record.put(original=None)
        versions = live.window.ours(project.models()[0])
        if versions and record.get("leaving") > time.time():
            return outcome | {"leftovers_until": record.get("leaving")}
        live.window.clear(versions)
        backend.remove(project, record)
    except StudioError as error:
        if error.status != 404 or not is_gone(live):
            raise
    record.delete("questions", "open")
    record.forget()
    shutil.rmtree(record.cache, ignore_errors=True)
    return outcome


def is_gone(live: LiveProject) -> bool:
    try:
        live.project.read("id")
    except StudioError as error:
        return error.status == 404
    return False


def release(live: LiveProject) -> Json:
    """Free every held task. A connected project is paused, or its next round would hold them again."""
    paused = live.record.connected and live.record.settings.limited
    if paused:
        live.record.put(settings=live.record.settings.changed({"paused": True}).chosen())
        live.record.want()
    if hasattr(live, "mirror"):
        live.mirror.forget_cursor()
    live.read()
    return {"released": limits.release_all(live, even_unrecorded=True), "paused": paused}
