"""A Label Studio on loopback and SQLite, for the demo, the tests and the benchmarks."""

import os
import secrets
import shutil
import socket
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path

import httpx

from graphcue.errors import GraphcueError

QUIET = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "FEATURE_FLAGS_OFFLINE": "true",
}
ALLOW_LOCAL_BACKEND = {"ML_BLOCK_LOCAL_IP": "false", "SSRF_PROTECTION_ENABLED": "false"}
START_SECONDS = 600


def free_port(preferred: int = 0) -> int:
    """Asked beforehand, since on a busy port Label Studio moves to the next without a word."""
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", preferred))
        except OSError:
            probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(url: str, process: subprocess.Popen[bytes], log: Path) -> None:
    deadline = time.time() + START_SECONDS
    while process.poll() is None and time.time() < deadline:
        try:
            httpx.get(url, timeout=5).raise_for_status()
            return
        except httpx.HTTPError:
            time.sleep(0.1)
    raise GraphcueError(f"{url} did not come up. The end of its log:\n{log.read_text(errors='replace')[-2000:]}")


class LocalStudio:
    email = "admin@example.com"

    def __init__(self, program: str, folder: Path, port: int = 0, extra: Mapping[str, str] | None = None) -> None:
        if shutil.which(program) is None:
            raise GraphcueError(f"Cannot find {program}. `python scripts/dev.py demo` installs it and starts the demo.")
        self.program, self.folder, self.port = program, folder, free_port(port)
        self.url, self.extra = f"http://127.0.0.1:{self.port}", ALLOW_LOCAL_BACKEND if extra is None else extra
        folder.mkdir(parents=True, exist_ok=True)
        login = folder / "login"
        if not login.exists():
            login.touch(0o600)
            login.write_text(f"{secrets.token_hex(6)} {secrets.token_hex(20)}")
        self.password, self.token = login.read_text().split()

    def start(self) -> "LocalStudio":
        arguments = ["start", "--no-browser", "--data-dir", str(self.folder), "--enable-legacy-api-token"]
        arguments += ["--internal-host", "127.0.0.1", "--port", str(self.port)]
        login = {"USERNAME": self.email, "PASSWORD": self.password, "USER_TOKEN": self.token}
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("LABEL_STUDIO_", "PORT"))
        }
        variables = inherited | QUIET | dict(self.extra) | {f"LABEL_STUDIO_{name}": one for name, one in login.items()}
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                [self.program, *arguments], env=variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        try:
            wait_for(f"{self.url}/health", self.process, self.folder / "log")
        except BaseException:
            self.stop()
            raise
        return self

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()
