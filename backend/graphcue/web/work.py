"""Handing a request, and any file in it, to the project's worker."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

from flask import request
from pydantic import BaseModel, ValidationError

from graphcue import jobs
from graphcue.errors import GraphcueError
from graphcue.web.context import env, record, store

MAX_UPLOAD_BYTES = 256 * 2**20
MOST_AT_WORK = 16  # half of the server's threads, so that /health, /setup and /webhook always find one
_places = threading.BoundedSemaphore(MOST_AT_WORK)
Options = TypeVar("Options", bound=BaseModel)


@contextmanager
def slow() -> Iterator[None]:
    """Decorates each route that waits for a worker, for Label Studio or for an upload."""
    if not _places.acquire(blocking=False):
        raise jobs.Busy(f"{MOST_AT_WORK} slow requests are under way, which is the limit. Try again shortly.")
    try:
        yield
    finally:
        _places.release()


def job(project: int, kind: str, **arguments: Any) -> Any:
    return jobs.run(env(), record(project), kind, **arguments)


def parsed(model: type[Options], given: bytes | str | dict[str, str]) -> Options:
    """JSON, or a query's values, checked against a model."""
    try:
        return model.model_validate(given) if isinstance(given, dict) else model.model_validate_json(given or "{}")
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, one['loc']))[:80] or 'The request'}: {one['msg']}." for one in error.errors())
        raise GraphcueError(" ".join(problems)[:1000]) from None


def is_form() -> bool:
    return request.mimetype == "multipart/form-data"


@contextmanager
def scratch() -> Iterator[Path]:
    path = jobs.scratch_file(store())
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


@contextmanager
def _passed(name: str, stream: IO[bytes]) -> Iterator[dict[str, str]]:
    with scratch() as path:
        with path.open("wb") as file:
            shutil.copyfileobj(stream, file)
        yield {"name": name, "path": str(path)}


@contextmanager
def upload(body_name: str | None = None) -> Iterator[dict[str, str] | None]:
    """The form's `file`, as a worker takes it. With `body_name`, a body that is no form is the file."""
    if is_form() or body_name:
        request.max_content_length = MAX_UPLOAD_BYTES
    if is_form() and (file := request.files.get("file")):
        with _passed((file.filename or "")[-200:], file.stream) as passed:
            yield passed
    elif body_name and not is_form():
        with _passed(body_name, request.stream) as passed:
            yield passed
    else:
        yield None
