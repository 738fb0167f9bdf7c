"""The default strategy: each pick removes the most variance from the tasks still in doubt."""

import numpy as np

from graphcue.core.arrays import Array, margin, top
from graphcue.core.models.auto import NOISE
from graphcue.core.models.auto import Auto as AutoModel
from graphcue.core.round import Round
from graphcue.core.strategies.base import Strategy


class Auto(Strategy):
    reason = "Its label would settle the most doubt about similar tasks."

    def select(self, state: Round, count: int) -> Array:
        model = state.fitted(AutoModel)
        doubt, points = 1 - margin(model.proba), model.points
        known, free = points[state.labels.tasks], state.rng.permutation(state.candidates)
        covariance = np.linalg.inv(known.T @ known / NOISE + np.eye(known.shape[1])).astype(np.float32)
        rows = points[free]
        pull = rows @ covariance
        reach = pull @ ((points * doubt[:, None]).T @ points)
        picks = []
        for _ in range(count):
            variance = (pull * rows).sum(1) + NOISE
            order = top(doubt[free].clip(0) ** 0.5 * (reach * pull).sum(1) / variance, max(1500, count))
            best, rest = order[0], order[1:]
            picks.append(free[best])
            share = (rows[rest] @ pull[best] / variance[best])[:, None]
            free, rows = free[rest], rows[rest]
            pull, reach = pull[rest] - share * pull[best], reach[rest] - share * reach[best]
        return np.array(picks)
