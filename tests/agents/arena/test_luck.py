import numpy as np
import pytest

from koikoi_agents import duel, tournament
from koikoi_agents.arena.matches.luck import LuckBatch
from koikoi_env import Rules
from koikoi_env.config.seeds import spawn_seeds
from koikoi_env.game.agent import RandomAgent
from koikoi_env.game.batch import GameBatch
from support import random_weights


def play_out(games):
    streams = spawn_seeds(1, len(games.states))
    while len(rows := np.flatnonzero(~games.over)):
        games.play_in(rows, games.ask(RandomAgent(), rows, streams))
    return games


@pytest.mark.parametrize("preset", ["standard", "nintendo"])
def test_a_worthless_critic_changes_no_game_and_finds_no_luck_on_average(preset):
    rules = Rules.load(preset, rounds=2)
    seeds = spawn_seeds(0, 600)
    games = play_out(LuckBatch(rules, seeds, random_weights()))
    assert (games.states == play_out(GameBatch.dealt(rules, seeds)).states).all()
    assert games.luck.std() > 1
    assert abs(games.luck.mean()) < 3 * games.luck.std() / len(seeds) ** 0.5


def test_the_luck_of_all_possible_draws_sums_to_zero():
    games = LuckBatch(Rules.load(), np.full(24, 5), random_weights())
    rows = np.arange(24)
    for row, state in enumerate(games.states):
        state[-24:] = np.roll(state[-24:], row)
    games.luck[:] = 0
    while not games.luck.any():
        games.play_in(rows, [next(iter(games.views_in(rows))).legal_actions()[0]] * 24)
    assert games.luck.std() > 0.01
    assert games.luck.sum() == pytest.approx(0, abs=1e-3)


def test_a_game_has_the_same_luck_whatever_is_played_beside_it():
    rules, critic, seeds = Rules.load(rounds=2), random_weights(), spawn_seeds(0, 40)
    alone = play_out(LuckBatch(rules, seeds, critic))
    beside_twins = play_out(LuckBatch(rules, np.tile(seeds, 3), critic))
    assert (beside_twins.states[:40] == alone.states).all()
    assert beside_twins.luck[:40] == pytest.approx(alone.luck, abs=1e-3)


def test_correction_narrows_the_interval_around_the_same_mean():
    truth = duel("heuristic", "greedy", deals=40_000, seed=1, workers=1)
    plain, corrected = (
        duel("heuristic", "greedy", deals=600, chunk=600, workers=1, correct_luck=on)
        for on in (False, True)
    )
    assert np.ptp(corrected.points_ci95) < 0.75 * np.ptp(plain.points_ci95)
    assert abs(corrected.points - truth.points) < np.ptp(corrected.points_ci95)
    assert corrected.win_rate == plain.win_rate
    assert "corrected for luck" in str(corrected)


def test_an_agent_against_itself_is_exactly_even():
    assert duel("greedy", "greedy", deals=50, workers=1, correct_luck=True).points_ci95 == [0, 0]


def test_a_tournament_corrects_its_pairings_as_a_duel_does():
    options = {"deals": 20, "chunk": 20, "workers": 1, "correct_luck": True}
    result = tournament(["greedy", "random"], **options)
    assert result.to_dict()["pairings"][0]["points"] == duel("greedy", "random", **options).points
    assert "corrected for luck" in str(result)


def test_measuring_luck_is_not_charged_to_an_agent(monkeypatch):
    def broken(*_):
        raise MemoryError

    monkeypatch.setattr(LuckBatch, "advance", broken)
    with pytest.raises(MemoryError):  # and not `AgentFailedError`
        duel("greedy", "random", deals=2, workers=1, correct_luck=True)
