"""Files as people really save them give the clean result."""

import gzip
import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from graphcue import files
from graphcue.cli import app
from graphcue.demo.debate import debate
from graphcue.errors import GraphcueError
from graphcue.files import parse_table, read_table

TASKS = debate(40).assign(id=[1234567890123456789 + number for number in range(40)])
TASKS = TASKS.assign(label=TASKS["label"].where(TASKS.index < 6))
CSV = TASKS.to_csv(index=False)


def text(content, encoding="utf-8"):
    return lambda path: path.write_bytes(content.encode(encoding))


SAVED = {
    "semicolons.csv": text(TASKS.to_csv(index=False, sep=";")),
    "tabs.txt": text(TASKS.to_csv(index=False, sep="\t")),
    "windows.csv": text(CSV.replace("\n", "\r\n"), "utf-8-sig"),
    "header case.csv": text(TASKS.rename(columns=lambda name: f" {name.upper()}").to_csv(index=False)),
    "label case.csv": text(CSV.replace(",for\n", ",For \n", 1)),
    "fenced.csv": text(f"```csv\n{CSV}```\n"),
    "total.csv": text(f"{CSV}Total,40,,\n"),
    "dashes.csv": text(CSV.replace("\n", "\n---,---,---,---\n", 1)),
    "title.csv": text(f"Messages, spring\n,,,\n{CSV}\n,,,\n"),
    "index column.csv": text(TASKS.to_csv()),
    "packed.csv.gz": lambda path: path.write_bytes(gzip.compress(CSV.encode())),
    "sheet.xlsx": lambda path: TASKS.astype({"id": str, "shared_by": str}).to_excel(path, index=False, startrow=2),
    "lines.jsonl": text(TASKS.to_json(orient="records", lines=True) + "\n\n"),
    "studio.json": text(json.dumps([{"data": row} for row in json.loads(TASKS.to_json(orient="records"))])),
    "table.parquet": TASKS.to_parquet,
    "id as index.parquet": lambda path: TASKS.set_index("id").to_parquet(path, index=True),
}


def rank(path, *more):
    options = ["--top", "8", "--set", "link_by=shared_by", "--set", "embeddings=off", *more]
    return CliRunner().invoke(app, ["rank", str(path), *options], catch_exceptions=False).stdout


@pytest.mark.parametrize("name", SAVED)
def test_rank_gives_the_clean_result(tmp_path, name):
    text(CSV)(tmp_path / "clean.csv")
    SAVED[name](tmp_path / name)
    clean = rank(tmp_path / "clean.csv")
    ids = [int(line.split(",")[0]) for line in clean.splitlines()[1:]]
    assert len(set(ids)) == 8 and set(ids) <= set(TASKS["id"][6:])
    assert rank(tmp_path / name) == clean


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "id,text\n1,café".encode("cp1252"), "Line 2 is not UTF-8"),
        ("a.csv", b"name,text\n1,a", "no 'id' column. It has: name, text"),
        ("a.csv", b"id,text\n1,a\n2,b,c", "line 3"),
        ("a.csv", b"id,id\n1,2", "stands twice"),
        ("a.csv", b"", "No columns"),
        ("a.jsonl", b'{"id": 1}\n{"id": ', "Line 2 is not a JSON object"),
        ("a.csv.gz", gzip.compress(b"0" * 2**21), "more than 1 MB"),
        ("a.csv.gz", gzip.compress(b"id\n1")[:-9], "ended before"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_refused_with_its_cause(name, content, cause):
    with pytest.raises(GraphcueError, match=cause):
        parse_table(content, name, ["id"], most_bytes=2**20)


def test_long_ids_stay_exact_beside_gaps(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "PARQUET_ROWS", 1)
    (tmp_path / "a.jsonl").write_text('{"id": 1, "to": 1234567890123456789}\n{"id": 2, "to": null}')
    pd.DataFrame({"id": [1, 2], "to": pd.array([1234567890123456789, None])}).to_parquet(tmp_path / "a.parquet")
    assert {read_table(path)["to"][0] for path in tmp_path.iterdir()} == {1234567890123456789}


def test_a_parquet_file_with_no_rows_keeps_its_columns():
    assert list(parse_table(TASKS[:0].to_parquet(), "a.parquet", ["id"]).columns) == list(TASKS.columns)
