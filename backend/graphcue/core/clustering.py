"""k-means and nearest neighbours, at a cost that stays near linear in the number of tasks."""

import numpy as np

from graphcue.core.arrays import Array, membership, nearest, sample, squared_distances, unit_rows
from graphcue.core.threads import in_threads

FIT_POINTS = 10_000
EXACT_PAIRS = 4e8
CELL_SIZE, PROBES = 1000, 4


def kmeans(points: Array, count: int, rng: np.random.Generator, steps: int = 20) -> Array:
    """Centres by greedy k-means++ and Lloyd's steps, on a sample. Fewer than `count` where points coincide.

    scikit-learn's costs several milliseconds a call before any work, and strategies call this every round.
    """
    points = sample(points, max(FIT_POINTS, 10 * count), rng)
    seeds = [int(rng.integers(len(points)))]
    lengths = np.einsum("ij,ij->i", points, points)
    gaps = squared_distances(points[seeds], points)[0]
    while len(seeds) < count and gaps.max() > 1e-5 * lengths.max() + 1e-12:
        reach = np.cumsum(gaps, dtype=np.float64)
        tries = np.searchsorted(reach, rng.random(2 + int(np.log(count))) * reach[-1])
        after = np.minimum(gaps, (lengths[tries, None] + lengths - 2 * points[tries] @ points.T).clip(0))
        best = after.sum(1).argmin()
        seeds.append(int(tries[best]))
        gaps = after[best]
    centres, groups = points[seeds], np.zeros(0)
    for _ in range(steps):
        before, groups = groups, (points @ centres.T - 0.5 * (centres**2).sum(1)).argmax(1)
        if np.array_equal(before, groups):
            break
        sizes = np.bincount(groups, minlength=len(centres)).astype(np.float32)[:, None]
        centres = np.where(sizes > 0, membership(groups, len(centres)) @ points / sizes.clip(1), centres)
    return centres


def neighbours(points: Array, of: Array, count: int) -> tuple[Array, Array]:
    """Pairs (task of `of`, one of its `count` nearest by cosine). Unlike or empty tasks are no one's neighbour.

    Exact on small sets. On large ones each task searches the few k-means cells nearest to it.
    """
    points = unit_rows(points)
    if len(of) * len(points) <= EXACT_PAIRS:
        found, likeness = _most_alike(points, of, np.arange(len(points)), count)
    else:
        found, likeness = _most_alike_by_cells(points, of, count)
    alike = likeness > 1e-6
    return np.broadcast_to(of[:, None], found.shape)[alike], found[alike]


def _most_alike(points: Array, asking: Array, among: Array, count: int) -> tuple[Array, Array]:
    found, likeness = np.zeros((len(asking), count), np.intp), np.zeros((len(asking), count), np.float32)
    others, count = points[among].T, min(count, len(among))
    step = max(1, 500_000 // len(among))
    for start in range(0, len(asking), step):
        rows = slice(start, start + step)
        block = points[asking[rows]] @ others
        block[asking[rows, None] == among] = -1
        best, likeness[rows, :count] = _take_highest(block, count)
        found[rows, :count] = among[best]
    return found, likeness


def _most_alike_by_cells(points: Array, of: Array, count: int) -> tuple[Array, Array]:
    centres = unit_rows(kmeans(points, len(points) // CELL_SIZE + PROBES, np.random.default_rng(0), steps=8))
    members = membership(nearest(points, centres)[0], len(centres))
    probed = _most_alike_centres(points[of], centres)
    askers = membership(probed.ravel(), len(centres))
    found, likeness = np.zeros((probed.size, count), np.int32), np.zeros((probed.size, count), np.float32)

    def search(cell: int) -> None:
        slots = askers.indices[askers.indptr[cell] : askers.indptr[cell + 1]]
        among = members.indices[members.indptr[cell] : members.indptr[cell + 1]]
        if len(slots) and len(among):
            among = sample(among, 4 * CELL_SIZE, np.random.default_rng(cell))  # a cell of copies would be quadratic
            found[slots], likeness[slots] = _most_alike(points, of[slots // probed.shape[1]], among, count)

    in_threads(search, range(len(centres)))
    found, likeness = found.reshape(len(of), -1), likeness.reshape(len(of), -1)
    best, likeness = _take_highest(likeness, count)
    return np.take_along_axis(found, best, 1), likeness


def _most_alike_centres(points: Array, centres: Array) -> Array:
    probes = min(PROBES, len(centres))
    blocks = np.array_split(points, len(points) // 5000 + 1)
    return np.vstack([_take_highest(block @ centres.T, probes)[0] for block in blocks])


def _take_highest(block: Array, count: int) -> tuple[Array, Array]:
    """The columns and values of each row's highest, which it overwrites. For a few, five times argpartition's speed."""
    rows = np.arange(len(block))
    columns, values = np.zeros((len(block), count), np.intp), np.zeros((len(block), count), block.dtype)
    for place in range(count):
        columns[:, place] = best = block.argmax(1)
        values[:, place], block[rows, best] = block[rows, best], -np.inf
    return columns, values
