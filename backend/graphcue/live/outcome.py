"""What a round leaves for others to read: the model's answers, the status and the learning curve."""

import time
from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from graphcue import snapshot
from graphcue.core.arrays import Array
from graphcue.live import audits, history, limits
from graphcue.live.project import LiveProject
from graphcue.live.tables import data_fields
from graphcue.settings import Settings
from graphcue.studio import control
from graphcue.studio.window import LAST_SCORE


@dataclass
class Guesses:
    """The model's answer for each task, and how sure it is of the whole answer."""

    ticks: pd.DataFrame
    confidence: pd.Series

    @classmethod
    def of(cls, live: LiveProject) -> "Guesses":
        table = live.learner.predict_proba(live.now)
        proba = table.to_numpy()
        best, rows = proba.argmax(1), np.arange(len(proba))
        ticks = proba >= 0.5 if live.kind_of_answers == "several" else np.zeros(proba.shape, bool)
        ticks[rows, best] = True
        confidence = proba[rows, best]
        if live.kind_of_answers == "several":
            confidence = np.where(ticks, proba, 1 - proba).prod(1)
        # Until two classes have been seen, a model is sure only of what it has not been shown.
        if len({name for votes in live.taught.values() for name in votes}) < 2:
            ticks, confidence = ticks & bool(live.taught), np.minimum(confidence, 1 / proba.shape[1])
        return cls(pd.DataFrame(ticks, table.index, table.columns), pd.Series(confidence, table.index))

    def classes(self, task: int) -> Array:
        return np.flatnonzero(self.ticks.to_numpy()[self.ticks.index.get_loc(task)])


def save_outcome(live: LiveProject, settings: Settings, guesses: Guesses, number: int, seconds: float) -> None:
    record, labeled = live.record, [task for task, answer in live.answers.items() if answer.votes]
    labels = [label if isinstance(label := live.label_of(task), list) else [label] for task in labeled]
    _save_snapshot(live, guesses, dict(zip(labeled, labels)))
    quality, state = audits.score(live, guesses.ticks, settings), live.learner.round(live.now)
    doubt = guesses.confidence.to_numpy()[state.candidates]
    point = {"labels": len(labeled), "round": number, "at": time.time(), "strategy": live.learner.settings.strategy}
    point |= {"confidence": float(doubt.mean()) if len(doubt) else None}
    record.delete("rounds", "labels > ?", len(labeled))
    record.write("rounds", [point | {name: value for name, value in asdict(quality).items() if name != "stop"}])
    counts = Counter(name for label in labels for name in label)
    status: dict[str, Any] = {
        "title": live.state["title"],
        "round": {"number": number, "at": time.time(), "seconds": seconds, "version": live.window.version},
        "strategy": live.learner.settings.strategy,
        "model": live.learner.settings.model,
        "graph": state.graph.findings,
        "content": {kind: getattr(live.learner.settings, kind) for kind in ("text", "image", "features")},
        "labels": len(labeled),
        "classes": {name: counts[name] for name in live.interface.classes},
        "lost_labels": dict(Counter(name for answer in live.answers.values() for name in answer.lost)),
        "trust": live.learner.trust(live.now) if state.graph.n_tasks else {},
        "quality": asdict(quality),
        "served": history.served(live),
        "window": live.window.order,
        "changes": control.changes(record, live.state),
        "burden": limits.summary(live, settings) if settings.subject or settings.limited else None,
    }
    record.put(status=status, fields=data_fields(live.table))


def _save_snapshot(live: LiveProject, guesses: Guesses, labels: dict[int, list[str]]) -> None:
    """Outside the window, the less sure the model is, the sooner a task would come. People's labels stand."""
    ids, ticks = guesses.ticks.index, guesses.ticks.to_numpy().copy()
    scores = LAST_SCORE + (1 - LAST_SCORE) * guesses.confidence.to_numpy(np.float64)
    position = {name: place for place, name in enumerate(live.interface.classes)}
    for row, label in zip(ids.get_indexer(list(labels)), labels.values()):
        if row >= 0:
            ticks[row], scores[row] = False, 1
            ticks[row, [position[name] for name in label]] = True
    rows = ids.get_indexer(live.window.order)
    scores[rows[rows >= 0]] = np.linspace(0, LAST_SCORE, len(rows), endpoint=False)[rows >= 0]
    snapshot.save(live.record, live.interface, ids.to_numpy(), scores, ticks)
