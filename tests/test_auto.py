import numpy as np
import pandas as pd
import pytest

from graphcue import Learner
from graphcue.core import view_store, views
from graphcue.core.suspects import suspects
from graphcue.demo.debate import debate
from graphcue.simulate.generate import planted
from graphcue.simulate.pool import Labeled, replay

TEXTS = ["red apple pie", "green apple tart", "fast red car", "slow green car"]


@pytest.mark.parametrize("count", [1, 2, 3, 12])
@pytest.mark.parametrize("content", [None, "text", "number"])
@pytest.mark.parametrize("linked", [False, True])
def test_tiny_and_bare_pools_are_served_to_the_end(count, content, linked):
    tasks = pd.DataFrame({"id": [f"t{n}" for n in range(count)]})
    if content == "text":
        tasks["text"] = [TEXTS[n % 4] for n in range(count)]
    if content == "number":
        tasks["features"] = np.arange(count, dtype=float)
    links = pd.DataFrame({"source": ["t0", f"t{count - 1}"], "target": "account"}) if linked else None
    learner = Learner(tasks, links, classes=["a", "b", "c"], embeddings="off")
    for taught in range(count):
        picks = learner.query(20)
        assert len(set(picks)) == count - taught
        assert np.allclose(learner.predict_proba().sum(axis=1), 1, atol=1e-4)
        learner.teach({picks[0]: "aab"[taught % 3]})
    assert learner.query(5) == []


def taught(tasks, links, count, **settings):
    data = Labeled.of(tasks, links)
    learner = data.learner(embeddings="off", **settings)
    return learner, data.truth, replay(learner, data.truth, [count], 10)["accuracy"][0]


def test_the_labels_show_which_kind_of_link_to_trust():
    tasks, links = planted(600, seed=0, degree=10, signal=0.1)
    tasks["cites"] = tasks["id"].map(links.groupby("source")["target"].agg(list))
    tasks["noise"] = np.random.default_rng(0).integers(600, size=(600, 5)).tolist()
    learner, _, accuracy = taught(tasks, None, 60, link_to=["cites", "noise"])
    trust = learner.trust()
    assert trust["links: cites"] > 3 * trust["links: noise"] and sum(trust.values()) == pytest.approx(1)
    assert accuracy > 0.85


def test_misleading_links_do_not_hurt():
    tasks, _ = planted(600, seed=0, signal=0.7)
    others = planted(600, seed=1)[1]  # communities, but of another graph
    assert taught(tasks, others, 60)[2] > taught(tasks, None, 60)[2] - 0.03


def test_a_rare_class_is_found_early():
    tasks, links = planted(1000, seed=0, degree=10, homophily=0.95)
    rare = pd.DataFrame({"id": range(1000, 1030), "label": 3, "features": list(np.full((30, 16), 1.5))})
    ties = pd.DataFrame(np.random.default_rng(0).integers(1000, 1030, (150, 2)), columns=["source", "target"])
    learner = Labeled.of(pd.concat([tasks, rare]), pd.concat([links, ties])).learner()
    assert set(learner.query(12)) & set(rare["id"])  # random picks would miss it seven times in ten


def test_rare_classes_that_the_links_do_not_show_are_sought_in_the_content():
    def classes_found(seed):
        tasks, links = planted(900, seed=seed, degree=10, signal=0.1)
        vectors, rare = np.stack(tasks["features"]), np.arange(60) // 20
        vectors[:60] = 0.3 * vectors[:60] + np.random.default_rng(seed).standard_normal((3, 16))[rare]
        data = Labeled.of(tasks.assign(features=list(vectors), label=np.r_[3 + rare, tasks["label"][60:]]), links)
        return data.truth[replay(data.learner(), data.truth, [12], 6)["asked"]].nunique()

    assert np.mean([classes_found(seed) for seed in range(8)]) > 5.3  # of 6; it is 5.0 without the search


def test_copies_do_not_fill_the_window():
    tasks = debate(300)
    first = Learner(tasks, classes=["for", "against"], link_by=["shared_by"], embeddings="off").query(1)
    copies = pd.concat([tasks[tasks["id"] == first[0]]] * 50).assign(id=[f"copy{n}" for n in range(50)])
    learner = Learner(pd.concat([tasks, copies]), classes=["for", "against"], link_by=["shared_by"], embeddings="off")
    assert sum(task.startswith("copy") for task in learner.query(20)) <= 2


def test_confidence_is_near_accuracy():
    learner, _, accuracy = taught(*planted(1500, seed=2, homophily=0.6), 150)
    confidence = learner.predict_proba().max(axis=1)
    assert accuracy < 0.95 and confidence[confidence < 1].mean() == pytest.approx(accuracy, abs=0.06)


def test_rare_words_vote_but_not_with_a_tasks_own_label():
    rng = np.random.default_rng(0)
    classes, cues = rng.choice(["a", "b"], 600), rng.integers(600, size=1800)
    filler = [" ".join(f"w{word}" for word in rng.integers(150, size=12)) for _ in cues]
    tasks = pd.DataFrame({"id": range(1800), "text": [f"cue{cue} {words}" for cue, words in zip(cues, filler)]})

    def accuracy_and_confidence(labels):
        learner = Learner(tasks, classes=["a", "b"], embeddings="off")
        learner.teach(dict(enumerate(labels[:1200])))
        proba = learner.predict_proba()[1200:]
        return (proba.idxmax(axis=1) == labels[1200:]).mean(), proba.max(axis=1).mean()

    assert accuracy_and_confidence(classes[cues])[0] > 0.85
    assert accuracy_and_confidence(rng.choice(["a", "b"], 1800))[1] < 0.6


def test_a_subjects_own_answers_are_remembered():
    days = pd.date_range("2024-03-01", periods=8).strftime("%Y-%m-%d")
    tasks = pd.DataFrame([(f"{who}_{day}", who, day) for day in days for who in range(20)], columns=["id", "who", "on"])
    tasks["features"] = list(np.random.default_rng(0).standard_normal((160, 4)))
    truth = pd.Series(np.where(tasks["who"] % 2, "a", "b"), tasks["id"])
    learner = Learner(tasks, classes=["a", "b"], subject="who", time="on")
    learner.teach(truth[:60].to_dict())
    assert (learner.predict_proba().idxmax(axis=1) == truth)[-20:].all()


def test_subjects_who_never_answered_get_what_most_have_answered_lately():
    rng, days = np.random.default_rng(0), pd.date_range("2024-03-01", periods=20).strftime("%Y-%m-%d")
    tasks = pd.DataFrame([(f"{who}_{day}", who, day) for day in days for who in range(40)], columns=["id", "who", "on"])
    tasks["features"] = list(rng.standard_normal((800, 4)))
    share_of_a = np.where(tasks["on"] < days[14], 0.85, 0.15)
    truth = pd.Series(np.where(rng.random(800) < share_of_a, "a", "b"), tasks["id"])
    learner, never_asked = Learner(tasks, classes=["a", "b"], subject="who", time="on"), tasks["who"].to_numpy() >= 20
    learner.teach(truth[~never_asked].to_dict())
    by_day = learner.predict_proba()["a"][never_asked].to_numpy().reshape(20, 20)
    assert by_day[13].min() > 0.6 and by_day[19].max() < 0.4


def test_flipped_labels_are_the_first_suspects():
    data = Labeled.of(*planted(600, seed=0, degree=10, homophily=0.95))
    learner, flipped = data.learner(), {7, 30, 55, 90}
    learner.teach({task: str((int(label) + (task in flipped)) % 3) for task, label in data.truth[:120].items()})
    assert {task for task, _, _ in suspects(learner.round(), 4)} == flipped


def test_views_come_back_from_disk_and_new_tasks_are_folded_in(tmp_path, monkeypatch):
    tasks, links = planted(2020, seed=0)
    old, encoded = (links < 2000).all(axis=1), []
    monkeypatch.setattr(view_store, "FOLD_FROM", 1000)
    monkeypatch.setattr(view_store, "encode", lambda *arguments: encoded.append(1) or views.encode(*arguments))
    data = Labeled.of(tasks[:2000], links[old])
    first, second = data.learner(), data.learner()
    first.pool.cache = second.pool.cache = tmp_path
    assert first.query(20) == second.query(20) and len(encoded) == 1
    second.teach(data.truth[:100].to_dict())
    second.add(tasks[2000:].drop(columns="label"), links[~old])
    guesses = second.predict_proba().idxmax(axis=1)[2000:].astype(int)
    assert (guesses.to_numpy() == tasks["label"][2000:]).mean() >= 0.8 and len(encoded) == 1
