"""Strategies and models by name. Ours and a user's are found alike, through entry points."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Literal

from graphcue.errors import unknown

Kind = Literal["strategy", "model"]
GROUPS = {"strategy": "graphcue.strategies", "model": "graphcue.models"}


@cache
def registered(kind: Kind) -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=GROUPS[kind])}


def spelled(kind: Kind, name: str) -> str:
    """The registered name that `name` means, whatever its letter case. Imports nothing."""
    for known in registered(kind):
        if known.lower() == name.strip().lower():
            return known
    raise unknown(kind, name, registered(kind))


def load(kind: Kind, name: str) -> Any:
    return registered(kind)[name].load()
