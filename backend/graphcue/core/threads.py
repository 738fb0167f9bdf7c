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
WORTH_BANDS = 300_000  # entries
BAND_ROWS, MOST_BANDS = 10_000, 32  # each band costs an index as long as the matrix is wide

#: NumPy and SciPy each have their own BLAS threads, which on small matrices get in each other's way threefold.
on_one_thread = ThreadpoolController().wrap(limits=1, user_api="blas")


@on_one_thread
def in_threads(work: Callable[[T], None], items: Iterable[T]) -> None:
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as threads:
        list(threads.map(work, items))


def multiplier(matrix: Sparse) -> Callable[[Array], Array]:
    """A function that gives `matrix @ dense`, for a matrix that is used many times.

    A large one is cut into bands of rows, each stored by column. A band then reads `dense` in order and writes to a
    part that fits the cache, which is several times quicker than reading rows at random.
    """
    if matrix.nnz < WORTH_BANDS:
        return lambda dense: matrix @ dense
    count = matrix.shape[0]
    ends = np.linspace(0, count, min(count // BAND_ROWS + 8, MOST_BANDS) + 1, dtype=int)
    bands, dtype = [(slice(*pair), matrix[slice(*pair)].tocsc()) for pair in pairwise(ends)], matrix.dtype

    def multiply(dense: Array) -> Array:
        dense = np.ascontiguousarray(dense)
        result = np.empty((count, dense.shape[1]), np.result_type(dtype, dense.dtype))
        in_threads(lambda band: np.copyto(result[band[0]], band[1] @ dense), bands)
        return result

    return multiply
