"""The time as burden limits see it: the real one, or for a rehearsal the one written in a file."""

from datetime import UTC, datetime

from graphcue.environment import Environment
from graphcue.errors import GraphcueError


def now(env: Environment) -> datetime:
    if env.clock_file is None:
        return datetime.now(UTC)
    try:
        return datetime.fromisoformat(env.clock_file.read_text().strip())
    except (OSError, ValueError) as error:
        raise GraphcueError(f"GRAPHCUE_CLOCK_FILE must hold a time such as 2024-02-01T09:00: {error}") from None


def reading_at(env: Environment, real: datetime) -> datetime | None:
    """What the clock showed at a real moment. None if that was before a rehearsal clock was last set."""
    if env.clock_file is None:
        return real
    return now(env) if real.timestamp() >= env.clock_file.stat().st_mtime else None
