"""The default model: a Bayesian linear head on fixed views of each task, mixed as the labels suggest."""

import numpy as np

from graphcue.core.arrays import Array, softmax
from graphcue.core.graph import Graph
from graphcue.core.labels import Labels
from graphcue.core.models.base import Model
from graphcue.core.views import views

PRIOR = {"linked content": 0.55, "position": 0.25, "content": 0.2, "nothing": 1.0}
NOISE, TEMPERATURE = 0.5, 0.15


class Auto(Model):
    def fit(self, graph: Graph, labels: Labels) -> Array:
        found, targets = graph.derived(views), labels.distribution
        prior = np.array([PRIOR[name] for name in found])
        mixes = np.random.default_rng(self.settings.seed).dirichlet(1.5 * prior / prior.sum(), 80)
        counts, evidence = targets.sum(0), np.zeros(len(mixes))
        if (seen := (counts > 0).sum()) > 1:
            tasks, y = labels.tasks[-150:], targets[-150:]
            grams = np.stack([view[tasks] @ view[tasks].T for view in found.values()])
            for place, mix in enumerate(mixes):
                root = np.linalg.cholesky(np.tensordot(mix, grams, 1) + NOISE * np.eye(len(y)) + 1)
                misfit = (np.linalg.solve(root, y - y.mean(0)) ** 2).sum() + 1e-9
                evidence[place] = -(seen - 1) * (len(y) * np.log(misfit) / 2 + np.log(np.diag(root)).sum())
        self.mix = dict(zip(found, (softmax(evidence) @ mixes).tolist()))
        self.points = np.hstack([found[name] * np.float32(share**0.5) for name, share in self.mix.items()])
        if seen < 2:
            return np.tile((counts + 1) / (counts + 1).sum(), (graph.n_tasks, 1))
        known, weight = self.points[labels.tasks], targets @ (counts.mean() / counts.clip(1))[:, None] ** 0.5
        mean = (targets * weight).sum(0) / weight.sum()
        gram = (known * weight).T @ known + NOISE * np.eye(known.shape[1])
        head = np.linalg.solve(gram, (known * weight).T @ (targets - mean))
        return softmax(np.where(counts > 0, self.points @ head.astype(np.float32) + mean, -1) / TEMPERATURE)

    def embed(self, tasks: Array) -> Array:
        return self.points[tasks]

    def trust(self) -> dict[str, float]:
        return self.mix
