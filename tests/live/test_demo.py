"""The README's first command."""

import os
import re
import signal
import subprocess
import sys

import httpx
import psutil

from harness import until


def test_the_demo_starts_with_an_ordered_queue_and_ctrl_c_stops_everything(request):
    command = [sys.executable, "-m", "graphcue", "demo", "--label-studio", request.config.getoption("--label-studio")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True) as demo:
        try:
            said = "".join(iter(lambda: "" if "Ctrl-C" in (line := demo.stdout.readline()) else line, ""))
            family = psutil.Process(demo.pid).children(recursive=True)
            url, token = re.search(r"LABEL_STUDIO_URL=(\S+) LABEL_STUDIO_API_KEY=(\S+)", said).groups()
            task = httpx.get(
                f"{url}/api/projects/1/next/", headers={"Authorization": f"Token {token}"}, timeout=60
            ).json()
            admin = re.search(r"Admin page +(\S+)", said)[1]
            assert httpx.get(f"{admin}/ready", timeout=60).is_success
        finally:
            os.killpg(demo.pid, signal.SIGINT)
    assert "600 tasks" in said and "Log in as" in said
    assert task["queue"] == "Active learning or random queue" and "label" not in task["data"]
    assert demo.returncode == 0
    until(lambda: not any(one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in family))
