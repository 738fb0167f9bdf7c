"""Timings through a real, unmodified Label Studio on SQLite. Each function returns rows for speed.py."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import psutil

import rig  # noqa: F401
from generated import generated
from graphcue.demo.debate import debate
from graphcue.files import read_folder
from harness import until
from timing import row, timed, within

BROWSER_PAUSE = 0.3  # between Submit and the request for the next task
READING = 0.5
TURN = 10  # labels


def annotate(project, count, server=None):
    """One person at work. Seconds for each next-task request, each Submit, and from Submit to the round's end."""
    asking, submitting, reordering = [], [], []
    task, labels = project.next(), server.status(project)["labels"] if server else 0
    for number in range(1, count + 1):
        pressed = time.time()
        submitting.append(timed(lambda task=task: project.submit(task)))
        time.sleep(BROWSER_PAUSE)
        began, task = time.perf_counter(), project.next()
        asking.append(time.perf_counter() - began)
        if server:
            record = server.record(project)
            until(lambda record=record, number=number: record.get("status")["labels"] == labels + number)
            reordering.append(record.get("status")["round"]["at"] - pressed)
        time.sleep(READING * np.random.default_rng(number).uniform(1, 2))
    return asking, submitting, reordering


def _in_turns(twin, project, server, labels):
    """`annotate` on a twin project with the server frozen, and on ours. In turns, since the machine's pace drifts."""
    alone, beside = [], []
    for _ in range(labels // TURN):
        family = server.family()
        for process in family:
            process.suspend()
        alone.append(annotate(twin, TURN)[:2])
        for process in family:
            process.resume()
        time.sleep(READING)
        beside.append(annotate(project, TURN, server))
    return np.hstack(alone), np.hstack(beside)


def linked_texts(count):
    tasks, links = generated(count, width=0, words=20)
    return tasks.assign(cites=tasks["id"].map(links.groupby("source")["target"].agg(list)))


def wiki_science_rows(site, server, data):
    tasks, rows = read_folder(data / "wiki_science")[0], []
    for webhooks in (True, False):
        project = site.project(tasks)
        links = ["--links", data / "wiki_science" / "edges.csv.gz"]
        server.connect(project, *links, webhooks=webhooks, strategy="perbal", model="gcn")
        median = np.median(annotate(project, 12, server)[2])
        how = "webhooks" if webhooks else "polling"
        rows.append(within(f"Submit to new order, median, wiki_science, perbal, {how}", 2, median))
        server.run("disconnect", project.id)
    return rows


def project_rows(site, server, count, labels):
    tasks = linked_texts(count + 100)
    project, limit = site.project(tasks[:count]), 1 if count <= 10_000 else 2
    reading = timed(lambda: sum(1 for _ in project.tasks("id,data")))
    connecting = timed(lambda: server.connect(project, link_to=["cites"]))
    server.caught_up(project)
    alone, beside = _in_turns(site.project(tasks[:count]), project, server, labels)
    size, errors = f"{count:,} tasks", project.lock_errors
    rows = [within(f"Submit to new order, median, {size}, polling", limit, np.median(beside[2]))]
    for name, *times in zip(("next task", "Submit"), alone, beside):
        plain, ours = (1000 * np.percentile(each, 95) for each in times)
        what, met = f"{name}, 95th percentile, {size}", ours < 1.2 * plain and not errors
        peer = f"without graphcue {plain:.0f} ms"
        rows.append(
            row(what, "under +20%, no errors", f"{ours:.0f} ms ({ours / plain - 1:+.0%}), {errors} errors", met, peer)
        )
    if count >= 100_000:
        figure, peer = f"{connecting:.0f} s ({connecting / reading:.1f}×)", f"reading {reading:.0f} s"
        rows.append(row(f"connect to first queue, {size}", "1.5× reading", figure, connecting <= 1.5 * reading, peer))
        rows += _growth_rows(server, project, tasks[count:], count)
    server.run("disconnect", project.id)
    return rows


def _growth_rows(server, project, more, count):
    record = server.record(project)
    project.add(more)
    growing = timed(lambda: until(lambda: record.get("status")["graph"]["tasks"] == count + len(more), 300))
    server.caught_up(project)
    server.stop()
    last = record.get("status")["round"]["number"]
    restart = timed(lambda: server.start() and until(lambda: record.get("status")["round"]["number"] > last, 300))
    record.change_settings({"strategy": "perbal", "model": "gcn"})
    calls = [("GET", "/health"), ("POST", "/setup"), ("POST", "/webhook")]
    until(lambda: record.get("progress", {}).get("doing") == "Ranking")
    with httpx.Client(base_url=server.url) as client:
        body = {"project": f"{project.id}.1", "schema": project.read()["label_config"]}
        seconds = [timed(lambda call=call: client.request(*call, json=body).raise_for_status()) for call in calls * 200]
    assert record.get("status")["strategy"] != "perbal", "the heavy round ended before the calls did"
    slowest = 1000 * np.percentile(seconds, 99)
    what = "/health, /setup, /webhook in a heavy round, 99th percentile"
    return [
        within(f"a restart of the server, {count:,} tasks", 10, restart),
        within(f"100 new tasks in {count:,} ranked", 5, growing),
        row(what, "50 ms", f"{slowest:.0f} ms", slowest < 50),
    ]


def memory(server):
    """Megabytes of all the server's processes, with shared pages counted once."""
    total = 0
    for process in server.family():
        try:
            total += process.memory_full_info().pss
        except psutil.NoSuchProcess:
            continue
    return total / 2**20


def busy_rows(site, server, count=20):
    server.stop()
    server.variables["GRAPHCUE_IDLE_SECONDS"] = "8"
    server.start()
    projects = [site.project(debate(1000, seed)) for seed in range(count)]
    for project in projects:
        server.connect(project, link_by=["shared_by"])
    waits, peak = [], 0

    def wait(project, labels, pressed):
        record = server.record(project)
        until(lambda: record.get("status")["labels"] >= labels, 300)
        return time.time() - pressed

    with ThreadPoolExecutor(3 * count) as threads:
        for labels in (1, 2, 3):
            for project in projects:  # each project gets a label every 5 s
                project.label(1)
                waits.append(threads.submit(wait, project, labels, time.time()))
                time.sleep(5 / count)
            peak = max(peak, memory(server))
        waits = [future.result() for future in waits]
    time.sleep(20)
    idle = memory(server)
    figure = f"new order in {np.median(waits):.1f} s, at worst {max(waits):.1f} s; {peak:.0f} MB, idle {idle:.0f} MB"
    met = max(waits) < 30 and idle < peak
    return [row(f"{count} busy projects of 1,000 tasks", "none starved; idle ones unloaded", figure, met)]


def start_rows():
    def best(*command):
        return min(timed(lambda: subprocess.run(command, check=True, capture_output=True)) for _ in range(5))

    bare, rows = best(sys.executable, "-c", "pass"), []
    commands = {
        "graphcue --help": [str(Path(sys.executable).with_name("graphcue")), "--help"],
        "import graphcue": [sys.executable, "-c", "import graphcue"],
    }
    for name, command in commands.items():
        seconds = best(*command)
        rows.append(within(f"`{name}`", 0.3, seconds, f"bare Python {bare:.2f} s"))
    return rows
