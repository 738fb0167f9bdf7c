"""The JSON API: its description, its limits and its refusals."""

import io
import json
import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import jsonschema
import numpy as np
import openapi_spec_validator
import pytest

from graphcue import jobs
from graphcue.core.graph import symmetric
from graphcue.demo.debate import debate
from graphcue.environment import Environment
from graphcue.live.insight import MOST_NODES, neighbourhood
from graphcue.web import work
from graphcue.web.app import create_app
from harness import until


@pytest.fixture
def app(tmp_path):
    return create_app(Environment(MODEL_DIR=tmp_path))


def test_the_description_is_valid_and_covers_exactly_the_routes(app):
    described = app.test_client().get("/api/openapi.json").json
    openapi_spec_validator.validate(described)
    routes = {
        (re.sub(r"<\w+:(\w+)>", r"{\1}", rule.rule), method.lower())
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.rule.startswith("/api/") and rule.rule != "/api/openapi.json"
    }
    assert routes == {(path, method) for path, methods in described["paths"].items() for method in methods}


def test_every_route_answers_as_described(site, server):
    project = site.project(debate(MOST_NODES + 100))
    http = httpx.Client(base_url=server.url, timeout=120)
    described, called = http.get("/api/openapi.json").json(), set()

    def call(method, tail, path="/api/projects/{project}", **request):
        reply = http.request(method, (path + tail).format(project=project.id), **request)
        assert reply.status_code == 200, reply.text
        called.add((path + tail, method))
        if shape := described["paths"][path + tail][method]["responses"]["200"]["content"].get("application/json"):
            jsonschema.validate(reply.json(), shape["schema"] | {"components": described["components"]})
            return reply.json()
        return reply.text

    settings, links = {"embeddings": "off"}, {"file": ("links.csv", "source,target\nm1,m2\nm2,m3\n")}
    trial = call("post", "/preview", data={"options": json.dumps({"settings": settings})}, files=links)
    assert trial["graph"]["links"] == 2 and call("get", "", "/api/projects") == []
    assert {"project": project.id, "title": "A test project", "connected": False} in call(
        "get", "", "/api/studio/projects"
    )
    assert call("post", "/connect", json={"settings": settings})["graph"]["links"] == 0
    assert call("put", "/links", files=links)["graph"]["links"] == 2
    assert call("get", "/settings")["link_file"] == "links.csv"
    assert call("delete", "/links")["graph"]["links"] == 0
    call("patch", "/settings", json={"link_by": "shared_by"})
    asked = project.label(5)
    server.caught_up(project, 5)
    call("post", "/preview", json={"settings": {"link_by": []}})  # which must leave no trace in the next picture

    view = call("get", "/graph")
    assert len(view["nodes"]) == MOST_NODES < view["all_nodes"]
    assert {node["order"]: node["task_id"] for node in view["nodes"] if node.get("order")} == dict(enumerate(asked, 1))
    shared_by = {task["id"]: task["data"]["shared_by"] for task in project.tasks("id,data")}
    for ends in view["links"]:
        task, account = sorted((view["nodes"][end] for end in ends), key=lambda node: "task_id" not in node)
        assert account["name"].removeprefix("shared_by:") in shared_by[task["task_id"]]
    assert [one["task_id"] for one in call("get", "/queue")] == [one["task_id"] for one in call("post", "/ask")]
    assert call("get", "/curve")[-1]["labels"] == call("get", "")["labels"] == 5
    assert call("post", "/import", json=[{"id": "new", "text": "More", "shared_by": []}])["imported"] == 1
    assert len(call("get", "/export").splitlines()) == 6
    assert {one["task_id"] for one in call("get", "/suspects")} <= set(asked)
    call("get", "/explanations")
    call("post", "/disconnect")
    assert called == {(path, method) for path, methods in described["paths"].items() for method in methods}
    assert not list((server.folder / "scratch").iterdir())


def test_a_hub_cannot_fill_the_picture():
    tasks = np.arange(100_000)
    groups = np.where(tasks % 2, 100_000, 100_001 + tasks // 20)  # one context node has half of the tasks
    nodes = neighbourhood(symmetric(tasks, groups, 105_001), [1, 2, 5000], MOST_NODES)
    assert {1, 2, 5000, 100_000, 100_001} <= set(nodes) and len(set(nodes)) == len(nodes) < 50


@pytest.mark.parametrize(
    ("method", "tail", "body", "cause"),
    [
        ("post", "connect", "{", "Invalid JSON"),
        ("post", "connect", '{"setings": {}}', "setings"),
        ("post", "preview", '{"settings": ' + '{"a":' * 5000, "recursion limit"),
        ("patch", "settings", "[]", "object"),
        ("patch", "settings", '{"window": 0}', "window"),
        ("put", "links", "source,target", "multipart"),
        ("get", "export?format=pdf", "", "csv"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_request_is_told_its_cause(app, method, tail, body, cause):
    app.extensions["store"].project(1).create()
    reply = app.test_client().open(f"/api/projects/1/{tail}", method=method, data=body)
    assert reply.status_code == 400 and cause in reply.json["error"]


def test_an_upload_may_exceed_the_usual_size_but_not_its_own_limit(app, monkeypatch):
    app.extensions["store"].project(1).create()
    monkeypatch.setattr(jobs, "run", lambda *_, **__: {})
    monkeypatch.setattr(work, "MAX_UPLOAD_BYTES", 10 * 2**20)
    for megabytes, code in [(9, 200), (11, 413)]:
        content, client = b" " * megabytes * 2**20, app.test_client()
        assert client.post("/api/projects/1/import", data=content).status_code == code
        assert client.put("/api/projects/1/links", data={"file": (io.BytesIO(content), "a.csv")}).status_code == code
    assert not list((app.extensions["store"].folder / "scratch").iterdir())


def test_waiting_requests_leave_threads_for_label_studio(site, server):
    project = site.project(debate(20))
    server.connect(project)
    http, refused = httpx.Client(base_url=server.url, timeout=120), []

    def wait():
        if (code := http.get(f"/api/projects/{project.id}/suspects").status_code) == 429:
            refused.append(code)
        return code

    with ThreadPoolExecutor(40) as threads, server.between_rounds(project):  # as a long round does
        replies = [threads.submit(wait) for _ in range(40)]
        until(lambda: len(refused) == 40 - work.MOST_AT_WORK)
        assert http.get("/health").is_success and http.post("/webhook", json={"project": project.id}).is_success
    assert sum(reply.result() == 200 for reply in replies) == work.MOST_AT_WORK
