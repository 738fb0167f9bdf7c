"""graphcue serves the most useful linked task next.

The public names load on first use, so that `import graphcue` and `graphcue --help` stay quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graphcue.client import Client as Client
    from graphcue.core.learner import Learner as Learner
    from graphcue.core.models.base import Model as Model
    from graphcue.core.round import Round as Round
    from graphcue.core.strategies.base import Strategy as Strategy
    from graphcue.errors import GraphcueError as GraphcueError
    from graphcue.settings import Settings as Settings

_HOMES = {
    "Client": "client",
    "GraphcueError": "errors",
    "Learner": "core.learner",
    "Model": "core.models.base",
    "Round": "core.round",
    "Settings": "settings",
    "Strategy": "core.strategies.base",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'graphcue' has no attribute {name!r}")
    return getattr(import_module(f"graphcue.{_HOMES[name]}"), name)
