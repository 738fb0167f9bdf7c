"""Limits on questions. They wrap any strategy: they say who may be asked, never who is worth asking."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphcue.core.arrays import Array
from graphcue.core.days import NO_DAY
from graphcue.core.graph import Graph
from graphcue.settings import Settings

UNLIMITED = 10**9


class Question(NamedTuple):
    task: Hashable
    subject: str | None
    day: int


@dataclass
class Allowance:
    """What may still be asked on one day. Arrays go by subject code; the last entry is for tasks with no subject."""

    total: int
    room: Array
    asked: Array

    @classmethod
    def on(cls, day: int, graph: Graph, history: Sequence[Question], settings: Settings) -> "Allowance":
        days = np.array([question.day for question in history], np.int64)
        codes = graph.subject_keys.get_indexer([question.subject for question in history])
        asked = np.bincount(codes[(codes >= 0) & (days <= day)], minlength=len(graph.subject_keys) + 1)
        room = np.full(len(asked), UNLIMITED) if settings.per_subject is None else settings.per_subject - asked
        if settings.rest_days:
            room = room.clip(max=1)
            room[codes[np.abs(day - days) < settings.rest_days]] = 0
        room[-1] = UNLIMITED
        total = UNLIMITED if settings.per_day is None else max(settings.per_day - int((days == day).sum()), 0)
        return cls(total, room, asked)


def young_enough(days: Array, today: int, settings: Settings) -> Array:
    oldest = -UNLIMITED if settings.max_age_days is None else today - settings.max_age_days
    return (days >= oldest) | (days == NO_DAY)


def breaches(history: Sequence[Question], settings: Settings) -> list[Question]:
    """The questions that broke a limit, given those before them."""
    broken, by_subject, by_day = [], dict[str, list[int]](), dict[int, int]()
    for question in sorted(history, key=lambda question: question.day):
        earlier = by_subject.setdefault(question.subject, []) if question.subject is not None else []
        by_day[question.day] = by_day.get(question.day, 0) + 1
        if (
            (earlier and question.day - earlier[-1] < settings.rest_days)
            or (settings.per_subject is not None and len(earlier) >= settings.per_subject)
            or (settings.per_day is not None and by_day[question.day] > settings.per_day)
        ):
            broken.append(question)
        earlier.append(question.day)
    return broken
