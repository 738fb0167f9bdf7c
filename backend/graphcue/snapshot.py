"""Each task's current label and queue score, on disk, so that /predict answers at once from the web process."""

from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphcue.store import Record
from graphcue.studio.interface import Interface


def save(record: Record, interface: Interface, tasks: NDArray[Any], scores: NDArray[Any], ticks: NDArray[Any]) -> None:
    """`tasks` ascend; `ticks` is tasks × classes, true where the class is the task's label."""
    packed = np.packbits(ticks, axis=1)
    rows = np.empty(len(tasks), [("task", "i8"), ("score", "f8"), ("ticks", "u1", packed.shape[1:])])
    rows["task"], rows["score"], rows["ticks"] = tasks, scores, packed
    record.cache.mkdir(parents=True, exist_ok=True)
    np.save(record.cache / "scores.draft.npy", rows)
    (record.cache / "scores.draft.npy").replace(record.cache / "scores.npy")
    record.put(interface=asdict(interface))


def predictions(record: Record, tasks: list[int]) -> list[tuple[list[dict[str, Any]], float]]:
    """A result and a score for each task. One that we have not seen yet has no label and comes last."""
    try:
        rows, interface = np.load(record.cache / "scores.npy", mmap_mode="r"), Interface(**record.get("interface"))
        known = np.ascontiguousarray(rows["task"])
        found = rows[np.searchsorted(known, tasks).clip(max=len(rows) - 1)]
    except (OSError, ValueError, EOFError, TypeError, IndexError):  # no round yet, or a spoilt cache
        return [([], 1.0) for _ in tasks]
    ticks = np.unpackbits(found["ticks"], axis=1, count=len(interface.paths))
    return [
        (interface.result(np.flatnonzero(ticked)), float(row["score"])) if row["task"] == task else ([], 1.0)
        for task, row, ticked in zip(tasks, found, ticks)
    ]
