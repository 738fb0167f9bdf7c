"""The peer of the speed benchmark: a PerbALGraph round as one writes it in plain torch-geometric and NetworkX."""

import random

import networkx as nx
import numpy as np
import torch
from scipy.stats import entropy, rankdata
from torch.nn import functional
from torch_geometric.nn import GAE, GCNConv
from torch_geometric.utils import add_random_edge, dropout_edge


class Encoder(torch.nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.identity = torch.sparse_coo_tensor(
            torch.arange(size).repeat(2, 1), torch.ones(size), check_invariants=True
        )
        self.first, self.second = GCNConv(size, 32), GCNConv(32, 16)

    def forward(self, links: torch.Tensor) -> torch.Tensor:
        return self.second(functional.dropout(self.first(self.identity, links).relu(), 0.2, self.training), links)


class PlainPerbAL:
    def __init__(self, links: np.ndarray, size: int, n_tasks: int, n_classes: int) -> None:
        self.links, self.size, self.n_tasks = torch.tensor(links).long(), size, n_tasks
        self.model, self.head = GAE(Encoder(size)), torch.nn.Linear(16, n_classes)
        self.optimiser = torch.optim.Adam([*self.model.parameters(), *self.head.parameters()], 0.02, weight_decay=0.005)
        self.network = nx.Graph(links.T.tolist())

    def round(self, labeled: np.ndarray, classes: np.ndarray, count: int) -> np.ndarray:
        self.model.train()
        for _ in range(30):
            self.optimiser.zero_grad()
            embedding = self.model.encode(self.links)
            loss = functional.cross_entropy(self.head(embedding[labeled]), torch.tensor(classes))
            (loss + 0.1 * self.model.recon_loss(embedding, self.links)).backward()
            self.optimiser.step()
        self.model.eval()
        graphs = [dropout_edge(self.links, 0.2, force_undirected=True)[0] for _ in range(4)]
        graphs += [add_random_edge(self.links, 0.2, force_undirected=True, num_nodes=self.size)[0] for _ in range(3)]
        graphs += [self._without_paths() for _ in range(3)]
        with torch.no_grad():
            proba = np.stack([self.head(self.model.encode(links)).softmax(1)[: self.n_tasks] for links in graphs])
        unstable = entropy(proba.mean(0), axis=1) - entropy(proba, axis=2).mean(0)
        sensitive = np.var([self._pagerank(links) for links in graphs], axis=0)
        gamma = np.random.default_rng(0).beta(1, 5)
        scores = gamma * rankdata(unstable) + (1 - gamma) * rankdata(sensitive)
        scores[labeled] = 0
        return np.argsort(-scores)[:count]

    def _pagerank(self, links: torch.Tensor) -> list[float]:
        network = nx.empty_graph(self.size)
        network.add_edges_from(links[:, links[0] < links[1]].T.tolist())
        return list(nx.pagerank(network).values())[: self.n_tasks]

    def _without_paths(self) -> torch.Tensor:
        """torch-geometric's dropout_path needs a compiled add-on."""
        neighbours, dropped = nx.to_dict_of_lists(self.network), []
        for here in random.choices(self.links[0].tolist(), k=self.links.shape[1] // 20):
            for _ in range(3):
                there = random.choice(neighbours[here])
                dropped += [here * self.size + there, there * self.size + here]
                here = there
        return self.links[:, ~torch.isin(self.links[0] * self.size + self.links[1], torch.tensor(dropped))]
