"""A set's interval, tried on simulated runs whose true mean is 0."""

import numpy as np
import pytest

from koikoi_agents.arena.statistics.estimates import Moments, critical_value, mean_estimate
from koikoi_agents.benchmarking.intervals import over_runs

TRIALS, DEALS = 2000, 100


def simulated(rng, runs, run_spread, shared, draw_runs=np.random.Generator.normal):
    """Points by run and deal. A deal has variance 1, of which the runs share `shared`."""
    deals = np.sqrt(shared) * rng.normal(size=DEALS)
    rest = np.sqrt(1 - shared) * rng.normal(size=(runs, DEALS))
    return run_spread * draw_runs(rng, size=(runs, 1)) + deals + rest


def ours(points, _rng):
    by_deal = mean_estimate(Moments.of(points.mean(axis=0)), critical_value(DEALS), np.inf)
    return over_runs(points.mean(axis=1), by_deal).ci95


def bootstrap_of_runs(points, rng):
    means = points.mean(axis=1)
    return np.quantile(rng.choice(means, (200, len(means))).mean(axis=1), [0.025, 0.975])


def coverage(interval, *setting):
    rng = np.random.default_rng(1)
    found = np.array([interval(simulated(rng, *setting), rng) for _ in range(TRIALS)])
    return ((found[:, 0] <= 0) & (found[:, 1] >= 0)).mean()


@pytest.mark.parametrize("runs", [3, 10])
@pytest.mark.parametrize(("run_spread", "shared"), [(1, 0.5), (0.1, 0.5), (0, 0.99)])
def test_it_covers_whether_the_runs_or_the_deals_matter_more(runs, run_spread, shared):
    assert coverage(ours, runs, run_spread, shared) >= 0.94


def test_it_is_no_wider_than_it_must_be_where_one_of_them_decides():
    assert coverage(ours, 3, 1, 0.5) <= 0.965
    assert coverage(ours, 3, 0, 0.999) <= 0.965


def test_a_bootstrap_of_three_runs_would_cover_far_less():
    assert 0.72 < coverage(bootstrap_of_runs, 3, 1, 0.5) < 0.78


def test_three_runs_cannot_show_a_failure_that_none_of_them_met():
    def one_in_five_fails(rng, size):
        return 0.2 - (rng.random(size) < 0.2)

    assert 0.45 < coverage(ours, 3, 5, 0.5, one_in_five_fails) < 0.55
