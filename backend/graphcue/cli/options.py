"""Arguments and output that several commands share."""

import csv
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from graphcue.formats import inert

ProjectId = Annotated[int, typer.Argument(min=1, max=2**62, help="The number in the project's URL.")]
Changes = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A setting; the value is JSON or plain text.")
]
LinkFile = Annotated[Path | None, typer.Option("--links", help="A file with source, target, and perhaps weight, time.")]


def print_csv(header: list[str], rows: Iterable[Iterable[Any]]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerows([inert(cell) for cell in row] for row in [header, *rows])
