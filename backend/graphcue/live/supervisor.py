"""The server's main loop: it watches the projects and gives each one that needs a round a worker process."""

import logging
import os
import signal
import sqlite3
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from graphcue import jobs
from graphcue.environment import Environment
from graphcue.errors import GraphcueError
from graphcue.live import watch
from graphcue.live.processes import FORKED, begin_child
from graphcue.store import Store
from graphcue.studio.client import Studio

log = logging.getLogger(__name__)
TICK = 0.02
LONGEST_BACKOFF = 10
GRACE_SECONDS = 10  # on SIGTERM, for rounds under way


def _attend(env: Environment, project: int) -> bool:
    from graphcue.live.worker import attend  # only workers load the numerical libraries

    return attend(env, project, in_server=True)


@dataclass
class Worker:
    """A process that keeps one project in memory. Ending it is how a project is unloaded or a hang is stopped."""

    executor: ProcessPoolExecutor
    pid: Future[int]
    running: Future[bool] | None = None
    last_used: float = field(default_factory=time.time)

    @classmethod
    def start(cls, env: Environment) -> "Worker":
        executor = ProcessPoolExecutor(1, FORKED, begin_child, (env,))
        return cls(executor, executor.submit(os.getpid))

    def stop(self) -> None:
        with suppress(Exception):  # it may be dead already
            os.kill(self.pid.result(timeout=30), signal.SIGKILL)
        self.executor.shutdown(wait=False, cancel_futures=True)


class Supervisor:
    def __init__(self, env: Environment, store: Store) -> None:
        self.env, self.store, self.studio = env, store, Studio(env)
        self.workers: dict[int, Worker] = {}
        self.watches: dict[int, watch.Watch] = {}
        self.served_at: dict[int, float] = {}
        self.backoff: dict[int, tuple[float, float]] = {}  # after a failure: the pause, and when to try again
        self.threads = ThreadPoolExecutor(8, "watch")
        self.looking: dict[Any, Future[None]] = {}
        self.recovered, self.next_recovery = False, 0.0

    def run(self, stopping: threading.Event, also: Callable[[], None]) -> None:
        checked = 0.0
        while not stopping.wait(TICK):
            try:
                self._collect()
                self._dispatch()
                self._watch()
                if time.time() - checked > 0.1:
                    also()
                    checked = time.time()
            except (sqlite3.Error, OSError) as error:  # a full disk, say: go on as soon as it is mended
                log.error("The data folder cannot be used: %s", error)
                stopping.wait(1)
        deadline = time.time() + GRACE_SECONDS
        for worker in self.workers.values():
            with suppress(Exception):
                worker.running and worker.running.result(max(deadline - time.time(), 0))
            worker.stop()
        self.threads.shutdown(wait=False, cancel_futures=True)

    def _watch(self) -> None:
        self.looking = {name: future for name, future in self.looking.items() if not future.done()}
        known, now = self.watches, time.time()
        self.watches = {
            project: known.get(project) or watch.Watch(self.env, self.studio, self.store.project(project))
            for project in self.store.projects()
        }
        for project, watching in self.watches.items():
            if watching.next_look <= now:
                self._in_thread(project, watching.look, len(self.watches))
        for (project,) in self.store.execute("SELECT project FROM facts WHERE name = 'knocked' LIMIT 4").fetchall():
            if sum(isinstance(name, tuple) for name in self.looking) < 4:
                record = self.store.project(project)
                record.delete("facts", "name = 'knocked'")
                self._in_thread(("discover", project), watch.discover, self.studio, record)
        if not self.recovered and now > self.next_recovery:
            self.next_recovery = now + 5
            self._in_thread("recover", self._recover)

    def _recover(self) -> None:
        watch.recover(self.studio, self.store)
        self.recovered = True

    def _in_thread(self, name: Any, work: Callable[..., None], *arguments: Any) -> None:
        def logged() -> None:
            try:
                work(*arguments)
            except Exception as error:
                log.warning("%s", error, exc_info=not isinstance(error, GraphcueError))

        if name not in self.looking:
            self.looking[name] = self.threads.submit(logged)

    def _dispatch(self) -> None:
        """The project that has waited longest goes first. Where all places are taken, the idlest gives up its own."""
        now = time.time()
        for project, (pause, again) in list(self.backoff.items()):
            if again and again < now:
                self.backoff[project] = pause, 0
                self.store.project(project).want()
        for project in sorted(self.store.due(), key=lambda project: self.served_at.get(project, 0)):
            if project not in self.workers:
                idle = [other for other, worker in self.workers.items() if worker.running is None]
                if len(self.workers) >= self.env.workers:
                    if not idle:
                        continue
                    self.workers.pop(min(idle, key=lambda other: self.workers[other].last_used)).stop()
                self.workers[project] = Worker.start(self.env)
            worker = self.workers[project]
            if worker.running is None:
                try:
                    worker.running = worker.executor.submit(_attend, self.env, project)
                except RuntimeError:  # it died while idle
                    self.workers.pop(project).executor.shutdown(wait=False)

    def _collect(self) -> None:
        now = time.time()
        for project, worker in list(self.workers.items()):
            record = self.store.project(project)
            if worker.running is None:
                embedding = now - worker.last_used > self.env.idle_seconds and record.get("embedding")
                if now - worker.last_used > self.env.idle_seconds and (not embedding or embedding.get("ended")):
                    self.workers.pop(project).stop()
            elif worker.running.done():
                running, worker.running = worker.running, None
                worker.last_used = self.served_at[project] = now
                if (error := running.exception()) is not None:
                    self._lose(project, f"The worker stopped in the middle of its work: {error!r}")
                if error is None and running.result():
                    self.backoff.pop(project, None)
                else:
                    pause = min(2 * self.backoff.get(project, (0.125, 0))[0], LONGEST_BACKOFF)
                    self.backoff[project] = pause, now + pause
            elif now - worker.last_used > self.env.round_seconds:
                self._stop_if_hung(project)

    def _stop_if_hung(self, project: int) -> None:
        record = self.store.project(project)
        progress, settings = record.get("progress", {}), record.get("settings", {})
        if progress.get("doing") == watch.RANKING and time.time() - progress["since"] > self.env.round_seconds:
            names = {name: settings.get(name, "auto") for name in ("strategy", "model")}
            why = f"{' with '.join(names.values())} ran for over {self.env.round_seconds:g} s, so auto stands in."
            record.put(failed=names | {"why": why})
            self._lose(project, why)
            record.want()

    def _lose(self, project: int, why: str) -> None:
        """A job that killed its worker is not tried again, or it could do so for ever."""
        log.error(why, extra={"fields": {"project": project}})
        self.workers.pop(project).stop()
        record = self.store.project(project)
        record.put(progress=None)
        for job, _, _ in jobs.waiting(record)[:1]:
            jobs.finish(self.store, job, error=why)
        if (counters := record.counters()) is not None:
            record.serve(counters["wanted"])
            record.put(error={"message": f"{why} It may have run out of memory.", "at": time.time(), "blocking": False})
