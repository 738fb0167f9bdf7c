"""The Flask application."""

import logging
import re
import sqlite3

from flask import Flask, Response, jsonify, request
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from graphcue.environment import Environment
from graphcue.errors import GraphcueError
from graphcue.jobs import Busy
from graphcue.store import Store
from graphcue.web import admin, api, openapi, operations, protocol, why
from graphcue.web.guard import Guard

log = logging.getLogger(__name__)
MAX_REQUEST_BYTES = 8 * 2**20  # routes that take files or tasks raise it for themselves
POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; form-action 'self'"


def create_app(env: Environment) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.extensions |= {"environment": env, "store": Store(env.folder)}
    app.before_request(Guard().check)
    app.after_request(_secure)
    app.register_error_handler(Exception, _error)
    for module in (protocol, operations, admin, api, openapi, why):
        app.register_blueprint(module.routes)
    return app


def _secure(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", POLICY)
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers.update({"X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer"})
    return response


def _error(error: Exception) -> Response:
    headers = []
    if isinstance(error, RequestEntityTooLarge):
        code, message = 413, f"The request is larger than {(request.max_content_length or 0) // 2**20} MB, the limit."
    elif isinstance(error, HTTPException):
        code, message = error.code or 500, error.description or error.name
        headers = [(name, value) for name, value in error.get_headers() if name != "Content-Type"]
    elif isinstance(error, GraphcueError):
        code, message = 429 if isinstance(error, Busy) else 400, str(error)
    elif isinstance(error, OSError | sqlite3.OperationalError):
        code, message = 503, f"graphcue cannot use its data folder: {error}."
    else:
        log.error("Unexpected error", exc_info=error)
        code, message = 500, "Unexpected error. The server's log has the details."
    response = jsonify(error=message)
    response.headers.extend(headers)
    # Label Studio drops an error's body but shows its reason phrase, as HTML. Only plain characters may go there.
    response.status = f"{code} {re.sub(r'[^ -%(-;=?-~]', ' ', message.replace(chr(39), '`'))[:400].strip()}"
    return response
