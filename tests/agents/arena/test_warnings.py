"""A result says when it cannot be trusted, and is quiet when it can."""

import html
import itertools

import numpy as np
import pytest

from koikoi_agents import duel, tournament
from koikoi_agents.arena import DuelResult
from koikoi_agents.arena.matches.entrants import enter
from koikoi_agents.arena.matches.plan import Plan
from koikoi_agents.arena.results.pairings import Pairing
from koikoi_agents.arena.statistics.ratings import rate
from koikoi_agents.arena.tournaments.playing import play_pairings
from koikoi_env import Rules

JACKPOT = Rules.load(points={"five_brights": 1000})
HOME_MADE = {"yaku": {"haul": {"cards": [0, 1, 4, 5, 8, 9]}}, "points": {"haul": 1000}}
RARE = {
    "five brights": JACKPOT,
    "home-made": Rules.load(**HOME_MADE),
    "small deck": Rules.load(
        "small", yaku={"haul": {"cards": [8, 9, 28, 29, 32, 33]}}, points={"haul": 1000}
    ),
}


@pytest.fixture(scope="module", params=RARE)
def populations(request):
    """Three pairings on the same deals. Their means are the truth for samples drawn from them."""
    plan = Plan(rules=RARE[request.param], deals=20_000, chunk=2000)
    sides = [enter(spec, plan.rules) for spec in ("greedy:stop=never", "random", "greedy")]
    pairings = [Pairing(plan, both) for both in itertools.combinations(sides, 2)]
    play_pairings(pairings, {}, workers=1)
    return pairings


def result_of(pairing, deals, stop_early=False):
    result = DuelResult(pairing.plan, pairing.sides, stop_early)
    result.add(pairing.pairs[deals])
    return result


@pytest.mark.parametrize("size", [100, 1000, 5000])
def test_points_and_ratings_cover_the_truth_or_warn(populations, size):
    def estimates(deals):
        ratings = rate(
            3,
            [population.pairs[deals] for population in populations],
            populations[0].plan.max_points,
        )
        duels = [result_of(population, deals) for population in populations]
        warned = [bool(duel.warnings) for duel in duels]
        figures = [duel.points_estimate for duel in duels] + [each.points for each in ratings]
        return np.array(figures).T, np.array(warned + [any(warned)] * 3)

    (truth, _, _), _ = estimates(slice(None))
    samples = map(estimates, np.random.default_rng(0).integers(20_000, size=(100, size)))
    misled = [~warned & ((truth < low) | (high < truth)) for (_, low, high), warned in samples]
    assert np.mean(misled) <= 0.07


def test_enough_deals_end_the_warning(populations):
    assert not populations[0].result.warnings


def test_early_stopping_rarely_settles_on_a_false_interval(populations):
    population, rng, misled = populations[0], np.random.default_rng(0), 0
    for _ in range(100):
        result = result_of(population, rng.integers(20_000, size=100), stop_early=True)
        while not result.is_settled and result.deals < 2000:
            result.add(rng.choice(population.pairs, 100))
        low, high = result.points_ci95
        misled += result.is_settled and not low <= population.result.points <= high
    assert misled <= 5


@pytest.mark.parametrize("preset", Rules.presets())
def test_an_ordinary_duel_is_quiet(preset):
    result = duel("greedy", "random", rules=preset, chunk=1000, workers=1)
    assert result.warnings == result.to_dict()["warnings"] == []
    assert "warning" not in str(result)


def test_a_yaku_that_the_deck_cannot_make_is_no_reason_to_warn():
    assert not duel("greedy", "random", rules=Rules.load("small", **HOME_MADE), workers=1).warnings


def test_a_duel_does_not_stop_early_on_too_few_deals():
    result = duel("greedy", "random", rules=JACKPOT, deals=300, stop_early=True, workers=1)
    assert result.deals == 300
    [warning] = result.to_dict()["warnings"]
    assert "five_brights" in warning
    assert warning in str(result)


def test_a_tournament_shows_its_warnings_everywhere_and_keeps_them(user, tmp_path):
    agents = {"mine": user("Worried"), "greedy": "greedy", "random": "random"}
    options = {"rules": JACKPOT, "deals": 10, "chunk": 5, "workers": 1, "out": tmp_path}
    with pytest.warns(UserWarning, match="are stale") as raised:
        result = tournament(agents, **options)
    assert len(raised) == 1
    stale, rare = result.to_dict()["warnings"]
    assert stale == "mine warned: my <i>weights</i> are stale."
    assert "ratings" in rare
    page = (tmp_path / "report.html").read_text()
    assert all(each in str(result) and html.escape(each) in page for each in (stale, rare))
    assert tournament(agents, **options).warnings == [stale, rare]


def test_a_warning_in_a_worker_reaches_the_result():
    options = {"rules": Rules.load(points={"chaff": 2}), "deals": 2, "chunk": 2, "workers": 1}
    with pytest.warns(UserWarning, match="trained for"):
        here, there = (duel("champion", "random", time_limit=t, **options) for t in (None, 60))
    assert "champion was trained for standard" in there.warnings[0]
    assert here.warnings == there.warnings
