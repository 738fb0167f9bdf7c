"""Generated graphs with skewed degrees, for benchmarks at sizes that the public sets do not reach."""

import numpy as np
import pandas as pd

TAIL = 2.5  # the exponent of the degrees' power law
VOCABULARY, TOPIC_WORDS = 20_000, 50


def generated(
    count: int,
    *,
    classes: int = 10,
    links_each: int = 10,
    width: int = 384,
    words: int = 0,
    accounts: int = 0,
    homophily: float = 0.7,
    signal: float = 2.0,
    imbalance: float = 3.0,
    seed: int = 0,
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Tasks (id, label, perhaps features and text) and `links_each` links for each of them.

    `width` numbers and `words` words make a task's content. With `accounts`, links lead to that many context nodes
    and not to tasks. `homophily` is the share of links that keep to a class; the others end anywhere. `signal` is a
    class centre's length against noise of 1 a number, and `imbalance` is the largest class over the smallest.
    """
    rng = np.random.default_rng(seed)
    sizes = np.geomspace(imbalance, 1, classes)
    labels = rng.choice(classes, count, p=sizes / sizes.sum())
    ids = _names("t", count)
    tasks = pd.DataFrame({"id": ids, "label": _names("c", classes)[labels]})
    if width:
        vectors = rng.standard_normal((count, width), np.float32)
        centres = rng.standard_normal((classes, width), np.float32) * np.float32(signal / width**0.5)
        for label, centre in enumerate(centres):
            vectors[labels == label] += centre
        tasks["features"] = list(vectors)
    if words:
        tasks["text"] = _texts(labels, words, signal, rng)
    if not links_each:
        return tasks, None
    ends, sides = (_names("u", accounts), rng.choice(labels, accounts)) if accounts else (ids, labels)
    sources = rng.integers(count, size=count * links_each)
    targets = _popular(sides, labels[sources], rng.random(len(sources)) < homophily, classes, rng)
    return tasks, pd.DataFrame({"source": ids[sources], "target": ends[targets]})


def _names(prefix: str, count: int) -> np.ndarray:
    return np.array([f"{prefix}{number}" for number in range(count)], object)


def _popular(
    sides: np.ndarray, wanted: np.ndarray, loyal: np.ndarray, classes: int, rng: np.random.Generator
) -> np.ndarray:
    """A node for each link, in proportion to a heavy-tailed popularity; of the wanted class where it is loyal."""
    order = np.argsort(sides, kind="stable")
    reach = np.r_[0, np.cumsum(1 + rng.pareto(TAIL - 1, len(sides)))]
    bounds = reach[np.searchsorted(sides[order], np.arange(classes + 1))]
    low, high = np.where(loyal, bounds[wanted], 0), np.where(loyal, bounds[wanted + 1], reach[-1])
    return order[(np.searchsorted(reach, rng.uniform(low, high), "right") - 1).clip(max=len(sides) - 1)]


def _texts(labels: np.ndarray, words: int, signal: float, rng: np.random.Generator) -> list[str]:
    """Words by Zipf's law, among which a few belong to the task's class."""
    shape = len(labels), words
    common = (VOCABULARY ** rng.random(shape)).astype(int)
    topical = VOCABULARY + labels[:, None] * TOPIC_WORDS + rng.integers(TOPIC_WORDS, size=shape)
    chosen = np.where(rng.random(shape) < signal / 20, topical, common)
    return [" ".join(row) for row in _names("w", chosen.max() + 1)[chosen].tolist()]
