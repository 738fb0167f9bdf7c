"""Strategies that cover the space of embeddings: typical tasks, far ones, and cluster centres."""

from collections.abc import Iterator

import numpy as np

from graphcue.core.arrays import Array, membership, nearest, sample, squared_distances
from graphcue.core.clustering import kmeans
from graphcue.core.propagation import propagated
from graphcue.core.round import Round
from graphcue.core.strategies.base import Strategy
from graphcue.core.strategies.greedy import Greedy, best

CLUSTERED = 4000  # tasks, at most, that centres are fitted to
TRIED = 300  # tasks tried as first places for centres


def density(state: Round, tasks: Array) -> Array:
    """AGE's: 1 / (1 + the distance to the nearest centre), with a cluster of embeddings for each class."""
    some = sample(np.arange(state.graph.n_tasks), CLUSTERED, state.rng)
    centres = kmeans(state.embed(some), state.labels.n_classes, state.rng)
    return 1 / (1 + nearest(state.embed(tasks), centres)[1])


class Density(Strategy):
    """Cai, Zheng and Chang, "Active Learning for Graph Embedding" (2017)."""

    reason = "It is typical of a group of similar tasks."

    def score(self, state: Round) -> Array:
        return density(state, state.candidates)


class Coreset(Greedy):
    """Greedy k-centre. Sener and Savarese, "Active Learning for Convolutional Neural Networks" (ICLR 2018)."""

    reason = "It is unlike the tasks labeled or queued so far."

    def picks(self, state: Round, count: int, free: Array) -> Iterator[int]:
        points = state.embed(state.candidates)
        gaps = gaps_to(points, state.embed(state.labels.tasks))
        while True:
            yield (place := best(gaps, free) if np.isfinite(gaps[0]) else int(state.rng.integers(len(points))))
            gaps = np.minimum(gaps, gaps_to(points, points[[place]]))


class FeatProp(Greedy):
    """Wu et al., "Active Learning for Graph Neural Networks via Node Feature Propagation" (2019).

    The paper clusters once, for its whole budget. Here labeled tasks are centres that cannot move.
    """

    reason = "It stands for a group of similar tasks that no labeled task is close to."

    def picks(self, state: Round, count: int, free: Array) -> Iterator[int]:
        everything = state.graph.derived(propagated)
        points = everything[state.candidates]
        for centre in new_centres(points, everything[state.labels.tasks], count, state.rng):
            yield best(-gaps_to(points, centre[None]), free)


def gaps_to(points: Array, others: Array) -> Array:
    """Each point's distance to the nearest of the others; infinite if there are none."""
    return nearest(points, others)[1] if len(others) else np.full(len(points), np.inf, np.float32)


def new_centres(points: Array, fixed: Array, count: int, rng: np.random.Generator) -> Array:
    """k-means with `count` centres beside the fixed ones, the most useful first."""
    points = sample(points, max(CLUSTERED, count), rng)
    tried = sample(points, max(TRIED, count), rng)
    costs = squared_distances(tried, points)
    reach = np.minimum(gaps_to(points, fixed) ** 2, costs.max())
    gaps, seeds = reach, []
    for _ in range(count):
        seeds.append(np.minimum(costs, gaps).sum(1).argmin())
        gaps = np.minimum(gaps, costs[seeds[-1]])
    centres, groups = tried[seeds], np.zeros(0)
    for _ in range(20):
        which, distance = nearest(points, centres)
        before, groups = groups, np.where(distance**2 <= reach, which, count)
        if np.array_equal(before, groups):
            break
        sizes = np.bincount(groups, minlength=count)[:count, None].astype(np.float32)
        centres = np.where(sizes > 0, (membership(groups, count + 1) @ points)[:count] / sizes.clip(1), centres)
    return centres
