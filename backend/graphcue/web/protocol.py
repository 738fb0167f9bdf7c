"""Label Studio's ML backend protocol. Nothing that arrives here is believed: it only makes us look for ourselves."""

import re
from typing import Any

import orjson
from flask import Blueprint, Response, g, jsonify, request

from graphcue import snapshot
from graphcue.errors import GraphcueError
from graphcue.settings import Settings, parse_box
from graphcue.store import Record
from graphcue.studio.interface import parse_interface
from graphcue.web import context
from graphcue.web.guard import allow, opened_by, public

routes = Blueprint("protocol", __name__)
MAX_PREDICT_BYTES = 256 * 2**20
MAX_KNOCKS = 100  # projects waiting to be looked up in Label Studio


def _body() -> dict[str, Any]:
    try:
        body = orjson.loads(request.get_data(cache=False))
    except ValueError as error:
        raise GraphcueError(f"The request is not valid JSON: {error}") from None
    if not isinstance(body, dict):
        raise GraphcueError("The request must be a JSON object.")
    return body


def _record(body: dict[str, Any]) -> Record:
    """A project is named "5.1798912131" (its id and when it was made), or in a webhook by an object or an id."""
    named = body.get("project")
    found = re.fullmatch(r"([0-9]{1,18})(\.\d*)?", str(named.get("id") if isinstance(named, dict) else named))
    if not found:
        raise GraphcueError("The request names no project.")
    allow(int(found[1]))
    return context.record(int(found[1]))


def _version(record: Record) -> str:
    """Not the window's version: predictions that an admin retrieves must not join the queue or be deleted with it."""
    return f"{record.store.prefix}-labels-{record.get('status', {}).get('labels', 0)}"


@routes.get("/health")
@public
def health() -> Response:
    return jsonify(status="UP", model_class="graphcue")


@routes.post("/setup")
@opened_by("protocol")
def setup() -> Response:
    """Comes before the Model page's form is saved, so refusing a typo here keeps the last good settings."""
    body = _body()
    record, typed = _record(body), body.get("extra_params")
    known, error = record.get("backend"), record.get("error", {})
    unchanged = known is not None and known["box"] == typed
    if not unchanged:
        settings = Settings.of(({} if known else record.get("settings", {})) | parse_box(typed))
        if fields := record.get("fields"):
            settings.check_fields(fields)
        if body.get("schema"):
            parse_interface(body["schema"], settings.question)
        record.want()
    elif error.get("blocking"):
        raise GraphcueError(error["message"])
    knocks = record.store.execute("SELECT count(*) FROM facts WHERE name = 'knocked'").fetchone()[0]
    if (not record.connected or record.get("leaving")) and knocks < MAX_KNOCKS:
        record.put(knocked=True)
    return jsonify(model_version=_version(record))


@routes.post("/predict")
@opened_by("protocol")
def predict() -> Response:
    request.max_content_length = MAX_PREDICT_BYTES
    body = _body()
    record, tasks = _record(body), body.get("tasks")
    if not isinstance(tasks, list) or not all(isinstance(task, dict) for task in tasks):
        raise GraphcueError("tasks must be a list of objects.")
    ids = [number if isinstance(number := task.get("id"), int) and 0 < number < 2**63 else 0 for task in tasks]
    version, found = _version(record), snapshot.predictions(record, ids)
    results = [{"model_version": version, "score": score, "result": result} for result, score in found]
    return Response(orjson.dumps({"results": results}), mimetype="application/json")


@routes.post("/webhook")
@routes.post("/train")
@opened_by("webhook", "protocol")
def webhook() -> tuple[Response, int]:
    """A project's secret names the project, so its body, however large, need not be read."""
    (_record(_body()) if g.project is None else context.record(g.project)).want()
    return jsonify(status="ok"), 201


@routes.post("/validate")
@opened_by("protocol")
def validate() -> Response:
    parse_interface(_body().get("config"))
    return jsonify(status="ok")


@routes.get("/versions")
@opened_by("protocol")
def versions() -> Response:
    """Label Studio sends this call with no body, so only a project's secret says which project is meant."""
    return jsonify(versions=[] if g.project is None else [_version(context.record(g.project))])


@routes.post("/job_status")
@routes.post("/delete")
@routes.post("/duplicate_model")
@opened_by("protocol")
def acknowledge() -> Response:
    """We keep no jobs or models for Label Studio to manage: a project's model follows from its labels."""
    return jsonify(status="ok", job_status="finished")
