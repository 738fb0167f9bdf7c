import numpy as np
import pandas as pd
import pytest

from graphcue import Learner

TEXTS = ["red apple pie", "green apple tart", "fast red car", "slow green car"]


@pytest.mark.parametrize("count", [1, 2, 3, 12])
@pytest.mark.parametrize("content", [None, "text", "number"])
@pytest.mark.parametrize("linked", [False, True])
def test_tiny_and_bare_pools_are_served_to_the_end(count, content, linked):
    tasks = pd.DataFrame({"id": [f"t{n}" for n in range(count)]})
    if content == "text":
        tasks["text"] = [TEXTS[n % 4] for n in range(count)]
    if content == "number":
        tasks["features"] = np.arange(count, dtype=float)
    links = pd.DataFrame({"source": ["t0", f"t{count - 1}"], "target": "account"}) if linked else None
    learner = Learner(tasks, links, classes=["a", "b", "c"], embeddings="off")
    for taught in range(count):
        picks = learner.query(20)
        assert len(set(picks)) == count - taught
        assert np.allclose(learner.predict_proba().sum(axis=1), 1, atol=1e-4)
        learner.teach({picks[0]: "aab"[taught % 3]})
    assert learner.query(5) == []
