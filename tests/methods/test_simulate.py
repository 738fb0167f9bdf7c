import json
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from graphcue import GraphcueError
from graphcue.cli.experiments import simulate
from graphcue.core import embeddings
from graphcue.demo.debate import debate
from graphcue.executor import open_executor
from graphcue.settings import Settings
from graphcue.simulate import runs
from graphcue.simulate.compare import labels_saved
from graphcue.simulate.generate import planted
from graphcue.simulate.pool import Labeled, replay
from graphcue.simulate.verdict import recommend

TASKS, LINKS = planted(90, seed=0)
DATA = Labeled.of(TASKS, LINKS)
QUICK = {"strategy": "random", "model": "relational"}
JOBS = [{"settings": {"seed": seed}, "budgets": [10, 40], "batch": 1} for seed in range(12)]


def asked(executor, jobs=JOBS, journal=None):
    return [run["asked"] for run in runs.run_all(replay, DATA, QUICK, jobs, executor, journal)]


def test_replay_hides_the_labels_and_leaves_out_unknown_ones():
    data = Labeled.of(TASKS.assign(label=TASKS.label.where(TASKS.id % 3 > 0)), LINKS)
    learner = data.learner(**QUICK)
    run = replay(learner, data.truth, [20, 5], 4)
    assert "label" not in learner.pool.tasks and len(run["asked"]) == 20 and all(task % 3 for task in run["asked"])
    left = data.truth.drop(run["asked"])
    assert run["accuracy"][1] == pytest.approx((learner.predict_proba().idxmax(axis=1)[left.index] == left).mean())


def test_noise_makes_that_share_of_the_answers_wrong():
    learner = DATA.learner(**QUICK)
    ids = replay(learner, DATA.truth, [80], 80, noise=0.3)["asked"]
    assert (learner.predict_proba().idxmax(axis=1) != DATA.truth)[ids].mean() == pytest.approx(0.3, abs=0.12)


def test_labels_saved_of_worked_examples():
    budgets, random = [10, 20, 30], np.array([0.4, 0.5, 0.6])
    assert labels_saved(budgets, np.array([0.5, 0.7, 0.8]), random) == pytest.approx(15)
    assert labels_saved(budgets, np.array([0.9, 0.5, 0.7]), random) == pytest.approx(5)
    assert labels_saved(budgets, random, random) == 0
    assert labels_saved(budgets, random - 0.1, random) is None


@pytest.mark.parametrize(
    ("ours", "start"),
    [
        ([0.71, 0.59, 0.8], "Use ours: +10.0"),
        ([0.8, 0.4, 0.75], "The difference is within noise"),
        ([0.41, 0.29, 0.5], "Use random"),
    ],
)
def test_the_recommendation_follows_the_paired_differences(ours, start):
    assert recommend({"random": [0.6, 0.5, 0.7], "ours": ours}, "random", "F1").startswith(start)


def test_one_seed_recommends_nothing():
    assert recommend({"random": [0.1], "ours": [0.9]}, "random", "F1").startswith("No recommendation")


def test_the_command_writes_a_report_in_which_data_stays_text(tmp_path, capsys):
    names = np.array(["<script>alert(1)</script>", 'b" onload="x', "c"])
    TASKS.assign(label=names[TASKS.label]).to_json(tmp_path / "tasks.jsonl", orient="records", lines=True)
    LINKS.to_csv(tmp_path / "edges.csv", index=False)
    simulate(tmp_path, strategies=["degree,Entropy"], models=["relational"], seeds=2, output=tmp_path / "o", workers=1)
    results, page = json.loads((tmp_path / "o/results.json").read_text()), (tmp_path / "o/report.html").read_text()
    assert list(results["methods"]) == [f"{name} with relational" for name in ("degree", "entropy", "random")]
    assert np.shape(results["methods"]["random with relational"]["macro_f1"]) == (2, 5)
    assert results["recommendation"] in capsys.readouterr().out and results["recommendation"] in page
    assert "&lt;script&gt;" in page and not re.search(r'<script|" onload|https?://|\bnan\b', page)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"strategies": ["perball"]}, "Did you mean 'perbal'"),
        ({"budgets": "5,90"}, "from 1 to 89"),
        ({"label": "id2"}, "Unknown column"),
        ({"label": "features"}, "one class for each task"),
        ({"project": 3}, "either"),
        ({"pairs": ["per_day=2", "model=relational"], "strategies": ["random"]}, "limits"),
    ],
)
def test_bad_options_are_refused_with_the_cause(tmp_path, options, cause):
    TASKS.to_json(tmp_path / "tasks.jsonl", orient="records", lines=True)
    with pytest.raises(GraphcueError, match=cause):
        simulate(tmp_path / "tasks.jsonl", output=tmp_path, workers=1, **options)


def test_a_project_is_replayed_with_its_own_key(tmp_path, monkeypatch):
    tasks = TASKS.assign(id=TASKS.id + 1000, key=TASKS.id, label=TASKS.label.where(TASKS.id < 25))
    monkeypatch.setattr("graphcue.export.labeled_project", lambda _: (tasks, LINKS, [0, 1, 2], {"key": "key"}))
    simulate(project=7, strategies=["degree"], models=["relational"], seeds=1, output=tmp_path, workers=1)
    results = json.loads((tmp_path / "results.json").read_text())
    assert (
        results["budgets"] == [5, 10, 15, 20] and max(results["methods"]["degree with relational"]["asked"][0]) < 1025
    )
    assert " 0 links" not in (tmp_path / "report.html").read_text()


def test_an_interrupted_simulation_resumes_unless_the_data_changed(tmp_path):
    class Counting(ThreadPoolExecutor):
        submitted = 0

        def submit(self, *arguments):
            self.submitted += 1
            return super().submit(*arguments)

    journal, executor = tmp_path / "runs.jsonl", Counting(1)
    whole = asked(executor, JOBS[:3], journal)
    journal.write_bytes(journal.read_bytes()[:-20])
    assert asked(executor, JOBS[:3], journal) == whole and executor.submitted == 3 + 1
    runs.run_all(replay, Labeled.of(TASKS, LINKS[1:]), QUICK, JOBS[:1], executor, journal)
    assert executor.submitted == 5


@pytest.fixture(scope="module")
def expected():
    with open_executor(1) as executor:
        return asked(executor)


def test_processes_give_the_same_runs(expected):
    with open_executor(2) as executor:
        assert executor.submit(os.getpid).result() != os.getpid()
        assert asked(executor) == expected


@pytest.fixture
def cluster():
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, scheduler_port=0, **loopback) as scheduler:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address, "--no-nanny"]
        command += ["--nthreads=1", "--host=127.0.0.1", "--dashboard-address=127.0.0.1:0", "--no-dashboard"]
        workers = {name: subprocess.Popen([*command, f"--name={name}"], stderr=subprocess.DEVNULL) for name in "ab"}
        try:
            scheduler.wait_for_workers(2, timeout=120)
            yield scheduler, workers
        finally:
            for worker in workers.values():
                worker.kill()
                worker.wait()


def test_a_cluster_finishes_the_runs_of_a_killed_worker(cluster, expected):
    scheduler, workers = cluster
    with open_executor(cluster=scheduler.scheduler_address) as executor, ThreadPoolExecutor(1) as background:
        result = background.submit(asked, executor)
        while not (busy := [one.name for one in list(scheduler.scheduler.workers.values()) if one.processing]):
            assert not result.done(), result.result()
            time.sleep(0.005)
        workers[busy[0]].kill()
        assert workers[busy[0]].wait() == -signal.SIGKILL and not result.done()
        assert result.result(timeout=120) == expected


def test_texts_are_embedded_once_on_the_cluster_and_travel_with_the_runs(cluster, tmp_path, monkeypatch):
    tasks, settings = debate(30), Settings.of({"embeddings": "on"})
    monkeypatch.setattr(embeddings, "SHARD", {"text": 10})
    with open_executor(cluster=cluster[0].scheduler_address) as executor:
        packed = embeddings.Embeddings(tmp_path / "ours", executor=executor).packed(tasks, settings)
    assert embeddings._text_model.cache_info().currsize == 0  # this process never loaded the model
    shutil.rmtree(tmp_path / "ours")
    vectors = pickle.loads(pickle.dumps(packed)).of(tasks[5:], settings)["meaning"]
    assert vectors.shape == (25, 384) and vectors.any(1).all() and not (tmp_path / "ours").exists()


def test_a_bad_cluster_address_is_named():
    pytest.importorskip("distributed")
    with pytest.raises(GraphcueError, match="No Dask scheduler"), open_executor(cluster="nonsense://"):
        pass
