"""From a strategy's ranking to a batch: the admin's priorities go first, and burden limits hold throughout."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from graphcue.core.arrays import Array
from graphcue.core.burden import UNLIMITED, Allowance
from graphcue.core.fields import column
from graphcue.core.keys import SEQUENCES, key_of, keys_in
from graphcue.core.round import Round
from graphcue.core.strategies.base import Strategy
from graphcue.errors import GraphcueError
from graphcue.settings import Settings

CHOICE = 4  # with subjects to weigh, the strategy ranks this many times the tasks needed
TRUE_WORDS = {"true", "yes", "y", "x", "urgent", "high"}


def priorities(tasks: pd.DataFrame, settings: Settings) -> Array | None:
    """A level for each task: above 1 if urgent, 1 if the filter matches it, else 0."""
    if not (settings.urgent or settings.filter):
        return None
    levels = np.full(len(tasks), float(bool(settings.filter)))
    for name, wanted in settings.filter.items():
        allowed = {str(key_of(value)).lower() for value in (wanted if isinstance(wanted, SEQUENCES) else [wanted])}
        cells = column(tasks, name).tolist()
        levels *= [any(str(key).lower() in allowed for key in [key_of(cell), *keys_in(cell)]) for cell in cells]
    if settings.urgent:
        words = column(tasks, settings.urgent).map(lambda value: str(value).strip().lower())
        urgency = pd.to_numeric(words, errors="coerce").fillna(words.isin(TRUE_WORDS).astype(float)).to_numpy(float)
        levels = np.where(urgency > 0, 1 + urgency, levels)
    return levels


def pick(strategy: Strategy, state: Round, count: int, allowance: Allowance | None, levels: Array | None) -> list[int]:
    subjects = state.graph.subjects
    spread = strategy.spread if state.settings.spread is None else state.settings.spread
    count = count if allowance is None else min(count, allowance.total)
    picks: list[int] = []
    for tier in _tiers(state.candidates, levels):
        if subjects is None or allowance is None or (not spread and allowance.room.min() == UNLIMITED):
            picks += _ranked(strategy, state.among(tier), count - len(picks)).tolist()
        else:
            picks += _within_limits(strategy, state.among(tier), count - len(picks), allowance, subjects, spread)
        if len(picks) >= count:
            break
    return picks


def _tiers(candidates: Array, levels: Array | None) -> Iterator[Array]:
    if levels is None:
        yield candidates
        return
    for level in np.unique(levels[candidates])[::-1]:
        yield candidates[levels[candidates] == level]


def _ranked(strategy: Strategy, state: Round, count: int) -> Array:
    count = min(count, len(state.candidates))
    if count <= 0:
        return state.candidates[:0]
    picks = np.asarray(strategy.select(state, count), np.intp)
    found = np.searchsorted(state.candidates, picks).clip(max=len(state.candidates) - 1)
    if len(picks) != count or len(set(picks.tolist())) != count or (state.candidates[found] != picks).any():
        raise GraphcueError(f"The strategy {type(strategy).__name__} must pick {count} different candidates.")
    return picks


def _within_limits(
    strategy: Strategy, state: Round, count: int, allowance: Allowance, subjects: Array, spread: float
) -> list[int]:
    picks: list[int] = []
    room, asked, left = allowance.room, allowance.asked, state.candidates
    while len(picks) < count and len(left := left[room[subjects[left]] > 0]):
        ranked = _ranked(strategy, state.among(left), CHOICE * (count - len(picks)))
        usefulness, theirs = np.linspace(1, 0, len(ranked)), subjects[ranked]
        while len(picks) < count and (free := np.isfinite(usefulness) & (room[theirs] > 0)).any():
            load = asked[theirs] - asked[theirs][free].min()
            worth = (1 - spread) * np.where(free, usefulness, 0) - spread * load / max(load[free].max(), 1)
            best = np.where(free, worth, -np.inf).argmax()
            picks.append(int(ranked[best]))
            usefulness[best] = np.nan
            room[theirs[best]] -= 1
            asked[theirs[best]] += theirs[best] >= 0
        left = np.setdiff1d(left, ranked, assume_unique=True)
    return picks
