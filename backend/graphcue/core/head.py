"""The part of the default model that is refitted on every label: which views to trust, and a linear head on them."""

from collections.abc import Iterable

import numpy as np
from scipy.linalg import lapack

from graphcue.core.arrays import Array, shares, softmax, unit_rows

RIDGE = 0.25
BALANCE = 0.5  # a label weighs (mean class size / its class's size) to this power
FIRMNESS, NOISE_SHARE, NOISE_FIRMNESS = 1.3, 0.25, 12.0  # the prior on the mix
PULL, PULL_FADES, SIZE_BONUS, SHARPNESS = 1.4, 0.12, 0.5, 0.15  # of self-training
EVENING = 0.3


def inverse_root(matrix: Array) -> Array:
    """R, lower triangular, such that R.T @ R is the inverse of a positive definite matrix."""
    factor, invert = lapack.get_lapack_funcs(("potrf", "trtri"), (matrix,))
    return invert(factor(matrix, lower=True)[0], lower=True)[0]


def trusted_mix(views: list[Array], targets: Array, prior: Array) -> Array:
    """The shares of the views under which the labels are likeliest, as a Gaussian process sees them.

    MacKay's fixed point: a share grows while its view explains more than it costs. Noise competes as one more view.
    """
    targets = targets - targets.sum(0) / max(len(targets), 1)
    dimensions = int(targets.any(0).sum()) - 1
    if dimensions < 0 or len(views) < 2:
        return prior
    count, weight = len(targets), max(dimensions, 1) / 2
    grams = np.stack([*(view @ view.T for view in views), np.eye(count, dtype=np.float32)]).reshape(len(views) + 1, -1)
    mix = expected = np.append(prior, NOISE_SHARE)
    firmness = np.append(np.full(len(views), FIRMNESS), NOISE_FIRMNESS)
    for _ in range(8):
        root = inverse_root((mix.astype(np.float32) @ grams).reshape(count, count) + 1)
        inverse = root.T @ root
        duals = inverse @ targets
        explained = grams @ (duals @ duals.T).ravel() * count / (duals * targets).sum()
        mix = (weight * mix * explained + firmness * expected) / (weight * (grams @ inverse.ravel()) + firmness)
        mix[-1] = max(mix[-1], 0.01)  # keeps the matrix invertible where labeled tasks are copies
    return mix[:-1] / mix[:-1].sum()


def ridge(rows: Array, targets: Array, weights: Array, groups: Iterable[Array] = ()) -> tuple[Array, Array, Array]:
    """Slopes, intercepts, and each labeled task's scores had its own label been left out, or its whole group's."""
    mean = weights @ targets / weights.sum()
    rows = np.hstack([rows, np.ones((len(rows), 1), np.float32)])
    weighted = rows * np.sqrt(weights)[:, None]
    root = inverse_root(weighted.T @ weighted + RIDGE * np.eye(rows.shape[1], dtype=np.float32))
    whitened = rows @ root.T
    slopes = root.T @ (whitened.T @ ((targets - mean) * weights[:, None]))
    leverage = np.minimum(np.einsum("ij,ij->i", whitened, whitened) * weights, 0.999)[:, None]
    fitted = targets - mean - rows @ slopes
    errors = fitted / (1 - leverage)
    for group in groups:
        leverages = whitened[group] @ whitened[group].T * weights[group]
        errors[group] = np.linalg.solve(np.eye(len(group), dtype=np.float32) - leverages, fitted[group])
    return slopes[:-1], slopes[-1] + mean, targets - errors


def balanced(targets: Array) -> Array:
    counts = targets.sum(0)
    return targets @ (counts.mean() / counts.clip(1)) ** BALANCE


def self_trained(rows: Array, scores: Array, counts: Array) -> tuple[Array, Array]:
    """Slopes and intercepts to add, which pull each class toward the centre of the tasks that seem to be in it.

    A few labels place a class poorly, and the unlabeled tasks show where its cluster is. The pull fades with labels.
    """
    seen = counts > 0
    pull = PULL / (1 + PULL_FADES * float(counts.mean()))
    slopes, intercepts = np.zeros((rows.shape[1], len(counts)), np.float32), np.zeros(len(counts), np.float32)
    for _ in range(3):
        belief = softmax((scores + rows @ slopes + intercepts)[:, seen] / np.float32(SHARPNESS))
        centres, sizes = unit_rows(belief.T @ rows), belief.mean(0)
        slopes[:, seen] = pull * (centres - centres.mean(0)).T
        intercepts[seen] = pull * SIZE_BONUS * (sizes - sizes.mean())
    return slopes, intercepts


def evened(scores: Array, counts: Array) -> Array:
    """Intercepts to add, which move the predicted class sizes part of the way toward those of the labels."""
    seen = counts > 0
    wanted = shares(counts[seen] + 2)
    offsets = np.zeros(len(counts), np.float32)
    for _ in range(6):  # damped steps toward a fixed point
        sizes = softmax((scores + offsets)[:, seen] / np.float32(SHARPNESS / 3)).mean(0)
        offsets[seen] += (EVENING * (wanted - sizes) / np.sqrt(wanted) - offsets[seen]) / 3
    return offsets
