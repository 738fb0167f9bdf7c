"""Views without the wait: from memory, from disk after a restart, or from the graph that this one replaces."""

import hashlib
import logging
import uuid
import zipfile
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import scipy.sparse as sp

from graphcue.core.arrays import Array, Sparse, unit_rows
from graphcue.core.graph import Graph
from graphcue.core.propagation import averaging
from graphcue.core.views import Views, encode

log = logging.getLogger(__name__)
VERSION = 2  # raise it when the encoder changes
FOLD_FROM = 10_000  # tasks; a smaller graph is encoded afresh in about a second
MOST_DRIFT, MOST_NEW, LIKEST = 0.05, 2000, 5

_in_memory: WeakKeyDictionary[Graph, dict[int, Views]] = WeakKeyDictionary()


def views_of(graph: Graph, classes: int) -> Views:
    known = _in_memory.setdefault(graph, {})
    if classes not in known:
        earlier, graph.earlier = graph.earlier, None
        path = graph.cache and graph.cache / f"views-{_fingerprint(graph, classes)}.npz"
        views = _load(path) if path else None
        if views is None:
            old = _in_memory.get(earlier, {}).get(classes) if earlier else None
            views = (_folded(graph, earlier, old) if earlier and old else None) or encode(graph, classes)
            if path:
                _save(views, path)
        known[classes] = views
    return known[classes]


def _fingerprint(graph: Graph, classes: int) -> str:
    content, names = graph.content, [*graph.links, *graph.content.embeddings]
    digest = hashlib.sha256(repr((VERSION, classes, graph.n_tasks, graph.n_nodes, names)).encode())
    digest.update("\0".join(content.texts or []).encode(errors="replace"))
    links = [array for matrix in graph.links.values() for array in (matrix.indptr, matrix.indices, matrix.data)]
    for array in [content.numbers, *content.embeddings.values(), *links]:
        if array is not None:
            digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:32]


def _load(path: Path) -> Views | None:
    try:
        with np.load(path) as file:
            points, indices = file["points"], file["indices"]
            similar = Sparse((np.ones(len(indices), np.float32), indices, file["indptr"]), shape=(len(points),) * 2)
            return Views(points, file["names"].tolist(), file["widths"], file["prior"], similar, float(file["drift"]))
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):  # missing or damaged: encode again
        return None


def _save(views: Views, path: Path) -> None:
    draft = path.with_name(f"views-{uuid.uuid4().hex}.draft")
    arrays = vars(views) | {"indices": views.similar.indices, "indptr": views.similar.indptr}
    del arrays["similar"]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        for old in path.parent.glob("views-*"):
            old.unlink(missing_ok=True)
        with draft.open("wb") as file:
            np.savez(file, **arrays)
        draft.replace(path)
    except OSError as error:
        log.warning("The views were not cached, so a restart will encode them again: %s", error)


def _folded(graph: Graph, earlier: Graph, old: Views) -> Views | None:
    """Tasks that stay keep their rows; a new or edited one takes the mean of its likest and its linked tasks.

    None where too much has changed since the last encoding for that to do.
    """
    if graph.n_tasks < FOLD_FROM or _layout(graph) != _layout(earlier):
        return None
    was = earlier.ids.get_indexer(graph.ids)
    was[_edited(graph, earlier, was)] = -1
    kept, new = np.flatnonzero(was >= 0), np.flatnonzero(was < 0)
    relinked = np.abs(np.diff(graph.given.indptr)[kept] - np.diff(earlier.given.indptr)[was[kept]]).sum()
    drift = old.drift + (graph.n_tasks + earlier.n_tasks - 2 * len(kept)) / graph.n_tasks
    drift += relinked / max(graph.given.nnz, 1)
    if drift > MOST_DRIFT or len(new) > MOST_NEW:
        return None
    keep = Sparse((np.ones(len(kept), np.float32), (kept, was[kept])), shape=(graph.n_tasks, earlier.n_tasks))
    points, tasks = keep @ old.points, graph.n_tasks
    links = graph.given[new]
    linked = averaging(links[:, :tasks] + links[:, tasks:] @ averaging(graph.given[tasks:, :tasks])) @ points
    means = np.split(linked + _likest(graph, earlier, new) @ old.points, np.cumsum(old.widths)[:-1], axis=1)
    points[new] = np.hstack([unit_rows(view) for view in means])
    return Views(points, old.names, old.widths, old.prior, Sparse(keep @ old.similar @ keep.T), float(drift))


def _layout(graph: Graph) -> tuple[object, ...]:
    content = graph.content
    return [*graph.links], content.texts is None, {name: rows.shape[1] for name, rows in content.vectors.items()}


def _edited(graph: Graph, earlier: Graph, was: Array) -> Array:
    edited = np.zeros(graph.n_tasks, bool)
    if graph.content.texts is not None:
        edited |= np.array(graph.content.texts, object) != np.array(earlier.content.texts, object)[was]
    for name, rows in graph.content.vectors.items():
        probe = np.random.default_rng(0).standard_normal(rows.shape[1], np.float32)
        before = (earlier.content.vectors[name] @ probe)[was]
        edited |= np.abs(rows @ probe - before) > 0.1 * before.std()  # new tasks shift the standardising a little
    return edited


def _likest(graph: Graph, earlier: Graph, new: Array) -> Sparse:
    """New tasks × earlier tasks: equal weights on the few whose content is most alike."""
    pairs: list[tuple[Any, Array | None]] = [
        (rows[new], earlier.content.vectors[name]) for name, rows in graph.content.vectors.items()
    ]
    if graph.content.texts is not None and len(new) and earlier.content.tfidf is not None:
        pairs.append((earlier.content.vectoriser.transform([graph.content.texts[task] for task in new]), None))
    found = sp.lil_array((len(new), earlier.n_tasks), dtype=np.float32)
    for rows, others in pairs:
        lengths = 1 if others is None else np.einsum("ij,ij->i", others, others) / 2
        for start in range(0, len(new), 50):
            block = rows[start : start + 50]
            likeness = (earlier.content.tfidf @ block.T).T.toarray() if others is None else block @ others.T - lengths
            for row, values in enumerate(likeness, start):
                found[row, np.argpartition(values, -LIKEST)[-LIKEST:]] = values.max() > values.min()
    return averaging(Sparse(found))
