"""The cost of the default model and strategy, through the Learner. Each function returns rows for speed.py."""

import resource
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from generated import generated
from graphcue import Learner
from graphcue.files import read_folder
from graphcue.simulate.pool import Labeled
from timing import row, timed, within

Row = dict[str, Any]
WINDOW, LABELS, ROUNDS, NEW = 50, 500, 15, 100
ROUND_SECONDS = {10_000: 0.05, 100_000: 0.2, 1_000_000: 1.5}
START = {100_000: (20, 1.5), 1_000_000: (240, 6)}  # seconds, GB


def _round(learner: Learner, truth: pd.Series, number: int) -> None:
    learner.teach({truth.index[number]: truth.iloc[number]})
    learner.query(WINDOW)


def _write(folder: Path, count: int) -> None:
    tasks, links = generated(count)
    assert links is not None
    tasks.to_parquet(folder / "tasks.parquet")
    links.to_parquet(folder / "links.parquet")


def _start(folder: Path) -> tuple[Learner, Labeled]:
    data = Labeled.of(*read_folder(folder))
    learner = data.learner(embeddings="off")
    learner.pool.cache = folder / "cache"
    learner.query(WINDOW)
    return learner, data


def _measure(folder: Path, count: int) -> list[Row]:
    began = time.perf_counter()
    learner, data = _start(folder)
    seconds, peak = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    found = []
    if count in START:
        limit, memory = START[count]
        what, ours = f"first graph and encoding from a file, {count:,} tasks", f"{seconds:.0f} s, {peak:.1f} GB"
        found.append(row(what, f"{limit} s, {memory} GB", ours, seconds <= limit and peak <= memory))
    learner.teach(data.truth[:LABELS].to_dict())
    steps = {"ours": partial(_round, learner, data.truth), "all scores": lambda _: learner.predict_proba()}
    steps |= _peers(data) if count == 100_000 else {}
    # In turns, so that a busy moment of the machine falls on all alike.
    turns = [[timed(partial(step, LABELS + number)) for step in steps.values()] for number in range(ROUNDS)]
    times = dict(zip(steps, np.median(turns, 0)))
    ours, limit = times["ours"], ROUND_SECONDS[count]
    found.append(within(f"a default round, {count:,} tasks", limit, ours))
    found.append(within("the same, with probabilities for every task", limit, ours + times["all scores"]))
    if count == 100_000:
        for name, factor in ("a scikit-activeml margin round", 2), ("a scikit-learn refit and predict", 1):
            ratio, target = times[name] / ours, f"{factor}× as fast"
            shown = f"{ours:.3f} s ({ratio:.1f}×)", ratio >= factor, f"{times[name]:.3f} s"
            found.append(row(f"a default round against {name}", target, *shown))
        found.append(within("a restart from the file and the cache, 100,000 tasks", 10, timed(lambda: _start(folder))))
        more = data.tasks[:NEW].assign(id=[f"new{number}" for number in range(NEW)])
        links = pd.DataFrame({"source": more["id"].repeat(10).to_numpy(), "target": data.truth.index[: 10 * NEW]})
        seconds = timed(lambda: learner.add(more, links)) + timed(lambda: learner.query(WINDOW))
        found.append(within("100 new tasks in 100,000 ranked", 5, seconds))
    return found


def _peers(data: Labeled) -> dict[str, Callable[[int], Any]]:
    from skactiveml.classifier import SklearnClassifier
    from skactiveml.pool import UncertaintySampling
    from sklearn.linear_model import LogisticRegression

    vectors, classes = np.stack(data.tasks["features"].tolist()), pd.factorize(data.truth)[0]
    wrapped = SklearnClassifier(LogisticRegression(), classes=np.unique(classes))

    def margin_round(known: int) -> None:
        answers = np.where(np.arange(len(classes)) <= known, classes, np.nan)
        UncertaintySampling(method="margin_sampling").query(vectors, answers, wrapped, batch_size=WINDOW)

    def refit(known: int) -> None:
        LogisticRegression().fit(vectors[: known + 1], classes[: known + 1]).predict_proba(vectors)

    return {"a scikit-activeml margin round": margin_round, "a scikit-learn refit and predict": refit}


def _apart(work: Callable[..., Any], *arguments: Any) -> Any:
    """In a fresh process, whose peak memory is this work's alone."""
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        return executor.submit(work, *arguments).result()


def _growth(what: str, case: Callable[[int], Callable[[], Any]], size: int) -> Row:
    small, large = (timed(case(scaled)) for scaled in (size // 10, size))
    ours = f"{large:.3g} s, {large / small:.0f}× the time at a tenth"
    return row(what.format(size), "under 30× (quadratic is 100×)", ours, large < 30 * small)


def _first_queue(tasks: pd.DataFrame, links: pd.DataFrame | None) -> Callable[[], Any]:
    return lambda: Labeled.of(tasks, links).learner(embeddings="off").query(WINDOW)


def _one_account(count: int) -> Callable[[], Any]:
    tasks, links = generated(count, links_each=2, width=32, accounts=count // 10)
    return _first_queue(tasks, pd.concat([links, pd.DataFrame({"source": tasks["id"], "target": "everyone"})]))


def _later_round(classes: int, labels: int) -> Callable[[], Any]:
    data = Labeled.of(*generated(25_000, classes=classes, links_each=3, width=64))
    learner = data.learner(embeddings="off")
    learner.teach(data.truth[:labels].to_dict())
    learner.query(WINDOW)
    return partial(_round, learner, data.truth, labels)


def rows(sizes: Sequence[int]) -> list[Row]:
    found = []
    for count in sizes:
        with TemporaryDirectory() as folder:
            _apart(_write, Path(folder), count)
            found += _apart(_measure, Path(folder), count)
    return found


def public_rows(folder: Path) -> list[Row]:
    began, data = time.perf_counter(), Labeled.read(folder)
    learner = data.learner(embeddings="off")
    learner.query(WINDOW)
    first, size = time.perf_counter() - began, f"{folder.name}, {len(data.tasks):,} tasks"
    learner.teach(data.truth[:LABELS].to_dict())
    seconds = np.median([timed(partial(_round, learner, data.truth, LABELS + number)) for number in range(ROUNDS)])
    return [within(f"first queue from the files, {size}", 20, first), within(f"a default round, {size}", 0.2, seconds)]


def growth_rows(texts: int = 1_000_000) -> list[Row]:
    """Nothing quadratic: each case at its full size and at a tenth of it."""

    def only_texts(count: int) -> Callable[[], Any]:
        return _first_queue(*generated(count, links_each=0, width=0, words=15))

    return [
        _growth("first queue, an account that shared {:,} messages", _one_account, 50_000),
        _growth("a round with {} classes", lambda classes: _later_round(classes, 2000), 200),
        _growth("a round with {:,} labels", partial(_later_round, 10), 20_000),
        _growth("first queue, nearest neighbours on {:,} texts", only_texts, texts),
    ]
