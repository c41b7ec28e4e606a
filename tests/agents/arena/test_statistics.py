"""Intervals against known truths. Simulated duels draw their deals from many real ones."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

from koikoi_agents.arena import DuelResult
from koikoi_agents.arena.matches.chunks import PAIR, Chunk
from koikoi_agents.arena.matches.entrants import enter
from koikoi_agents.arena.matches.move_log import MoveLog
from koikoi_agents.arena.matches.plan import Plan
from koikoi_agents.arena.matches.seats import Seats
from koikoi_agents.arena.statistics import estimates
from koikoi_agents.arena.statistics.estimates import (
    Moments,
    critical_value,
    mean_estimate,
    rate_estimate,
)
from koikoi_agents.arena.statistics.ratings import rate
from koikoi_agents.kind import Host
from koikoi_env import Rules

PLAN = Plan(rules=Rules.load(), deals=10_000, chunk=2000)
# Their duels are lopsided, even, skewed by rare big wins, and mostly zero.
SPECS = ("greedy", "random", "greedy:stop=never", "greedy:stop=3")
SIDES = [enter(spec, PLAN.rules) for spec in SPECS]


@pytest.fixture(scope="module")
def populations():
    def play(sides):
        chunks = [Chunk(PLAN, sides, PLAN.deals_from(first)) for first in PLAN.chunks()]
        return np.concatenate(
            [chunk.play(MoveLog(*chunk.log_shape), Seats(Host())).pairs for chunk in chunks]
        )

    return [play(sides) for sides in itertools.combinations(SIDES, 2)]


def result_of(pairs, stop_early=False):
    result = DuelResult(PLAN, (SIDES[0], SIDES[1]), stop_early)
    result.add(pairs)
    return result


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


def test_a_symmetric_sample_gets_students_interval():
    values = np.array([-3.5, -1, 0.5, 2, 4.5])
    estimate = mean_estimate(Moments.of(values[:2]) + Moments.of(values[2:]), critical_value(5), 99)
    assert estimate == pytest.approx((0.5, *stats.ttest_1samp(values, 0).confidence_interval()))


def test_only_the_side_of_the_long_tail_is_widened():
    values = np.array([-1.0] * 18 + [10, 30])
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    estimate = mean_estimate(Moments.of(values), critical_value(20), 99)
    assert estimate.low == pytest.approx(low)
    assert estimate.high > high + 1


@pytest.mark.parametrize("pairing", range(3))
@pytest.mark.parametrize("deals", [30, 100, 1000])
def test_intervals_cover_the_truth(populations, pairing, deals):
    population, rng = populations[pairing], np.random.default_rng(deals)
    truth = result_of(population)
    duels = [result_of(population[rng.integers(len(population), size=deals)]) for _ in range(1500)]
    assert 0.93 <= np.mean([covers(duel.points_estimate, truth.points) for duel in duels]) <= 0.97
    most = 0.97 if deals >= 100 else 1  # The two added deals make a small sample's rates cautious.
    assert 0.93 <= np.mean([covers(duel.win_estimate, truth.win_rate) for duel in duels]) <= most


@pytest.mark.parametrize("truth", [0.002, 0.01, 0.03, 0.1, 0.99])
@pytest.mark.parametrize("deals", [5, 30, 200])
def test_rates_near_the_ends_are_covered_even_if_both_seats_go_alike(truth, deals):
    covered = 0
    for wins in range(deals + 1):
        estimate = rate_estimate(Moments(deals, wins, wins, wins), critical_value(deals))
        assert 0 <= estimate.low <= estimate.value <= estimate.high <= 1
        covered += stats.binom.pmf(wins, deals, truth) * covers(estimate, truth)
    assert covered >= 0.93


def test_a_few_equal_deals_prove_nothing():
    assert mean_estimate(Moments.of(np.array([6.0])), critical_value(1), 99) == (6, -99, 99)
    assert mean_estimate(Moments.of(np.full(3, 0.1)), critical_value(3), 99).sign == 0
    assert mean_estimate(Moments.of(np.full(1000, 6)), critical_value(1000), 99).sign == 1


@pytest.mark.parametrize("count", [100, 700])
def test_the_sequential_boundary_is_where_the_likelihood_ratio_reaches_twenty(count):
    t = estimates.sequential_critical_value(count)
    # Under a normal effect size, t is a wider copy of its null distribution.
    width = math.sqrt(1 + count / estimates._PRIOR_PRECISION)
    ratio = stats.t.pdf(t, count - 1, scale=width) / stats.t.pdf(t, count - 1)
    assert ratio == pytest.approx(20)


@pytest.mark.parametrize("pairing", range(3))
def test_early_stopping_keeps_its_error_rate_where_peeking_does_not(populations, pairing):
    points, rng = populations[pairing]["points"], np.random.default_rng(pairing)
    even = points - points.mean(dtype=float)
    critical_values = estimates.sequential_critical_value, critical_value
    looks = [[value(deals) for value in critical_values] for deals in range(100, 4001, 100)]
    false_verdicts = np.zeros(2)
    for _ in range(400):
        samples = itertools.accumulate(map(Moments.of, rng.choice(even, (len(looks), 100))))
        signs = [
            [mean_estimate(sample, critical, 999).sign for critical in look]
            for sample, look in zip(samples, looks, strict=True)
        ]
        false_verdicts += np.any(signs, axis=0)
    sequential, peeking = false_verdicts / 400
    assert sequential <= 0.05 < 0.2 < peeking


def test_a_duel_that_may_stop_early_reports_the_wider_interval(populations):
    once, always = (result_of(populations[0][:500], stop_early) for stop_early in (False, True))
    assert always.points_estimate.low < once.points_estimate.low
    assert always.win_estimate.high > once.win_estimate.high


def test_ratings_cover_the_truth_although_pairings_share_deals(populations):
    truth, rng = rate(4, populations, 999), np.random.default_rng(0)
    covered = []
    for _ in range(800):
        deals = rng.integers(PLAN.deals, size=300)
        ratings = rate(4, [population[deals] for population in populations], 999)
        covered += [
            [
                [covers(rating.points, true.points.value), covers(rating.elo, true.elo.value)]
                for rating, true in zip(ratings, truth, strict=True)
            ]
        ]
    by_agent_and_scale = np.mean(covered, axis=0)
    assert 0.93 <= by_agent_and_scale.min() <= by_agent_and_scale.max() <= 0.97


def pairs_of(points=0.0, wins=1, draws=0):
    pairs = np.zeros(np.broadcast(points, wins, draws).size, PAIR)
    pairs["points"], pairs["wins"], pairs["draws"] = points, wins, draws
    return pairs


def test_equal_agents_are_rarely_separated_however_many_they_are():
    rng = np.random.default_rng(0)
    separated = [
        any(rating.above for rating in rate(6, [*map(pairs_of, rng.normal(size=(15, 50)))], 99))
        for _ in range(400)
    ]
    assert 0 < np.mean(separated) <= 0.05


def test_ratings_recover_the_gaps_that_made_the_games():
    noise = np.tile([-1, 1], 5000)
    # Strengths 9 : 3 : 1 win 3 in 4 from a neighbour, and 9 in 10 from the far end.
    wins = [np.resize([2] * odds + [0], 10_000) for odds in (3, 9, 3)]
    pairings = [pairs_of(gap + noise, won) for gap, won in zip((1, 3, 2), wins, strict=True)]
    ratings = rate(3, pairings, 99)
    step = 400 * math.log10(3)
    assert [rating.points.value for rating in ratings] == pytest.approx([4 / 3, 1 / 3, -5 / 3])
    assert [rating.elo.value for rating in ratings] == pytest.approx([step, 0, -step], abs=0.2)
    assert [rating.above for rating in ratings] == [{1, 2}, {2}, set()]


def test_a_clean_sweep_has_a_finite_elo_with_a_wide_interval():
    best, _, worst = (rating.elo for rating in rate(3, [pairs_of(wins=[2] * 50)] * 3, 99))
    assert 0 < best.low < best.value - 100 < best.high < 1000
    assert worst.value == pytest.approx(-best.value)
