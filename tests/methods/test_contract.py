"""What every registered strategy and model must do, ours and a user's alike."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from graphcue import Learner, registry
from graphcue.simulate.generate import planted

CLASSES = [0, 1, 2]
METHODS = [
    *(
        {"strategy": name, "model": "auto" if name == "auto" else "textbook_gcn"}
        for name in registry.registered("strategy")
    ),
    *({"strategy": "perbal", "model": name} for name in registry.registered("model")),  # it uses most of a model
    *({"strategy": "coreset", "model": name} for name in registry.registered("model")),  # and this one the rest
]
TASKS, LINKS = planted(40, seed=0, signal=1)
SHARES = pd.DataFrame(
    {"source": TASKS.id, "target": [f"account {label}-{n % 2}" for n, label in enumerate(TASKS.label)]}
)
LABELS = dict(zip(TASKS.id[:9], TASKS.label))
PLAIN = TASKS[["id"]]
CASES = {
    "usual": (TASKS, LINKS, LABELS),
    "no labels": (TASKS, LINKS, {}),
    "one class seen": (TASKS, LINKS, dict.fromkeys(range(4), 1)),
    "no links": (TASKS, None, LABELS),
    "no content": (PLAIN, LINKS, LABELS),
    "neither": (PLAIN, None, LABELS),
    "neither, and no labels": (PLAIN, None, {}),
    "isolated tasks": (PLAIN, LINKS[:12], LABELS),
    "context nodes": (TASKS, SHARES, LABELS),
    "all alike": (PLAIN.assign(text="the same words", features=1.0), None, LABELS),
    "one task": (TASKS[:1], None, {}),
    "two tasks": (TASKS[:2], SHARES[:2], {0: 2}),
    "three tasks": (PLAIN[:3], pd.DataFrame({"source": [0], "target": [1]}), {0: 0, 2: 1}),
    "all labeled": (TASKS[:3], None, {0: 0, 1: 1, 2: 2}),
    "several": (TASKS, LINKS, {0: [0, 1], 1: [2], 2: [], 3: [0, 1, 2]}),
    "votes": (TASKS, LINKS, {0: {0: 2, 1: 1}, 1: {2: 1}, 2: {1: 1, 2: 1}, 3: {0: 3}}),
}

pytestmark = [
    pytest.mark.parametrize("method", METHODS, ids=lambda method: "+".join(method.values())),
    pytest.mark.filterwarnings("error::RuntimeWarning"),
]


@cache
def untaught(case):
    tasks, links, _ = CASES[case]
    answers = "several" if case == "several" else "one"
    return Learner(tasks, links, classes=CLASSES, answers=answers, embeddings="off", epochs=1, perturbations=(1, 1, 1))


def taught(case, method):
    learner = untaught(case).fork(**method)
    learner.teach(CASES[case][2])
    return learner


@pytest.mark.parametrize("case", CASES)
def test_picks_are_distinct_unlabeled_tasks_with_reasons(method, case):
    learner, (tasks, _, labels) = taught(case, method), CASES[case]
    unlabeled = set(tasks.id) - set(labels)
    picks = learner.explain(4)
    assert len({pick.id for pick in picks} & unlabeled) == len(picks) == min(4, len(unlabeled))
    assert all(pick.reason.endswith(".") for pick in picks)
    assert sorted(learner.query(100)) == sorted(unlabeled)  # a pool smaller than the batch
    proba = learner.predict_proba()
    assert proba.shape == (len(tasks), 3) and proba.min().min() >= 0 and proba.max().max() <= 1 + 1e-5
    if case != "several":
        assert np.allclose(proba.sum(axis=1), 1, atol=1e-4)


def test_the_same_seed_gives_the_same_picks_and_a_query_changes_nothing(method):
    first, second = taught("usual", method), taught("usual", method)
    picks = first.query(5)
    assert sorted(first.query(5, among=[0, 20, 21, 22])) == [20, 21, 22]
    assert first.query(5) == picks == second.query(5)
    for learner in first, second:
        learner.teach({picks[0]: 1})
    assert first.query(5) == second.query(5)


@pytest.mark.parametrize("columns", [["id"], ["id", "features"]], ids=["no content", "numbers"])
def test_tasks_may_arrive_between_rounds(method, columns):
    early = LINKS.max(axis=1) < 25
    learner = Learner(TASKS[columns][:25], LINKS[early], classes=CLASSES, epochs=1, **method)
    learner.teach(LABELS)
    learner.teach(dict.fromkeys(asked := learner.query(2), 0))
    learner.add(TASKS[columns][25:], pd.concat([LINKS[~early], SHARES[:5]]))
    learner.teach({0: None})
    assert set(learner.query(40)) == set(TASKS.id) - set(asked) - set(LABELS) | {0}
