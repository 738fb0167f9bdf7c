"""Importing this lets a benchmark use the tests' harness, which starts real servers."""

import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path += [str(Path(__file__).parent.parent / name) for name in ("tests", "scripts")]

from harness import Graphcue, start_label_studio


def live(measure, *arguments, start=start_label_studio):
    """`measure(site, server, *arguments)`, with a Label Studio and a server of its own."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        site = start(folder / "studio")
        stack.callback(site.local.stop)
        server = Graphcue(site, folder / "data").start()
        stack.callback(server.stop)
        return measure(site, server, *arguments)
