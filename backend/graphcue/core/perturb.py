"""PerbALGraph's three perturbations (III-A4), at the rates of its released code. Links stay undirected."""

from collections.abc import Iterator

import numpy as np

from graphcue.core.arrays import Array, Sparse
from graphcue.core.graph import Graph, symmetric

DROPPED, ADDED, PATH_STARTS = 0.2, 0.2, 0.1  # shares of the links
PATH_LENGTH = 3


class Links:
    """A graph's links, each once, and which link each entry of the adjacency matrix stands for."""

    def __init__(self, graph: Graph) -> None:
        self.adjacency = graph.adjacency.sorted_indices()
        rows = np.repeat(np.arange(graph.n_nodes), np.diff(self.adjacency.indptr))
        upper = rows < self.adjacency.indices
        self.ends = np.stack([rows[upper], self.adjacency.indices[upper]])  # the lower position first
        self.count = self.ends.shape[1]
        self.of_entry = np.zeros(len(rows), np.intp)
        self.of_entry[upper] = np.arange(self.count)
        self.of_entry[~upper] = np.argsort(self.ends[1], kind="stable")

    def only(self, kept: Array) -> Sparse:
        whole = self.adjacency
        data = whole.data * kept.take(self.of_entry)
        matrix = Sparse((data, whole.indices.copy(), whole.indptr.copy()), shape=whole.shape)
        matrix.eliminate_zeros()
        return matrix


def drop_links(links: Links, rng: np.random.Generator) -> Sparse:
    return links.only(np.greater_equal(rng.random(links.count, np.float32), DROPPED))


def add_links(links: Links, rng: np.random.Generator) -> Sparse:
    size = links.adjacency.shape[0]
    sources, targets = rng.integers(size, size=(2, round(ADDED * links.count)))
    return links.adjacency.maximum(symmetric(sources, targets, size))


def drop_paths(links: Links, rng: np.random.Generator) -> Sparse:
    """Short random walks start from the ends of random links, and each link that they cross is dropped."""
    starts, neighbours = links.adjacency.indptr, links.adjacency.indices
    here = rng.choice(neighbours, round(PATH_STARTS * links.count))
    kept = np.ones(links.count, bool)
    for _ in range(PATH_LENGTH):
        entries = starts[here] + (rng.random(len(here)) * (starts[here + 1] - starts[here])).astype(np.intp)
        kept[links.of_entry[entries]] = False
        here = neighbours[entries]
    return links.only(kept)


def perturbed(graph: Graph, counts: tuple[int, int, int], rng: np.random.Generator) -> Iterator[Sparse]:
    for perturb, count in zip((drop_links, add_links, drop_paths), counts):
        for _ in range(count):
            yield perturb(graph.derived(Links), rng)
