"""Commands about the server."""

from pathlib import Path
from typing import Annotated

import typer


def serve(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default PORT, or 9090.")] = None,
    host: Annotated[
        str, typer.Option(help="Any but loopback needs BASIC_AUTH_USER and BASIC_AUTH_PASS.")
    ] = "127.0.0.1",
) -> None:
    """Run the backend and the admin page, for all connected projects."""
    from graphcue import server
    from graphcue.environment import environment

    env = environment()
    server.serve(env, host, port or env.port)


def doctor(
    project_id: Annotated[int | None, typer.Argument(min=1, max=2**62, help="By default, every project.")] = None,
) -> None:
    """Check the token, the routes both ways and the projects' settings, and say how to mend each."""
    from graphcue.doctor import examine
    from graphcue.environment import environment

    healthy = True
    for fine, words in examine(environment(), project_id):
        print(f"{'ok  ' if fine else 'FAIL'}  {words}")
        healthy &= fine
    raise typer.Exit(0 if healthy else 1)


def demo(
    data: Annotated[Path | None, typer.Option(help="A folder with a tasks file and perhaps an edges file.")] = None,
    label_studio: Annotated[str, typer.Option(help="The label-studio program to start.")] = "label-studio",
) -> None:
    """Start a Label Studio and graphcue, with a generated debate to label."""
    from graphcue.demo.run import run_demo

    run_demo(label_studio, data)
