"""Commands about one Label Studio project. They reach the server through the store in MODEL_DIR."""

import json
import logging
import shutil
import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from graphcue.cli import reports
from graphcue.cli.options import Changes, LinkFile, ProjectId, print_csv
from graphcue.errors import GraphcueError

if TYPE_CHECKING:
    from graphcue.store import Record


def _record(project: int) -> "Record":
    from graphcue.environment import environment
    from graphcue.store import Store

    return Store(environment().folder).project(project)


def _job(project: int, kind: str, **arguments: Any) -> Any:
    from rich.console import Console

    from graphcue import jobs
    from graphcue.environment import environment

    record = _record(project)
    logging.getLogger("graphcue").setLevel(logging.ERROR)  # a job's error is printed once, by `main`
    with Console(stderr=True).status("Working") as spinner:

        def show_progress() -> None:
            if step := record.get("progress"):
                spinner.update(step["doing"] + (f": {step['done']:,} of {step['total']:,}" if step["total"] else ""))

        return jobs.run(environment(), record, kind, show_progress, **arguments)


def _upload(path: Path | None) -> dict[str, str] | None:
    if path is not None and not path.is_file():
        raise GraphcueError(f"Cannot read {path}: there is no such file.")
    return None if path is None else {"name": path.name, "path": str(path.resolve())}


def _say(*lines: str) -> None:
    for line in lines:  # task data must not be able to steer the terminal
        print("".join(mark if mark.isprintable() else "?" for mark in line))


def connect(
    project_id: ProjectId,
    backend_url: Annotated[str | None, typer.Option(help="This server's URL as Label Studio reaches it.")] = None,
    changes: Changes = None,
    links: LinkFile = None,
    take_over: Annotated[bool, typer.Option("--take-over", help="Replace the model that the project uses.")] = False,
) -> None:
    """Put a project's queue in graphcue's order. With no backend URL, graphcue polls."""
    from graphcue.settings import parse_pairs

    arguments = {"backend_url": backend_url, "take_over": take_over, "links": _upload(links)}
    found = _job(project_id, "connect", settings=parse_pairs(changes or []), **arguments)
    how = "by webhooks" if found["webhooks"] else "by polling"
    _say(f"Connected project {project_id}, {found['title']!r}, {how}.", *reports.findings_lines(project_id, found))
    if found["changes"]:
        _say("Project settings changed, which `graphcue disconnect` restores:", *reports.change_lines(found["changes"]))
    if not _record(project_id).store.server_running():
        _say("No server is running on this MODEL_DIR. Start `graphcue serve`, or the order will not follow the labels.")
    _say("Paused: nothing was published." if found["paused"] else 'Annotators should use "Label All Tasks".')


def status(
    project_id: Annotated[int | None, typer.Argument(min=1, max=2**62, help="By default, every project.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show how a project is doing."""
    from graphcue.status import status

    store = _record(0).store
    projects = (
        [project_id] if project_id else [one for one in store.projects() if not store.project(one).get("leaving")]
    )
    statuses = [status(store.project(project)) for project in projects]
    if as_json:
        print(json.dumps(statuses[0] if project_id else statuses, indent=2))
        return
    _say(
        *(line for one in statuses for line in reports.status_lines(one)),
        *([] if statuses else ["No project is connected."]),
    )
    if not store.server_running():
        _say("No server is running on this MODEL_DIR.")


def settings(project_id: ProjectId, changes: Changes = None) -> None:
    """Show a project's settings as JSON, or change them. The queue is re-ranked at once."""
    from graphcue.settings import parse_pairs

    record = _record(project_id).require()
    if changes:
        record.change_settings(parse_pairs(changes))
        try:
            _job(project_id, "round")
        except GraphcueError as error:
            print(f"Saved, but the queue is not re-ranked yet: {error}", file=sys.stderr)
        if refused := record.get("refused"):
            raise GraphcueError(f"{refused} The earlier settings stay.")
        if fallback := record.get("fallback"):
            print(fallback, file=sys.stderr)
    print(record.settings.model_dump_json(indent=2))


def links(
    project_id: ProjectId,
    file: Annotated[Path | None, typer.Argument(help="With source, target, and perhaps weight and time.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Remove the link file.")] = False,
) -> None:
    """Upload a link file, in place of the last one."""
    if (file is None) != remove:
        raise GraphcueError("Name a link file, or pass --remove.")
    _say(*reports.graph_lines(_job(project_id, "links", links=_upload(file))["graph"]))


def export(
    project_id: ProjectId,
    output: Annotated[Path, typer.Option("--output", "-o", help="Ends in .csv, .jsonl, .parquet, .graphml or .npz.")],
    model_labels: Annotated[bool, typer.Option("--model-labels", help="Add the model's labels for the rest.")] = False,
    precision: Annotated[float | None, typer.Option(help="Add only model labels that are this likely right.")] = None,
    context: Annotated[bool, typer.Option("--context", help="The stances of context nodes, not tasks.")] = False,
) -> None:
    """Write a row for each labeled task, or the whole graph."""
    from graphcue.formats import format_of
    from graphcue.jobs import scratch_file

    form, draft = format_of(output), scratch_file(_record(project_id).store)
    try:
        options = {"model_labels": model_labels, "precision": precision, "context": context}
        rows = _job(project_id, "export", path=str(draft), form=form, **options)
        shutil.copyfile(draft, output)
    except OSError as error:
        raise GraphcueError(f"Cannot write {output}: {error.strerror}.") from None
    finally:
        draft.unlink(missing_ok=True)
    _say(f"Wrote {rows:,} rows to {output}.")


def ask(project_id: ProjectId) -> None:
    """List whom to ask today, as CSV, for scripts that send the prompts themselves."""
    print_csv(["task_id", "key", "subject", "reason"], (row.values() for row in _job(project_id, "ask")))


def import_tasks(project_id: ProjectId, file: Annotated[Path, typer.Argument(help="A file of tasks.")]) -> None:
    """Import tasks so that none can be served against the burden limits."""
    counts = _job(project_id, "import", file=_upload(file))
    _say(f"Imported {counts['imported']:,} tasks; {counts['already_there']:,} were there already.")


def disconnect(project_id: ProjectId) -> None:
    """Restore a project's settings, free its held tasks and remove graphcue's queue."""
    outcome = _job(project_id, "disconnect")
    _say(f"Disconnected project {project_id}; released {outcome['released']:,} held tasks. Restored:")
    _say(*reports.change_lines(outcome["restored"], undone=True))
    if outcome["leftovers_until"]:
        until = f"{datetime.fromtimestamp(outcome['leftovers_until']):%Y-%m-%d %H:%M}"
        _say(
            f"Someone may have one of our predictions open, so they stay until {until}. "
            "The server deletes them then, or this command does if run again."
        )


def release(project_id: ProjectId) -> None:
    """Free every held task, even if graphcue's store is gone."""
    outcome = _job(project_id, "release")
    _say(f"Released {outcome['released']:,} tasks.")
    if outcome["paused"]:
        _say(f"The project is paused, and no limit holds. To resume: graphcue settings {project_id} --set paused=false")
