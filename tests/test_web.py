"""The HTTP side's guards and the backend protocol, with no Label Studio behind it."""

import json
import select
import socket
import subprocess
import sys

import pytest

from graphcue.environment import Environment
from graphcue.errors import GraphcueError
from graphcue.server import serve
from graphcue.store import Store
from graphcue.studio.images import ImageReader
from graphcue.web.app import create_app

ADMIN = ("admin", "a long password")
PROTOCOL = {"/setup", "/predict", "/webhook", "/train", "/validate", "/versions", "/job_status", "/delete"}
PROTOCOL |= {"/duplicate_model"}


def client_for(folder, **variables):
    store = Store(folder)
    for project in (1, 2):
        store.project(project).create()
    return create_app(Environment(MODEL_DIR=folder, **variables)).test_client(), store


@pytest.fixture
def guarded(tmp_path):
    return client_for(tmp_path, BASIC_AUTH_USER=ADMIN[0], BASIC_AUTH_PASS=ADMIN[1])


@pytest.fixture
def local(tmp_path):
    return client_for(tmp_path)


def every_route(client):
    urls = client.application.url_map.bind("localhost")
    for rule in client.application.url_map.iter_rules():
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            yield (
                method,
                urls.build(rule.endpoint, dict.fromkeys(rule.arguments, 1), method) if rule.arguments else rule.rule,
            )


def test_with_a_credential_only_health_is_open(guarded):
    client, _ = guarded
    open_to_all = {
        path for method, path in every_route(client) if client.open(path, method=method).status_code not in (401, 403)
    }
    assert open_to_all == {"/health"}


@pytest.mark.parametrize(
    ("purpose", "opens"), [("protocol", PROTOCOL), ("webhook", {"/webhook", "/train"}), ("why", set())]
)
def test_a_secret_kept_in_label_studio_opens_nothing_else(guarded, purpose, opens):
    client, store = guarded
    secret = ("project-1", store.secret(purpose, 1))
    replies = {(method, path): client.open(path, method=method, auth=secret) for method, path in every_route(client)}
    assert {path for (_, path), reply in replies.items() if reply.status_code not in (401, 403)} == opens | {"/health"}
    assert client.post("/predict", json={"project": "2.1", "tasks": []}, auth=secret).status_code in (401, 403)
    assert client.post("/webhook", auth=("project-2", secret[1])).status_code == 401


def test_guessing_the_password_is_slowed_but_label_studio_still_gets_through(guarded, monkeypatch):
    client, store = guarded
    monkeypatch.setattr("graphcue.web.guard.time.time", lambda: 0)
    assert client.get("/metrics", auth=ADMIN).status_code == 200
    codes = [client.get("/metrics", auth=("admin", f"guess {number}")).status_code for number in range(32)]
    assert codes == [401] * 30 + [429] * 2
    assert client.post("/webhook", auth=("project-1", store.secret("webhook", 1))).status_code == 201


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example:9090"},
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_on_loopback_another_web_page_gets_nothing(local, headers):
    client, _ = local
    answered = {
        path
        for method, path in every_route(client)
        if client.open(path, method=method, headers=headers).status_code != 403
    }
    assert answered <= {"/health", "/", "/static/1"}
    assert client.get("/metrics").status_code == 200


def test_a_forged_setup_changes_no_setting_and_connects_no_project(local):
    client, store = local
    for project in (1, 3):
        body = {
            "project": f"{project}.1",
            "extra_params": "strategy=random",
            "hostname": "http://other.example",
            "access_token": "x",
        }
        assert client.post("/setup", json=body).status_code == 200
    assert store.projects() == [1, 2] and store.project(1).settings.strategy == "auto"


def test_a_refusal_reaches_label_studio_as_plain_text(local):
    reply = local[0].post("/setup", json={"project": "1.1", "extra_params": json.dumps({"<b>é\r\nX: y": 1})})
    assert reply.status.startswith("400 Unknown setting") and not set("<>é\r\n") & set(reply.status)


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"x" * (9 * 2**20), 413, "larger than 8 MB"),
        (b"[" * 100_000, 400, "not valid JSON"),
        (b"[]", 400, "JSON object"),
        (b'{"project": "99999999999999999999999.1"}', 400, "names no project"),
        (json.dumps({"project": "1.1", "extra_params": "x" * 30_000}), 400, "longer than 20,000"),
        (json.dumps({"project": "1.1", "extra_params": '{"filter":' + "[" * 9000}), 400, "not valid JSON"),
        (
            json.dumps({"project": "1.1", "schema": '<!DOCTYPE a [<!ENTITY b "c">]><View>&b;</View>'}),
            400,
            "plain, valid XML",
        ),
        (json.dumps({"project": "1.1", "schema": "<View>" * 5000 + "</View>" * 5000}), 400, "nested more than 100"),
    ],
    ids=range(8),
)
def test_what_is_past_a_limit_is_refused_with_its_cause(local, body, status, cause):
    reply = local[0].post("/setup", data=body)
    assert reply.status_code == status and cause in reply.json["error"]


def test_predict_answers_before_the_first_round(local):
    reply = local[0].post("/predict", json={"project": "1.1", "tasks": [{"id": 5}, {}]})
    assert [(one["result"], one["score"]) for one in reply.json["results"]] == [([], 1.0)] * 2


def test_it_will_not_listen_beyond_loopback_without_a_credential(tmp_path):
    with pytest.raises(GraphcueError, match="set BASIC_AUTH_USER"):
        serve(Environment(MODEL_DIR=tmp_path), "0.0.0.0", 9090)


@pytest.mark.parametrize(
    "address",
    [
        "file://{secret}",
        "{secret}",
        "http://127.0.0.1:{other}/a.png",
        "/api/projects/1/next",
        "/data/upload/../../api/users",
        "/data/upload/%2e%2e/x",
        "http://127.0.0.1:{port}@127.0.0.1:{other}/data/upload/a.png",
    ],
)
def test_task_data_cannot_make_us_fetch_other_hosts_or_read_files(tmp_path, address):
    (secret := tmp_path / "secret.png").write_text("private")
    with socket.create_server(("127.0.0.1", 0)) as ours, socket.create_server(("127.0.0.1", 0)) as other:
        port = ours.getsockname()[1]
        env = Environment(LABEL_STUDIO_URL=f"http://127.0.0.1:{port}", LABEL_STUDIO_API_KEY="token")
        with pytest.raises(GraphcueError, match="is not a file in Label Studio"):
            ImageReader(env, 1)(address.format(secret=secret, port=port, other=other.getsockname()[1]))
        assert select.select([ours, other], [], [], 0)[0] == []


def test_the_web_process_and_help_load_no_heavy_library():
    code = "import sys, graphcue.cli, graphcue.web.app; print({'torch', 'pandas', 'sklearn'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "set()"
