"""Using every core for the steps of encoding that NumPy and SciPy run on one, and one core where more would hurt."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

import numpy as np
import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that the controller below finds it)
from threadpoolctl import ThreadpoolController

from graphcue.core.arrays import Array, Sparse

T = TypeVar("T")
WORTH_THREADS = 30_000_000  # multiplications
ROWS = 10_000

#: NumPy and SciPy each have their own BLAS threads, which on small matrices get in each other's way threefold.
on_one_thread = ThreadpoolController().wrap(limits=1, user_api="blas")


@on_one_thread
def in_threads(work: Callable[[T], None], items: Iterable[T]) -> None:
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as threads:
        list(threads.map(work, items))


def product(matrix: Sparse, dense: Array) -> Array:
    """`matrix @ dense`, to the last bit."""
    if matrix.nnz * dense.shape[1] < WORTH_THREADS:
        return matrix @ dense
    dense, count = np.ascontiguousarray(dense), matrix.shape[0]
    result = np.empty((count, dense.shape[1]), np.result_type(matrix.dtype, dense.dtype))

    def fill(rows: slice) -> None:
        result[rows] = matrix[rows] @ dense

    in_threads(fill, (slice(*ends) for ends in pairwise(np.linspace(0, count, count // ROWS + 9, dtype=int))))
    return result
