"""What every route needs."""

from flask import current_app
from werkzeug.exceptions import NotFound

from graphcue.environment import Environment
from graphcue.store import Record, Store


def env() -> Environment:
    return current_app.extensions["environment"]


def store() -> Store:
    return current_app.extensions["store"]


def record(project: int) -> Record:
    if not 0 < project < 2**63:
        raise NotFound("No project has that id.")
    return store().project(project)
