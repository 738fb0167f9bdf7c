"""What the labels right beside a task say: those of linked and like tasks, of its words, of its subject and of its day.

A linear head on smooth views cannot follow single labels; these votes can. A task never votes for itself, so the
votes on a labeled task are as honest as those on any other.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from graphcue.core.arrays import Array, Sparse, membership, places
from graphcue.core.graph import Graph
from graphcue.core.propagation import strength
from graphcue.core.views import SIMILAR, link_view

Votes = Callable[[Array], Array]  # for these tasks, tasks × classes
USUAL, RECENT = "the subject's usual answer", "the subject's recent answers"
HALF_LIVES = {USUAL: 60.0, RECENT: 2.0}  # days
EVERYONE = "everyone's recent answers"
FURTHER = ", two steps away"
REMEMBERED = 20  # answers of one subject
DENSE_ENOUGH = 0.01  # with a smaller share of the tasks labeled, few have a labeled neighbour
WORDS_FROM = 300  # labels; before that, the rare words that topics miss have hardly been seen


def voters(graph: Graph, similar: Sparse, labeled: Array, targets: Array) -> dict[str, Votes]:
    ballots = np.hstack([targets - targets.mean(0), np.ones((len(targets), 1), np.float32)])
    found: dict[str, Votes] = {}
    if len(labeled) >= DENSE_ENOUGH * graph.n_tasks:
        kinds = {link_view(kind): links for kind, links in graph.links.items()} | {SIMILAR: similar}
        for name, links in kinds.items():
            if links.nnz:
                found[name], found[name + FURTHER] = _over(links, graph.n_tasks, labeled, ballots)
    if len(labeled) >= WORDS_FROM and graph.content.tfidf is not None:
        found["words" + FURTHER] = _by_words(graph.content.tfidf, labeled, ballots[:, :-1])
    if graph.subjects is not None:
        days = np.zeros(graph.n_tasks, np.int64) if graph.days is None else graph.days
        moments = (graph.subjects.astype(np.int64) << 32) + (days - days.min())
        found |= {name: partial(_remembered, moments, labeled, ballots, life) for name, life in HALF_LIVES.items()}
        found[EVERYONE] = _by_day(days, labeled, targets)
    return found


def _faded(days_apart: Array, half_life: float) -> Array:
    return 0.5 ** (np.abs(days_apart) / half_life)


def _mean(sums: Array) -> Array:
    """The last column is the votes' weight. Little weight gives a mean near 0."""
    return sums[:, :-1] / (sums[:, -1:] + 1)


def _over(links: Sparse, tasks: int, labeled: Array, ballots: Array) -> tuple[Votes, Votes]:
    """The votes of linked tasks, and of those two steps away, which count less through a node with many links."""
    outgoing, thinning = links[labeled], 1 / np.sqrt(strength(links).clip(1))
    near = outgoing.T @ ballots
    far = links[:tasks] @ (near * thinning[:, None])
    far[labeled] -= ballots * (outgoing.power(2) @ thinning)[:, None]
    return (lambda asked: _mean(near[asked])), (lambda asked: _mean(far[asked]))


def _by_words(tfidf: Sparse, labeled: Array, ballots: Array) -> Votes:
    """Each of a task's words votes with the mean of the other labeled tasks that hold it."""
    holds = (tfidf[labeled] != 0).astype(np.float32)
    counts, sums = holds.sum(0), holds.T @ ballots
    place = places(labeled, tfidf.shape[0])

    def votes(asked: Array) -> Array:
        rows, own = tfidf[asked], place[asked] >= 0
        rows.data /= np.maximum(counts[rows.indices] - np.repeat(own, np.diff(rows.indptr)) + 1, 1)
        return np.asarray(rows @ sums - ballots[place[asked]] * (own * strength(rows))[:, None])

    return votes


def _by_day(days: Array, labeled: Array, targets: Array) -> Votes:
    """How common each class has been lately, as a logarithm: all that is known of a subject who never answered."""
    seen, number = np.unique(days[labeled], return_inverse=True)
    counts, place = membership(number, len(seen)) @ targets, places(labeled, len(days))
    for earlier, carried in enumerate(_faded(np.diff(seen), HALF_LIVES[RECENT])):
        counts[earlier + 1] += counts[earlier] * carried

    def votes(asked: Array) -> Array:
        last = np.searchsorted(seen, days[asked], "right") - 1
        kept = (last >= 0) * _faded(days[asked] - seen[last], HALF_LIVES[RECENT])
        others = counts[last] * kept[:, None] - targets[place[asked]] * (place[asked] >= 0)[:, None]
        return np.log1p(others.clip(0), dtype=np.float32)

    return votes


def _remembered(moments: Array, labeled: Array, ballots: Array, half_life: float, asked: Array) -> Array:
    """A moment is a subject in the high bits and a day in the low ones, so sorting lines up each one's answers."""
    order = np.argsort(moments[labeled], kind="stable")
    latest = np.searchsorted(moments[labeled][order], moments[asked], "right")[:, None] - np.arange(1, REMEMBERED + 1)
    rows, mine = order[latest.clip(0)], moments[asked, None]
    theirs = moments[labeled[rows]]
    counted = (latest >= 0) & (theirs >> 32 == mine >> 32) & (mine >= 0) & (labeled[rows] != asked[:, None])
    weights = np.where(counted, _faded(mine - theirs, half_life), 0).astype(np.float32)
    starts = np.arange(0, rows.size + 1, REMEMBERED)
    return _mean(Sparse((weights.ravel(), rows.ravel(), starts), shape=(len(asked), len(labeled))) @ ballots)
