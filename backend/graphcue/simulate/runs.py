"""Many runs on one data set: in parallel, with a progress bar, and with a journal from which they resume."""

import hashlib
import pickle
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from itertools import islice
from pathlib import Path
from typing import Any

import orjson
import pandas as pd
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from graphcue.core.embeddings import Embeddings
from graphcue.core.learner import Learner
from graphcue.environment import environment
from graphcue.settings import Settings
from graphcue.simulate.pool import Labeled

Job = dict[str, Any]  # "settings" for the learner; every other entry is an argument of the work
Work = Callable[..., Mapping[str, Any]]  # (learner, truth, **arguments), such as `replay`
IN_FLIGHT = 64  # each job carries the data, which a cluster's scheduler holds until the job is done

_loaded: dict[str, tuple[Learner, pd.Series]] = {}  # in a worker: the latest data set, with its graph


def run_seeds(
    work: Work,
    data: Labeled,
    settings: dict[str, Any],
    jobs: Sequence[Job],
    seeds: int,
    executor: Executor,
    journal: Path | None,
) -> list[list[dict[str, Any]]]:
    """For each job, its runs with this many seeds, counted from the one in `settings`."""
    first = Settings.of(settings).seed
    seeded = [job | {"settings": job["settings"] | {"seed": first + seed}} for job in jobs for seed in range(seeds)]
    runs = run_all(work, data, settings, seeded, executor, journal)
    return [runs[start : start + seeds] for start in range(0, len(runs), seeds)]


def run_all(
    work: Work, data: Labeled, settings: dict[str, Any], jobs: Sequence[Job], executor: Executor, journal: Path | None
) -> list[dict[str, Any]]:
    """Each job with its result, in order. Jobs in the journal for the same data and settings are not run again."""
    for job in jobs:
        Settings.of(settings | job["settings"]).check_fields(data.tasks.columns)
    tables = [data.tasks, data.links, data.truth.to_frame()]
    name = _digest([settings, [None if table is None else table.to_dict("list") for table in tables]])
    keys = [_digest([name, work.__name__, job]) for job in jobs]
    embedder = Embeddings(environment().folder / "embeddings", executor=executor)
    own = settings | {"embedder": embedder.packed(data.tasks, Settings.of(settings))}
    done, parcel = _read(journal), pickle.dumps((data, own))  # packed once, and never written to disk
    waiting = {key: job for key, job in zip(keys, jobs) if key not in done}
    queue, running = iter(waiting.items()), dict[Future, str]()
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True)) as progress:
        bar = progress.add_task("Runs", total=len(jobs), completed=len(jobs) - len(waiting))
        while True:
            for key, job in islice(queue, IN_FLIGHT - len(running)):
                running[executor.submit(_run, work, name, parcel, job)] = key
            if not running:
                return [job | done[key] for key, job in zip(keys, jobs)]
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                line = to_json({running.pop(future): future.result()})
                done |= orjson.loads(line)  # so that a fresh result and a resumed one look alike
                if journal:
                    with journal.open("ab") as file:
                        file.write(b"\n" + line)
                progress.advance(bar)


def _run(work: Work, name: str, parcel: bytes, job: Job) -> Mapping[str, Any]:
    loaded = _loaded.get(name)
    if loaded is None:
        data, settings = pickle.loads(parcel)
        _loaded.clear()
        loaded = _loaded[name] = data.learner(**settings), data.truth
    arguments = {key: value for key, value in job.items() if key != "settings"}
    return work(loaded[0].fork(**job["settings"]), loaded[1], **arguments)


def to_json(value: Any) -> bytes:
    return orjson.dumps(value, default=str, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS)


def _digest(value: Any) -> str:
    return hashlib.sha256(to_json(value)).hexdigest()[:24]


def _read(journal: Path | None) -> dict[str, Any]:
    done: dict[str, Any] = {}
    for line in journal.read_bytes().splitlines() if journal and journal.exists() else []:
        try:
            done |= orjson.loads(line)
        except (ValueError, TypeError):  # cut short by the interruption
            continue
    return done
