"""What the speed benchmarks share: a stopwatch, and a row of their table."""

import time


def timed(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def row(what, target, ours, met, peer=""):
    return {"what": what, "target": target, "ours": ours, "peer": peer, "met": bool(met)}


def within(what, limit, seconds, peer=""):
    return row(what, f"{limit} s", f"{seconds:.2g} s" if seconds < 10 else f"{seconds:.0f} s", seconds <= limit, peer)
