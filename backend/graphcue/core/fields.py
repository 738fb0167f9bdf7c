"""Reading a table of tasks field by field, as text or numbers."""

import re
import unicodedata
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from graphcue.core.arrays import Array
from graphcue.core.keys import SEQUENCES, is_missing, items_in, key_of
from graphcue.errors import GraphcueError, unknown
from graphcue.settings import match_field

MAX_CHARACTERS = 20_000  # of one task's text; the rest adds time and no topic
NO_NUMBER = re.compile(r"|n/?a|nan|null|none|-|#[a-z/0]+[!?]?")  # the last is a spreadsheet's error
ACCOUNTING_MINUS = re.compile(r"\((.+)\)|(.+)-")
SPACED_THOUSANDS = re.compile(r"(?<=\d)[ '’](?=\d{3}\b)")
DECIMAL_COMMA = re.compile(r"[+-]?(\d+|\d{1,3}(\.\d{3})+),\d+")
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


def column(table: pd.DataFrame, name: str) -> pd.Series:
    found = match_field(name, table.columns)
    if found is None:
        raise unknown("column", name, table.columns)
    return table[found]


def text_of(value: object) -> str:
    """All the words in a value, also where it is a list (paragraphs) or an object (a table)."""
    if isinstance(value, str):
        return value
    if isinstance(value, (dict, *SEQUENCES)):
        return " ".join(map(text_of, value.values() if isinstance(value, dict) else value))
    return "" if is_missing(value) else str(value)


def texts(table: pd.DataFrame, fields: list[str]) -> list[str]:
    columns = [map(text_of, column(table, field).tolist()) for field in fields]
    return [unicodedata.normalize("NFKC", " ".join(parts).strip()[:MAX_CHARACTERS]) for parts in zip(*columns)]


def numbers(table: pd.DataFrame, field: str) -> Array:
    """A row of numbers for each task, NaN where one is missing."""
    values = column(table, field)
    if pd.api.types.is_numeric_dtype(values):
        return values.to_numpy(np.float32, na_value=np.nan)[:, None]
    cells = [_plain(cell) if isinstance(cell, str) else cell for cell in values.tolist()]
    comma = _commas_mean(field, [cell for cell in cells if isinstance(cell, str) and cell])
    rows = [_numbers_in(cell, field, comma) for cell in cells]
    widths = {len(row) for row in rows} - {0}
    if len(widths) > 1:
        raise GraphcueError(f"The vectors in {field!r} differ in length: {min(widths)} and {max(widths)} numbers.")
    matrix = np.full((len(rows), max(widths, default=1)), np.nan, np.float32)
    for position, row in enumerate(rows):
        if len(row):
            matrix[position] = row
    return matrix


def _plain(cell: str) -> str:
    """A typed number without its typography. A list in brackets has none."""
    if cell.startswith("["):
        return cell
    cell = SPACED_THOUSANDS.sub("", unicodedata.normalize("NFKC", cell).strip().replace("−", "-"))
    negative = ACCOUNTING_MINUS.fullmatch(cell)
    return f"-{negative[1] or negative[2]}" if negative and ", " not in cell else cell


def _commas_mean(field: str, cells: list[str]) -> str:
    """What stands for a comma in this column's numbers: a point, nothing (thousands), or itself (a list)."""
    marked = [cell for cell in cells if "," in cell]
    decimal, grouped = (all(map(form.fullmatch, marked)) for form in (DECIMAL_COMMA, GROUPED))
    if marked and decimal and grouped and not any("." in cell for cell in cells):
        raise GraphcueError(f"{marked[0]!r} in {field!r} could be thousands or a decimal. Write it without the comma.")
    return "," if not marked else "" if grouped else "." if decimal else ","


def _numbers_in(cell: object, field: str, comma: str) -> Array:
    if isinstance(cell, str) and comma != ",":
        cell = (re.sub(r"\.(?=\d{3}\b)", "", cell) if comma == "." else cell).replace(",", comma)
    items = cell if isinstance(cell, np.ndarray) else items_in(cell)
    try:
        return np.asarray(items, np.float32).reshape(-1)
    except (ValueError, TypeError):
        return np.array([_number(item, field) for item in items], np.float32)


def _number(item: object, field: str) -> float:
    text = str(item).strip().lower()
    try:
        return np.nan if NO_NUMBER.fullmatch(text) else float(text.replace(",", "."))
    except ValueError:
        raise GraphcueError(f"{str(item)[:80]!r} in {field!r} is not a number.") from None


def labels_in(values: pd.Series, classes: list[str]) -> tuple[list[Any], list[str]]:
    """Typed labels, each in the commonest spelling of its class ("For." is "for"); and the classes."""
    rows = [list(map(key_of, value)) if isinstance(value, SEQUENCES) else key_of(value) for value in values]
    seen = Counter(name for row in rows for name in (row if isinstance(row, list) else [row]) if name)
    spelling = {_bare(name): name for name in reversed(classes or [name for name, _ in seen.most_common()])}

    def spelled(name: str | None) -> str | None:
        return name if name is None or name in classes else spelling.get(_bare(name), name)

    labels = [list(map(spelled, row)) or None if isinstance(row, list) else spelled(row) for row in rows]
    return labels, classes or [spelling[name] for name in sorted(spelling)]


def _bare(name: str) -> str:
    return name.casefold().removesuffix(".")
