"""The default strategy: each pick removes the most variance from the tasks still in doubt. See docs/auto.md."""

import numpy as np

from graphcue.core.arrays import Array, margin, top
from graphcue.core.graph import Graph
from graphcue.core.head import inverse_root
from graphcue.core.models.auto import Auto as AutoModel
from graphcue.core.round import Round
from graphcue.core.strategies.base import Strategy
from graphcue.core.threads import on_one_thread
from graphcue.core.views import SIMILAR

SCREENED, WORKING, NEAREST_LABELS = 4000, 800, 500
SLIDE = 20  # in a large pool, each label moves the screened part on by this many tasks
LOCALITY, NOISE = 1.8, 0.15  # of the Gaussian process
SOFTER = 0.65  # see `_doubt`
SEARCH_UNTIL = 4  # labels a class; a class that is still missing then may not be there at all
OWN_DOUBT = 0.6  # a task's appeal grows with its own doubt, to this power


class Auto(Strategy):
    reason = "Its label would settle the most doubt about similar tasks."

    def select(self, state: Round, count: int) -> Array:
        return self._select(state, state.fitted(AutoModel), count)

    @on_one_thread
    def _select(self, state: Round, model: AutoModel, count: int) -> Array:
        tasks, askable = _screened(state, max(SCREENED, 2 * count))
        rows = model.views.points[tasks]
        doubt = _doubt(model, model.logits(tasks, rows))
        # Priority sampling: doubtful tasks are likelier to be kept, and their weights make up for that.
        priority = doubt / state.graph.derived(_draws, state.settings.seed)[0][tasks]
        size = max(WORKING, 2 * count, 20 * state.labels.n_classes)
        order = top(priority, size + 1)
        kept = np.union1d(order[:size], np.flatnonzero(askable)[top(priority[askable], size)])
        weight = np.maximum(doubt[kept], priority[order[-1]] if len(order) > size else 0)
        scale = model.views.scale(model.views.content_mix()) if _classes_are_hiding(state, model) else model.scale
        covariance, nearest = _covariance(rows[kept] * scale, model.views.points[state.labels.tasks] * scale)
        appeal = np.where(askable[kept], doubt[kept] ** OWN_DOUBT, -np.inf)
        picks = _greedy(covariance, weight.astype(np.float32), appeal, count)
        unlike = nearest < np.median(nearest) - nearest.std()
        state.notes.setdefault("unlike", set()).update(tasks[kept[picks[unlike[picks]]]].tolist())
        return tasks[kept[picks]]

    def explain(self, state: Round, task: int) -> str:
        model, tasks = state.fitted(AutoModel), np.array([task])
        if not model.views.names:
            return "It was drawn at random, as the tasks have no content or links to tell them apart."
        if not model.slopes.any():
            return "It is typical of a group of tasks that has no label yet, so its label tells about many."
        if task in state.notes.get("unlike", ()):
            return "It is unlike the tasks labeled so far, so it may show something new."
        if _doubt(model, model.logits(tasks, model.views.points[tasks]) / SOFTER)[0] > 0.7:
            return "The model is torn between answers for it, and its label would also settle similar tasks."
        return self.reason


def _classes_are_hiding(state: Round, model: AutoModel) -> bool:
    """Where the graph's main groups have been asked and several classes still have no label, links do not show them."""
    labels, missing = state.labels, (state.labels.targets.sum(0) == 0).sum()
    searching = missing > 1 and labels.n_classes <= len(labels) < SEARCH_UNTIL * labels.n_classes
    return bool(searching and state.graph.links and SIMILAR in model.views.names)


def _draws(graph: Graph, seed: int) -> tuple[Array, Array]:
    """A number in (0, 1] for each task, and the tasks in random order. Fixed, so that the window changes little."""
    rng = np.random.default_rng(seed)
    return 1 - rng.random(graph.n_tasks, np.float32), rng.permutation(graph.n_tasks).astype(np.int32)


def _screened(state: Round, most: int) -> tuple[Array, Array]:
    """Tasks to look at, and which may be asked. Where candidates are few, others show what a label would help."""
    order = np.roll(state.graph.derived(_draws, state.settings.seed)[1], -SLIDE * len(state.labels))
    kind = np.zeros(state.graph.n_tasks, np.int8)
    kind[state.labels.tasks], kind[state.candidates] = -1, 1
    kind = kind[order]
    candidates = order[kind == 1][:most]
    others = order[kind == 0][: WORKING - len(candidates)] if len(candidates) < WORKING else order[:0]
    return np.r_[candidates, others], np.arange(len(candidates) + len(others)) < len(candidates)


def _doubt(model: AutoModel, logits: Array) -> Array:
    """Near 1 where the model is torn. Softer than its probabilities, since a few labels make it sure too soon."""
    proba = model.probabilities(logits * np.float32(SOFTER))
    return 1.001 - (np.abs(2 * proba - 1).min(1) if model.labels.answers == "several" else margin(proba))


def _kernel(likeness: Array) -> Array:
    """In place. Sharper than the head's own likeness, so that picks are central to a cluster and not extreme."""
    likeness *= np.float32(LOCALITY)
    np.exp(likeness, out=likeness)
    likeness -= 1
    likeness /= np.float32(np.expm1(LOCALITY))
    return likeness


def _covariance(rows: Array, labeled: Array) -> tuple[Array, Array]:
    """A Gaussian process's covariance between these tasks given the labeled ones; and each one's likeness to them."""
    covariance = _kernel(rows @ rows.T)
    if not len(labeled):
        return covariance, np.zeros(len(rows))
    across = labeled @ rows.T
    nearest = across.max(0)
    if len(labeled) > (most := max(NEAREST_LABELS, len(rows))):
        near = top((across - nearest).max(1), most)  # first, each label that is some task's nearest
        labeled, across = labeled[near], across[near]
    known = _kernel(labeled @ labeled.T) + NOISE * np.eye(len(labeled), dtype=np.float32)
    explained = inverse_root(known) @ _kernel(across)
    covariance -= explained.T @ explained
    return covariance, nearest


def _greedy(covariance: Array, weight: Array, appeal: Array, count: int) -> Array:
    """Pick after pick, each as if those before it had been answered, so that a window is useful as a whole."""
    variance, reach = covariance.diagonal().clip(0) + np.float32(NOISE), np.square(covariance) @ weight
    removed, picks = np.zeros((count, len(weight)), np.float32), np.zeros(count, np.intp)
    for step in range(count):
        picks[step] = best = (appeal * (reach.clip(0) / variance + 1e-9)).argmax()
        appeal[best], before = -np.inf, removed[:step]
        removed[step] = gone = (covariance[best] - before[:, best] @ before) / np.sqrt(variance[best])
        pull = weight * gone
        reach += gone * (gone * (gone @ pull) - 2 * (covariance @ pull - (before @ pull) @ before))
        variance = np.maximum(variance - gone**2, np.float32(NOISE))
    return picks
