"""What must hold after any fault, and the kills that both the tests and the long runs use."""

import os
import random
import signal
import time
from contextlib import contextmanager

import psutil

from harness import until


class Witness:
    """Labels tasks, and checks that every annotation is as it was submitted and that the queue is ours again."""

    def __init__(self, project, server):
        self.project, self.server, self.submitted = project, server, {}
        self.done = set()

    def label(self, count=1):
        for _ in range(count):
            annotation = self.project.submit(self.project.next())
            self.done.add(annotation["task"])
            self.submitted[annotation["id"]] = (annotation["result"], annotation["updated_at"])

    @contextmanager
    def about_to_publish(self):
        """Label a task, and keep its round waiting just before the first write."""
        with self.server.between_windows():
            self.label()
            until(lambda: self.server.record(self.project).get("progress", {}).get("doing") == "Publishing")
            yield

    def window(self):
        return [task for task in self.project.window() if task not in self.done]

    def check(self):
        project, server = self.project, self.server
        until(lambda: server.caught_up(project, len(self.submitted), state="ordering")["window"] == self.window(), 90)
        assert {key: (one["result"], one["updated_at"]) for key, one in project.annotations().items()} == self.submitted
        assert len(project.predictions()) <= 200
        best = self.window()[0]
        assert project.next()["id"] == best
        self.label()
        server.caught_up(project, len(self.submitted))


def workers(server):
    """Workers are the children of the fork server, itself a child of the server that we started."""
    children = psutil.Process(server.process.pid).children()
    return [worker for child in children if "forkserver" in " ".join(child.cmdline()) for worker in child.children()]


def kill_at_random(witness, times, seed=0):
    """SIGKILL the server or its worker some time after a Submit, every other time while it publishes."""
    server, rng = witness.server, random.Random(seed)
    for kill in range(times):
        victim = server.process.pid if kill % 4 < 2 else until(lambda: workers(server))[0].pid
        if kill % 2:
            with witness.about_to_publish():
                pass
        else:
            witness.label()
        time.sleep(rng.uniform(0, 0.6))
        os.kill(victim, signal.SIGKILL)
        if victim == server.process.pid:
            server.process.wait()
            witness.label()  # made while we are down
            server.start()
        witness.check()
