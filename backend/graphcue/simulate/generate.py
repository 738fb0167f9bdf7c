"""Generated graphs with known classes, on which GPA's policy is trained."""

import numpy as np
import pandas as pd


def planted(
    size: int, seed: int, classes: int = 3, degree: float = 6, homophily: float = 0.85, signal: float = 0.4
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Tasks (id, label, features) and links, with uneven classes and skewed degrees.

    `homophily` is the share of links kept within a class; `signal` is how far class centres spread, noise being 1.
    """
    rng = np.random.default_rng(seed)
    labels = rng.choice(classes, size, p=rng.dirichlet(np.full(classes, 6)))
    features = signal * rng.standard_normal((classes, 16))[labels] + rng.standard_normal((size, 16))
    pull = rng.pareto(2.5, size) + 0.3
    sources, targets = rng.choice(size, (2, round(size * degree / 2)), p=pull / pull.sum())
    within = rng.random(len(sources)) < homophily
    for label in np.unique(labels):
        members, moved = np.flatnonzero(labels == label), within & (labels[sources] == label)
        targets[moved] = rng.choice(members, moved.sum(), p=pull[members] / pull[members].sum())
    tasks = pd.DataFrame({"id": np.arange(size), "label": labels, "features": list(features)})
    return tasks, pd.DataFrame({"source": sources, "target": targets})
