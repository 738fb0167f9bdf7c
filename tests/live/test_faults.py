"""After each fault no annotation has changed, no Submit has failed, and the queue is back in our order."""

import gzip
import random
import resource
import shutil
import sqlite3
import textwrap
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import psutil
import pytest

from faults import Witness, kill_at_random, workers
from harness import until
from proxy import FaultyProxy


def connected(site, server, **settings):
    project = site.project()
    server.connect(project, link_by=["shared_by"], **settings)
    return project, Witness(project, server)


@pytest.mark.parametrize("prefill", [False, True], ids=["new versions", "edited in place"])
def test_sigkill_of_the_server_or_a_worker(site, own_server, prefill):
    _, witness = connected(site, own_server().start(), prefill=prefill)
    kill_at_random(witness, 4, seed=prefill)


def test_sigterm_stops_every_process_cleanly(site, own_server):
    server = own_server().start()
    connected(site, server)
    family = server.family()
    server.stop()
    assert server.process.returncode == 0
    until(lambda: not any(one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in family))


def test_two_servers_on_one_project(site, own_server):
    first = own_server().start()
    project, witness = connected(site, first)
    assert "Another graphcue server is using" in own_server().run("serve", fails=True)
    second = own_server("other").start()
    assert "another graphcue server" in second.connect(project, fails=True)
    witness.check()
    second.connect(project, "--take-over")
    assert "another graphcue server" in first.caught_up(project, state="error")["message"]
    witness.server = second
    witness.check()


@pytest.mark.parametrize("prefill", [False, True], ids=["new versions", "edited in place"])
def test_label_studio_failing_in_each_way(site, own_server, prefill):
    proxy = FaultyProxy(site.url)
    server = own_server(LABEL_STUDIO_URL=proxy.url).start()
    project, witness = connected(site, server, prefill=prefill)
    partial = [(429, 0.4), (500, 0.4), ("locked", 0.4), ("slow", 0.4), ("lost reply", 0.4)]
    for proxy.fault, proxy.share in [*partial, ("down", 1), (401, 1)]:
        proxy.hit.clear()
        witness.label(2)
        until(lambda: len(proxy.hit) >= 4)
        if proxy.share == 1:
            message = server.caught_up(project, state="error")["message"]
            assert ("Cannot reach" if proxy.fault == "down" else "refused the token") in message
            assert httpx.get(f"{server.url}/ready").status_code == 503 and httpx.get(f"{server.url}/health").is_success
            assert proxy.hit.count("GET /api/current-user/whoami") == 1  # a probe gets its answer with no second try
        proxy.fault = None
        witness.check()
    proxy.close()
    assert site.local.token not in server.log.read_text()


@pytest.mark.parametrize("prefill", [False, True], ids=["new versions", "edited in place"])
def test_the_reply_to_each_kind_of_request_is_lost(site, own_server, prefill):
    proxy = FaultyProxy(site.url)
    server = own_server(LABEL_STUDIO_URL=proxy.url).start()
    project = site.project()
    server.connect(project, webhooks=True, prefill=prefill, window=8)
    witness = Witness(project, server)
    proxy.fault, proxy.share = "lost reply", 0
    for _ in range(3):
        witness.check()
        assert max(Counter((one["task"], one["model_version"]) for one in project.predictions()).values()) == 1
    assert not server.record(project).get("failures")
    assert ("POST /api/predictions/" if prefill else "POST /api/projects//import/predictions") in proxy.hit
    server.run("disconnect", project.id)
    assert project.models()[1] == [] and "DELETE /api/webhooks//" in proxy.hit
    proxy.close()


@pytest.mark.parametrize("prefill", [False, True], ids=["new versions", "edited in place"])
def test_a_write_of_ours_that_lands_late_is_mended(site, server, prefill):
    """As when Label Studio finishes a request after we gave up on it, or were killed."""
    project, witness = connected(site, server, prefill=prefill)
    witness.check()
    late = {"task": witness.window()[-1], "model_version": project.read()["model_version"], "score": 0, "result": []}
    site.api.call("POST", "/api/predictions/", late)
    witness.check()


def test_label_studio_restarting(site, server):
    project, witness = connected(site, server)
    witness.label(2)
    site.local.stop()
    try:
        server.caught_up(project, state="error")
    finally:
        site.local.start()
    witness.label(2)
    witness.check()


def test_webhooks_lost_doubled_reordered_and_in_a_burst(site, server):
    project = site.project()
    server.connect(project, webhooks=True)
    witness = Witness(project, server)
    [hook] = site.api.call("GET", "/api/webhooks/", project=project.id)
    site.api.call("PATCH", f"/api/webhooks/{hook['id']}/", {"is_active": False})
    witness.label(3)
    witness.check()

    rounds = server.status(project)["round"]["number"]
    planted = {"task": project.window()[0], "result": project.result("for")}
    actions = ["ANNOTATION_CREATED", "ANNOTATIONS_DELETED", "TASKS_DELETED", "PROJECT_DELETED", "START_TRAINING"] * 200
    random.Random(0).shuffle(actions)
    with httpx.Client() as client, ThreadPoolExecutor(4) as threads:
        bodies = [{"action": action, "project": {"id": project.id}, "annotation": planted} for action in actions]
        assert set(threads.map(lambda body: client.post(f"{server.url}/webhook", json=body).status_code, bodies)) == {
            201
        }
    assert server.caught_up(project, 4)["round"]["number"] == rounds
    witness.check()


def test_an_answer_that_shows_up_long_after_its_stamp_is_found(site, server):
    """As when a Submit has waited for the database. Here the stamp is set back in the database."""
    project, witness = connected(site, server)
    witness.check()
    with (
        server.between_rounds(project),
        closing(sqlite3.connect(site.local.folder / "label_studio.sqlite3", timeout=30)) as database,
    ):
        witness.label()
        with database:
            database.execute("UPDATE task SET updated_at = '2020-01-01 00:00:00' WHERE project_id = ?", [project.id])
        time.sleep(3)  # the polls have seen all that there is to see
    server.caught_up(project, 2)


def test_a_corrupt_cache_and_a_deleted_data_folder(site, own_server):
    server = own_server().start()
    project = site.project()
    server.connect(project, webhooks=True, link_by=["shared_by"])
    witness = Witness(project, server)
    witness.check()
    server.stop()
    cached = [path for path in (server.folder / "cache").rglob("*") if path.is_file()]
    for path in cached:
        path.write_bytes(b"not what it was")
    assert len(cached) >= 2
    server.start()
    witness.check()

    server.folder.rename(server.folder.with_name("gone"))
    shutil.rmtree(server.folder.with_name("gone"))
    until(lambda: server.record(project).connected)
    witness.check()
    status = server.status(project)
    assert "Lost with the data folder" in status["notices"][0] and status["settings"]["link_by"] == ["shared_by"]


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_full_disk(site, own_server):
    """Every write to a file fails, in each of the server's processes."""
    server = own_server().start()
    project, witness = connected(site, server)
    witness.check()

    def limit_files(size):
        for process in server.family():
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    limit_files(0)
    witness.label(3)
    assert httpx.get(f"{server.url}/ready").status_code == 503
    limit_files(resource.RLIM_INFINITY)
    witness.check()
    assert server.status(project)["served"]["in_order"] == 5


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_what_is_past_a_limit_is_refused_under_a_memory_cap(site, own_server):
    server = own_server().start()
    project, witness = connected(site, server)
    for process in server.family():
        cap = process.memory_info().data + 400 * 2**20
        resource.prlimit(process.pid, resource.RLIMIT_DATA, (cap, resource.RLIM_INFINITY))
    with httpx.Client(base_url=server.url, timeout=60) as client:
        assert client.post("/setup", content=b" " * 9 * 2**20).status_code == 413
        assert client.post("/setup", content=b"[" * 2**20).status_code == 400
        packed = gzip.compress(b"0" * 2**24) * 200  # 3 GB in 3 MB
        files = {"links.csv.gz": (packed, "1,024 MB"), "links.json": (b"[" * 2**20, "recursion limit")}
        for name, (content, cause) in files.items():
            reply = client.put(f"/api/projects/{project.id}/links", files={"file": (name, content)})
            assert reply.status_code == 400 and cause in reply.json()["error"]
    witness.check()


def test_classes_added_and_renamed(site, server):
    project, witness = connected(site, server)
    interface = project.read()["label_config"]
    witness.label(5)
    project.change(label_config=interface.replace("</Choices>", '<Choice value="spam"/></Choices>'))
    until(lambda: "spam" in server.status(project)["classes"])
    witness.check()
    project.change(label_config=interface.replace("</Choices>", '<Choice value="junk"/></Choices>'))
    until(lambda: list(server.status(project)["classes"])[-1] == "junk")
    witness.check()


def test_tasks_deleted_mid_round_and_then_the_project(site, server):
    project, witness = connected(site, server)
    record = server.record(project)
    doomed = project.window()[3:12]
    selection = {"selectedItems": {"all": False, "included": doomed}}
    with witness.about_to_publish():
        site.api.call("POST", "/api/dm/actions/", selection, id="delete_tasks", project=project.id)
    until(lambda: server.status(project)["graph"]["tasks"] == 191)
    witness.check()
    site.api.call("DELETE", f"{project.path}/")
    assert "has no project" in server.caught_up(project, state="error")["message"]
    server.run("disconnect", project.id)
    assert not record.connected and not record.cache.exists()


def test_another_backend_on_the_project_is_left_alone(site, server, own_server):
    other = own_server().start()
    project, witness = connected(site, server)
    theirs = site.api.call("POST", "/api/ml/", {"project": project.id, "url": other.url, "title": "theirs"})
    witness.check()
    server.run("disconnect", project.id)
    assert [backend["id"] for backend in project.models()[1]] == [theirs["id"]]


def test_a_users_strategy_that_raises_hangs_or_gives_nan(site, own_server, tmp_path):
    plugin = tmp_path / "plugin"
    (plugin / "broken-1.dist-info").mkdir(parents=True)
    (plugin / "broken-1.dist-info" / "METADATA").write_text("Name: broken\nVersion: 1\n")
    names = "".join(f"{name.lower()} = broken:{name}\n" for name in ("Raises", "Hangs", "Nan"))
    (plugin / "broken-1.dist-info" / "entry_points.txt").write_text(f"[graphcue.strategies]\n{names}")
    code = """
        import time, graphcue
        class Raises(graphcue.Strategy):
            def score(self, state): return 1 / 0
        class Hangs(graphcue.Strategy):
            def score(self, state): time.sleep(3600)
        class Nan(graphcue.Strategy):
            def score(self, state): return state.candidates * float("nan")
    """
    (plugin / "broken.py").write_text(textwrap.dedent(code))
    server = own_server(PYTHONPATH=str(plugin), GRAPHCUE_ROUND_SECONDS="4").start()
    project, witness = connected(site, server)
    for name, cause in [("raises", "ZeroDivisionError"), ("hangs", "ran for over 4 s"), ("nan", "not NaN")]:
        server.set(project, strategy=name)
        witness.check()
        status = server.status(project)
        assert cause in status["notices"][0] and status["strategy"] == "auto"


def test_more_busy_projects_than_workers(site, own_server):
    server = own_server(GRAPHCUE_WORKERS="2", GRAPHCUE_IDLE_SECONDS="3").start()
    witnesses = [connected(site, server)[1] for _ in range(4)]
    for witness in witnesses * 2:
        witness.label()
        until(lambda: len(workers(server)) <= 2, seconds=1)  # an ended one takes a moment to go
    for witness in witnesses:
        witness.check()
    until(lambda: not workers(server))
