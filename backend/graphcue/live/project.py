"""One project in memory: its mirror, and a Learner kept in step with it."""

import hashlib
import time
from datetime import datetime
from typing import Any

import pandas as pd

from graphcue import clock
from graphcue.core.embeddings import Embeddings
from graphcue.core.fields import text_of
from graphcue.core.keys import key_of
from graphcue.core.labels import Answers
from graphcue.core.learner import Learner
from graphcue.environment import Environment
from graphcue.errors import GraphcueError
from graphcue.files import LINK_COLUMNS, parse_table
from graphcue.live.background import Background
from graphcue.live.tables import Answer, Votes, answer_of, data_fields, learner_settings, task_table
from graphcue.settings import Settings, match_field
from graphcue.store import Record
from graphcue.studio.client import Json, Project, Studio
from graphcue.studio.images import ImageReader
from graphcue.studio.interface import Interface, parse_interface
from graphcue.studio.mirror import Annotation, Mirror
from graphcue.studio.window import Window


class LiveProject:
    """`read` brings the mirror up to date and `learn` the Learner. Neither writes to Label Studio."""

    state: Json  # the project as Label Studio last described it
    versions: dict[str, int]  # its predictions, counted by version
    mirror: Mirror
    interface: Interface
    learner: Learner
    now: datetime
    rest_until = 0.0  # no round begins before this time, unless a command asks for one

    def __init__(self, env: Environment, record: Record) -> None:
        self.env, self.record = env, record
        self.project = Project(Studio(env), record.id)
        self.window = Window(self.project, record.store.prefix)
        self.embedder = Embeddings(record.cache / "embeddings", ImageReader(env, record.id), wait=False)
        self.background = Background(env, record, self.embedder)
        self.table = pd.DataFrame()
        self.links: pd.DataFrame | None = None
        self.answers: dict[int, Answer] = {}  # for each task with any annotation
        self.taught: dict[int, Votes] = {}
        self.published: dict[str, Any] = {}  # what the window in force was computed from
        self.failed: dict[str, Any] | None = None  # a strategy and model that `auto` is standing in for
        self._sources: dict[int, list[Annotation]] = {}
        self._built: dict[str, Any] = {}

    def progress(self, doing: str | None, done: int = 0, total: int = 0) -> None:
        self.record.put(progress=doing and {"doing": doing, "done": done, "total": total, "since": time.time()})

    def read(self, state: Json | None = None) -> None:
        before, self.state = getattr(self, "state", None), state or self.project.read()
        if self.record.get("created_at", self.state["created_at"]) != self.state["created_at"]:
            raise GraphcueError(
                f"Project {self.record.id} at {self.env.studio_url} is not the one that was connected under that id. "
                "Mend LABEL_STUDIO_URL, or use another MODEL_DIR for another Label Studio."
            )
        if before is None or not hasattr(self, "mirror"):
            self.mirror = Mirror(self.project, self.record.cache / "tasks.sqlite3", self.state["created_at"])
        elif any(before[name] != self.state[name] for name in ("maximum_annotations", "skip_queue")):
            self.mirror.forget_cursor()
        self.mirror.sync(self.state, lambda done: self.progress("Reading tasks", done, self.state["task_number"]))
        self.now = clock.now(self.env)

    def learn(self, settings: Settings, links: tuple[str, bytes] | None = None) -> None:
        """Redo only what the changes touch. `links` is a link file to try in place of the stored one."""
        if self._differs("interface", (self.state["label_config"], settings.question)):
            self.interface = parse_interface(self.state["label_config"], settings.question)
            self._sources, self.answers = {}, {}
            self._built["interface"] = (self.state["label_config"], settings.question)
        if self._differs("table", self.mirror.data_version):
            self.table, self._built["table"] = task_table(self.mirror.tasks), self.mirror.data_version
        self._read_links(links)
        self._read_answers()
        if len(self.table):
            settings.check_fields(data_fields(self.table))

        values = learner_settings(settings, self.interface, self.table)
        if self.failed and all(values[name] == self.failed[name] for name in ("strategy", "model")):
            values |= {"strategy": "auto", "model": "auto"}
        kind = (self.interface.classes, self.kind_of_answers, self.background.finished())
        data = (self._built["table"], self._built["links"])
        if self._differs("kind", kind) or (self._differs("values", values) and self._differs("data", data)):
            self.learner = Learner(
                self.table, self.links, classes=kind[0], answers=kind[1], embedder=self.embedder, **values
            )
            self.taught = {}
        elif self._differs("values", values):
            self.learner = self.learner.fork(**values)
        elif self._differs("data", data):
            self.learner.replace(self.table, self.links)
            self.taught = {task: votes for task, votes in self.taught.items() if task in self.mirror.tasks}
        self._built |= {"kind": kind, "data": data, "values": values}
        self.learner.pool.cache = self.record.cache / "arrays" if self.record.connected else None

        held_out = self.held_out()
        labels = {task: one.votes for task, one in self.answers.items() if one.votes and task not in held_out}
        changed = {task: votes for task, votes in labels.items() if self.taught.get(task) != votes}
        self.learner.teach(dict.fromkeys(self.taught.keys() - labels.keys()) | changed, asked=False)
        self.taught = labels

    def _differs(self, part: str, value: Any) -> bool:
        return part not in self._built or self._built[part] != value

    @property
    def basis(self) -> dict[str, Any]:
        """All that the Learner was built from, besides the labels."""
        return {part: self._built[part] for part in ("kind", "data", "values")}

    @property
    def kind_of_answers(self) -> Answers:
        """A Taxonomy allows several picks, but in most projects people make one."""
        single = self.interface.kind == "taxonomy" and not any(answer.several for answer in self.answers.values())
        return "one" if single else self.interface.answers

    def _read_links(self, trial: tuple[str, bytes] | None) -> None:
        stored = self.record.store.execute("SELECT digest FROM uploads WHERE project = ?", self.record.id).fetchone()
        version = _digest(trial[1]) if trial else stored and stored[0]
        if self._differs("links", version):
            upload = trial or next(((row["name"], row["content"]) for row in self.record.rows("uploads")), None)
            self.links = None if upload is None else parse_table(upload[1], upload[0], LINK_COLUMNS)
            self._built["links"] = version

    def adopt_links(self, name: str, content: bytes) -> None:
        """Store the link file that `learn` has just tried."""
        self.record.write("uploads", [{"name": name, "digest": _digest(content), "content": content}])

    def _read_answers(self) -> None:
        for task in self.answers.keys() - self.mirror.answered:
            del self.answers[task], self._sources[task]
        for task in sorted(self.mirror.answered):
            annotations = self.mirror.tasks[task].annotations
            if self._sources.get(task) is not annotations:
                self.answers[task], self._sources[task] = answer_of(annotations, self.interface), annotations

    def held_out(self) -> dict[int, Votes]:
        """The answered audits, which score the model and so do not teach it."""
        audits = (row["task"] for row in self.record.rows("audits", "NOT taught"))
        return {task: self.answers[task].votes for task in audits if task in self.answers and self.answers[task].votes}

    def label_of(self, task: int) -> Any:
        """What people answered: a class, a list of classes, or None."""
        answer = self.answers.get(task)
        return answer.label(self.kind_of_answers == "several") if answer and answer.votes else None

    def field_of(self, task: int, field: str | None) -> str | None:
        """A field of a task, as a key."""
        data = self.mirror.tasks[task].data
        found = field and match_field(field, data)
        return key_of(data[found]) if found else str(task) if field == "id" else None

    def snippet(self, task: int, length: int = 160) -> str:
        data = self.mirror.tasks[task].data
        text = " ".join(text_of(data.get(match_field(name, data) or "")) for name in self.learner.settings.text or [])
        text = " ".join(text[: 2 * length].split())
        return text if len(text) <= length else f"{text[: length - 1]}…"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
