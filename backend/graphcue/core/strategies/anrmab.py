"""ANRMAB: Gao et al., "Active Discriminative Network Representation Learning" (IJCAI 2018)."""

import numpy as np

from graphcue.core.arrays import Array, entropy, sample, shares, softmax, squared_distances
from graphcue.core.round import Round
from graphcue.core.strategies.age import terms
from graphcue.core.strategies.base import Strategy

ARMS = 3
SHARPNESS = 20  # an arm advises a task in proportion to exp(SHARPNESS × percentile)
REPLAYED = 200  # the latest labels
WITNESSES = 500  # tasks on which a label's effect is measured


class ANRMAB(Strategy):
    """AGE's three terms are the arms of a bandit (EXP4.P), which favours the arm whose advice taught the most."""

    reason = "It was drawn from the tasks that are most central, most doubtful or most typical."

    def score(self, state: Round) -> Array:
        advice = softmax(SHARPNESS * terms(state, state.candidates))
        return np.log(arm_shares(state) @ advice) + state.rng.gumbel(size=len(state.candidates))  # a weighted draw


def arm_shares(state: Round) -> Array:
    """Play the bandit over the labels in the order given, so that it needs no memory and survives a restart.

    A label's reward is the share of predictions that it changed. Past models are gone, so for those predictions,
    and the entropy arm's advice at the time, the labels vote by nearness in today's embedding.
    """
    labeled, answers = state.labels.tasks[-REPLAYED:], state.labels.distribution[-REPLAYED:]
    tasks = np.concatenate([labeled, sample(np.arange(state.graph.n_tasks), WITNESSES, state.rng)])
    percentiles, points = terms(state, tasks), state.embed(tasks)
    distances = squared_distances(points[: len(labeled)], points)
    nearness = np.exp(-4 * distances / (distances.sum() / max(distances.size, 1) + 1e-12))
    rounds = max(state.settings.horizon, 10)
    floor, caution = np.sqrt(np.log([ARMS, 10 * state.graph.n_tasks]) / (ARMS * rounds))
    weights, chances = np.zeros(ARMS), np.full(ARMS, 1 / ARMS)
    votes = np.full((len(tasks), state.labels.n_classes), 0.01)
    for place, answer in enumerate(answers):
        doubt, before = entropy(shares(votes)), votes.argmax(1)
        percentiles[1, place] = (doubt < doubt[place]).mean()
        advice = np.exp(SHARPNESS * percentiles[:, place])
        votes += nearness[place, :, None] * answer
        reward = (votes.argmax(1) != before).mean()
        weights += floor / 2 * (reward * advice / (chances @ advice) + caution / chances)
        chances = (1 - ARMS * floor) * softmax(weights) + floor
    return chances
