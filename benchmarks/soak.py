"""The long runs, outside CI: `kills`, and `soak` on SQLite or on PostgreSQL (which the script starts)."""

import argparse
import json
import os
import random
import shutil
import subprocess
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import rig
from experiment import save
from faults import Witness, kill_at_random
from graphcue.demo.debate import debate
from graphcue.demo.local_studio import ALLOW_LOCAL_BACKEND, LocalStudio, free_port
from harness import LABEL_STUDIO, Site
from speed_live import memory

ANNOTATORS = 8


def start_postgres(folder, stack):
    """Debian's build, on loopback. It refuses to run as root."""
    if not list(Path("/usr/lib/postgresql").glob("*/bin/initdb")):
        subprocess.run("apt-get update -qq && apt-get install -y -qq postgresql", shell=True, check=True)
    programs, port = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent, free_port()
    user = {"user": "postgres"} if os.geteuid() == 0 else {}
    folder.mkdir()
    if user:
        folder.parent.chmod(0o755)
        shutil.chown(folder, "postgres")

    def run(*command):
        subprocess.run(
            [programs / command[0], "-D", folder, *command[1:]],
            check=True,
            stdout=subprocess.DEVNULL,
            cwd=folder,
            **user,
        )

    run("initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8")
    run("pg_ctl", "-o", f"-h 127.0.0.1 -p {port} -k {folder}", "start")
    stack.callback(run, "pg_ctl", "stop")
    login = {"NAME": "postgres", "USER": "postgres", "PASSWORD": "", "HOST": "127.0.0.1", "PORT": str(port)}
    return {"DJANGO_DB": "default"} | {f"POSTGRE_{name}": value for name, value in login.items()}


def soak(site, server, labels, pause):
    project = site.project(debate(labels + 1000))
    server.connect(project, webhooks=True, link_by=["shared_by"])
    submitted, counts, samples, lock = {}, Counter(), [], threading.Lock()

    def sample():
        disk = sum(path.stat().st_size for path in server.folder.rglob("*.*") if path.exists()) / 2**20
        figures = {"labels": len(submitted), "memory_mb": round(memory(server)), "disk_mb": round(disk, 1)}
        samples.append(figures | {"predictions": sum(project.models()[0].values())})
        print(samples[-1], flush=True)

    def work(person):
        while len(submitted) < labels:
            task = project.next(person)
            counts["empty_queues"] += task is None
            time.sleep(random.uniform(0, 2 * pause))
            try:
                annotation = task and project.submit(task, person)
            except AssertionError as error:
                counts["failed_submits"] += 1
                print(str(error)[:200], flush=True)
                continue
            with lock:
                if annotation:
                    submitted[annotation["id"]] = annotation["result"]
                    if len(submitted) % (labels // 5) == 0:
                        sample()

    people, began = [site.person(number) and number for number in range(ANNOTATORS)], time.time()
    with ThreadPoolExecutor(ANNOTATORS) as threads:
        list(threads.map(work, people))
    minutes, stored = (time.time() - began) / 60, project.annotations()
    labeled = sum(bool(task["total_annotations"]) for task in project.tasks("id,total_annotations"))
    served = server.caught_up(project, labeled)["served"]
    return {
        "annotations": len(submitted),
        "tasks_labeled": labeled,
        "lost_or_changed": sum(stored.get(key, {}).get("result") != result for key, result in submitted.items()),
        "failed_submits": counts["failed_submits"],
        "empty_queues": counts["empty_queues"],
        "next_task_lock_errors": project.lock_errors,
        "served_in_order": served["in_order"] / served["answered"],
        "minutes": minutes,
        "samples": samples,
    }


def kills(site, server, times):
    for prefill in (False, True):
        project = site.project(debate(400))
        server.connect(project, link_by=["shared_by"], prefill=prefill)
        kill_at_random(Witness(project, server), times // 2, seed=prefill)
        server.run("disconnect", project.id)
    return {"kills_survived": 2 * (times // 2)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", choices=["kills", "sqlite", "postgresql"])
    parser.add_argument("--labels", type=int, default=5000)
    parser.add_argument("--pause", type=float, default=0.5, help="mean seconds that an annotator reads a task")
    parser.add_argument("--kills", type=int, default=50)
    options = parser.parse_args()
    if options.run == "kills":
        result = rig.live(kills, options.kills)
    elif options.run == "sqlite":
        result = rig.live(soak, options.labels, options.pause)
    else:
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            extra = start_postgres(folder / "postgres", stack) | ALLOW_LOCAL_BACKEND

            def start(folder):
                return Site(LocalStudio(str(LABEL_STUDIO), folder, extra=extra).start())

            result = rig.live(soak, options.labels, options.pause, start=start)
    print(json.dumps(result, indent=1))
    save(f"soak_{options.run}", result)


if __name__ == "__main__":
    main()
