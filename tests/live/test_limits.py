"""Burden limits hold in a real Label Studio, day after day under a rehearsal clock."""

import shutil
import signal
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from graphcue.files import read_folder
from harness import until

LIMITS = {"subject": "subject", "time": "time", "rest_days": 5, "per_day": 4, "max_age_days": 0}


def generated_study(subjects=24, days=8):
    rng = np.random.default_rng(0)
    rows = [
        (
            f"s{subject}_{day}",
            f"s{subject}",
            str(date(2024, 3, 1) + timedelta(day)),
            rng.random(3).tolist(),
            "ab"[subject % 2],
        )
        for day in range(days)
        for subject in range(subjects)
    ]
    return pd.DataFrame(rows, columns=["id", "subject", "time", "features", "label"])


def study_project(site, tasks, first):
    choices = "".join(f'<Choice value="{name}"/>' for name in sorted(set(tasks["label"])))
    interface = (
        f'<View><Text name="text" value="$subject"/><Choices name="label" toName="text">{choices}</Choices></View>'
    )
    project = site.project(first, interface)
    project.truth = dict(zip(tasks["id"], tasks["label"]))
    return project


@pytest.fixture
def clock(tmp_path):
    class Clock:
        path = tmp_path / "clock"

        def set(self, day):
            self.path.with_suffix(".new").write_text(f"{day}T09:00:00+00:00")
            self.path.with_suffix(".new").replace(self.path)

    return Clock()


def overlaps(project):
    return Counter((task["overlap"], task["is_labeled"]) for task in project.tasks("id,overlap,is_labeled"))


@pytest.mark.parametrize("name", ["fnf_sleep", pytest.param("generated", marks=pytest.mark.stand_in)])
def test_two_annotators_never_get_past_the_limits(site, own_server, clock, request, tmp_path, name):
    if name == "generated":
        tasks, links = generated_study(), []
    else:
        folder = request.getfixturevalue("shared_data") / name
        tasks, links = read_folder(folder)[0], ["--links", folder / "edges.csv.gz"]
    days = sorted(set(tasks["time"]))[:8]
    project = study_project(site, tasks, tasks[tasks["time"] == days[0]])
    before = project.read("id,skip_queue")
    clock.set(days[0])
    server = own_server(GRAPHCUE_CLOCK_FILE=str(clock.path)).start()
    server.connect(project, *links, webhooks=True, **LIMITS)
    served, people = [], [site.person(number) and number for number in range(2)]

    def work(person, today, imported):
        """Keep asking while the day's tasks come in, and then until the queue is empty."""
        while True:
            last_try = imported.is_set()
            if task := project.next(person):
                served.append((today, task["data"]["subject"], task["id"]))
                project.submit(task, person, was_cancelled=len(served) % 5 == 0)
            elif last_try:
                return
            else:
                imported.wait(0.3)

    for today, day in enumerate(days):
        clock.set(day)
        if today == 4:
            server.stop(signal.SIGKILL)
            server.start()
        file, imported = tmp_path / "day.jsonl", threading.Event()
        tasks[tasks["time"] == day].drop(columns="label").to_json(file, orient="records", lines=True)
        with ThreadPoolExecutor(2) as threads:
            working = [threads.submit(work, person, today, imported) for person in people]
            try:
                server.run("import", project.id, file)
            finally:
                imported.set()
            [future.result() for future in working]

    assert Counter(day for day, _, _ in served) == dict.fromkeys(range(len(days)), 4)
    assert len({task for _, _, task in served}) == len(served)  # a skipped task went to nobody else
    for subject in set(tasks["subject"]):
        asked = sorted(day for day, who, _ in served if who == subject)
        assert all(later - earlier >= 5 for earlier, later in pairwise(asked))
    status = server.caught_up(project, state="resting")
    assert status["burden"]["breaches"] == 0 and str(date.fromisoformat(days[-1]) + timedelta(1)) in status["message"]

    server.run("disconnect", project.id)
    answered = sum(not one["was_cancelled"] for one in project.annotations().values())
    assert overlaps(project) == {(1, True): answered, (1, False): len(project.ids()) - answered}
    assert project.read("id,skip_queue") == before


def test_holds_end_on_time_and_unanswered_questions_use_up_the_next_day(site, own_server, clock):
    tasks = generated_study(subjects=3, days=4)
    project = study_project(site, tasks, tasks)
    clock.set("2024-03-01")
    server = own_server(GRAPHCUE_CLOCK_FILE=str(clock.path)).start()
    server.connect(project, subject="subject", time="time", rest_days=2, per_day=2)
    project.label(1)
    server.caught_up(project, 1)
    clock.set("2024-03-02")
    until(lambda: len(project.window()) == 2)
    assert len(server.run("ask", project.id).splitlines()) == 3
    project.label(2)
    assert project.next() is None
    assert "2024-03-03" in server.caught_up(project, 3, state="resting")["message"]
    clock.set("2024-03-03")  # no event tells the server
    assert until(project.next)["data"]["time"] <= "2024-03-03"


def test_a_task_served_before_we_saw_it_is_counted_as_a_breach(site, own_server, clock):
    tasks = generated_study(subjects=4, days=2)
    project = study_project(site, tasks, tasks[:4])
    clock.set("2024-03-01")
    cli = own_server(GRAPHCUE_CLOCK_FILE=str(clock.path))
    cli.connect(project, **LIMITS)
    project.label(4)
    cli.run("ask", project.id)
    clock.set("2024-03-02")
    project.add(tasks[4:])
    project.label(1)
    cli.run("ask", project.id)
    assert "1 breaches" in cli.run("status", project.id) and project.next() is None


def test_release_frees_held_tasks_with_no_store_even_after_a_recount(site, own_server, clock):
    tasks = generated_study(subjects=6, days=1)
    project = study_project(site, tasks, tasks)
    clock.set("2024-03-01")
    cli = own_server(GRAPHCUE_CLOCK_FILE=str(clock.path))
    cli.connect(project, **LIMITS)
    held = [task["id"] for task in project.tasks("id,overlap") if task["overlap"] == 0]
    annotation = project.submit({"id": held[0]}, label="a")
    site.api.call("DELETE", f"/api/annotations/{annotation['id']}/")  # Label Studio recounts that task
    assert overlaps(project) == {(1, False): 4, (0, False): 1, (0, True): 1}
    shutil.rmtree(cli.folder)
    assert "Released 2 tasks" in cli.run("release", project.id)
    assert overlaps(project) == {(1, False): 6}
