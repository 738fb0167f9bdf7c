"""Writing tables and graphs whose cells hold whatever users put in their tasks."""

import json
from pathlib import Path
from typing import Any

import networkx as nx
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import scipy.sparse as sp

from graphcue.core.graph import Graph
from graphcue.formats import inert
from graphcue.spelling import xml_text

LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}  # legal in JSON, but readers split there


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _flat(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def write_table(path: Path, form: str, table: pd.DataFrame) -> None:
    records = _records(table)
    if form == "csv":
        rows = [[inert(_flat(value)) for value in record.values()] for record in records]
        flat = pd.DataFrame(rows, columns=[inert(name) for name in table.columns], dtype=object)
        flat.to_csv(path, index=False, lineterminator="\r\n")  # with this ending, a lone \r in a cell is quoted too
    elif form == "jsonl":
        with path.open("w", encoding="utf-8") as file:
            file.writelines(f"{json.dumps(record, ensure_ascii=False).translate(LINE_BREAKS)}\n" for record in records)
    else:
        pq.write_table(pa.table({name: _arrow([row[name] for row in records]) for name in table.columns}), path)


def _arrow(values: list[Any]) -> pa.Array:
    """A column keeps its type where it has one. Objects, and a mix of types, become text."""
    kinds = {type(value) for value in values if value is not None}
    try:  # Arrow would take True beside 1.5 for 1.0
        if (len(kinds) < 2 or kinds == {int, float}) and "struct" not in str((array := pa.array(values)).type):
            return array
    except (pa.ArrowException, OverflowError):
        pass
    return pa.array([None if value is None else str(_flat(value)) for value in values])


def write_graphml(path: Path, graph: Graph, tasks: pd.DataFrame, context: pd.DataFrame) -> None:
    """Every task and context node. An edge's `kind` is its kind of link, or "similar" if content alone made it."""
    network = nx.Graph()
    names = [*map(str, graph.ids), *(f"context-{number}" for number in range(len(context)))]
    network.add_nodes_from((str(row["task_id"]), _attributes(row | {"node": "task"})) for row in _records(tasks))
    stances = (_attributes(row | {"node": "context"}) for row in _records(context))
    network.add_nodes_from(zip(names[graph.n_tasks :], stances))
    for kind, matrix in {"similar": graph.adjacency, **graph.links}.items():
        upper = sp.triu(matrix).tocoo()
        edges = zip(upper.row.tolist(), upper.col.tolist(), upper.data.tolist())
        network.add_edges_from((names[a], names[b], _attributes({"kind": kind, "weight": w})) for a, b, w in edges)
    nx.write_graphml(network, path)


def _attributes(row: dict[str, Any]) -> dict[str, Any]:
    flat = {xml_text(name): _flat(value) for name, value in row.items() if value is not None}
    return {name: xml_text(value) if isinstance(value, str) else value for name, value in flat.items()}
