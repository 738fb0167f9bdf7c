"""The paths that only large graphs take give what the plain ones give."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from graphcue import Learner
from graphcue.core import clustering, threads
from graphcue.core.arrays import unit_rows


def test_a_matrix_in_bands_multiplies_as_it_does_whole():
    rng = np.random.default_rng(0)
    matrix = sp.random_array((3001, 2000), density=0.06, format="csr", dtype=np.float32, rng=rng)
    dense = rng.standard_normal((2000, 7), np.float32)
    assert matrix.nnz > threads.WORTH_BANDS
    assert np.allclose(threads.multiplier(matrix)(dense), matrix @ dense, atol=1e-5)


def test_neighbours_are_the_likest_and_the_search_by_cells_finds_most_of_them(monkeypatch):
    rng = np.random.default_rng(0)
    points = unit_rows(rng.standard_normal((30, 16)).repeat(100, 0) + 0.4 * rng.standard_normal((3000, 16)))
    likest = np.argsort(-(points @ points.T), axis=1)[:, 1:6]
    wanted = {(task, other) for task, row in enumerate(likest.tolist()) for other in row}

    def share_found():
        return len(wanted & set(zip(*clustering.neighbours(points, np.arange(3000), 5)))) / len(wanted)

    assert share_found() > 0.999
    monkeypatch.setattr(clustering, "EXACT_PAIRS", 0)
    monkeypatch.setattr(clustering, "CELL_SIZE", 100)
    assert share_found() > 0.95


def test_long_vectors_are_dropped_after_encoding_and_come_back_the_same():
    vectors = np.random.default_rng(0).standard_normal((60, 300), np.float32)
    vectors[0, 0] = np.nan
    learner = Learner(pd.DataFrame({"id": range(60), "features": list(vectors)}), classes=["a", "b"])
    content = learner.round().graph.content
    before = content.numbers.copy()
    learner.query()
    assert "numbers" not in vars(content)
    assert np.array_equal(content.numbers, before) and content.missing_numbers == 1
