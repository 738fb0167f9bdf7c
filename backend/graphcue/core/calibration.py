"""From scores to probabilities: a weight for each source of scores, fitted on tasks whose label it did not see."""

import numpy as np

from graphcue.core.arrays import TINY, Array, softmax


def calibrated_weights(scores: Array, targets: Array, prior: Array, spread: Array) -> Array:
    """Weights such that softmax(weights · scores) makes the targets likeliest, under a Gaussian prior.

    `scores` is sources × tasks × classes. Newton's method, with the step halved until it helps.
    """

    def judged(weights: Array) -> tuple[float, Array]:
        proba = softmax(np.tensordot(weights.astype(np.float32), scores, 1))
        return (((weights - prior) / spread) ** 2).sum() / 2 - (targets * np.log(proba + TINY)).sum(), proba

    flat, weights = scores.reshape(len(scores), -1), prior
    loss, proba = judged(weights)
    for _ in range(8):
        deviations = (scores - np.einsum("stc,tc->st", scores, proba)[:, :, None]).reshape(flat.shape)
        curvature = (deviations * proba.ravel()) @ deviations.T + np.diag(spread**-2.0)
        step = np.linalg.solve(curvature, flat @ (targets - proba).ravel() - (weights - prior) / spread**2)
        while np.abs(step).max() > 0.02 and (tried := judged(weights + step))[0] > loss:
            step /= 2
        if np.abs(step).max() <= 0.02:
            break
        weights, (loss, proba) = weights + step, tried
    return weights.astype(np.float32)
