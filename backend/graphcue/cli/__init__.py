"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import sys

import typer

from graphcue.cli import experiments, files, projects, server
from graphcue.errors import GraphcueError

app = typer.Typer(
    help="Serve the most useful linked task next in Label Studio.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they print local variables, which may hold the token
)
for command in (
    server.serve,
    projects.connect,
    projects.status,
    projects.settings,
    projects.links,
    projects.export,
    projects.ask,
    projects.import_tasks,
    server.doctor,
    projects.disconnect,
    projects.release,
    files.rank,
    experiments.simulate,
    experiments.stream,
    experiments.train_gpa,
    server.demo,
):
    app.command("import" if command is projects.import_tasks else None)(command)


def main() -> None:
    try:
        app(prog_name="graphcue")
    except GraphcueError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
