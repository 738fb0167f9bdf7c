import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from torch_geometric.nn import GCNConv

from graphcue import Learner
from graphcue.core import centrality, perturb
from graphcue.core.arrays import Sparse, percentile
from graphcue.core.models.layers import Inputs, Operator
from graphcue.core.strategies.perbal import instability, terms
from graphcue.simulate.generate import planted

GRAPHS = {
    "weighted": nx.karate_club_graph(),
    "bipartite": nx.davis_southern_women_graph(),
    "pieces and loners": nx.gnm_random_graph(150, 140, seed=0),
    "grid": nx.grid_2d_graph(9, 8),
}


def matrix(graph):
    return Sparse(nx.to_scipy_sparse_array(graph, dtype=np.float32))


def taught(count=12, **settings):
    tasks, links = planted(200, seed=0)
    learner = Learner(tasks, links, classes=[0, 1, 2], **{"strategy": "perbal", "model": "gcn", **settings})
    learner.teach(dict(zip(tasks.id[:count], tasks.label)))
    return learner


@pytest.mark.parametrize("name", GRAPHS)
def test_centralities_agree_with_networkx(name):
    graph = GRAPHS[name]
    expected = nx.pagerank(graph, tol=1e-12, max_iter=1000)
    assert centrality.pagerank(matrix(graph)) == pytest.approx([expected[node] for node in graph], rel=1e-4)
    expected = nx.betweenness_centrality(graph)
    found = centrality.betweenness(matrix(graph), np.arange(len(graph)))
    assert found == pytest.approx([expected[node] for node in graph], abs=1e-9)


def test_pagerank_of_a_path_of_three():
    end = (0.05 + 0.425 * 0.05) / (1 - 0.425 * 1.7)  # end = 0.05 + 0.85·middle/2 and middle = 0.05 + 0.85·2·end
    assert centrality.pagerank(matrix(nx.path_graph(3))) == pytest.approx([end, 1 - 2 * end, end], rel=1e-5)


def test_instability_of_worked_examples():
    first = np.array([[1, 0], [0.3, 0.7], [1, 0]])
    second = np.array([[0, 1], [0.3, 0.7], [0.5, 0.5]])
    mixed = -(0.75 * np.log(0.75) + 0.25 * np.log(0.25)) - np.log(2) / 2
    assert instability([first, second]) == pytest.approx([np.log(2), 0, mixed], abs=1e-9)


def test_percentile_is_the_share_of_smaller_values():
    assert percentile(np.array([5.0, 1.0, 5.0, 3.0])).tolist() == [0.5, 0, 0.5, 0.25]


def test_sensitivity_is_the_variance_of_networkx_pagerank_and_instability_is_not_zero():
    learner = taught()
    unstable, sensitive = terms(learner.round())
    state = learner.round()
    graphs = map(nx.from_scipy_sparse_array, perturb.perturbed(state.graph, (4, 3, 3), state.rng))
    ranks = [list(nx.pagerank(graph, tol=1e-10, max_iter=500).values()) for graph in graphs]
    assert sensitive == pytest.approx(np.var(ranks, axis=0)[state.candidates], rel=0.02)
    assert np.median(unstable) > 1e-4


@pytest.mark.parametrize(
    ("change", "least", "most"),
    [(perturb.drop_links, 0.75, 0.85), (perturb.add_links, 1.17, 1.2), (perturb.drop_paths, 0.7, 0.9)],
)
def test_perturbations_keep_links_undirected_and_the_graph_whole(change, least, most):
    graph = taught().round().graph
    before = graph.adjacency.copy()
    after = change(perturb.Links(graph), np.random.default_rng(0))
    assert least < after.nnz / before.nnz < most + 0.001
    assert (after != after.T).nnz == (graph.adjacency != before).nnz == 0
    assert (after * before).nnz == min(after.nnz, before.nnz)


def test_the_gcn_equals_stock_torch_geometric_also_on_a_perturbed_graph():
    state = taught().round()
    model, content = state.model, torch.tensor(state.graph.derived(Inputs.of).content)
    first, second = GCNConv(content.shape[1], 32), GCNConv(32, 16)
    first.load_state_dict({"lin.weight": model.net.project.content.T, "bias": model.net.bias})
    second.load_state_dict(model.net.second.state_dict())
    thinned = perturb.drop_links(perturb.Links(state.graph), state.rng)
    for adjacency, ours in [(state.graph.adjacency, model.proba), (thinned, model.predict_on(thinned))]:
        ends = torch.tensor(np.array(adjacency.nonzero())).long()
        stock = model.net.head.cpu()(second(first(content, ends).relu(), ends)).softmax(1)
        assert ours == pytest.approx(stock.detach().numpy(), abs=1e-5)


def test_the_sparse_product_has_the_gradient_of_the_dense_one():
    weights = np.triu(np.arange(12, dtype=np.float32).reshape(3, 4))
    values = torch.ones(4, 2, requires_grad=True)
    (Operator(Sparse(weights)) @ values).sum().backward()
    assert values.grad[:, 0].tolist() == weights.sum(0).tolist()


def test_the_opening_takes_hubs_from_components_by_size():
    stars = [(hub, hub + leaf) for hub, size in [(0, 9), (10, 7), (20, 1)] for leaf in range(1, size + 1)]
    links = pd.DataFrame(stars, columns=["source", "target"])
    tasks = pd.DataFrame({"id": np.unique(links)})
    assert Learner(tasks, links, classes=[0, 1], strategy="perbal", model="gcn").query(2) == [0, 10]


def test_copies_of_a_labeled_task_or_of_a_pick_are_passed_over():
    tasks, links = planted(60, seed=1)
    rng = np.random.default_rng(0)
    tasks["text"] = [" ".join(f"word{n}" for n in rng.integers(60, size=8)) for _ in range(60)]
    tasks.loc[10:29, "text"], tasks.loc[30:49, "text"] = tasks.text[0], tasks.text[50]
    learner = Learner(tasks, links, classes=[0, 1, 2], strategy="perbal", model="gcn", features=[], embeddings="off")
    learner.teach(dict(zip(tasks.id[:4], tasks.label)))
    texts = tasks.text[learner.query(16)]
    assert texts.is_unique and tasks.text[0] not in set(texts)
    assert len(set(learner.query(56))) == 56


def test_weight_moves_from_sensitivity_to_instability():
    def swayed(horizon):
        learner = taught(horizon=horizon, epochs=3)
        return sum("guess" in learner.fork(seed=seed).explain(1)[0].reason for seed in range(25))

    assert swayed(horizon=12) > swayed(horizon=1000) + 5


@pytest.mark.parametrize(
    "variant", [{"centrality": "betweenness"}, {"raw_centrality": True}, {"perturbations": (0, 0, 5)}], ids=str
)
def test_each_variant_ranks_in_its_own_way(variant):
    assert taught(**variant).query(10) != taught().query(10)
