"""Cheap looks at Label Studio, to tell when a project needs a round. They work with the project unloaded."""

import logging
import time
from collections import deque
from typing import Any

from graphcue import clock
from graphcue.environment import Environment
from graphcue.errors import GraphcueError
from graphcue.store import Record, Store
from graphcue.studio import backend, control
from graphcue.studio.client import Project, Studio, where

log = logging.getLogger(__name__)
RANKING = "Ranking"  # the step in which a user's strategy or model may hang
BUSY_PAUSE, QUIET_PAUSE = 0.18, 1.5  # seconds between looks
#: After Submit, the browser asks for the next task in 0.3 s and has it by this time. Our requests keep out of its way.
NEXT_SECONDS = 0.45
QUICK_UP_TO = 30_000  # tasks: a round that starts at a busy look has read such a project before the browser asks
LOOKS_A_SECOND = 10  # at most, over all projects, or polling alone would keep Label Studio busy
BUSY_SECONDS = 600  # after a change, people are probably labeling
CLOSE_LOOK_SECONDS, CLOSE_LOOK_SHARE = 2, 0.02  # a close look is dearer: it takes at most this share of the time
LOST = (
    "graphcue found its own queue in this project but had no record of it, and has reconnected. Lost with the data "
    "folder: the round history, audits, uploaded links, who was asked when, the project's earlier settings, the "
    "secret for explanations, and any settings that are not in the Model page's box."
)


class Watch:
    """Counts show labels, imports and deletions at once. A closer look, less often, shows edits."""

    def __init__(self, env: Environment, studio: Studio, record: Record) -> None:
        self.env, self.record, self.project = env, record, Project(studio, record.id)
        self.next_look = self._looked_closely = 0.0
        self._costs = deque([0.0], maxlen=2)  # of the latest close looks, in seconds
        self._changed = time.time()
        self._seen: dict[str, Any] = {}

    def look(self, projects: int) -> None:
        record, pause = self.record, QUIET_PAUSE
        try:
            if leaving := record.get("leaving"):
                seen: dict[str, Any] = {"expired": leaving < time.time()}
            else:
                seen = self._look()
            changed, slow = seen != self._seen, (seen.get("state", {}).get("task_number") or 0) > QUICK_UP_TO
            if changed:
                if slow and self._seen:  # or the round's reads would hold up the next task
                    time.sleep(NEXT_SECONDS)
                self._seen, self._changed = seen, time.time()
                record.want()
                self._looked_closely = time.time()  # the round sees all that a close look would
            if time.time() - self._changed < BUSY_SECONDS and not record.get("backend", {}).get("webhook"):
                pause = NEXT_SECONDS if changed or slow else BUSY_PAUSE
        except GraphcueError as error:
            if self._seen.get("error") != str(error):  # a round reports it, and then tries again by itself
                self._seen = {"error": str(error)}
                record.want()
        finally:
            self.next_look = time.time() + max(pause, projects / LOOKS_A_SECOND)

    def _look(self) -> dict[str, Any]:
        settings, state, now = self.record.settings, self.project.read(), clock.now(self.env)
        # Our own switches are no news, and a round that we cause must not cause the next.
        published = self.record.get("status", {}).get("round", {}).get("version")
        state["model_version"] = state["model_version"] != published and state["model_version"]
        day = (now.astimezone(settings.zone) if now.tzinfo else now).date()
        seen = self._seen | {"state": state, "day": day}
        seen.pop("error", None)
        # The lesser of two costs, so that one stall of Label Studio does not leave edits unseen for minutes.
        pause = max(CLOSE_LOOK_SECONDS, min(self._costs) / CLOSE_LOOK_SHARE)
        if (began := time.time()) >= self._looked_closely + pause:
            versions, backends = self.project.models()
            boxes = [(one["id"], one["extra_params"]) for one in backends]
            seen |= {"change": self.project.last_change(), "boxes": boxes, "active": versions.get(published)}
            self._costs.append(time.time() - began)
            self._looked_closely = began
        return seen


def discover(studio: Studio, record: Record) -> None:
    """Connect a project only if Label Studio itself shows that an admin added us on its Model page."""
    project = Project(studio, record.id)
    for pause in (0.2, 0.3, 0.5, 1, 2, 4):  # /setup comes before the form is saved
        time.sleep(pause)
        if record.connected:
            return
        if backend.find(record, project.models()[1]) is not None:
            if (project.read()["model_version"] or "").startswith(record.store.prefix):
                _adopt(project, record)
                return
            with record.store.transaction():
                if not record.connected:
                    record.create()
                    record.put(from_model_page=True)
            return


def recover(studio: Studio, store: Store) -> None:
    """Take up the projects that serve our predictions although the store does not know them."""
    for found in studio.projects():
        record = store.project(found["id"])
        if (found["model_version"] or "").startswith(store.prefix) and not record.connected:
            _adopt(Project(studio, record.id), record)


def _adopt(project: Project, record: Record) -> None:
    state, held = project.read(), project.page("id", [where("overlap", "equal", 0)], 1)["total"]
    notice = LOST
    if held:  # without the history of questions, no limit could be kept
        notice += f" It is paused, since {held} tasks are held: set the limits again, or run `graphcue release`."
    with record.store.transaction():
        record.create()
        settings = {"paused": bool(held), "prefill": state["show_collab_predictions"]}
        record.put(original=control.DEFAULTS, notice=notice, held_after=0 if held else None)
        record.change_settings(settings)
    log.warning(notice, extra={"fields": {"project": record.id}})
