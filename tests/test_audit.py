import numpy as np
import pytest
from scipy.stats import binom, binomtest

from graphcue.core.audit import estimate, release_audits
from graphcue.simulate.generate import planted
from graphcue.simulate.pool import Labeled


@pytest.mark.parametrize(("hits", "audits"), [(0, 5), (7, 10), (50, 100), (100, 100)])
def test_the_interval_is_the_exact_one(hits, audits):
    ours, theirs = estimate(hits, audits, None), binomtest(hits, audits).proportion_ci(0.9, "exact")
    assert (ours.low, ours.high) == pytest.approx(theirs, abs=1e-4)


def test_a_stop_needs_a_target_and_enough_audits():
    assert estimate(20, 20, 0.8).stop
    assert not any(one.stop for one in (estimate(19, 19, 0.5), estimate(90, 90, None), estimate(82, 100, 0.8)))


def test_looking_after_every_audit_seldom_stops_a_model_that_is_five_points_short():
    hits = binom.rvs(1, 0.75, size=(300, 150), random_state=0).cumsum(1)
    stopped = [any(estimate(int(one), seen, 0.8).stop for seen, one in enumerate(run, 1)) for run in hits]
    assert np.mean(stopped) < 0.05


def test_an_audit_is_taught_only_when_the_strategy_would_ask_it():
    data = Labeled.of(*planted(200, seed=0))
    learner = data.learner(strategy="degree")
    best, *_, last = learner.query(200)
    assert release_audits(learner, data.truth[[best, last]].to_dict()) == [best]
    assert learner.round().labels.tasks.tolist() == [best]
