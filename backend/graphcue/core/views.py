"""The fixed encoder of the default model: several views of each task, none of which depends on a label."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from graphcue.core.arrays import Array, Sparse, principal_axes, unit_rows
from graphcue.core.clustering import neighbours
from graphcue.core.content import Content
from graphcue.core.graph import NEIGHBOURS, Graph, symmetric
from graphcue.core.propagation import averaging, eigenvectors, normalised, padded, strength
from graphcue.core.threads import multiplier

SIMILAR, POSITION, DEGREE, CONSENSUS = "similar tasks", "position in the graph", "number of links", "consensus"
#: Trust before any label. The kinds of content share theirs, and so do the kinds of link.
PRIOR = {"content": 0.25, "links": 0.7, SIMILAR: 0.1, POSITION: 0.17, DEGREE: 0.02, CONSENSUS: 0.8}
#: A view's columns. With many classes it is wider.
WIDTH = {"content": 128, "links": 48, SIMILAR: 32, POSITION: 48, CONSENSUS: 24}
LONG_TEXT = 120  # distinct words; of a shorter text, a pretrained model knows more than its word counts do
SIMILAR_IN_LINKS, SIMILAR_IN_POSITION = 0.05, 0.15  # the weight of a content neighbour, where a link weighs 1
STEPS, ONWARD = 12, 0.9
FEW_NUMBERS = 16
LARGE_PART, LEAST_REACH = 0.01, 0.03  # shares of the tasks; see `_reach`
LEAD, FALL = 0.5, 2.0  # see `_shaped`


@dataclass(eq=False)
class Views:
    points: Array  # tasks × the columns of all views; within each view a row has length 1, or 0 if it says nothing
    names: list[str]
    widths: Array
    prior: Array
    similar: Sparse  # links between tasks of like content
    drift: float = 0.0  # the share of the graph that has changed since it was encoded

    def scale(self, mix: Array) -> Array:
        """A factor for each column, such that the product of two rows is the views' likeness in this mix."""
        return np.repeat(np.sqrt(mix), self.widths).astype(np.float32)

    def content_mix(self) -> Array:
        """The prior mix of the views that owe nothing to links. They come first, and end with the similar tasks."""
        mix = self.prior * (np.arange(len(self.names)) <= self.names.index(SIMILAR))
        return np.asarray(mix / mix.sum())

    def apart(self, tasks: Array) -> list[Array]:
        return np.split(self.points[tasks], np.cumsum(self.widths)[:-1], axis=1)


def link_view(kind: str) -> str:
    return f"links: {kind}"


def encode(graph: Graph, classes: int) -> Views:
    width = {name: min(max(least, 2 * classes), 256) for name, least in WIDTH.items()}
    found = {name: (view, PRIOR["content"] * say) for name, view, say in _own(graph.content, width["content"])}
    similar, content = Sparse(graph.given.shape, dtype=np.float32), None
    if found:
        content = centred(_joined(found, max(96, width["links"]), undo=True))
        similar = symmetric(*neighbours(content, np.arange(graph.n_tasks), NEIGHBOURS), graph.n_nodes)
        view = _shaped(_spread(similar, content, first=1, last=4), classes, width[SIMILAR])
        found[SIMILAR] = view, PRIOR[SIMILAR]
    for kind, links in graph.links.items() if content is not None or len(graph.links) > 1 else ():
        # A task's own content is left out, or it would drown what densely linked neighbours say.
        view = (
            _position(links, graph.n_tasks, classes, width["links"])
            if content is None
            else _shaped(_spread(links + SIMILAR_IN_LINKS * similar, content, 2, STEPS), classes, width["links"])
        )
        found[link_view(kind)] = view, PRIOR["links"] / len(graph.links) * _reach(links, graph.n_tasks)
    reach = _reach(graph.given, graph.n_tasks) if graph.links and content is not None else 1
    del content
    if graph.links:
        view = _position(graph.given + SIMILAR_IN_POSITION * similar, graph.n_tasks, classes, width[POSITION])
        found[POSITION] = view, PRIOR[POSITION] * reach
        found[DEGREE] = _degrees(graph), PRIOR[DEGREE]
    if len(found) > 2:  # a direction that several views share stands out in their join
        view = _shaped(_joined(found, width[CONSENSUS]), classes, width[CONSENSUS], FALL + 0.5)
        found[CONSENSUS] = view, PRIOR[CONSENSUS] * reach
    views, prior = zip(*(found.values() or [(np.zeros((graph.n_tasks, 1), np.float32), 1.0)]))
    widths, tasks = np.array([view.shape[1] for view in views]), slice(graph.n_tasks)
    return Views(np.hstack(views), list(found), widths, np.array(prior) / sum(prior), similar[tasks, tasks])


def centred(points: Array) -> Array:
    """Rows of length 1 around their mean direction. Rows of zeros stay so."""
    points = unit_rows(points)
    present = np.any(points, 1, keepdims=True)
    np.subtract(points, points.sum(0, dtype=np.float64) / max(present.sum(), 1), out=points, where=present)
    points[np.einsum("ij,ij->i", points, points) < 1e-8] = 0  # all alike: what is left is rounding error
    return unit_rows(points)


def _own(content: Content, width: int) -> Iterator[tuple[str, Array, float]]:
    """Each kind of content, with its share of the say."""
    parts = content.take_parts()
    says = dict.fromkeys(parts, 1.0)
    if content.tfidf is not None and {"words", "meaning"} <= says.keys():
        says["words"] = min(content.tfidf.nnz / content.count / LONG_TEXT, 1)
    for name in says:
        points = parts.pop(name)
        points = centred(_waves(points) if name == "numbers" and points.shape[1] <= FEW_NUMBERS else points)
        axes, sizes = principal_axes(points, width)
        yield name, centred(points @ (axes * sizes**0.4)), says[name] / sum(says.values())


def _reach(links: Sparse, tasks: int) -> float:
    """1 unless most tasks lie in small islands. Links within those cannot carry a few labels far."""
    parts = connected_components(links, directed=False)[1][:tasks]
    return float(np.clip(2 * (np.bincount(parts)[parts] >= LARGE_PART * tasks).mean(), LEAST_REACH, 1))


def _waves(numbers: Array) -> Array:
    """Random Fourier features. Scaled to length 1, a few numbers would keep little more than their signs."""
    angles = numbers @ np.random.default_rng(0).standard_normal((numbers.shape[1], 48), np.float32)
    angles /= np.float32(numbers.shape[1] ** 0.5)
    return np.hstack([np.cos(angles), np.sin(angles)])


def _joined(found: dict[str, tuple[Array, float]], width: int, undo: bool = False) -> Array:
    """The strongest directions of the views side by side, each weighed by its prior."""
    step = max(1, len(next(iter(found.values()))[0]) // 20_000)
    axes, sizes = principal_axes(np.hstack([view[::step] * prior**0.5 for view, prior in found.values()]), width)
    if undo:
        axes = axes * sizes.clip(1e-6) ** np.float32(-0.4 / 1.4)
    blocks = np.split(axes, np.cumsum([view.shape[1] for view, _ in found.values()])[:-1])
    return np.asarray(sum(view @ (block * prior**0.5) for (view, prior), block in zip(found.values(), blocks)))


def _shaped(points: Array, classes: int, width: int, fall: float = FALL) -> Array:
    """As many directions as there are classes come out nearly level, and the others fall away behind them.

    Smoothing over dense links leaves one or two directions, and over sparse links too many. This evens that out.
    """
    points = centred(points)
    axes, sizes = principal_axes(points, width)
    sizes = sizes.clip(1e-3 * sizes[0] + 1e-9)
    relative = sizes / sizes[:classes][-1]
    return centred(points @ (axes * relative ** np.where(relative > 1, LEAD - 1, fall - 1).astype(np.float32)))


def _spread(links: Sparse, content: Array, first: int, last: int) -> Array:
    """The content that walks of `first` to `last` steps reach, the longer ones counting less."""
    walk, total = multiplier(normalised(links) * np.float32(ONWARD)), np.zeros_like(content)
    reached = padded(content, links.shape[0])
    del links  # at a million tasks, memory peaks here
    for step in range(1, last + 1):
        reached = walk(reached)
        if step >= first:
            total += reached[: len(content)]
    return total


def _position(links: Sparse, tasks: int, classes: int, width: int) -> Array:
    values, vectors = eigenvectors(normalised(links, strength(links).mean()), width, 30)
    weights = (values / max(values[:2].min(), 1e-6)).clip(0, 1) ** 4
    linked = np.diff(links.indptr)[:tasks, None] > 0
    view = _shaped(vectors[:tasks] * weights * linked, classes, width, fall=1)
    return view if linked.all() else np.hstack([view, ~linked], dtype=np.float32)  # having no link is a position too


def _degrees(graph: Graph) -> Array:
    """How well linked a task and its neighbours are, in soft bins. It tells even where links join unlike tasks."""
    own = np.log1p(strength(graph.given))
    both = np.stack([own, averaging(graph.given) @ own], axis=1)[: graph.n_tasks]
    both = (both - both.mean(0)) / (both.std(0) + 1e-3)
    return centred(np.exp(-((both[:, :, None] - np.linspace(-2, 2, 5, dtype=np.float32)) ** 2)).reshape(len(both), -1))
