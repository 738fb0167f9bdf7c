"""Collective classification from before GNNs (Sen et al., AI Magazine 2008)."""

import warnings
from collections.abc import Callable

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from graphcue.core.arrays import Array, Sparse, shares, softmax
from graphcue.core.graph import Graph
from graphcue.core.labels import Labels
from graphcue.core.models.base import Model
from graphcue.core.propagation import averaging, scaled, strength

COUPLING = 0.9  # under 1, so that beliefs settle on any graph


class Relational(Model):
    """Label propagation: each node takes the weighted mean of its neighbours, and labeled tasks stay fixed."""

    def fit(self, graph: Graph, labels: Labels) -> Array:
        return _propagate_labels(graph.adjacency, labels)[: graph.n_tasks]

    def predict_on(self, adjacency: Sparse) -> Array:
        return _propagate_labels(adjacency, self.labels)[: self.graph.n_tasks]


def _propagate_labels(adjacency: Sparse, labels: Labels, steps: int = 30) -> Array:
    walk = averaging(adjacency)
    belief = np.full((adjacency.shape[0], labels.n_classes), 1 / labels.n_classes, np.float32)
    for _ in range(steps):
        belief[labels.tasks] = labels.distribution
        belief = walk @ belief
    return shares(belief)


class Iterative(Model):
    """A classifier on content makes first guesses; a second also reads the neighbours' guesses, until they settle."""

    def fit(self, graph: Graph, labels: Labels) -> Array:
        self.content = np.zeros((graph.n_tasks, 0), np.float32) if graph.content.dense is None else graph.content.dense
        self.first = beliefs = _local_guesses(graph, labels)
        around = _neighbourhood(graph.adjacency, graph.n_tasks)
        for _ in range(3):  # the second classifier learns from guesses, so it learns again once they are better
            self.second = _classifier(np.hstack([self.content[labels.tasks], around(beliefs)[labels.tasks]]), labels)
            beliefs = self._settle(around, labels)
        return beliefs

    def predict_on(self, adjacency: Sparse) -> Array:
        return self._settle(_neighbourhood(adjacency, self.graph.n_tasks), self.labels)

    def _settle(self, around: Callable[[Array], Array], labels: Labels, steps: int = 10) -> Array:
        beliefs = self.first
        for _ in range(steps):
            before, beliefs = beliefs, self.second(np.hstack([self.content, around(beliefs)]))
            beliefs[labels.tasks] = labels.distribution
            if np.abs(beliefs - before).max() < 0.01:
                break
        return beliefs


def _neighbourhood(adjacency: Sparse, n_tasks: int) -> Callable[[Array], Array]:
    """The mean belief of each task's neighbours. A context node passes on that of its other tasks."""
    walk = averaging(adjacency)
    direct, out, back = walk[:n_tasks, :n_tasks], walk[:n_tasks, n_tasks:], walk[n_tasks:, :n_tasks]
    echo = strength(out.multiply(back.T).tocsr())[:, None]
    return lambda beliefs: shares((direct @ beliefs + out @ (back @ beliefs) - echo * beliefs).clip(0) + 1e-4)


def _classifier(points: Array, labels: Labels) -> Callable[[Array], Array]:
    """Logistic regression on the labeled tasks' rows. With nothing to tell apart, the labels' own shares."""
    rows, classes = labels.distribution.nonzero()
    if len(set(classes)) < 2 or not points.shape[1]:
        prior = shares(labels.distribution.sum(0) + 1)
        return lambda others: np.tile(prior, (len(others), 1))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")  # true of any first labels
        fitted = LogisticRegression(C=10, class_weight="balanced")
        fitted.fit(points[rows], classes, labels.distribution[rows, classes])

    def predict(others: Array) -> Array:
        proba = np.full((len(others), labels.n_classes), 1e-4, np.float32)
        proba[:, fitted.classes_] += fitted.predict_proba(others)
        return shares(proba)

    return predict


def _local_guesses(graph: Graph, labels: Labels) -> Array:
    """From each task's own content; a labeled task has its label."""
    content = graph.content.dense
    guesses = np.full((graph.n_tasks, labels.n_classes), 1 / labels.n_classes, np.float32)
    if content is not None:
        guesses = _classifier(content[labels.tasks], labels)(content)
    guesses[labels.tasks] = labels.distribution
    return guesses


class BeliefPropagation(Model):
    """Loopy belief propagation, in which linked nodes tend to share a class and content gives the priors."""

    def fit(self, graph: Graph, labels: Labels) -> Array:
        self.priors = np.ones((graph.n_nodes, labels.n_classes), np.float32)
        # Every task passes its prior on, so a lean that all share would swamp the labels; so would early guesses.
        guesses, trust = _local_guesses(graph, labels), len(labels) / (len(labels) + 20 * labels.n_classes)
        self.priors[: graph.n_tasks] = (guesses / guesses.mean(0).clip(1e-9)) ** trust
        self.priors[labels.tasks] = labels.distribution
        return marginals(_couplings(graph.adjacency), self.priors)[: graph.n_tasks]

    def predict_on(self, adjacency: Sparse) -> Array:
        return marginals(_couplings(adjacency), self.priors, steps=10)[: self.graph.n_tasks]


def _couplings(adjacency: Sparse) -> Sparse:
    """Weaker between nodes with many links, or one class would flood a dense graph."""
    scale = np.maximum(strength(adjacency), 1e-12) ** -0.5
    return scaled(adjacency, COUPLING * scale, scale)


def marginals(couplings: Sparse, priors: Array, steps: int = 30) -> Array:
    """Sum-product, where a link with coupling c has the potential c·[same class] + (1 − c) / classes.

    Exact on a tree no deeper than `steps`.
    """
    couplings = couplings.sorted_indices()
    senders, coupling, n_classes = couplings.indices, couplings.data[:, None], priors.shape[1]
    opposite = np.argsort(senders, kind="stable")
    inbox = Sparse(
        (np.ones(len(senders), np.float32), np.arange(len(senders)), couplings.indptr), (len(priors), len(senders))
    )
    log_priors = np.log(np.maximum(priors, 1e-30))
    messages, beliefs = np.ones((len(senders), n_classes), np.float32), shares(priors)
    for _ in range(steps):
        told = beliefs.take(senders, 0) / messages.take(opposite, 0)  # all that the sender heard from the others
        told *= coupling / (told @ np.ones((n_classes, 1), np.float32))
        messages = n_classes * told + (1 - coupling)
        before, beliefs = beliefs, softmax(log_priors + inbox @ np.log(messages))
        if np.abs(beliefs - before).max() < 1e-5:
            break
    return beliefs
