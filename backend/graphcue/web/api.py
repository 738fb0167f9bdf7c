"""The JSON API, which the admin page and the Python client use. A route's docstring is its OpenAPI summary."""

import mimetypes
from typing import Any

from flask import Blueprint, Response, jsonify, request, send_file

from graphcue import registry, status
from graphcue.errors import GraphcueError
from graphcue.settings import SINGLE_FIELDS, Settings
from graphcue.store import Record
from graphcue.studio.client import Studio
from graphcue.web import options, why
from graphcue.web.context import env, record, store
from graphcue.web.work import is_form, job, parsed, scratch, slow, upload

routes = Blueprint("api", __name__, url_prefix="/api")
MOST_POINTS = 500


def _connected() -> list[Record]:
    return [one for one in map(record, store().projects()) if not one.get("leaving")]


def _status(one: Record) -> dict[str, Any]:
    found = status.status(one)
    # JavaScript sorts an object's numeric keys, and a class's colour follows from its place.
    return found | {"studio_url": why.studio_address(), "class_order": list(found.get("classes", {}))}


def _options() -> bytes | str:
    return request.form.get("options", "") if is_form() else request.get_data()


def _needed(file: dict[str, str] | None) -> dict[str, str]:
    if file is None:
        raise GraphcueError("Send the file as the part `file` of a multipart form.")
    return file


@routes.get("/studio/projects")
@slow()
def studio_projects() -> Response:
    """Label Studio's projects, and whether each is connected."""
    ours = {one.id for one in _connected()}
    theirs = Studio(env()).projects()
    return jsonify(
        [{"project": one["id"], "title": one["title"] or "", "connected": one["id"] in ours} for one in theirs]
    )


@routes.get("/projects")
def projects() -> Response:
    """The status of each connected project."""
    return jsonify([_status(one) for one in _connected()])


@routes.get("/projects/<int:project>")
def project_status(project: int) -> Response:
    """How a project is doing."""
    return jsonify(_status(record(project)))


@routes.post("/projects/<int:project>/preview")
@slow()
def preview(project: int) -> Response:
    """The graph that some settings and a link file would give. Changes nothing."""
    with upload() as links:
        return jsonify(job(project, "graph", settings=parsed(options.Trial, _options()).settings, links=links))


@routes.post("/projects/<int:project>/connect")
@slow()
def connect(project: int) -> Response:
    """Put a project's queue in graphcue's order."""
    with upload() as links:
        return jsonify(job(project, "connect", links=links, **parsed(options.Connection, _options()).model_dump()))


@routes.post("/projects/<int:project>/disconnect")
@slow()
def disconnect(project: int) -> Response:
    """Restore a project's settings, free its held tasks and remove graphcue's queue."""
    return jsonify(job(project, "disconnect"))


@routes.get("/projects/<int:project>/queue")
def queue(project: int) -> Response:
    """The published tasks in order, each with its reason."""
    return jsonify(status.queue(record(project)))


@routes.get("/projects/<int:project>/curve")
def curve(project: int) -> Response:
    """The learning curve, thinned to 500 points."""
    rows = record(project).require().rows("rounds", "1 ORDER BY labels DESC")
    kept = rows[:: len(rows) // MOST_POINTS + 1][::-1]
    return jsonify([{name: value for name, value in dict(row).items() if name != "project"} for row in kept])


def _configured(one: Record) -> dict[str, Any]:
    schema = Settings.model_json_schema()
    for kind in registry.GROUPS:
        schema["properties"][kind]["enum"] = sorted(registry.registered(kind))
    for name in SINGLE_FIELDS:
        schema["properties"][name]["names_field"] = True
    link_file = store().execute("SELECT name FROM uploads WHERE project = ?", one.id).fetchone()
    return {
        "values": one.settings.model_dump(mode="json"),
        "schema": schema,
        "fields": one.get("fields", []),
        "link_file": link_file and link_file[0],
    }


@routes.get("/projects/<int:project>/settings")
def settings(project: int) -> Response:
    """A project's settings, with their JSON schema."""
    return jsonify(_configured(record(project).require()))


@routes.patch("/projects/<int:project>/settings")
@slow()
def change_settings(project: int) -> Response:
    """Change settings, and wait until the queue is ranked by them."""
    one = record(project)
    one.change_settings(parsed(options.Changes, request.get_data()).root)
    try:
        job(project, "round")
        warning = one.get("fallback")
    except GraphcueError as error:
        warning = f"Saved, but the queue is not re-ranked yet: {error}"
    if refused := one.get("refused"):
        raise GraphcueError(f"{refused} The earlier settings stay.")
    return jsonify(_configured(one) | ({"warning": warning} if warning else {}))


@routes.put("/projects/<int:project>/links")
@slow()
def upload_links(project: int) -> Response:
    """Upload a link file, in place of the last one."""
    record(project).require()
    with upload() as links:
        return jsonify(job(project, "links", links=_needed(links)))


@routes.delete("/projects/<int:project>/links")
@slow()
def remove_links(project: int) -> Response:
    """Remove the link file."""
    return jsonify(job(record(project).require().id, "links", links=None))


@routes.get("/projects/<int:project>/graph")
@slow()
def graph(project: int) -> Response:
    """A bounded part of the graph: the asked tasks, the next ones and what is around them."""
    return jsonify(job(record(project).require().id, "graph"))


@routes.get("/projects/<int:project>/suspects")
@slow()
def suspects(project: int) -> Response:
    """Labels that the other labels contradict, the most doubted first."""
    return jsonify(job(record(project).require().id, "suspects"))


@routes.post("/projects/<int:project>/ask")
@slow()
def ask(project: int) -> Response:
    """Run a round and say whom to ask today, best first."""
    return jsonify(job(record(project).require().id, "ask"))


@routes.post("/projects/<int:project>/import")
@slow()
def import_tasks(project: int) -> Response:
    """Import a JSON list or a file of tasks, so that none can be served against the burden limits."""
    record(project).require()
    with upload(body_name="request.json") as file:
        return jsonify(job(project, "import", file=_needed(file)))


@routes.get("/projects/<int:project>/export")
@slow()
def export(project: int) -> Response:
    """A row for each labeled task, or the whole graph."""
    asked = parsed(options.Export, request.args.to_dict())
    name = f"project-{record(project).require().id}{'-context' if asked.context else ''}.{asked.format}"
    with scratch() as path:  # an open file outlives its name
        job(project, "export", path=str(path), form=asked.format, **asked.model_dump(exclude={"format"}))
        kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
        response = send_file(path.open("rb"), kind, as_attachment=True, download_name=name)
        response.content_length, response.headers["Cache-Control"] = path.stat().st_size, "no-store"
    return response


@routes.get("/projects/<int:project>/explanations")
def explanations(project: int) -> Response:
    """What to paste into Label Studio so that annotators see why they got a task."""
    base = request.args.get("base") or request.url_root
    return jsonify(why.instructions(record(project).require(), base))
