"""Exports read back with their usual libraries and agree with Label Studio's own; the client; the examples."""

import csv
import json
import os
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from dev import ROOT
from graphcue import Client, GraphcueError
from graphcue.demo.debate import debate
from graphcue.demo.run import interface_for

CLASSES = ["against", "for", "neutral"]
ODD = [
    {"text": "=1+1", "mixed": 1, "long": 1234567890123456789, "nested": {"a": [1, None]}, "node": "mine"},
    {"text": "<script>alert(1)</script> & ]]>", "mixed": "two", "long": 7, "source": "a field named as ours"},
    {"text": 'two\r\nlines, "quoted"', "mixed": ["x"], "numbers": [1, 2.5], "flag": True},
    {"text": "市中心禁止汽车 🚲\u2028", "mixed": True, "flag": False, "=header": "@SUM(A1)", "score": 0.1},
    {"text": "a bell \x07", "mixed": 2.5, "score": 3, "minus": "-2+3", "either": 1.5},
    {"text": "NA", "mixed": {"b": 1}, "minus": -4, "either": True},
]


def studio_export(project):
    """{task id: (choices, data)}, from Label Studio's own export."""
    tasks = project.studio.call("GET", f"{project.path}/export", exportType="JSON")
    return {one["id"]: (one["annotations"][0]["result"][0]["value"]["choices"], one["data"]) for one in tasks}


def spelled(value):
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else str(value)


def read_back(path):
    """Each labeled task's row, without its empty cells."""
    if path.suffix == ".csv":
        rows = pd.read_csv(path, dtype=str, keep_default_na=False).to_dict("records")
        rows = [{name.removeprefix("'"): cell.removeprefix("'") for name, cell in row.items() if cell} for row in rows]
    elif path.suffix == ".jsonl":
        rows = [json.loads(line) for line in path.read_text().splitlines()]
        assert len(pd.read_json(path, lines=True)) == len(rows)
    elif path.suffix == ".parquet":
        rows = pq.read_table(path).to_pylist()
    else:
        rows = [row for _, row in nx.read_graphml(path).nodes(data=True) if row.get("source") == "person"]
    return {int(row["task_id"]): {name: cell for name, cell in row.items() if cell is not None} for row in rows}


@pytest.mark.parametrize("choice", ["single", "multiple"])
def test_every_format_agrees_with_label_studio(site, server, tmp_path, choice):
    tasks, client = debate(40), Client(server.url)
    project = site.project(tasks, interface_for(tasks, CLASSES).replace("single", choice))
    odd = [{"data": {"id": f"odd{number}", "shared_by": ["account1"], **row}} for number, row in enumerate(ODD)]
    site.api.call("POST", f"{project.path}/import", odd)
    server.connect(project, link_by=["shared_by"], audit_share=0.2)
    for place, task in enumerate(list(project.tasks("id,data"))[-12:]):
        project.submit(task, label=CLASSES[place % 3 :] if choice == "multiple" else CLASSES[place % 3])
    server.caught_up(project, 12)
    theirs = studio_export(project)
    assert len(theirs) == 12

    for form in ("csv", "jsonl", "parquet", "graphml"):
        ours = read_back(client.export(project.id, tmp_path / f"labels.{form}"))
        assert ours.keys() == theirs.keys()
        for order, (task, (choices, data)) in enumerate(sorted(theirs.items()), 1):
            row = ours[task]
            assert spelled(row["label"]) == spelled(choices if choice == "multiple" else choices[0])
            assert (row["source"], float(row["confidence"]), int(row["order"])) == ("person", 1, order)
            for name, value in data.items():
                cell = row[f"data.{name}" if name in ("source", "node") else name]
                if form == "graphml" and name == "text":  # XML 1.0 cannot hold a bell
                    value = value.replace("\x07", "\ufffd")
                same = cell == value and isinstance(cell, bool) == isinstance(value, bool)
                assert same or (form != "jsonl" and cell == spelled(value)), (form, name)

    with (tmp_path / "labels.csv").open(newline="") as file:
        cells = {cell for row in csv.reader(file) for cell in row}
    assert {"'=1+1", "'=header", "'@SUM(A1)", "'-2+3", "-4"} <= cells
    assert not any(cell.startswith(("=", "@", "+")) for cell in cells)

    table = client.dataframe(project.id)
    assert set(table["task_id"]) == theirs.keys() and 1234567890123456789 in table["long"].dropna().tolist()
    network, data = client.networkx(project.id), client.pyg(project.id)
    assert data.validate() and data.is_undirected() and int(data.task_mask.sum()) == 46
    assert (data.num_nodes, data.num_edges) == (len(network), 2 * network.number_of_edges())
    for task in project.tasks("id,data"):
        assert {network.nodes[other]["key"] for other in network[str(task["id"])]} == set(task["data"]["shared_by"])
    labeled = (data.train_mask | data.test_mask).nonzero().ravel()
    ticks = data.y[labeled].numpy() if choice == "multiple" else np.eye(3)[data.y[labeled]]
    given = {int(task): np.array(data.classes)[row > 0].tolist() for task, row in zip(data.task_id[labeled], ticks)}
    assert given == {task: choices for task, (choices, _) in theirs.items()}


def test_a_project_with_no_tasks_or_no_labels_exports_nothing(site, server, tmp_path):
    tasks, client = debate(20), Client(server.url)
    project = site.project(tasks[:0], interface_for(tasks, CLASSES))
    server.connect(project)
    for nodes in (0, 20):
        for options in ({}, {"model_labels": True}, {"context": True}):
            assert pd.read_csv(client.export(project.id, tmp_path / "none.csv", **options)).empty
            assert not client.export(project.id, tmp_path / "none.jsonl", **options).read_text()
            assert client.dataframe(project.id, **options).empty
            assert len(client.networkx(project.id, **options)) == nodes
            data = client.pyg(project.id, **options)
            assert len(data.y) == nodes and not data.train_mask.any() and not data.model_mask.any()
        project.add(tasks)


def run_example(server, name, *arguments):
    command = [sys.executable, ROOT / "examples" / name, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | {"PORT": str(server.port)}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_model_labels_stances_and_the_examples(site, server):
    project, client = site.project(debate(300)), Client(server.url)
    server.connect(project, link_by=["shared_by"], audit_share=0)
    for labels in (8, 16, 24):
        with server.between_rounds(project):
            project.label(8)
        server.caught_up(project, labels)
    people = client.dataframe(project.id)
    assert set(people["source"]) == {"person"} and set(people["strategy"]) == {"auto"}
    assert sorted(people["order"]) == list(range(1, 25)) and people["round"].nunique() >= 3

    def guessed(**options):
        table = client.dataframe(project.id, **options).query("source == 'model'")
        assert table["order"].isna().all()
        return table, (table["label"] == table["id"].map(project.truth)).mean()

    everything, accuracy = guessed(model_labels=True)
    target = (everything["confidence"].max() + everything["confidence"].mean()) / 2
    surest, precision = guessed(precision=target)
    assert len(everything) == 276 and 0 < len(surest) < 276
    assert precision >= max(accuracy, 0.93) and surest["confidence"].mean() >= target - 1e-4
    assert int(client.pyg(project.id, precision=target).model_mask.sum()) == len(surest)
    with pytest.raises(GraphcueError, match="precision"):
        client.dataframe(project.id, precision=95)

    stances = client.dataframe(project.id, context=True).set_index("key")
    shares = debate(300).explode("shared_by").groupby("shared_by")["label"]
    assert stances["tasks"].to_dict() == shares.size().to_dict()
    assert (stances["label"].sort_index() == shares.agg(lambda labels: labels.mode()[0])).mean() > 0.75
    nodes = client.networkx(project.id, context=True).nodes.values()
    assert {node["key"]: node["label"] for node in nodes if node["node"] == "context"} == stances["label"].to_dict()
    assert sum("label" in node for node in client.networkx(project.id).nodes.values()) == 24

    assert "24 labels" in run_example(server, "weekly_report.py", project.id)
    assert int(run_example(server, "train_gcn.py", project.id).split()[2]) >= 22
    assert not list((server.folder / "scratch").iterdir())


def test_a_script_imports_tasks_and_asks_whom_the_limits_allow(site, server, tmp_path):
    tasks = debate(30).assign(person=[f"p{number % 10}" for number in range(30)])
    project, client = site.project(tasks[:5]), Client(server.url)
    server.connect(project, subject="person", per_day=7, rest_days=1)
    rest = tasks.drop(columns="label")
    assert client.import_tasks(project.id, rest[:8]) == {"imported": 3, "already_there": 5}
    assert client.import_tasks(project.id, rest[8:12].to_dict("records"))["imported"] == 4
    rest.to_csv(tmp_path / "today.csv", index=False)
    first, *questions = run_example(server, "daily_questions.py", project.id, tmp_path / "today.csv").splitlines()
    assert first == "18 new tasks." and len({line.split()[1] for line in questions}) == len(questions) == 7
    assert [one["task_id"] for one in client.queue(project.id)] == project.window()
    assert client.settings(project.id, per_day=8)["per_day"] == 8 == len(client.ask(project.id))
    with pytest.raises(GraphcueError, match="Did you mean 'per_day'"):
        client.settings(project.id, perday=1)
