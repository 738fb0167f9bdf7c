"""The API's OpenAPI description, from its routes, the models of its requests and the shapes of its replies."""

from importlib.metadata import version
from typing import Any

from flask import Blueprint, Response, current_app, jsonify
from pydantic import TypeAdapter

from graphcue import replies
from graphcue.replies import Json
from graphcue.web import options
from graphcue.web.work import MAX_UPLOAD_BYTES, MOST_AT_WORK

routes = Blueprint("openapi", __name__)
FILE = {"type": "string", "contentMediaType": "application/octet-stream"}
#: For each route: its JSON body, whether it takes a form with a file, and its reply. A reply of None is a file.
SHAPES: dict[str, tuple[Any, bool, Any]] = {
    "studio_projects": (None, False, list[replies.Listed]),
    "projects": (None, False, list[replies.Status]),
    "project_status": (None, False, replies.Status),
    "preview": (options.Trial, True, replies.Findings),
    "connect": (options.Connection, True, replies.Findings),
    "disconnect": (None, False, replies.Disconnected),
    "queue": (None, False, list[replies.Queued]),
    "curve": (None, False, list[replies.Point]),
    "settings": (None, False, replies.Configured),
    "change_settings": (options.Changes, False, replies.Configured),
    "upload_links": (None, True, replies.Findings),
    "remove_links": (None, False, replies.Findings),
    "graph": (None, False, replies.View),
    "suspects": (None, False, list[replies.Suspect]),
    "ask": (None, False, list[replies.Question]),
    "import_tasks": (list[Json], True, replies.Imported),
    "export": (None, False, None),
    "explanations": (None, False, replies.Explaining),
}
QUERIES = {
    "export": options.Export.model_json_schema()["properties"],
    "explanations": {"base": {"type": "string", "description": "This server as annotators' browsers reach it."}},
}


def _json(shape: Any, schemas: Json) -> Json:
    schema = TypeAdapter(shape).json_schema(ref_template="#/components/schemas/{model}")
    schemas |= schema.pop("$defs", {})
    return {"application/json": {"schema": schema}}


def _operation(name: str, summary: str | None, has_project: bool, schemas: Json) -> Json:
    body, takes_file, reply = SHAPES[name]
    content = _json(body, schemas) if body else {}
    if takes_file:
        parts = {"file": FILE}
        if body in (options.Trial, options.Connection):
            parts["options"] = content["application/json"]["schema"]
        content["multipart/form-data"] = {"schema": {"type": "object", "properties": parts}}
    parameters: list[Json] = [{"name": key, "in": "query", "schema": one} for key, one in QUERIES.get(name, {}).items()]
    if has_project:
        parameters.append({"name": "project", "in": "path", "required": True, "schema": {"type": "integer"}})
    responses = {
        "200": {"description": "Done.", "content": _json(reply, schemas) if reply else {"*/*": {"schema": FILE}}},
        "default": {"description": "The cause and its remedy.", "content": _json(replies.Problem, schemas)},
    }
    operation = {"operationId": name, "summary": summary, "parameters": parameters, "responses": responses}
    return operation | ({"requestBody": {"content": content}} if content else {})


@routes.get("/api/openapi.json")
def description() -> Response:
    paths: Json = {}
    schemas: Json = {}
    for rule in current_app.url_map.iter_rules():
        if rule.endpoint.startswith("api."):
            (method,) = (rule.methods or set()) - {"HEAD", "OPTIONS"}
            summary = current_app.view_functions[rule.endpoint].__doc__
            operation = _operation(rule.endpoint.removeprefix("api."), summary, bool(rule.arguments), schemas)
            paths.setdefault(rule.rule.replace("<int:project>", "{project}"), {})[method.lower()] = operation
    limits = (
        f"An upload may be {MAX_UPLOAD_BYTES // 2**20} MB (413 beyond). "
        f"{MOST_AT_WORK} requests may wait for work at once (429 beyond)."
    )
    return jsonify(
        openapi="3.1.0",
        info={"title": "graphcue", "version": version("graphcue"), "description": limits},
        paths=paths,
        components={"schemas": schemas, "securitySchemes": {"admin": {"type": "http", "scheme": "basic"}}},
        security=[{"admin": []}],
    )
