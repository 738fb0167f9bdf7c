"""Reading tables as people save them. Every file that graphcue takes comes through here."""

import csv
import gzip
import zipfile
import zlib
from collections.abc import Callable, Iterable
from io import BytesIO, StringIO
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic_core import from_json  # quick, and unlike orjson it takes the NaN that Python writes

from graphcue.core.keys import is_missing
from graphcue.errors import GraphcueError
from graphcue.settings import match_field

MAX_BYTES = 4 * 2**30  # after unpacking
MAX_UPLOAD_BYTES = 2**30  # the same, for files that a server takes
HEADER_WITHIN = 50  # lines
PARQUET_ROWS = 10_000
SEPARATORS = ",;\t|"
TOTALS = ("total", "totals", "grand total")
LINK_COLUMNS = ("source", "target")


def read_table(path: Path, needs: Iterable[str] = ("id",)) -> pd.DataFrame:
    """CSV, TSV, JSON, JSON Lines, Parquet or xlsx, gzipped or not. `needs` are columns that mark the header."""
    try:
        _check_size(path.stat().st_size, MAX_BYTES, f"{path.name}: ")
        content = path.read_bytes()
    except OSError as error:
        raise GraphcueError(f"Cannot read {path}: {error.strerror}.") from None
    return parse_table(content, path.name, needs, MAX_BYTES)


def read_links(path: Path | None) -> pd.DataFrame | None:
    return None if path is None else read_table(path, LINK_COLUMNS)


def parse_table(content: bytes, name: str, needs: Iterable[str], most_bytes: int = MAX_UPLOAD_BYTES) -> pd.DataFrame:
    needs = list(needs)
    try:
        if content.startswith(b"\x1f\x8b"):
            _check_size(gzip.GzipFile(fileobj=BytesIO(content)).seek(most_bytes + 1), most_bytes)  # keeps none of it
            content = gzip.decompress(content)
        _check_size(_unpacked_size(content), most_bytes)
        table = _parser(content, name)(content, needs)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise GraphcueError(f"{name}: Line {line} is not UTF-8 text. Save the file as UTF-8.") from None
    except (ValueError, OSError, EOFError, KeyError, csv.Error, zipfile.BadZipFile, zlib.error) as error:
        raise GraphcueError(f"{name}: {str(error).strip()}") from None
    table.columns = [str(column).strip() for column in table.columns]
    missing = [column for column in needs if match_field(column, table.columns) is None]
    if missing:
        raise GraphcueError(f"{name} has no {missing[0]!r} column. It has: {', '.join(table.columns[:20]) or 'none'}.")
    return table.rename(columns={match_field(column, table.columns): column for column in needs})


def _check_size(size: int, most_bytes: int, where: str = "") -> None:
    if size > most_bytes:
        raise GraphcueError(f"{where}It holds more than {most_bytes // 2**20:,} MB, which is the limit.")


def _unpacked_size(content: bytes) -> int:
    if not content.startswith(b"PK\x03\x04"):
        return len(content)
    return sum(member.file_size for member in zipfile.ZipFile(BytesIO(content)).infolist())


def _parser(content: bytes, name: str) -> Callable[[bytes, list[str]], pd.DataFrame]:
    if content.startswith(b"PAR1"):
        return _parquet
    if content.startswith(b"PK\x03\x04"):
        return _spreadsheet
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    return _records if suffix in (".json", ".jsonl", ".ndjson") else _delimited


def _parquet(content: bytes, needs: list[str]) -> pd.DataFrame:
    """In batches: decoding a column of vectors whole takes four times its size."""
    file = pq.ParquetFile(pa.BufferReader(content))
    batches = file.iter_batches(PARQUET_ROWS) if file.metadata.num_rows else [file.read()]
    options = {"integer_object_nulls": True, "ignore_metadata": True}  # long ids stay exact, and an index is a column
    return pd.concat([batch.to_pandas(**options) for batch in batches], ignore_index=True)


def _text(content: bytes) -> str:
    """Without the fence that comes along when a table is copied from a chat or a README."""
    text = content.decode("utf-8-sig").strip("\r\n ")
    return text.partition("\n")[2].removesuffix("```") if text.startswith("```") else text


def _records(content: bytes, needs: list[str]) -> pd.DataFrame:
    """Objects, one a line or in one list. Kept as Python values, so that long ids stay exact beside gaps."""
    text = _text(content)
    records: list[Any] = []
    if text.startswith("["):
        records = from_json(text)
    else:
        for number, line in enumerate(StringIO(text, newline=None), 1):
            try:
                records += [from_json(line)] if line.strip() else []
            except ValueError as error:
                raise GraphcueError(f"Line {number} is not a JSON object: {str(error).split(' at line')[0]}.") from None
    if not all(isinstance(record, dict) for record in records):
        raise GraphcueError("Each record must be a JSON object.")
    # Label Studio's own files wrap the fields in "data".
    records = [{**_id_of(one), **one["data"]} if isinstance(one.get("data"), dict) else one for one in records]
    return pd.DataFrame(records or None, columns=None if records else needs, dtype=object)


def _id_of(record: dict[str, Any]) -> dict[str, Any]:
    return {"id": record["id"]} if "id" in record else {}


def _is_header(cells: Iterable[Any], needs: list[str]) -> bool:
    names = [str(cell) for cell in cells]
    return all(match_field(column, names) for column in needs)


def _delimited(content: bytes, needs: list[str]) -> pd.DataFrame:
    """The header is the first line that has the needed columns, which also shows the separator."""
    text = StringIO(_text(content), newline=None)
    start, separator = 0, ","
    for _ in range(HEADER_WITHIN):
        here, line = text.tell(), text.readline(1_000_000)
        splits = {mark: next(csv.reader([line], delimiter=mark, skipinitialspace=True), []) for mark in SEPARATORS}
        fitting = [mark for mark, cells in splits.items() if _is_header(cells, needs) and any(map(str.strip, cells))]
        if fitting:
            start, separator = here, max(fitting, key=lambda mark: len(splits[mark]))
            break
    text.seek(start)
    options = {"dtype": str, "keep_default_na": False, "skipinitialspace": True, "header": None}
    return _under_header(pd.read_csv(text, sep=separator, **options))


def _spreadsheet(content: bytes, needs: list[str]) -> pd.DataFrame:
    sheets = pd.read_excel(BytesIO(content), None, header=None, dtype=object, keep_default_na=False)
    for sheet in sheets.values():
        for row in range(min(HEADER_WITHIN, len(sheet))):
            if _is_header(sheet.iloc[row], needs):
                return _under_header(sheet.iloc[row:])
    raise GraphcueError(f"No sheet has a header with {' and '.join(needs)}.")


def _under_header(cells: pd.DataFrame) -> pd.DataFrame:
    """The rows below the first, without empty rows, unnamed columns, repeats of the header and a total."""
    named = [not is_missing(name) for name in cells.iloc[0]]
    header, rows = cells.iloc[0, named], cells.iloc[1:, named]
    names = [str(name).strip() for name in header]
    if len(set(names)) < len(names):
        raise GraphcueError(f"The column {max(names, key=names.count)!r} stands twice in the header.")
    filled = rows.apply(lambda values: values.notna() & (values.astype(str).str.strip(" -\t\xa0") != ""))
    kept = filled.any(axis=1) & (rows != header).any(axis=1) if len(rows) else []
    rows = rows.loc[kept].set_axis(names, axis=1).reset_index(drop=True)
    return rows[:-1] if len(rows) and str(rows.iat[-1, 0]).strip(": ").lower() in TOTALS else rows


def read_folder(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """A data set: a file named tasks and perhaps one named edges or links, each in any format above."""
    tasks = next(iter(sorted(folder.glob("tasks.*"))), None)
    if tasks is None:
        raise GraphcueError(f"{folder} holds no tasks file, such as tasks.jsonl.gz.")
    return read_table(tasks), read_links(next(iter(sorted([*folder.glob("edges.*"), *folder.glob("links.*")])), None))
