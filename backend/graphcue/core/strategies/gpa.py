"""GPA: Hu et al., "Graph Policy Network for Transferable Active Learning on Graphs" (NeurIPS 2020)."""

import json
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from graphcue.core.arrays import TINY, Array, entropy, shares
from graphcue.core.graph import Graph
from graphcue.core.models.layers import Operator, array, device, tensor
from graphcue.core.propagation import averaging, normalised, padded
from graphcue.core.round import Round
from graphcue.core.strategies.greedy import Greedy, best
from graphcue.errors import GraphcueError

SHIPPED = Path(__file__).with_name("gpa.json")
FEATURES, HIDDEN = 5, 8
MOST_BYTES = 100_000


class Policy(nn.Module):
    """Two graph convolutions over each node's state, then a score."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList([nn.Linear(FEATURES, HIDDEN), nn.Linear(HIDDEN, HIDDEN)])
        self.score = nn.Linear(HIDDEN, 1, bias=False)

    def forward(self, states: Tensor, graph: Graph) -> Tensor:
        for layer in self.layers:
            states = (graph.derived(_walk) @ layer(states)).relu()
        return self.score(states)[:, 0]

    def save(self, path: Path) -> None:
        weights = {name: array(values).astype(float).round(5).tolist() for name, values in self.state_dict().items()}
        path.write_text(json.dumps(weights) + "\n")


class GPA(Greedy):
    reason = "A policy trained on other graphs rated it highest, by its links and the model's doubt around it."

    def picks(self, state: Round, count: int, free: Array) -> Iterator[int]:
        policy, states = load(Path(state.settings.gpa_weights or SHIPPED)), node_states(state)
        ties = 1e-6 * state.rng.random(len(free))
        while True:
            with torch.no_grad():
                scores = array(policy(tensor(states), state.graph))[state.candidates]
            yield (place := best(scores + ties, free))
            states[state.candidates[place], -1] = 1


def node_states(state: Round) -> Array:
    """Nodes × 5: entropy, degree, the mean KL divergence to and from the neighbours, and whether it is labeled."""
    graph = state.graph
    mean, proba = averaging(graph.adjacency), padded(state.proba, graph.n_nodes)
    proba[graph.n_tasks :] = shares(mean[graph.n_tasks :] @ proba)
    logs, doubt, degree = np.log(np.maximum(proba, TINY)), entropy(proba), np.diff(graph.adjacency.indptr)
    to_theirs = -doubt - (proba * (mean @ logs)).sum(1)
    from_theirs = -(mean @ doubt) - ((mean @ proba) * logs).sum(1)
    divergences = [values.clip(0) / max(values.max(), 1e-3) for values in (to_theirs, from_theirs)]
    labeled = np.bincount(state.labels.tasks, minlength=graph.n_nodes)
    columns = [doubt / np.log(proba.shape[1]), np.minimum(degree / 20, 1), *divergences, labeled]
    return np.column_stack(columns).astype(np.float32)


def _walk(graph: Graph) -> Operator:
    return Operator(normalised(graph.adjacency), symmetric=True)


def load(path: Path) -> Policy:
    try:
        if not path.is_file() or path.stat().st_size > MOST_BYTES:
            raise OSError
        return _parsed(path.read_text())
    except (OSError, ValueError, TypeError, AttributeError, RuntimeError):
        raise GraphcueError(f"gpa_weights: {path} is not a file that `graphcue train-gpa` wrote.") from None


@lru_cache(maxsize=4)
def _parsed(text: str) -> Policy:
    policy = Policy()
    policy.load_state_dict({name: torch.tensor(values) for name, values in json.loads(text).items()})
    if not all(values.isfinite().all() for values in policy.parameters()):
        raise ValueError
    return policy.to(device())
