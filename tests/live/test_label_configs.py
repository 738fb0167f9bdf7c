"""Each ready interface loads in Label Studio with its sample tasks, and graphcue learns from it."""

import json

import pandas as pd
import pytest

from dev import ROOT
from graphcue import Client
from graphcue.studio.interface import parse_interface


@pytest.mark.parametrize("folder", sorted(ROOT.glob("label_config/*/")), ids=lambda folder: folder.name)
def test_a_ready_interface_works_as_it_is(site, server, folder):
    view, tasks = (folder / "view.xml").read_text(), pd.DataFrame(json.loads((folder / "tasks.json").read_text()))
    project = site.project(tasks.assign(label=None), view)
    server.connect(project, **json.loads((folder / "settings.json").read_text()))
    graph = server.status(project)["graph"]
    assert graph["tasks"] == len(tasks) and graph["links"] >= len(tasks) and not graph["unmatched_keys"]
    best, task, interface = project.window()[0], project.next(), parse_interface(view)
    assert task["id"] == best
    project.submit(task, result=interface.result([1]))
    assert server.caught_up(project, 1)["classes"][interface.classes[1]] == 1
    assert Client(server.url).dataframe(project.id)["label"].tolist() == [interface.classes[1]]
