"""The Learner's own promises: its graph, its labels, time, and limits."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphcue import GraphcueError, Learner
from graphcue.core.burden import Question, breaches
from graphcue.demo.debate import debate
from graphcue.settings import Settings


def learner(tasks, links=None, classes=("for", "against", "neutral"), **more):
    return Learner(tasks, links, classes=classes, embeddings="off", **more)


def edges(model):
    graph = model.round().graph
    names = [*graph.ids, *(key for _, key in graph.context)]
    return {tuple(sorted((str(names[a]), str(names[b])))) for a, b in zip(*graph.given.nonzero())}


def study(subjects=6, days=10):
    rng = np.random.default_rng(0)
    rows = [
        (f"{who}-{day}", f"s{who}", f"2024-03-{day + 1:02}", rng.random(2))
        for day in range(days)
        for who in range(subjects)
    ]
    return pd.DataFrame(rows, columns=["id", "subject", "time", "features"])


def test_links_come_from_fields_and_a_table_and_oddities_are_counted():
    cites, authors = ["[2.0, 9]", "", "3;1", None], ["Ann", "Ann, Bo", None, ["Bo"]]
    tasks = pd.DataFrame(
        {"id": list("abcd"), "n": [1, "2", " 3", 3.0], "cites": cites, "by": authors, "text": ["", "x", None, "y"]}
    )
    links = pd.DataFrame({"Source": ["1", 2, None], "Target": [2.0, "#tag", 1]})
    model = learner(tasks, links, key="n", link_to="cites", link_by=["by"])
    expected = ["a b", "a c", "c d", "Ann a", "Ann b", "Bo b", "Bo d", "#tag b"]
    assert edges(model) == {tuple(pair.split()) for pair in expected}
    counts = {"unmatched_keys": 1, "self_links": 1, "duplicate_keys": 1, "incomplete_links": 1, "empty_texts": 2}
    assert counts.items() <= model.round().graph.findings.items()
    assert sorted(model.query(10)) == list("abcd")


def test_a_link_table_that_touches_no_task_is_reported():
    found = learner(debate(20), pd.DataFrame({"source": ["x"], "target": ["y"]})).round().graph.findings
    assert (found["links"], found["unmatched_keys"]) == (0, 2)


def test_tasks_with_no_links_join_their_nearest_neighbours():
    tasks = pd.DataFrame({"id": range(4), "text": ["red apples", "blue sky", "green apples", "grey sky"]})
    assert {tuple(sorted(pair)) for pair in zip(*learner(tasks).round().graph.adjacency.nonzero())} == {(0, 2), (1, 3)}


def test_teach_take_back_add_and_query_changes_nothing():
    tasks = debate(60)
    model = learner(tasks[:40], link_by="shared_by")
    first = model.query(5)
    model.teach({})
    assert model.query(5) == first
    model.teach({first[0]: "for", first[1]: {"for": 1, "against": 3}})
    assert not set(first[:2]) & set(model.query(40))
    assert model.predict_proba().loc[first[1]].tolist() == [0.25, 0.75, 0]
    model.teach({first[0]: None, first[1]: None})
    assert model.query(5) == first
    model.teach({"m3": "for"})
    model.add(tasks[40:], pd.DataFrame({"source": ["m59"], "target": ["m3"]}))
    assert len(model.query(100)) == 59 and ("m3", "m59") in edges(model)
    assert model.query(5, among=["m3", "m59"]) == ["m59"] and model.query(5, among=[]) == []
    np.testing.assert_allclose(model.predict_proba().sum(axis=1), 1, rtol=1e-5)


def test_an_accounts_stance_is_the_mean_of_its_tasks():
    model = learner(pd.DataFrame({"id": [1, 2, 3], "by": ["x", "x,y", "y"]}), link_by="by")
    model.teach({1: "for", "2": "for", 3: "against"})
    np.testing.assert_allclose(model.context_proba().loc["by"], [[1, 0, 0], [0.5, 0.5, 0]])


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda model: model.teach({"m1": "for", "m2": "fro"}), "Unknown class 'fro'. Did you mean 'for'"),
        (lambda model: model.teach({"m1": "for", "nope": "for"}), "No task has the id 'nope'"),
        (lambda model: model.add(debate(2)), "'m0' repeats"),
        (lambda model: model.add(None, pd.DataFrame({"a": [1]})), "source and target"),
        (lambda model: model.query(-1), "0 or more"),
        (lambda model: model.fork(link_by="autor"), "Unknown link_by field"),
        (lambda model: model.fork(stratgy="random"), "Did you mean 'strategy'"),
    ],
)
def test_bad_input_names_its_cause_and_loses_nothing(act, cause):
    model = learner(debate(20))
    with pytest.raises(GraphcueError, match=cause):
        act(model)
    assert len(model.query(50)) == 20


def test_links_between_subjects_join_their_tasks_day_by_day():
    links = pd.DataFrame({"source": ["s0", "s1"], "target": ["s1", "s2"], "time": [None, "2024-03-02"]})
    model = learner(study(3, 2), links, subject="subject", time="time")
    assert edges(model) == {("0-0", "1-0"), ("0-1", "1-1"), ("1-1", "2-1")}


def test_later_tasks_links_and_labels_change_nothing_earlier():
    tasks, links = study(), pd.DataFrame({"source": ["0-1", "2-0", "s0"], "target": ["1-9", "3-1", "s1"]})
    whole, early = (
        learner(*data, subject="subject", time="time") for data in [(tasks, links), (tasks[:18], links[1:])]
    )
    whole.teach({"0-9": "neutral"})
    whole.predict_proba()
    for model in (whole, early):
        model.teach({"0-0": "for", "1-0": "against"})
    assert whole.query(6, now="2024-03-03") == early.query(6)
    pd.testing.assert_frame_equal(whole.predict_proba("2024-03-03"), early.predict_proba())


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 4), st.integers(1, 8), st.none() | st.integers(1, 4), st.sampled_from([0, 0.5, 1]))
def test_limits_are_kept_and_used_to_the_full(rest, per_day, cap, spread):
    limits = {"rest_days": rest, "per_day": per_day, "per_subject": cap, "spread": spread, "max_age_days": 0}
    model, asked = learner(study(), subject="subject", time="time", strategy="random", **limits), []
    for day in range(10):
        counts, last = Counter(who for who, _ in asked), dict(asked)
        free = [who for who in "012345" if day - last.get(who, -99) >= rest and counts[who] < (cap or 99)]
        picks = model.query(50, now=f"2024-03-{day + 1:02}")
        assert len(picks) == min(per_day, len(free)) and all(pick[0] in free and pick[2:] == str(day) for pick in picks)
        model.skip(picks[:1])
        model.teach(dict.fromkeys(picks[1:], "for"))
        asked += [(pick[0], day) for pick in picks]
    assert breaches(model.questions, model.settings) == []


def test_spread_evens_out_a_strategy_that_has_favourites():
    star = pd.DataFrame({"source": "s0", "target": [f"s{who}" for who in range(1, 6)]})

    def most_asked(spread):
        model = learner(study(), star, subject="subject", time="time", strategy="degree", max_age_days=0, spread=spread)
        for day in range(1, 11):
            model.teach(dict.fromkeys(model.query(1, now=f"2024-03-{day:02}"), "for"))
        return max(Counter(question.subject for question in model.questions).values())

    assert [a > b for a, b in pairwise([most_asked(0), most_asked(0.3), most_asked(1)])] == [True, True]


def test_breaches_are_found():
    history = [Question(1, "a", 0), Question(2, "a", 2), Question(3, "b", 2), Question(4, "c", 2), Question(5, "a", 7)]
    assert [one.task for one in breaches(history, Settings(subject="s", rest_days=3, per_day=2))] == [2, 4]
