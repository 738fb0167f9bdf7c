"""`graphcue serve`: gunicorn in one child process, and the supervisor of the projects' workers in this one."""

import ipaddress
import logging
import os
import signal
import socket
import sys
import threading
from multiprocessing.process import BaseProcess
from typing import Any

from filelock import Timeout
from gunicorn.app.base import BaseApplication

from graphcue import logs
from graphcue.environment import Environment
from graphcue.errors import GraphcueError
from graphcue.live.processes import FRESH, begin_child
from graphcue.live.supervisor import Supervisor
from graphcue.store import Store

log = logging.getLogger(__name__)


class _Gunicorn(BaseApplication):
    def __init__(self, env: Environment, address: str) -> None:
        self.env, self.address = env, address
        super().__init__()

    def load_config(self) -> None:
        options = {"bind": self.address, "worker_class": "gthread", "threads": 32, "graceful_timeout": 5}
        options |= {"loglevel": "warning", "control_socket_disable": True}
        for name, value in options.items():
            if name in self.cfg.settings:
                self.cfg.set(name, value)

    def load(self) -> Any:
        from graphcue.web.app import create_app

        return create_app(self.env)


def _run_web(env: Environment, address: str) -> None:
    begin_child(env, signal.SIGQUIT)  # gunicorn's quick stop, which frees the port
    _Gunicorn(env, address).run()


def _check_address(env: Environment, host: str, port: int) -> str:
    if bool(env.user) != bool(env.password):
        raise GraphcueError("Set both BASIC_AUTH_USER and BASIC_AUTH_PASS, or neither.")
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not env.password and not ipaddress.ip_address(address[0]).is_loopback:
            raise GraphcueError(f"To listen on {host}, set BASIC_AUTH_USER and BASIC_AUTH_PASS first.")
    except OSError as error:
        raise GraphcueError(f"Cannot listen on {host}: {error}.") from None
    return f"[{address[0]}]:{port}" if family == socket.AF_INET6 else f"{address[0]}:{port}"


def serve(env: Environment, host: str, port: int) -> None:
    logs.configure(env)
    address, store = _check_address(env, host, port), Store(env.folder)
    supervisor, stopping, lock = Supervisor(env, store), threading.Event(), store.lock("server")
    try:
        lock.acquire(timeout=2)
    except Timeout:
        raise GraphcueError(
            f"Another graphcue server is using {env.folder}. Stop it, or set another MODEL_DIR."
        ) from None
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: stopping.set())
    # Several projects' rounds run side by side, and threads that spin while they wait would starve Label Studio.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    web, file, failure = _start_web(env, address), store.path.stat().st_ino, None
    lost_store = False

    def keep_going() -> None:
        nonlocal web, lost_store, failure
        lost_store = not store.path.exists() or store.path.stat().st_ino != file
        if web.exitcode is not None and web.exitcode > 0:
            failure = f"Cannot listen on {address}. Is another program using that port? Choose one with --port."
        if lost_store or failure:
            stopping.set()
        elif web.exitcode is not None:
            web = _start_web(env, address)

    log.info("Listening on http://%s, for Label Studio at %s", address, env.studio_url)
    try:
        supervisor.run(stopping, keep_going)
    finally:
        web.terminate()
        web.join(10)
        lock.release()
    if failure:
        raise GraphcueError(failure)
    if lost_store:
        log.warning("The data folder was deleted. Starting afresh from what Label Studio holds.")
        os.execv(sys.executable, sys.orig_argv)
    log.info("Stopped")


def _start_web(env: Environment, address: str) -> BaseProcess:
    process = FRESH.Process(target=_run_web, args=(env, address))
    process.start()
    return process
