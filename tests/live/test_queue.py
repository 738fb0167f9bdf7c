"""The main job: a real Label Studio serves tasks in our order."""

import json
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from graphcue import registry
from graphcue.demo.debate import debate
from graphcue.files import read_folder
from graphcue.studio.window import BULK_UP_TO
from harness import until


@pytest.mark.parametrize("webhooks", [True, False], ids=["webhooks", "polling"])
@pytest.mark.parametrize(
    "name", ["wiki_science", "timme_tweets", pytest.param("generated", marks=pytest.mark.stand_in)]
)
def test_sixty_tasks_are_served_in_our_order_and_exported(site, server, request, tmp_path, name, webhooks):
    if name == "generated":
        tasks, how = debate(400), ["--set", "link_by=shared_by"]
    else:
        folder = request.getfixturevalue("shared_data") / name
        tasks, how = read_folder(folder)[0].dropna(subset="label"), ["--links", folder / "edges.csv.gz"]
    project = site.project(tasks)
    said = server.connect(project, *how, webhooks=webhooks, strategy="perbal", model="gcn")
    assert f"{len(tasks):,} tasks" in said and ("by webhooks" in said) == webhooks

    given, windows = {}, set()
    while len(given) < 60:
        server.caught_up(project, len(given))
        window = project.window()
        windows.add(tuple(window))
        for _ in range(3):
            with server.between_windows():
                task = project.next()
                if task["id"] != next(one for one in window if one not in given):  # then a round came in between
                    window = project.window()
                assert task["id"] == next(one for one in window if one not in given)
            project.submit(task)
            given[task["id"]] = project.truth[task["data"]["id"]]
    assert len(windows) == 20
    assert server.caught_up(project, 60)["served"]["in_order"] == 60
    assert len(project.predictions()) <= 100 and not any(one["result"] for one in project.predictions())

    server.run("export", project.id, "--output", tmp_path / "labels.csv")
    exported = pd.read_csv(tmp_path / "labels.csv")
    assert dict(zip(exported["task_id"], exported["label"])) == given
    assert list(exported.sort_values("order")["task_id"]) == list(given)
    assert all(project.truth[key] == label for key, label in zip(exported["id"], exported["label"]))


def test_a_large_project_is_reordered_with_a_few_writes(site, server):
    project = site.project(debate(BULK_UP_TO + 100))
    server.connect(project, webhooks=True, link_by=["shared_by"])
    for labels in range(1, 9):
        before = {one["id"]: one["score"] for one in project.predictions()}
        best, task = project.window()[0], project.next()
        assert task["id"] == best
        project.submit(task)
        assert server.caught_up(project, labels)["window"] == project.window()
        after = {one["id"]: one["score"] for one in project.predictions()}
        assert len(after) == 50 and 0 < len(after.items() - before.items()) <= 6
    server.set(project, strategy="degree")
    shares = {task["id"]: len(task["data"]["shared_by"]) for task in project.tasks("id,data")}
    assert {shares[task] for task in project.window()} == {max(shares.values())}

    with server.between_rounds(project):  # a team answers faster than rounds run
        for person in range(4):
            project.label(6, person)
    assert server.caught_up(project, 32)["window"] == project.window() and len(project.window()) == 4 * 4 + 3 * 24
    project.label(1)
    assert server.caught_up(project, 33)["window"] == project.window() and len(project.window()) == 4 * (4 + 15)


def test_three_annotators_get_different_tasks_and_never_an_empty_queue(site, server):
    project = site.project()
    server.connect(project, webhooks=True, link_by=["shared_by"])
    people = [site.person(number) and number for number in range(3)]
    with ThreadPoolExecutor(3) as threads:
        served = [task for tasks in threads.map(lambda person: project.label(15, person), people) for task in tasks]
    assert len(set(served)) == 45
    assert server.caught_up(project, 45)["served"]["in_order"] == 45


def test_two_annotations_a_task(site, server, tmp_path):
    project = site.project(maximum_annotations=2)
    server.connect(project, link_by=["shared_by"])
    first = project.label(4, person=0)
    server.caught_up(project, 4)
    second = [project.submit(project.next(1), 1, label="neutral")["task"] for _ in range(4)]
    assert set(second) == set(first)
    server.run("export", project.id, "--output", tmp_path / "labels.jsonl")
    for row in map(json.loads, (tmp_path / "labels.jsonl").read_text().splitlines()):
        assert (row["label"], row["confidence"]) == (project.truth[row["id"]], 1 if row["label"] == "neutral" else 0.5)
    assert project.window()[0] == project.next(1)["id"]


def test_it_starts_from_the_labels_that_a_project_has(site, server):
    tasks = debate(100)
    project = site.project(tasks[30:])
    rows = [
        {"data": row, "annotations": [{"result": project.result(row.pop("label"))}]}
        for row in tasks[:30].to_dict("records")
    ]
    site.api.call("POST", f"{project.path}/import", rows)
    assert "30 labels so far" in server.connect(project)
    assert not set(project.window()) & {task for key, task in project.ids().items() if key in set(tasks["id"][:30])}
    assert server.status(project)["served"]["answered"] == 0


def test_imports_edits_and_deletions_are_followed(site, server):
    tasks = debate(400)
    project = site.project(tasks[:350])
    assert "'shared_by' looks like a link" in server.connect(project)
    server.set(project, link_by=["shared_by"], urgent=None)

    def graph():
        return server.status(project)["graph"]

    project.add(tasks[350:])
    until(lambda: graph()["tasks"] == 400)
    doomed = project.window()[:2]
    for task in doomed:
        site.api.call("DELETE", f"/api/tasks/{task}/")
    until(lambda: graph()["tasks"] == 398)
    assert not set(doomed) & set(server.caught_up(project)["window"])
    site.api.call(
        "PATCH", f"/api/tasks/{project.window()[5]}/", {"data": {"id": "x", "text": "alone", "shared_by": []}}
    )
    until(lambda: graph()["isolated_tasks"] == 1)

    annotation = project.submit(project.next(), label="for")
    server.caught_up(project, classes={"against": 0, "for": 1, "neutral": 0})
    site.api.call("PATCH", f"/api/annotations/{annotation['id']}/", {"result": project.result("against")})
    server.caught_up(project, classes={"against": 1, "for": 0, "neutral": 0})
    site.api.call("DELETE", f"/api/annotations/{annotation['id']}/")
    server.caught_up(project, 0)


def test_a_skip_or_an_empty_submit_is_no_label(site, server):
    project = site.project()
    server.connect(project)
    skipped = project.submit(project.next(), label="for", was_cancelled=True)["task"]
    empty = project.submit(project.next(), result=[])["task"]
    project.label(1)
    status = server.caught_up(project, 1)
    assert status["served"]["answered"] == 3 and not {skipped, empty} & set(project.window())


def test_urgent_and_filtered_tasks_go_first(site, server):
    tasks = debate(100).assign(rush=[0] * 97 + [1, 3, 2], lang=["de"] * 4 + ["en"] * 96)
    project = site.project(tasks)
    server.connect(project, urgent="rush", filter={"lang": "de"})
    keys = {task: key for key, task in project.ids().items()}
    order = [keys[task] for task in project.window()]
    assert order[:3] == ["m98", "m99", "m97"] and set(order[3:7]) == {"m0", "m1", "m2", "m3"}


@pytest.mark.parametrize("kind", ["strategy", "model"])
def test_every_strategy_and_model_orders_a_real_queue(site, server, kind):
    project = site.project(debate(120))
    server.connect(project, link_by=["shared_by"], strategy="entropy", audit_share=0, window=10)
    project.label(6)
    for labels, name in enumerate(registry.registered(kind), 6):
        server.record(project).change_settings({kind: name})
        status = server.caught_up(project, labels, **{kind: name})
        assert not status["notices"] and status["state"] == "ordering"
        assert project.label(1) == status["window"][:1]
