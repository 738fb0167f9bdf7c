"""Starting the demo, and stopping all of it."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr

import pandas as pd

from graphcue.core.fields import labels_in
from graphcue.core.keys import is_missing
from graphcue.demo.debate import debate
from graphcue.demo.local_studio import LocalStudio, free_port, wait_for
from graphcue.environment import Environment
from graphcue.errors import GraphcueError
from graphcue.files import read_folder
from graphcue.studio.client import PAGE, Studio


def interface_for(tasks: pd.DataFrame, classes: list[str]) -> str:
    """Shows the text, or failing that the id, and asks for one class."""
    shown = [name for name in ("text", "tokens") if name in tasks] or ["id"]
    objects = "".join(f'<Text name="{name}" value="${name}"/>' for name in shown)
    choices = "".join(f"<Choice value={quoteattr(name)}/>" for name in classes)
    return f'<View>{objects}<Choices name="label" toName="{shown[0]}" choice="single">{choices}</Choices></View>'


def create_project(studio: Studio, title: str, tasks: pd.DataFrame, interface: str, **options: Any) -> int:
    """The `label` column stays out of Label Studio."""
    project = studio.call("POST", "/api/projects/", {"title": title, "label_config": interface, **options})["id"]
    add_tasks(studio, project, tasks)
    return project


def add_tasks(studio: Studio, project: int, tasks: pd.DataFrame) -> None:
    rows = tasks.drop(columns="label", errors="ignore").to_dict("records")
    rows = [{"data": {name: "" if is_missing(value) else value for name, value in row.items()}} for row in rows]
    for start in range(0, len(rows), PAGE):
        studio.call("POST", f"/api/projects/{project}/import", rows[start : start + PAGE])


def run_demo(program: str, data: Path | None) -> None:
    tasks, links = (debate(), None) if data is None else read_folder(data)
    if "label" not in tasks:
        raise GraphcueError(f"The tasks in {data} need a label column: the demo takes its classes from it.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="graphcue-demo-")))
        print("Starting Label Studio. This takes about half a minute.", flush=True)
        local = LocalStudio(program, folder / "label-studio", 8080).start()
        stack.callback(local.stop)
        port = free_port(9090)
        variables: dict[str, Any] = {"LABEL_STUDIO_URL": local.url, "LABEL_STUDIO_API_KEY": local.token}
        variables |= {"MODEL_DIR": str(folder / "graphcue")}
        outside = {name: value for name, value in os.environ.items() if not name.startswith("BASIC_AUTH_")}
        graphcue, url = [sys.executable, "-m", "graphcue"], f"http://127.0.0.1:{port}"
        with (folder / "log").open("wb") as log:
            server = subprocess.Popen([*graphcue, "serve", "--port", str(port)], env=outside | variables, stderr=log)
        stack.callback(server.wait)
        stack.callback(server.terminate)
        wait_for(f"{url}/health", server, folder / "log")

        title = "Generated debate: a car-free centre" if data is None else data.resolve().name.ljust(3, "_")[:50]
        interface = interface_for(tasks, labels_in(tasks["label"], [])[1])
        project = create_project(Studio(Environment(**variables)), title, tasks, interface)
        options = ["--set", "link_by=shared_by"] if data is None else []
        options += [part for name in ("subject", "time") if name in tasks for part in ("--set", f"{name}={name}")]
        if links is not None:
            links.to_csv(folder / "links.csv", index=False)
            options += ["--links", str(folder / "links.csv")]
        connect = [*graphcue, "connect", str(project), "--backend-url", url, *options]
        if subprocess.run(connect, env=outside | variables).returncode:
            raise GraphcueError("The demo project could not be connected.")
        exports = " ".join(f"{name}={value}" for name, value in variables.items())
        print(
            f'\nLabel at    {local.url}/projects/{project}/data and press "Label All Tasks"\n'
            f"Log in as   {local.email} with the password {local.password}\n"
            f"Admin page  {url}\n"
            f"For the CLI export {exports}\n"
            "Ctrl-C stops everything and deletes the demo's labels.",
            flush=True,
        )
        server.wait()
