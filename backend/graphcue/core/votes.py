"""What the labels right beside a task say: its linked tasks', its likest tasks', and its subject's earlier ones.

A linear head on smooth views cannot follow single labels; these votes can. A task never votes for itself, so the
votes on a labeled task are as honest as those on any other.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from graphcue.core.arrays import Array, Sparse
from graphcue.core.graph import Graph
from graphcue.core.propagation import strength
from graphcue.core.views import SIMILAR, link_view

Votes = Callable[[Array], Array]  # for these tasks, tasks × classes
USUAL, RECENT = "the subject's usual answer", "the subject's recent answers"
HALF_LIVES = {USUAL: 60.0, RECENT: 2.0}  # days
REMEMBERED = 20  # answers of one subject
DENSE_ENOUGH = 0.01  # with a smaller share of the tasks labeled, few have a labeled neighbour


def voters(graph: Graph, similar: Sparse, labeled: Array, targets: Array) -> dict[str, Votes]:
    ballots = np.hstack([targets - targets.mean(0), np.ones((len(targets), 1), np.float32)])
    found: dict[str, Votes] = {}
    if len(labeled) >= DENSE_ENOUGH * graph.n_tasks:
        kinds = {link_view(kind): links for kind, links in graph.links.items()} | {SIMILAR: similar}
        found = {name: _over(links, graph.n_tasks, labeled, ballots) for name, links in kinds.items() if links.nnz}
    if graph.subjects is not None:
        days = np.zeros(graph.n_tasks, np.int64) if graph.days is None else graph.days
        moments = (graph.subjects.astype(np.int64) << 32) + (days - days.min())
        found |= {name: partial(_remembered, moments, labeled, ballots, life) for name, life in HALF_LIVES.items()}
    return found


def _mean(sums: Array) -> Array:
    """The last column is the votes' weight. Little weight gives a mean near 0."""
    return sums[:, :-1] / (sums[:, -1:] + 1)


def _over(links: Sparse, tasks: int, labeled: Array, ballots: Array) -> Votes:
    """A linked task votes in full. Tasks that share a context node vote less the more of them there are."""
    outgoing = links[labeled]
    sums = outgoing.T @ ballots
    if links.shape[0] > tasks:
        thinning = 1 / np.sqrt(strength(links)[tasks:].clip(1))
        sums[:tasks] += links[:tasks, tasks:] @ (sums[tasks:] * thinning[:, None])
        sums[labeled] -= ballots * (outgoing[:, tasks:].power(2) @ thinning)[:, None]
    return lambda asked: _mean(sums[asked])


def _remembered(moments: Array, labeled: Array, ballots: Array, half_life: float, asked: Array) -> Array:
    """A moment is a subject in the high bits and a day in the low ones, so sorting lines up each one's answers."""
    order = np.argsort(moments[labeled], kind="stable")
    places = np.searchsorted(moments[labeled][order], moments[asked], "right")[:, None] - np.arange(1, REMEMBERED + 1)
    rows, mine = order[places.clip(0)], moments[asked, None]
    theirs = moments[labeled[rows]]
    counted = (places >= 0) & (theirs >> 32 == mine >> 32) & (mine >= 0) & (labeled[rows] != asked[:, None])
    weights = np.where(counted, 0.5 ** (np.abs(mine - theirs) / half_life), 0).astype(np.float32)
    starts = np.arange(0, rows.size + 1, REMEMBERED)
    return _mean(Sparse((weights.ravel(), rows.ravel(), starts), shape=(len(asked), len(labeled))) @ ballots)
