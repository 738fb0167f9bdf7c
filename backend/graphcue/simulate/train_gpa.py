"""Training GPA's policy by REINFORCE: it labels a graph, and its reward is the macro-F1 that a GCN then reaches."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from graphcue.core.learner import Learner
from graphcue.core.metrics import label_scores
from graphcue.core.models.layers import array, device, tensor
from graphcue.core.strategies.gpa import Policy, node_states
from graphcue.simulate.generate import planted
from graphcue.simulate.pool import Labeled, class_numbers

RIVALS = 5  # episodes on one graph; each is judged against their mean
LABELS_A_CLASS = 3
SETTINGS = {"strategy": "random", "model": "textbook_gcn", "epochs": 3, "embeddings": "off"}


def train(policy: Policy, steps: int, seed: int, data: Sequence[Labeled] = ()) -> Iterator[float]:
    """Improve the policy in place, on these sets or else on generated graphs. Yields each step's mean reward."""
    rng, optimiser = np.random.default_rng(seed), torch.optim.Adam(policy.to(device()).parameters(), 0.01)
    given = [(one.learner(**SETTINGS), one.truth) for one in data]
    for step in range(steps):
        learner, truth = given[step % len(given)] if given else _generated(rng)
        chances, rewards = zip(*(_episode(policy, learner.fork(seed=step), truth, rng) for _ in range(RIVALS)))
        advantages = (np.array(rewards, np.float32) - np.mean(rewards)) / (np.std(rewards) + 0.01)
        optimiser.zero_grad()
        (-(torch.stack(chances) * tensor(advantages)).mean()).backward()
        optimiser.step()
        yield float(np.mean(rewards))


def _generated(rng: np.random.Generator) -> tuple[Learner, pd.Series]:
    classes, degree, homophily = int(rng.integers(3, 7)), rng.uniform(3, 12), rng.uniform(0.7, 0.95)
    data = Labeled.of(*planted(400, int(rng.integers(2**31)), classes, degree, homophily, rng.uniform(0.25, 0.5)))
    return data.learner(**SETTINGS), data.truth


def _episode(policy: Policy, learner: Learner, truth: pd.Series, rng: np.random.Generator) -> tuple[Tensor, float]:
    """The mean log-probability of the picks, and the reward."""
    chances = []
    for _ in range(min(LABELS_A_CLASS * len(learner.classes.names), len(truth) - 1)):
        state = learner.round(among=truth.index)
        scores = policy(tensor(node_states(state)), state.graph)[tensor(state.candidates)].log_softmax(0)
        place = (array(scores) + rng.gumbel(size=len(scores))).argmax()
        chances.append(scores[place])
        task = state.graph.ids[state.candidates[place]]
        learner.teach({task: truth[task]})
    proba = learner.fork(epochs=10).predict_proba().loc[truth.index].to_numpy()
    return torch.stack(chances).mean(), label_scores(class_numbers(learner, truth).to_numpy(), proba)["macro_f1"]
