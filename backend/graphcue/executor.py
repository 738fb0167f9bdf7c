"""Where heavy work runs: processes on this machine, or a Dask cluster. Both are a concurrent.futures executor."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

from graphcue.errors import GraphcueError

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
CONNECT_SECONDS = 10


@contextmanager
def open_executor(workers: int | None = None, cluster: str | None = None) -> Iterator[Executor]:
    """A process for each core by default; one worker means this process. Leaving drops the work that is not done."""
    if cluster:
        with _dask(cluster) as executor:
            yield executor
        return
    import loky

    workers = workers or loky.cpu_count()
    local = ThreadPoolExecutor(1) if workers == 1 else loky.ProcessPoolExecutor(workers, env=ONE_THREAD)
    try:
        yield local
    except loky.BrokenProcessPool:
        raise GraphcueError(
            "A worker process died, perhaps for lack of memory. Run again with fewer workers."
        ) from None
    finally:
        local.shutdown(**({"cancel_futures": True} if workers == 1 else {"kill_workers": True}))


@contextmanager
def _dask(address: str) -> Iterator[Executor]:
    """The scheduler hands a dead worker's jobs to the others."""
    try:
        from distributed import Client
    except ImportError:
        raise GraphcueError("A cluster needs the cluster extra: pip install '.[cluster]' in graphcue.") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise GraphcueError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        yield client.get_executor(pure=False)
