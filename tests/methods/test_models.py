from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from torch_geometric.nn import GATConv, SAGEConv

from graphcue import Learner, registry
from graphcue.core.arrays import Sparse
from graphcue.core.models import classic, inductive
from graphcue.core.propagation import node_inputs
from graphcue.simulate.generate import planted
from graphcue.simulate.pool import Labeled, replay

DATA = Labeled.of(*planted(300, seed=0, homophily=0.9, signal=0.5))


@pytest.mark.parametrize("model", registry.registered("model"))
def test_every_model_learns(model):
    run = replay(DATA.learner(strategy="random", model=model), DATA.truth, [30], 15, thorough=False)
    assert run["macro_f1"][0] > 0.7


@pytest.mark.parametrize("seed", range(4))
def test_belief_propagation_is_exact_on_trees(seed):
    rng, tree = np.random.default_rng(seed), nx.random_labeled_tree(8, seed=seed)
    nx.set_edge_attributes(tree, dict(zip(tree.edges, rng.uniform(0.1, 0.95, 7))), "weight")
    priors = rng.dirichlet(np.ones(3), 8).astype(np.float32)
    priors[0] = [0, 1, 0]
    worlds = np.array(list(product(range(3), repeat=8)))
    weights = priors[np.arange(8), worlds].prod(1, dtype=float)
    for one, other, coupling in tree.edges(data="weight"):
        weights *= coupling * (worlds[:, one] == worlds[:, other]) + (1 - coupling) / 3
    exact = np.array([np.bincount(column, weights, 3) for column in worlds.T]) / weights.sum()
    couplings = Sparse(nx.to_scipy_sparse_array(tree, range(8), np.float32))
    assert classic.marginals(couplings, priors) == pytest.approx(exact, abs=1e-5)


def test_label_propagation_falls_evenly_along_a_path():
    links = pd.DataFrame({"source": range(4), "target": range(1, 5)})
    learner = Learner(pd.DataFrame({"id": range(5)}), links, classes=["a", "b"], model="relational")
    learner.teach({0: "a", 4: "b"})
    assert learner.predict_proba()["a"].tolist() == pytest.approx([1, 0.75, 0.5, 0.25, 0], abs=1e-3)


@pytest.mark.parametrize("model", ["gcn", "sgvgae", "relational", "iterative", "belief_propagation"])
def test_accounts_carry_labels_between_messages_with_no_content(model):
    rng = np.random.default_rng(0)
    messages = np.repeat(np.arange(80), 3)
    accounts = [f"{'ab'[message % 2]}{rng.integers(8)}" for message in messages]
    links = pd.DataFrame({"source": messages, "target": accounts})
    learner = Learner(pd.DataFrame({"id": range(80)}), links, classes=["a", "b"], model=model)
    learner.teach({message: "ab"[message % 2] for message in range(10)})
    assert (learner.predict_proba().idxmax(axis=1) == ["a", "b"] * 40).mean() > 0.9
    assert all(key[0] == stance for (_, key), stance in learner.context_proba().idxmax(axis=1).items())


@pytest.mark.parametrize("model", ["sage", "gat"])
def test_predicting_in_blocks_equals_stock_layers_on_the_whole_graph(model, monkeypatch):
    monkeypatch.setattr(inductive, "LINKS_AT_ONCE", 300)
    monkeypatch.setattr(inductive, "TRAINING_LINKS", 100)
    learner = DATA.learner(model=model, epochs=5)
    learner.teach(DATA.truth[:30].to_dict())
    state = learner.round()
    values = torch.tensor(state.graph.derived(node_inputs))
    links = torch.tensor(np.array(state.graph.adjacency.nonzero())).long()
    for depth, layer in enumerate(state.model.net.layers):
        sizes = layer.in_channels, layer.out_channels
        stock = GATConv(*sizes, heads=2, concat=layer.concat) if model == "gat" else SAGEConv(*sizes)
        stock.load_state_dict(layer.state_dict())
        values = stock(state.model.net.between(values) if depth else values, links)
    assert state.proba == pytest.approx(values.softmax(1).detach().numpy(), abs=1e-5)


def test_a_network_trains_on_from_the_last_round_and_new_tasks_alone_cause_no_training():
    def steps():
        return int(next(iter(learner.round().model.optimiser.state.values()))["step"])

    learner = Learner(DATA.tasks[:200], classes=DATA.classes, model="gat", epochs=2)
    learner.teach(DATA.truth[:10].to_dict())
    first = steps()
    learner.add(DATA.tasks[200:])
    assert steps() == first
    learner.teach(DATA.truth[10:11].to_dict())
    assert steps() == first + 2
