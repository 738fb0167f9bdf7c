"""Child processes that start quickly and never outlive their parent."""

import multiprocessing
import os
import signal
import threading

from graphcue import logs
from graphcue.environment import Environment

# Left to spin while they wait, the numerical libraries' threads slow other workers, and a Label Studio beside us.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")  # 2 to this power, in cycles

#: Workers are forked from one process that has the libraries loaded, so they start at once and share its memory.
FORKED = multiprocessing.get_context("forkserver")
FORKED.set_forkserver_preload(["graphcue.live.worker", "label_studio_sdk.core.client_wrapper"])
FRESH = multiprocessing.get_context("spawn")


def begin_child(env: Environment, stop: signal.Signals = signal.SIGKILL) -> None:
    """Set up logging, and stop when the parent does: even a SIGKILL of the parent closes its pipe."""
    logs.configure(env)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the parent stops us in order
    parent = multiprocessing.parent_process()

    def follow_parent() -> None:
        if parent is not None:
            parent.join()
            os.kill(os.getpid(), stop)

    threading.Thread(target=follow_parent, daemon=True).start()
