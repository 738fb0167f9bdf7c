import json
import re
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch

from graphcue import GraphcueError, Learner, registry
from graphcue.cli.experiments import train_gpa
from graphcue.core.arrays import Sparse
from graphcue.core.communities import communities, partitions
from graphcue.core.propagation import node_inputs, normalised
from graphcue.core.strategies import anrmab, diffusal, gpa, greedy, rim
from graphcue.simulate.generate import planted
from graphcue.simulate.pool import Labeled

DATA = Labeled.of(*planted(120, seed=0))


def taught(count=12, **settings):
    learner = DATA.learner(**{"model": "relational", **settings})
    learner.teach(DATA.truth[:count].to_dict())
    return learner


def caves(**settings):
    """Six cliques of ten in a ring, each with content of its own."""
    links = pd.DataFrame(nx.connected_caveman_graph(6, 10).edges, columns=["source", "target"])
    features = np.eye(6).repeat(10, 0) + 0.1 * np.random.default_rng(0).standard_normal((60, 6))
    tasks = pd.DataFrame({"id": range(60), "features": list(features)})
    return Learner(tasks, links, classes=[0, 1, 2], model="relational", **settings)


@pytest.mark.parametrize("batch", [1, 3])
@pytest.mark.parametrize("strategy", ["coreset", "featprop", "rim", "diffusal"])
def test_covering_strategies_visit_every_clique_before_any_twice(strategy, batch):
    learner, asked = caves(strategy=strategy), []
    while len(asked) < 6:
        asked += (picks := learner.query(batch))
        learner.teach({task: task // 20 for task in picks})
    assert sorted(task // 10 for task in asked) == list(range(6))


@pytest.mark.parametrize("strategy", ["graphpart", "graphpartfar"])
def test_graphpart_shares_the_labels_evenly_among_parts_made_of_whole_cliques(strategy):
    learner = caves(strategy=strategy)
    parts = learner.round().graph.derived(partitions)[-1]
    assert parts.max() > 0 and (parts.reshape(6, 10).std(1) == 0).all()
    learner.teach(dict.fromkeys(first := learner.query(1), 0))
    assert set(np.bincount(parts[first + learner.query(2 * parts.max() + 1)])) == {2}


@pytest.mark.parametrize(
    ("strategy", "measure"),
    [("degree", nx.degree_centrality), ("pagerank", nx.pagerank), ("betweenness", nx.betweenness_centrality)],
)
def test_central_strategies_rank_as_networkx(strategy, measure):
    learner = taught(0, strategy=strategy)
    values = measure(nx.from_scipy_sparse_array(learner.round().graph.given))
    assert [values[task] for task in learner.query(10)] == sorted(values.values(), reverse=True)[:10]


def test_communities_reach_the_modularity_of_networkx():
    graph = nx.from_pandas_edgelist(planted(500, seed=1, classes=5)[1])
    graph.remove_edges_from(nx.selfloop_edges(graph))
    found = communities(Sparse(nx.to_scipy_sparse_array(graph, dtype=np.float32)))
    ours = [np.array(graph)[found == number] for number in np.unique(found)]
    theirs = nx.community.louvain_communities(graph, seed=0)
    assert nx.community.modularity(graph, ours) > 0.97 * nx.community.modularity(graph, theirs)


def test_age_starts_with_centrality():
    assert taught(0, strategy="age").query(1) == taught(0, strategy="pagerank").query(1)


def test_the_bandit_favours_the_arm_that_advised_the_labels():
    def centrality_share(strategy):
        learner = taught(0, horizon=10)
        learner.teach(DATA.truth[taught(0, strategy=strategy).query(20)].to_dict())
        return anrmab.arm_shares(learner.round())[0]

    assert centrality_share("pagerank") > max(centrality_share("random"), 1 / 3)


def test_rim_trusts_a_stray_label_least():
    learner = caves(strategy="rim")
    learner.teach({2: 0, 3: 0, 4: 0, 32: 1, 33: 1, 34: 1, 35: 0})
    trust = rim.reliability(learner.round())
    assert trust[-1] < 0.5 < trust[:-1].min()


def test_diffusion_equals_exact_personalised_pagerank():
    graph = taught().round().graph
    walk = normalised(graph.adjacency).toarray()
    exact = sum(rate * np.linalg.inv(np.eye(120) - (1 - rate) * walk) for rate in diffusal.RESTARTS)
    points, importance = diffusal.diffused(graph)
    assert points == pytest.approx(exact @ node_inputs(graph), abs=0.01)
    assert importance == pytest.approx(exact.sum(0), rel=0.01)


def test_past_the_greedy_limit_the_rest_follow(monkeypatch):
    head = taught(strategy="coreset").query(5)
    monkeypatch.setattr(greedy, "MOST_PICKS", 5)
    picks = taught(strategy="coreset").explain(50)
    assert [pick.id for pick in picks[:5]] == head
    assert {pick.reason for pick in picks[5:]} == {greedy.UNRANKED}


def test_trained_gpa_weights_take_the_place_of_ours(tmp_path):
    train_gpa(output=tmp_path / "weights.json", steps=1)
    torch.manual_seed(0)
    assert not torch.allclose(gpa.Policy().score.weight, gpa.load(tmp_path / "weights.json").score.weight, atol=1e-3)
    assert taught(strategy="gpa", gpa_weights=str(tmp_path / "weights.json")).query(9) != taught(strategy="gpa").query(
        9
    )


@pytest.mark.parametrize("content", [None, "", "[1]", json.dumps({"score.weight": [[1]]})])
def test_other_files_are_refused_as_gpa_weights(tmp_path, content):
    if content is not None:
        (tmp_path / "weights.json").write_text(content)
    with pytest.raises(GraphcueError, match="train-gpa"):
        taught(strategy="gpa", gpa_weights=str(tmp_path / "weights.json")).query(1)


def test_the_plug_in_of_the_docs_works(tmp_path, monkeypatch, request):
    page = (Path(__file__).parents[2] / "docs" / "extending.md").read_text()
    code, declaration = (re.search(f"```{kind}\n(.*?)```", page, re.DOTALL)[1] for kind in ("python", "toml"))
    (tmp_path / "my_methods.py").write_text(code)
    (installed := tmp_path / "my_methods-1.0.dist-info").mkdir()  # what pip leaves
    (installed / "METADATA").write_text("Name: my-methods\nVersion: 1.0\n")
    points = declaration[declaration.index("[project.entry-points") :]
    (installed / "entry_points.txt").write_text(points.replace("project.entry-points.", "").replace('"', ""))
    monkeypatch.syspath_prepend(tmp_path)
    request.addfinalizer(lambda: (registry.registered.cache_clear(), sys.modules.pop("my_methods", None)))
    registry.registered.cache_clear()
    assert len(taught(0, strategy="doubtful_hubs", model="nearest_label").query(3)) == 3
    learner = taught(30, strategy="doubtful_hubs", model="nearest_label")
    assert learner.explain(1)[0].reason == sys.modules["my_methods"].DoubtfulHubs.reason
    assert (learner.predict_proba().idxmax(axis=1) == DATA.truth)[30:].mean() > 0.7
