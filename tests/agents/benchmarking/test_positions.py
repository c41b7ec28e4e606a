"""Suites of fixed positions, and the values that short-v1 ships."""

from pathlib import Path

import numpy as np
import pytest

from koikoi_agents import benchmark, load
from koikoi_agents.arena.matches.failures import replayed
from koikoi_agents.benchmarking.reference import reference_rows
from koikoi_agents.benchmarking.suite import load_suite
from koikoi_env import KoiKoiError, ViewBatch

SAMPLE = Path(__file__).parents[2] / "samples" / "benchmark-positions-v1.toml"


class Nth:
    def __init__(self, place):
        self.place = place

    def act(self, view):
        return view.legal_actions()[self.place]


class Illegal:
    def act(self, view):
        return view.parse_action("pass")


class Broken:
    def act(self, view):
        raise RuntimeError(view.hand)


def values(suite):
    return [list(position.values.values()) for position in load_suite(suite).positions]


def test_the_score_is_the_mean_value_of_the_moves():
    agents = {"first": Nth(0), "both": [Nth(0), Nth(-1)], "illegal": Illegal()}
    first, both, illegal = benchmark(agents, suite=SAMPLE, workers=1).entries
    assert first.score == pytest.approx(np.mean([row[0] for row in values(SAMPLE)]))
    assert both.score == pytest.approx(np.mean([[row[0], row[-1]] for row in values(SAMPLE)]))
    assert illegal.score == pytest.approx(np.mean(list(map(np.mean, values(SAMPLE)))))
    assert not first.warnings
    assert "4 illegal or unreadable answers in 4 positions" in illegal.warnings[0]


def test_a_failure_names_its_position():
    (entry,) = benchmark(Broken(), suite=SAMPLE, workers=1).entries
    seed, after, _ = load_suite(SAMPLE).positions[0]
    assert entry.score is None
    assert f"seed={seed}) after {list(after)}" in entry.failure


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"score": "moves"}, "needs positions"),
        ({"positions": [{"seed": 1, "after": [], "values": [0] * 8}]}, "needs opponents"),
        ({"positions": [{"seed": 1, "after": [], "values": [0]}]}, "1: it needs a value for each"),
        ({"positions": [{"seed": 1, "after": [49], "values": [0]}]}, "1: action 49 .* not legal"),
        ({"positions": [{"seed": 1, "after": [], "values": ["nan"] * 8}]}, "must be a number"),
        ({"positions": [{"seed": 1}]}, "write it as in"),
        ({"positions": 7}, "write it as in"),
    ],
)
def test_a_wrong_position_is_refused(table, message):
    with pytest.raises(KoiKoiError, match=message):
        load_suite(table)


def test_short_asks_2000_questions_of_separate_deals():
    positions = load_suite("short-v1").positions
    assert len({position.seed for position in positions}) == len(positions) == 2000
    assert min(map(len, values("short-v1"))) == 2


def test_short_gives_its_reference_rows():
    rows = {row["name"]: row for row in reference_rows(load_suite("short-v1"))}
    for entry in benchmark(
        ["random", "greedy", "champion-v2"], suite="short-v1", workers=1
    ).entries:
        assert entry.score_ci95 == pytest.approx(rows[entry.name]["score_ci95"])
    assert entry.score_ci95 == [0, 0]


def test_shorts_values_agree_with_playing_on_in_the_real_deals():
    """The real hidden cards are one more draw of those that the values average over."""
    suite, champion = load_suite("short-v1"), load("champion-v2")

    def played_on(pick):
        games = [replayed(suite.rules, seed, after) for seed, after, _ in suite.positions]
        seats = [game.player for game in games]
        for game, (*_, worth) in zip(games, suite.positions, strict=True):
            game.play(pick(worth))
        while live := [game for game in games if not game.over]:
            views = ViewBatch.of([game.view(game.player) for game in live])
            actions = champion.act_batch(views, np.zeros(len(live), np.int64))
            for game, action in zip(live, actions, strict=True):
                game.play(action)
        real = [game.scores[seat] for game, seat in zip(games, seats, strict=True)]
        return np.array([real, [worth[pick(worth)] for *_, worth in suite.positions]])

    real, stored = played_on(min) - played_on(max)  # by id, and so whatever their values
    # Of the stored gap between two moves, what comes true: all of it but the values' own noise.
    share = real @ stored / (stored @ stored)
    error = np.linalg.norm((real - share * stored) * stored) / (stored @ stored)
    assert 0.5 < share - 2 * error < 1
