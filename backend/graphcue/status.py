"""How a project is doing, from the store alone, for the CLI, the API and the metrics."""

import json
from typing import Any

from graphcue.store import Record


def status(record: Record) -> dict[str, Any]:
    settings, last, error = record.require().get("settings", {}), record.get("status", {}), record.get("error")
    embedding, lost = record.get("embedding", {}), last.get("lost_labels")
    notices = [record.get("notice"), record.get("fallback"), embedding.get("error")]
    if refused := record.get("refused"):
        notices.append(f"The last change of settings was refused: {refused}")
    if lost:
        notices.append(
            f"{sum(lost.values())} answers name classes that the interface no longer has: {', '.join(lost)}."
        )
    state, message = _state(settings, last, error)
    return last | {
        "project": record.id,
        "state": state,
        "message": message,
        "notices": [notice for notice in notices if notice],
        "settings": settings,
        "progress": record.get("progress"),
        "embedding": None if not embedding or embedding.get("ended") else embedding,
        "webhooks": record.get("backend", {}).get("webhook", False),
    }


def _state(settings: dict[str, Any], last: dict[str, Any], error: dict[str, Any] | None) -> tuple[str, str]:
    burden = last.get("burden") or {}
    if error:
        return "error", error["message"]
    if settings.get("paused"):
        return "paused", "Paused: nothing is written to Label Studio."
    if not last:
        return "starting", "The first round is under way."
    if burden.get("resting_until"):
        return "resting", f"Everyone is resting, or today's questions are used up, until {burden['resting_until']}."
    if burden.get("exhausted"):
        return "resting", "The limits allow no more questions."
    if not last["window"]:
        return "waiting", "No task is left to ask about. New tasks are ranked as they arrive."
    return "ordering", f"The queue is in the order of {last['strategy']}."


def queue(record: Record) -> list[dict[str, Any]]:
    """The window in order: each task with a piece of its text, its reason and its nearest labeled tasks."""
    tasks = record.require().get("status", {}).get("window", [])
    offers = {
        row["task"]: row for row in record.rows("offers", "task IN (SELECT value FROM json_each(?))", json.dumps(tasks))
    }
    return [
        {"task_id": task, "key": offers[task]["key"], "strategy": offers[task]["strategy"]}
        | json.loads(offers[task]["why"])
        for task in tasks
        if task in offers
    ]
