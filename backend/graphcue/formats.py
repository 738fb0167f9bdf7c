"""The export formats, and how text stays text in a spreadsheet."""

import re
from pathlib import Path

from graphcue.errors import GraphcueError

TABLE_FORMATS = ("csv", "jsonl", "parquet")
GRAPH_FORMATS = ("graphml", "npz")
FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def format_of(path: Path) -> str:
    form = path.suffix.lower().removeprefix(".").replace("ndjson", "jsonl")
    if form not in TABLE_FORMATS + GRAPH_FORMATS:
        raise GraphcueError(
            f"The file name must end in .{', .'.join(TABLE_FORMATS + GRAPH_FORMATS)}, not {path.name!r}."
        )
    return form


def inert(cell: object) -> object:
    """A spreadsheet runs a cell that begins like a formula. An apostrophe before it keeps it text."""
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) and not NUMBER.fullmatch(cell) else cell
