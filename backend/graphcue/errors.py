"""The error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class GraphcueError(ValueError):
    """Something that the user can mend. The message names the cause and, where known, the remedy."""


def unknown(kind: str, name: object, known: Iterable[object]) -> GraphcueError:
    """An error for a name that matches nothing, with the likeliest meant one."""
    names = [str(each) for each in known]
    close = get_close_matches(str(name), names, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"There is: {', '.join(names[:30]) or 'none'}."
    return GraphcueError(f"Unknown {kind} {str(name)[:80]!r}. {hint}")
