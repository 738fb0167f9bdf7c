"""Pretrained embeddings, computed in a process of their own while the queue goes on without them."""

import logging
import os
import time
from multiprocessing.process import BaseProcess

from graphcue.core.embeddings import Embeddings
from graphcue.core.pool import Pool
from graphcue.environment import Environment
from graphcue.live.processes import FRESH, begin_child
from graphcue.settings import Settings
from graphcue.store import Record, Store
from graphcue.studio.images import ImageReader

log = logging.getLogger(__name__)
RETRY_SECONDS = 600


class Background:
    def __init__(self, env: Environment, record: Record, embedder: Embeddings) -> None:
        self.env, self.record, self.embedder = env, record, embedder
        self._process: BaseProcess | None = None
        self._checked: Pool | None = None
        self._batches, self._not_before = 0, 0.0

    def finished(self) -> int:
        """How many batches have ended well. When it goes up, the Learner takes in the new vectors."""
        state = self.record.get("embedding", {})
        if self._process is not None and (state.get("ended") or not self._process.is_alive()):
            self._process.kill()
            self._process.join()
            self._process = self._checked = None
            if state.get("ended") and not state.get("error"):
                self._batches += 1
            else:
                self._not_before = time.time() + RETRY_SECONDS
        return self._batches

    def start(self, pool: Pool) -> None:
        """Begin on whatever lacks a vector, unless a batch is under way."""
        if self._process is not None or pool is self._checked or time.time() < self._not_before:
            return
        self._checked = pool
        items = self.embedder.items(pool.tasks, pool.settings)
        missing = {kind: self.embedder.stored(kind, each, pool.settings)[1] for kind, each in items.items()}
        total = sum(map(len, missing.values()))
        self.record.put(embedding={"done": 0, "total": total} if total else None)
        if total:
            arguments = (self.env, self.record.id, pool.settings.chosen(), missing)
            self._process = FRESH.Process(target=_embed, args=arguments, daemon=True)
            self._process.start()


def _embed(env: Environment, project: int, settings: dict[str, object], missing: dict[str, list[str]]) -> None:
    begin_child(env)
    os.nice(19)
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 2) - 1)))  # leave a core for rounds
    record = Store(env.folder).project(project)
    embedder = Embeddings(record.cache / "embeddings", ImageReader(env, project))
    state: dict[str, object] = {"done": 0, "total": sum(map(len, missing.values()))}
    try:
        before = 0
        for kind, items in missing.items():
            for done in embedder.compute(kind, items, Settings.of(settings)):
                state["done"] = before + done
                record.put(embedding=state)
            before += len(items)
    except Exception as error:  # whatever a model library raises, the queue goes on without it
        log.warning("Embedding stopped: %s", error)
        state["error"] = f"Embedding stopped and will be tried again: {str(error)[:300]}"
    record.put(embedding=state | {"ended": True})
    record.want()
