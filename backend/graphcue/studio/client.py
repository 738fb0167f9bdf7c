"""Requests to Label Studio. The SDK turns either kind of token into a header; we read the replies as plain JSON.

The SDK's typed replies and pager read 460 tasks a second, where these requests read several thousand.
"""

import json
import time
from collections.abc import Callable, Iterator
from email.utils import parsedate_to_datetime
from typing import Any

import httpx
import orjson

from graphcue.environment import Environment
from graphcue.errors import GraphcueError

PAGE = 2000  # tasks; longer pages are read no faster, and hold annotators up for longer
PAUSES = (0.05, 0.2, 0.5, 1.5)  # between tries
Json = dict[str, Any]
NEW_TOKEN = "Make a personal access token under Account & Settings and put it in LABEL_STUDIO_API_KEY."


class StudioError(GraphcueError):
    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


def where(field: str, operator: str, value: Any, kind: str = "Number") -> Json:
    """One condition of a Data Manager filter."""
    return {"filter": f"filter:tasks:{field}", "operator": operator, "type": kind, "value": value}


class Studio:
    def __init__(self, env: Environment) -> None:
        if not env.studio_url or not env.token:
            raise GraphcueError(f"Set LABEL_STUDIO_URL to Label Studio's address. {NEW_TOKEN}")
        self.url, self._token = env.studio_url, env.token.get_secret_value().strip()
        # Label Studio's own server takes 50 ms a request on a kept-alive connection, and 16 ms on a new one.
        limits = httpx.Limits(max_keepalive_connections=None if self.url.startswith("https") else 0)
        self.http = httpx.Client(timeout=httpx.Timeout(120, connect=5), limits=limits)
        self.date: float | None = None  # Label Studio's clock at its last reply
        self._sdk: Any = None

    def headers(self) -> dict[str, str]:
        from label_studio_sdk.core.api_error import ApiError
        from label_studio_sdk.core.client_wrapper import SyncClientWrapper

        try:
            if not (self._token.isascii() and self._token.isprintable()):
                raise StudioError(f"The token holds characters that no token has. {NEW_TOKEN}", 401)
            self._sdk = self._sdk or SyncClientWrapper(api_key=self._token, base_url=self.url, httpx_client=self.http)
            return {"Authorization": self._sdk.get_headers()["Authorization"]}
        except (ApiError, json.JSONDecodeError) as error:
            if getattr(error, "status_code", 500) in (400, 401, 403):
                raise StudioError(f"The token has expired or was revoked. {NEW_TOKEN}", 401) from None
            raise httpx.TransportError("it did not renew the token") from None

    def call(
        self, method: str, path: str, body: Any = None, *, landed: Callable[[], Any] | None = None, **params: Any
    ) -> Any:
        """One request, tried again when Label Studio is busy.

        A request that seems to fail may have been carried out. So a POST, which would then create things twice, is
        repeated only where `landed` can tell: it gives the reply that was lost, or nothing if none was.
        """
        for pause in PAUSES if landed or method != "POST" else ():
            try:
                return self._call_once(method, path, body, params)
            except StudioError as error:
                if error.status not in (0, 429, 500, 502, 503, 504):
                    raise
                time.sleep(pause * (4 if error.status == 429 else 1))
            if landed and (reply := landed()):
                return reply
        return self._call_once(method, path, body, params)

    def _call_once(self, method: str, path: str, body: Any, params: Json) -> Any:
        try:
            reply = self.http.request(method, self.url + path, params=params, json=body, headers=self.headers())
        except (httpx.TransportError, httpx.InvalidURL) as error:
            remedy = "Check that it runs, and LABEL_STUDIO_URL."
            raise StudioError(f"Cannot reach Label Studio at {self.url}: {error}. {remedy}") from None
        if reply.status_code == 401:
            self._sdk = None
            raise StudioError(f"Label Studio refused the token: {self._cause(reply)} {NEW_TOKEN}", 401)
        if (method, reply.status_code) == ("DELETE", 404):  # gone already, perhaps by a try whose reply was lost
            return None
        if not reply.is_success:
            message = f"Label Studio answered {reply.status_code} to {method} {path}: {self._cause(reply)}"
            raise StudioError(message, reply.status_code)
        self.date = parsedate_to_datetime(reply.headers["date"]).timestamp() if "date" in reply.headers else None
        try:
            return orjson.loads(reply.content) if reply.content else None
        except ValueError:
            raise StudioError(f"{self.url} did not answer in JSON. Is LABEL_STUDIO_URL right?", 400) from None

    def _cause(self, reply: httpx.Response) -> str:
        try:
            body = reply.json()
            cause = str(body.get("validation_errors") or body.get("detail") or body)
        except (ValueError, AttributeError):
            moved = reply.headers.get("location")
            cause = f"it has moved to {moved}. Mend LABEL_STUDIO_URL." if moved else reply.reason_phrase
        return cause.replace(self._token, "[token]")[:600]

    def user(self) -> Json:
        """Whose token it is. Tried once, since those who ask want to know how things stand now."""
        return self._call_once("GET", "/api/current-user/whoami", None, {})

    def projects(self) -> Iterator[Json]:
        for page in range(1, 1000):
            reply = self.call("GET", "/api/projects/", page=page, page_size=100, include="id,title,model_version")
            yield from reply["results"]
            if not reply["next"]:
                return


class Project:
    """The requests about one project."""

    FIELDS = (
        "id,title,created_at,label_config,sampling,model_version,show_collab_predictions,skip_queue,"
        "maximum_annotations,task_number,total_annotations_number,skipped_annotations_number"
    )

    def __init__(self, studio: Studio, project: int) -> None:
        self.studio, self.id, self.path = studio, project, f"/api/projects/{project}"

    def read(self, fields: str = FIELDS) -> Json:
        try:
            return self.studio.call("GET", f"{self.path}/", include=fields)
        except StudioError as error:
            if error.status == 404:
                raise StudioError(f"Label Studio has no project {self.id} that this token may see.", 404) from None
            raise

    def change(self, **values: Any) -> None:
        self.studio.call("PATCH", f"{self.path}/", values, include="id")

    def models(self) -> tuple[dict[str, int], list[Json]]:
        """The number of predictions of each version, newest first, and the backends.

        Not /api/ml: that calls each backend and then saves it, which can undo an admin's edit in progress.
        """
        reply = self.studio.call("GET", f"{self.path}/model-versions/", extended=True, include_live_models=True)
        return {row["model_version"]: row["count"] for row in reply["static"]}, reply["live"] or []

    def page(self, include: str, conditions: list[Json], size: int = PAGE, order: str = "tasks:id") -> Json:
        query = json.dumps({"filters": {"conjunction": "and", "items": conditions}, "ordering": [order]})
        params: Json = {"project": self.id, "include": include, "page_size": size, "resolve_uri": False, "query": query}
        if {"annotations", "predictions"} & set(include.split(",")):
            params["fields"] = "all"
        return self.studio.call("GET", "/api/tasks/", **params)

    def tasks(self, include: str, *conditions: Json) -> Iterator[Json]:
        """Paged by id, so that tasks which come or go meanwhile cannot shift a page."""
        after: list[Json] = []
        while True:
            page = self.page(include, [*conditions, *after])
            yield from page["tasks"]
            if not page["tasks"] or len(page["tasks"]) >= page["total"]:
                return
            after = [where("id", "greater", page["tasks"][-1]["id"])]

    def last_change(self) -> str | None:
        tasks = self.page("id,updated_at", [], 1, "-tasks:updated_at")["tasks"]
        return tasks[0]["updated_at"] if tasks else None
