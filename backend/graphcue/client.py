"""A graphcue server's projects, from Python."""

import json
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

import httpx

from graphcue.environment import environment
from graphcue.errors import GraphcueError
from graphcue.formats import format_of
from graphcue.replies import Imported, Json, Question, Queued, Status, Suspect

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
    from torch_geometric.data import Data

FilePath = str | os.PathLike[str]


class ExportOptions(TypedDict, total=False):
    model_labels: bool  # add the model's labels for the unlabeled tasks
    precision: float | None  # add only as many of them as keep this share right
    context: bool  # the stances of context nodes; in a table, in place of the tasks


class Client:
    """By default, the server on this machine at PORT, with BASIC_AUTH_USER and BASIC_AUTH_PASS."""

    def __init__(self, url: str | None = None, auth: tuple[str, str] | None = None, timeout: float = 3600) -> None:
        env = environment()
        self.url = (url or f"http://127.0.0.1:{env.port}").rstrip("/")
        self._auth = auth or ((env.user or "", env.password.get_secret_value()) if env.password else None)
        self._timeout = httpx.Timeout(timeout, connect=10)

    def projects(self) -> list[Status]:
        return self._call("GET", "")

    def status(self, project: int) -> Status:
        return self._call("GET", f"/{project}")

    def settings(self, project: int, **changes: Any) -> Json:
        """All the settings, after any changes. None puts one back to its default."""
        path = f"/{project}/settings"
        reply = self._call("PATCH", path, json=changes) if changes else self._call("GET", path)
        if "warning" in reply:
            warnings.warn(reply["warning"], stacklevel=2)
        return reply["values"]

    def queue(self, project: int) -> list[Queued]:
        """The published tasks in order, each with its reason."""
        return self._call("GET", f"/{project}/queue")

    def suspects(self, project: int) -> list[Suspect]:
        """Labels that look wrong, the most doubted first."""
        return self._call("GET", f"/{project}/suspects")

    def ask(self, project: int) -> list[Question]:
        """Whom to ask today, best first."""
        return self._call("POST", f"/{project}/ask")

    def import_tasks(self, project: int, tasks: "FilePath | pd.DataFrame | Iterable[Mapping[str, Any]]") -> Imported:
        """A file, a DataFrame or dicts. Tasks whose key the project has already are passed over."""
        if isinstance(tasks, str | os.PathLike):
            with Path(tasks).open("rb") as file:
                return self._call("POST", f"/{project}/import", files={"file": (Path(tasks).name, file)})
        if hasattr(tasks, "to_json"):
            text = tasks.to_json(orient="records", date_format="iso", double_precision=15)
        else:
            text = json.dumps([dict(task) for task in tasks], default=str)
        return self._call("POST", f"/{project}/import", content=text, headers={"Content-Type": "application/json"})

    def export(self, project: int, path: FilePath, **options: Unpack[ExportOptions]) -> Path:
        """Write a file in the format that its suffix names."""
        query = {"format": format_of(path := Path(path))} | {k: v for k, v in options.items() if v is not None}
        with self._reply("GET", f"/{project}/export", params=query) as reply, path.open("wb") as file:
            file.writelines(reply.iter_bytes())
        return path

    def dataframe(self, project: int, **options: Unpack[ExportOptions]) -> "pd.DataFrame":
        """A row for each labeled task. Its types are nullable, so long ids stay exact beside gaps."""
        import pandas as pd

        with self._exported(project, "parquet", options) as path:
            return pd.read_parquet(path, dtype_backend="numpy_nullable")

    def networkx(self, project: int, **options: Unpack[ExportOptions]) -> "nx.Graph":
        """The whole graph. A task's node is its Label Studio id, as text."""
        import networkx as nx

        with self._exported(project, "graphml", options) as path:
            return nx.read_graphml(path)

    def pyg(self, project: int, **options: Unpack[ExportOptions]) -> "Data":
        """The whole graph, with `train_mask` (people's labels), `test_mask` (audits) and `model_mask`."""
        import numpy as np
        import torch
        from torch_geometric.data import Data

        with self._exported(project, "npz", options) as path, np.load(path) as arrays:
            fields = {name: a.tolist() if a.dtype.kind == "U" else torch.from_numpy(a) for name, a in arrays.items()}
        return Data(**fields)

    @contextmanager
    def _exported(self, project: int, form: str, options: ExportOptions) -> Iterator[Path]:
        with TemporaryDirectory() as folder:
            yield self.export(project, Path(folder, f"export.{form}"), **options)

    def _call(self, method: str, path: str, **request: Any) -> Any:
        with self._reply(method, path, **request) as reply:
            return json.loads(reply.read())

    @contextmanager
    def _reply(self, method: str, path: str, **request: Any) -> Iterator[httpx.Response]:
        url = f"{self.url}/api/projects{path}"
        try:
            with httpx.stream(method, url, auth=self._auth, timeout=self._timeout, **request) as reply:
                if not reply.is_success:
                    raise GraphcueError(self._cause(reply))
                yield reply
        except httpx.TransportError as error:
            raise GraphcueError(f"Cannot reach graphcue at {self.url}: {error}. Is `graphcue serve` running?") from None

    def _cause(self, reply: httpx.Response) -> str:
        try:
            return json.loads(reply.read())["error"]
        except (ValueError, KeyError, TypeError):
            return f"{self.url} answered {reply.status_code} {reply.reason_phrase}. Is that graphcue's address?"
