"""Real servers to test and benchmark against, and people who use them."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil
from filelock import FileLock

import dev
from graphcue.demo.debate import debate
from graphcue.demo.local_studio import LocalStudio, free_port, wait_for
from graphcue.demo.run import add_tasks, create_project, interface_for
from graphcue.environment import Environment
from graphcue.status import status
from graphcue.store import Store
from graphcue.studio.client import Project, Studio

LABEL_STUDIO = dev.ROOT / ".venvs" / f"label-studio-{dev.LABEL_STUDIO}" / "bin" / "label-studio"
PASSWORD = "a-test-password-1"


def until(condition, seconds=60):
    """Wait for a condition and return its value."""
    deadline = time.time() + seconds
    while not (value := condition()):
        assert time.time() < deadline, f"still false after {seconds} s: line {condition.__code__.co_firstlineno}"
        time.sleep(0.03)
    return value


def start_label_studio(folder, program=LABEL_STUDIO, extra=None):
    """From a copy of a migrated database, which is made once."""
    template = Path(program).parent.parent / "migrated"
    with FileLock(f"{template}.lock"):
        if not (template / "ready").exists():
            shutil.rmtree(template, ignore_errors=True)
            LocalStudio(str(program), template).start().stop()
            (template / "ready").touch()
    shutil.copytree(template, folder, dirs_exist_ok=True)
    return Site(LocalStudio(str(program), folder, extra=extra).start())


class Site:
    """A running Label Studio, as its admin sees it."""

    def __init__(self, local):
        self.local, self.url = local, local.url
        self.api = Studio(Environment(LABEL_STUDIO_URL=local.url, LABEL_STUDIO_API_KEY=local.token))
        self._people = {}

    def project(self, tasks=None, interface=None, **options):
        tasks = debate(200) if tasks is None else tasks
        interface = interface or interface_for(tasks, sorted(tasks["label"].dropna().unique()))
        return Labeling(self, create_project(self.api, "A test project", tasks, interface, **options), tasks)

    def person(self, number):
        """A logged-in session of an annotator, who signs up at first use."""
        if number not in self._people:
            session = httpx.Client(base_url=self.url, timeout=120, headers={"Connection": "close"})
            session.get("/user/signup/")
            form = {"email": f"annotator{number}@example.com", "password": PASSWORD, "how_find_us": "Other"}
            reply = session.post("/user/signup/", data=form | {"csrfmiddlewaretoken": session.cookies["csrftoken"]})
            assert reply.status_code == 302, reply.text[-2000:]
            session.headers["X-CSRFToken"] = session.cookies["csrftoken"]
            self._people[number] = session
        return self._people[number]


class Labeling(Project):
    """A project whose true labels we know."""

    def __init__(self, site, project, tasks):
        super().__init__(site.api, project)
        self.site, self.truth = site, dict(zip(tasks["id"], tasks["label"]))
        self.lock_errors, self._asking = 0, threading.Lock()

    def add(self, tasks):
        self.truth |= dict(zip(tasks["id"], tasks["label"]))
        add_tasks(self.studio, self.id, tasks)

    def ids(self):
        return {task["data"]["id"]: task["id"] for task in self.tasks("id,data")}

    def predictions(self):
        return self.studio.call("GET", "/api/predictions/", project=self.id)

    def window(self):
        """The tasks of the active version, lowest score first, read from Label Studio itself."""
        version = self.read("id,model_version")["model_version"]
        active = [one for one in self.predictions() if one["model_version"] == version]
        return [one["task"] for one in sorted(active, key=lambda one: one["score"])]

    def annotations(self):
        tasks = self.tasks("id,annotations,result,was_cancelled,updated_at")
        return {one["id"]: one for task in tasks for one in task["annotations"]}

    def next(self, person=0):
        """The next task, or None.

        On SQLite, Label Studio gives one task to two such requests that overlap, so people take turns to ask. And
        the request fails when it meets any write, so it is repeated.
        """
        for _ in range(20):
            with self._asking:
                reply = self.site.person(person).get(f"{self.path}/next/")
            if reply.status_code != 500:
                return None if reply.status_code == 404 else reply.raise_for_status().json()
            assert "locked" in reply.text, reply.text
            self.lock_errors += 1
        raise AssertionError("the database stays locked")

    def result(self, label):
        value = {"choices": label if isinstance(label, list) else [label]}
        return [{"from_name": "label", "to_name": "text", "type": "choices", "value": value}]

    def submit(self, task, person=0, label=None, result=None, **more):
        """As the browser does, naming the prediction that the task was opened with. Never repeated."""
        if result is None:
            known = label or self.truth[task["data"]["id"]]
            result = self.result(known) if isinstance(known, str | list) else []
        body = {"result": result, "parent_prediction": next((one["id"] for one in task.get("predictions", [])), None)}
        reply = self.site.person(person).post(f"/api/tasks/{task['id']}/annotations/", json=body | more)
        assert reply.status_code == 201, reply.text
        return reply.json()

    def label(self, count, person=0):
        return [self.submit(self.next(person), person)["task"] for _ in range(count)]


class Graphcue:
    """A `graphcue serve` process and the command line that goes with it."""

    program = (sys.executable, "-m", "graphcue")

    def __init__(self, site, folder, **variables):
        self.folder, self.port, self.process = Path(folder), free_port(), None
        self.url, self.log = f"http://127.0.0.1:{self.port}", self.folder.with_suffix(".log")
        self.variables = {"LABEL_STUDIO_URL": site.url, "LABEL_STUDIO_API_KEY": site.local.token}
        self.variables |= {"MODEL_DIR": str(folder), "PORT": str(self.port), **variables}

    def start(self, arguments=("serve",)):
        with self.log.open("ab") as log:
            command = [*self.program, *arguments]
            self.process = subprocess.Popen(
                command, env=os.environ | self.variables, stderr=log, start_new_session=True
            )
        wait_for(f"{self.url}/health", self.process, self.log)
        return self

    def stop(self, how=signal.SIGTERM):
        if self.process is not None and self.process.poll() is None:
            self.process.send_signal(how)
            self.process.wait(60)

    def family(self):
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def run(self, *arguments, fails=False, **variables):
        """A command's output; its errors too if it is meant to fail."""
        command = [*self.program, *map(str, arguments)]
        done = subprocess.run(
            command, env=os.environ | self.variables | variables, capture_output=True, text=True, timeout=900
        )
        assert bool(done.returncode) == fails, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done.stdout + done.stderr if fails else done.stdout

    def connect(self, project, *arguments, webhooks=False, fails=False, **settings):
        """Without pretrained embeddings unless asked for, since they would be computed beside every test."""
        route = ["--backend-url", self.url] if webhooks else []
        return self.run("connect", project.id, *route, *arguments, *_set({"embeddings": "off"} | settings), fails=fails)

    def set(self, project, fails=False, **settings):
        return self.run("settings", project.id, *_set(settings), fails=fails)

    @property
    def store(self):
        return Store(self.folder)

    def record(self, project):
        return self.store.project(project.id)

    def status(self, project):
        return status(self.record(project))

    def between_rounds(self, project):
        """A lock. While a test holds it no round begins, so the next one sees all that the test did meanwhile."""
        return self.store.lock(f"project-{project.id}")

    def between_windows(self):
        """A lock. While a test holds it a round goes as far as publishing, and waits there."""
        return self.store.lock("publishing")

    def caught_up(self, project, labels=None, seconds=60, **expected):
        """Wait until a round has seen this many labels (or these other status values) and no other is due."""
        record = self.record(project)
        expected |= {} if labels is None else {"labels": labels}

        def settled():
            if not record.connected or (counters := record.counters())["wanted"] > counters["served"]:
                return None
            now = status(record)
            return now if "round" in now and all(now[name] == value for name, value in expected.items()) else None

        return until(settled, seconds)


def _set(settings):
    return [part for name, value in settings.items() for part in ("--set", f"{name}={json.dumps(value)}")]


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=found, args=["--disable-quic"])
        yield browser
        browser.close()


def log_in(browser, site, **options):
    """A page that is logged in to Label Studio as its admin, and can reach only this machine."""
    page = browser.new_context(**options).new_page()
    # A pattern, not a function: that would hold every request for as long as the test is busy outside Playwright.
    page.route(re.compile(r"^https?://(?!127\.0\.0\.1[:/])|/heidi-tips"), lambda route: route.abort())
    page.set_default_timeout(60_000)
    page.goto(f"{site.url}/user/login/")
    page.fill("#email", site.local.email)
    page.fill("#password", site.local.password)
    page.click("button[type=submit]")
    page.wait_for_url(lambda url: "/login" not in url)
    return page
