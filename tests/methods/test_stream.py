import json
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from graphcue import GraphcueError
from graphcue.cli.experiments import stream
from graphcue.core.days import date_of
from graphcue.simulate.pool import Labeled
from graphcue.simulate.stream import replay_days
from graphcue.simulate.study import correlations, subject_centralities

SUBJECTS, DAYS = 15, 9
DAILY = {"subject": "subject", "time": "time", "per_day": 3, "epochs": 1}
FIRST_DAY = 20_500  # in 2026: as a bare number it would pass for a spreadsheet's date


def generated_study(seed):
    rng = np.random.default_rng(seed)
    tasks = pd.DataFrame({"subject": np.tile([f"<b>{n}" for n in range(SUBJECTS)], DAYS)})
    tasks["time"] = np.repeat([str(date_of(FIRST_DAY + day)) for day in range(DAYS)], SUBJECTS)
    tasks["id"], tasks["label"] = tasks.subject + " " + tasks.time, rng.integers(2, size=len(tasks))
    tasks["features"] = list(rng.standard_normal((len(tasks), 3)) + tasks[["label"]].to_numpy())
    return tasks, pd.DataFrame({"source": tasks.subject, "target": rng.permutation(tasks.subject), "time": tasks.time})


def run(tasks, links, ask=True, **settings):
    data = Labeled.of(tasks, links)
    learner = data.learner(**DAILY | settings)
    return replay_days(learner, data.truth, warm_up=2, held_out=0.2, gap=3, ask=ask), learner


@pytest.mark.parametrize(
    ("strategy", "model"), [("auto", "auto"), ("grail", "gat"), ("perbal", "gcn"), ("graphpartfar", "iterative")]
)
def test_changing_later_days_changes_nothing_earlier(strategy, model):
    def until(day, result):
        return result["scores"][: day - 2], [asked for asked in result["questions"] if asked[1] < FIRST_DAY + day]

    first, other, cut = generated_study(0), generated_study(1), 6 * SUBJECTS
    other[0]["features"] *= 50
    newcomer = other[0].tail(1).assign(id="new", subject="newcomer", label=None)
    tasks, links = (pd.concat([early[:cut], late[cut:]]) for early, late in zip(first, other))
    same, changed = (
        run(*data, strategy=strategy, model=model)[0] for data in (first, (pd.concat([tasks, newcomer]), links))
    )
    np.testing.assert_equal(until(6, same), until(6, changed))
    assert same["questions"] != changed["questions"] or same["scores"][-1][1][:3] != changed["scores"][-1][1][:3]


def test_each_group_is_scored_on_its_own_tasks():
    tasks, links = generated_study(0)
    result, learner = run(tasks, links, strategy="random", model="iterative")
    today = tasks.tail(SUBJECTS).set_index("subject")
    yesterday, last = ({who for who, on in result["questions"] if on == day} for day in result["days"][-2:])

    def accuracy(who, learner):
        guesses = learner.round().proba[-SUBJECTS:].argmax(1)
        return pytest.approx((today.label == guesses)[sorted(who)].mean(), abs=1e-4)

    pool, morning = set(result["subjects"]), learner.fork()
    morning.teach(dict.fromkeys(today.id))
    groups = [(last, learner), (pool - last, learner), (pool - yesterday, morning), (set(today.index) - pool, learner)]
    assert [scores[0] for scores in result["scores"][-1]] == [accuracy(*group) for group in groups]
    taught = tasks.subject[learner.round().labels.tasks]
    assert set(taught) == pool and len(pool) == 12 and len(taught) == 2 * 12 + 7 * 3


def test_limits_and_no_active_learning():
    data, settings = generated_study(0), {"strategy": "degree", "model": "relational"}
    assert run(*data, **settings)[0]["burden"]["over_exertion"] > 0
    rested = run(*data, **settings, rest_days=3)[0]["burden"]
    assert (rested["questions"], rested["over_exertion"]) == (21, 0)
    assert run(*data, **settings, ask=False)[0]["questions"] == []


def test_burden_against_the_centralities_of_a_star_with_a_tail():
    tasks, network = generated_study(0)[0][:5], nx.Graph([(0, 1), (0, 2), (0, 3), (3, 4)])
    links = pd.DataFrame([[f"<b>{end}" for end in link] for link in network.edges], columns=["source", "target"])
    central = subject_centralities(Labeled.of(tasks, links).learner(**DAILY).round().graph)
    assert central.shape == (5, 8)
    assert central.loc["<b>0", ["degree", "betweenness", "closeness", "harmonic"]].tolist() == pytest.approx(
        [3 / 4, 5 / 6, 4 / 5, 3.5]
    )
    questions = [[f"<b>{who}", day * (4 - count)] for who, count in network.degree for day in range(count)]
    found = correlations([{"questions": questions, "subjects": list(central.index)}], central)
    assert (found["questions"]["degree"], found["gap"]["degree"]) == pytest.approx((1, -1))


@pytest.mark.parametrize("linked", [True, False])
def test_the_command_writes_a_report(tmp_path, linked):
    tasks, links = generated_study(0)
    tasks.to_json(tmp_path / "tasks.jsonl", orient="records", lines=True)
    links[: None if linked else 0].to_csv(tmp_path / "edges.csv", index=False)
    options = {"models": ["relational"], "strategies": ["grail"], "output": tmp_path / "out", "workers": 1}
    stream(tmp_path, per_day=2, bootstraps=2, pairs=["rest_days=2"], **options)
    results, page = json.loads((tmp_path / "out/results.json").read_text()), (tmp_path / "out/report.html").read_text()
    assert {name: one["burden"]["questions"] for name, one in results["methods"].items()} == {
        "grail with relational": 6,
        "none with relational": 0,
    }
    assert "&lt;b&gt;" in page and not re.search(r"<b>|\bnan\b", page) and ("Spearman" in page) == linked
    with pytest.raises(GraphcueError, match="past the warm-up"):
        stream(tmp_path, warm_up=DAYS, **options)
