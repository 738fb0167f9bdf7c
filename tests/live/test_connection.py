"""Connecting, settings, other models, and letting go."""

import json

import httpx
import pytest

from graphcue.demo.debate import debate
from graphcue.studio.client import StudioError
from harness import until

WATCHED = "id,sampling,show_collab_predictions,model_version,skip_queue"


def backend(project):
    [ours] = project.models()[1]
    return ours


def save_box(project, text):
    ours = backend(project)
    project.studio.call(
        "PATCH", f"/api/ml/{ours['id']}", {"project": project.id, "url": ours["url"], "extra_params": text}
    )


def add_other_model(project):
    rows = [
        {"task": task, "result": project.result("for"), "model_version": "theirs"} for task in project.ids().values()
    ]
    project.studio.call("POST", f"{project.path}/import/predictions", [row | {"score": 0.1} for row in rows[:5]])
    project.change(model_version="theirs")


def test_disconnect_restores_all_that_connect_listed(site, server):
    project = site.project(sampling="Uniform sampling")
    before = project.read(WATCHED)
    said = server.connect(project, webhooks=True)
    assert 'sampling: "Uniform sampling" -> "Uncertainty sampling"' in said
    assert "show_collab_predictions: true -> false" in said and "model_version" in said
    project.label(2)
    server.caught_up(project, 2)
    annotations = project.annotations()
    assert "FAIL" not in server.run("doctor", project.id)

    server.run("disconnect", project.id)
    assert project.read(WATCHED) == before and project.annotations() == annotations
    assert project.models() == ({}, []) and site.api.call("GET", "/api/webhooks/", project=project.id) == []
    assert "not connected" in server.run("settings", project.id, fails=True)


def test_with_prefill_an_open_task_can_be_submitted_after_disconnecting(site, server):
    project = site.project()
    server.connect(project, prefill=True)
    task = project.next()
    assert task["predictions"]
    server.set(project, prefill=False, strategy="random")
    assert "may have one of our predictions open" in server.run("disconnect", project.id)
    project.submit(task)
    server.record(project).put(leaving=1)  # as if the locks had expired
    until(lambda: not server.record(project).connected)
    assert project.predictions() == [] and len(project.annotations()) == 1


def test_changed_project_settings_are_repaired(site, server):
    project = site.project()
    server.connect(project)
    project.change(sampling="Sequential sampling", show_collab_predictions=False)
    until(lambda: project.read()["sampling"] == "Uncertainty sampling" and project.window())
    site.api.call("DELETE", f"{project.path}/model-versions/", {"model_version": project.read()["model_version"]})
    until(lambda: len(project.window()) == 50)
    assert server.caught_up(project)["window"][0] == project.next()["id"]


def test_another_model_is_never_replaced_unasked(site, server):
    project = site.project()
    add_other_model(project)
    before, theirs = project.read(WATCHED), project.predictions()
    assert "--take-over" in server.connect(project, fails=True)
    assert project.read(WATCHED) == before and not server.record(project).connected

    server.connect(project, "--take-over", webhooks=True)
    assert project.window()[0] == project.next()["id"]
    project.change(model_version="theirs")
    assert "'theirs'" in server.caught_up(project, state="error")["message"]
    assert "--take-over" in site.api.call("GET", f"/api/ml/{backend(project)['id']}")["error_message"]
    assert "--take-over" in server.run("doctor", project.id, fails=True)
    assert project.read()["model_version"] == "theirs"

    server.connect(project, "--take-over")
    server.run("disconnect", project.id)
    assert project.read(WATCHED) == before
    assert [(one["id"], one["result"]) for one in project.predictions()] == [
        (one["id"], one["result"]) for one in theirs
    ]


def test_paused_writes_nothing(site, server):
    project = site.project()
    server.connect(project)
    server.set(project, paused=True)
    project.change(sampling="Uniform sampling")
    before = {one["id"] for one in project.predictions()}
    project.label(3)
    server.caught_up(project, 3, state="paused")
    assert {one["id"] for one in project.predictions()} == before and project.read()["sampling"] == "Uniform sampling"
    assert "paused=false" in server.run("doctor", project.id, fails=True)
    server.set(project, paused=False)
    assert project.window()[0] == project.next()["id"]


def test_the_box_and_the_command_line_show_the_same_settings(site, server):
    project = site.project()
    server.connect(project, webhooks=True)
    server.set(project, strategy="entropy", window=20)
    assert json.loads(backend(project)["extra_params"]) == {"strategy": "entropy", "window": 20, "embeddings": "off"}
    save_box(project, '{"strategy": "degree", "embeddings": "off"}')
    assert len(server.caught_up(project, strategy="degree")["window"]) == 50

    with pytest.raises(StudioError, match="Did you mean `strategy`"):
        save_box(project, '{"stratgy": "random"}')
    with pytest.raises(StudioError, match="Unknown link_by field"):
        save_box(project, "link_by=author")
    assert "Did you mean 'random'" in server.set(project, strategy="randm", fails=True)
    assert "is not a number" in server.set(project, features=["text"], fails=True)
    assert server.record(project).settings.chosen() == {"strategy": "degree", "embeddings": "off"}
    assert json.loads(backend(project)["extra_params"]) == {"strategy": "degree", "embeddings": "off"}


def test_removing_us_from_the_model_page_disconnects(site, server):
    project = site.project()
    before = project.read(WATCHED)
    form = {"project": project.id, "url": server.url, "title": "queue", "extra_params": "embeddings=off"}
    added = site.api.call("POST", "/api/ml/", form)
    server.caught_up(project, webhooks=True)
    site.api.call("DELETE", f"/api/ml/{added['id']}")
    until(lambda: not server.record(project).connected)
    assert project.read(WATCHED) == before and project.predictions() == []


def test_retrieve_predictions_gives_a_label_and_score_for_any_task(site, server):
    project = site.project(debate(80))
    server.connect(project, webhooks=True, link_by=["shared_by"], window=10)
    for labels in (6, 12):
        with server.between_rounds(project):
            project.label(6)
        window = server.caught_up(project, labels)["window"]
    everything = {"selectedItems": {"all": True, "excluded": []}}
    site.api.call("POST", "/api/dm/actions/", everything, id="retrieve_tasks_predictions", project=project.id)
    retrieved = {one["task"]: one for one in project.predictions() if "-labels-" in one["model_version"]}
    right = [retrieved[task]["result"] == project.result(project.truth[key]) for key, task in project.ids().items()]
    assert len(right) == 80 and sum(right) > 48
    assert sorted(retrieved, key=lambda task: retrieved[task]["score"])[:10] == window == project.window()


def test_a_personal_access_token_works_with_no_server_running(site, own_server):
    project, person = site.project(), site.person(7)
    token = person.post("/api/token/").raise_for_status().json()["token"]
    cli = own_server(LABEL_STUDIO_API_KEY=token)
    assert "No server is running" in cli.connect(project)
    assert project.window()[0] == project.next()["id"]
    person.post("/api/token/blacklist/", json={"refresh": token}).raise_for_status()
    said = cli.run("doctor", fails=True)
    assert "expired or was revoked" in said and token not in said


def test_what_cannot_work_is_refused_with_its_cause_and_changes_nothing(site, server):
    spans = '<View><Labels name="l" toName="t"><Label value="a"/></Labels><Text name="t" value="$text"/></View>'
    assert "This interface has labels" in server.connect(site.project(interface=spans), fails=True)
    project = site.project()
    before = project.read(WATCHED)
    assert "Did you mean 'shared_by'" in server.connect(project, link_by=["sharedby"], fails=True)
    assert "did not accept the backend URL" in server.connect(project, "--backend-url", f"{server.url}/no", fails=True)
    assert "no project 99999" in server.run("connect", 99999, fails=True)
    assert "refused the token" in server.run("doctor", fails=True, LABEL_STUDIO_API_KEY="wrong")
    assert project.read(WATCHED) == before and not server.record(project).connected


def test_an_empty_project_is_ranked_once_tasks_arrive(site, server):
    tasks = debate(30)
    project = site.project(tasks[:0], site.project(tasks).read()["label_config"])
    server.connect(project, link_by=["shared_by"])
    project.add(tasks)
    until(lambda: len(project.window()) == 30)
    assert len(set(project.label(30))) == 30 and project.next() is None
    server.caught_up(project, 30, state="waiting")
    assert httpx.get(f"{server.url}/ready").json() == {"ready": True}
    assert f'graphcue_labels{{project="{project.id}"}} 30.0' in httpx.get(f"{server.url}/metrics").text
