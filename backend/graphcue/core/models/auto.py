"""The default model: a linear head on fixed views of each task, mixed as the labels suggest. See docs/auto.md."""

from functools import cached_property

import numpy as np

from graphcue.core import head
from graphcue.core.arrays import Array, sample, softmax
from graphcue.core.calibration import calibrated_weights
from graphcue.core.graph import Graph
from graphcue.core.labels import Labels
from graphcue.core.models.base import Model
from graphcue.core.threads import on_one_thread
from graphcue.core.view_store import views_of
from graphcue.core.views import Views
from graphcue.core.votes import FURTHER, HALF_LIVES, Votes, voters

HALF_SURE = 3  # with this many labels a class, the head starts from half its usual weight
CAUTION, CAUTION_FADES = 0.25, 5.0  # see `proba`; the second is in labels a class
MIX_LABELS, CALIBRATION_LABELS, UNLABELED = 400, 2000, 2000  # the most that each step looks at
#: The prior (mean, spread) of each source's weight in the logits.
HEAD, NEIGHBOURS, SUBJECT, ORDER, OFFSET = (7.0, 3.0), (0.0, 0.5), (2.0, 1.5), (0.5, 1.0), (0.0, 1.0)


class Auto(Model):
    judges_classes_apart = True

    views: Views
    _mix_key: object = None

    def update(self, graph: Graph, labels: Labels) -> None:
        """Scores no task yet: a query needs only a sample of them."""
        if getattr(self, "graph", None) is not graph or self.labels is not labels:
            self.views = views_of(graph, labels.n_classes)
            self._learn(graph, labels)

    def fit(self, graph: Graph, labels: Labels) -> Array:
        self.update(graph, labels)
        return self.proba

    @cached_property
    def proba(self) -> Array:  # type: ignore[override]
        """The first labels are typical tasks and flatter the model, so at first a share goes evenly to all classes."""
        blocks = np.array_split(np.arange(self.graph.n_tasks), self.graph.n_tasks // 5000 + 1)
        rows, labels = np.array_split(self.views.points, len(blocks)), self.labels
        proba = np.vstack([self.probabilities(self.logits(*block) * self._modesty) for block in zip(blocks, rows)])
        even = CAUTION * np.exp(-len(labels) / labels.n_classes / CAUTION_FADES) * (labels.answers != "several")
        proba *= 1 - float(even)
        proba += float(even) / labels.n_classes
        return proba

    def logits(self, tasks: Array, rows: Array) -> Array:
        """`rows` are these tasks' rows of `views.points`."""
        return np.tensordot(self.weights, self._sources(rows @ self.slopes + self.intercepts, tasks), 1)

    def probabilities(self, logits: Array) -> Array:
        return 0.5 + 0.5 * np.tanh(logits / 2) if self.labels.answers == "several" else softmax(logits)

    def left_out(self) -> Array:
        """For each labeled task, the probabilities that the other labels give it."""
        return self.probabilities(np.tensordot(self.weights, self._sources(self._left_out, self.labels.tasks), 1))

    def embed(self, tasks: Array) -> Array:
        return self.views.points[tasks] * self.scale

    def trust(self) -> dict[str, float]:
        own, *votes = self.weights.clip(0).tolist()
        found = dict(zip(self.views.names, (self.mix * max(own, 1e-6)).tolist()))
        for name, weight in zip(self.voters, votes):
            source = name.removesuffix(FURTHER)
            found[source] = found.get(source, 0) + weight
        return {name: weight / sum(found.values()) for name, weight in found.items()}

    @on_one_thread
    def _learn(self, graph: Graph, labels: Labels) -> None:
        vars(self).pop("proba", None)
        self.graph, self.labels, self.rng = graph, labels, np.random.default_rng(self.settings.seed)
        self._trust_views()
        self.voters: dict[str, Votes] = {}
        self._modesty = 1.0
        if len(labels) and np.ptp(labels.targets, axis=0).any():
            self._fit_head()
            self.voters = voters(graph, self.views.similar, labels.tasks, labels.targets)
            self._calibrate()
        else:
            self._guess_by_counts()

    def _trust_views(self) -> None:
        """Past 100 labels the mix hardly moves, so it is found again only when they have grown by a tenth."""
        count = len(self.labels)
        count = count if count <= 100 else int(100 * 1.1 ** int(np.log(count / 100) / np.log(1.1)))
        used = sample(np.arange(count), MIX_LABELS, np.random.default_rng(count))
        tasks, targets = self.labels.tasks[used], self.labels.targets[used]
        if self.labels.answers == "rating":  # "at most this rating", so that near ratings are alike
            targets = targets.cumsum(1)[:, :-1]
        key = self.views, tasks.tobytes(), targets.tobytes()
        if key != self._mix_key:
            self._mix_key, self.mix = key, head.trusted_mix(self.views.apart(tasks), targets, self.views.prior)
            self.scale = self.views.scale(self.mix)

    def _guess_by_counts(self) -> None:
        """All answers so far are the same, so nothing tells tasks apart."""
        counts, several = self.labels.targets.sum(0), self.labels.answers == "several"
        odds = (counts + 1) / (len(self.labels) - counts + 1 if several else 1)
        self.slopes = np.zeros((len(self.scale), len(counts)), np.float32)
        self.intercepts = np.log(odds) + np.float32(0.5 * several)
        self._left_out = np.tile(self.intercepts, (len(self.labels), 1))
        self.weights = np.eye(1 + (self.labels.answers != "one"), dtype=np.float32)[0]

    def _fit_head(self) -> None:
        labels, rows = self.labels, self.embed(self.labels.tasks)
        weights = head.balanced(labels.targets) if labels.answers == "one" else np.ones(len(labels), np.float32)
        slopes, self.intercepts, self._left_out = head.ridge(rows, labels.targets, weights, self._by_subject())
        if labels.answers == "one":  # only then is a class a cluster
            others = self.embed(sample(np.arange(self.graph.n_tasks), UNLABELED, self.rng))
            more, offsets = head.self_trained(others, others @ slopes + self.intercepts, labels.targets.sum(0))
            slopes = slopes + more
            offsets += head.evened(others @ slopes + self.intercepts + offsets, labels.targets.sum(0))
            plain, self._left_out = self._left_out, self._left_out + rows @ more + offsets
            self.intercepts = self.intercepts + offsets
            # Self-training has seen every label, so what it gains on them is partly false and the logits are softened.
            before, after = ((scores.argmax(1) == labels.likeliest).mean() for scores in (plain, self._left_out))
            self._modesty = float(np.exp(min(before - after, 0)))
        self.slopes = slopes * self.scale[:, None]

    def _by_subject(self) -> list[Array]:
        """The head gets no credit for telling subjects apart, which their own votes do better."""
        if self.graph.subjects is None:
            return []
        subjects = self.graph.subjects[self.labels.tasks]
        order = np.argsort(subjects, kind="stable")[(subjects < 0).sum() :]
        groups = np.split(order, np.flatnonzero(np.diff(subjects[order])) + 1)
        return [part for group in groups if len(group) > 1 for part in np.array_split(group, len(group) // 200 + 1)]

    def _sources(self, scores: Array, tasks: Array) -> Array:
        """Sources × tasks × classes: the head's scores, the votes, and a term for the kind of answer."""
        votes = [voter(tasks) for voter in self.voters.values()]
        if self.labels.answers == "several":
            return np.stack([scores - 0.5, *votes, np.ones_like(scores)])
        if self.labels.answers == "rating":  # nearness to the rating that the head expects
            steps = np.arange(scores.shape[1], dtype=np.float32)
            return np.stack([scores, *votes, -(((scores @ steps)[:, None] - steps) ** 2)])
        return np.stack([scores, *votes])

    def _calibrate(self) -> None:
        labels = self.labels
        used = sample(np.arange(len(labels)), CALIBRATION_LABELS, self.rng)
        sources, targets = self._sources(self._left_out[used], labels.tasks[used]), labels.targets[used]
        priors = [HEAD, *(SUBJECT if name in HALF_LIVES else NEIGHBOURS for name in self.voters)]
        priors += {"one": [], "several": [OFFSET], "rating": [ORDER]}[labels.answers]
        if labels.answers == "several":  # each class of each task is a choice between yes and no
            sources = np.stack([sources, np.zeros_like(sources)], axis=-1).reshape(len(sources), -1, 2)
            targets = np.stack([targets, 1 - targets], axis=-1).reshape(-1, 2)
        else:  # the one label of a class cannot be predicted without itself
            fair = (labels.targets > 0).sum(0)[labels.likeliest[used]] > 1
            sources, targets = sources[:, fair], targets[fair]
        prior, spread = np.array(priors).T
        prior[0] *= len(labels) / (len(labels) + HALF_SURE * labels.n_classes)
        self.weights = calibrated_weights(sources, targets, prior, spread)
        self.weights[0] = max(self.weights[0], 0.5)  # left-out scores of a few labels can point backwards
