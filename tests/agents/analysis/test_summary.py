"""A review's sums, against what is known without it."""

import json

import numpy as np
import pytest

from koikoi_agents import duel, review
from koikoi_agents.analysis.advice import Loss
from koikoi_agents.analysis.summary import ReviewedGame, add_up
from koikoi_agents.analysis.verdicts import Verdict
from koikoi_agents.arena import AgentFailedError
from koikoi_agents.arena.matches.luck import recorded_luck
from koikoi_agents.search.critic import Unit
from koikoi_app.cli import main
from koikoi_env import Game, KoiKoiError, Rules, read_records
from support import played_out


def recorded(folder, a, b, **options):
    result = duel(a, b, record=folder / "games.jsonl", workers=1, **options)
    return result, list(read_records(folder / "games.jsonl"))


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    return recorded(tmp_path_factory.mktemp("duel"), "random", "greedy", deals=3)[1]


def test_the_losses_add_up_to_what_a_long_duel_loses(tmp_path):
    rules = Rules.load("medium")
    known = duel("random", "heuristic", rules=rules, deals=20_000, workers=1).points_estimate
    _, games = recorded(tmp_path, "random", "heuristic", rules=rules, deals=200, seed=1)
    (player,) = review(games, "heuristic", "random", worlds=100, workers=1).players.values()
    loss = player.loss_per_round
    assert 0 < loss.low < -known.value < loss.high < 2 * loss.low
    for parts in player.loss_by_kind, player.loss_by_turn:
        assert sum(part.value for part in parts.values()) == pytest.approx(loss.value)


def test_the_score_is_the_duels_and_so_is_its_luck(tmp_path):
    plain, games = recorded(tmp_path, "heuristic", "greedy", deals=150)
    corrected = duel("heuristic", "greedy", deals=150, workers=1, correct_luck=True)
    reviewed = [
        ReviewedGame(game, (0, 1), Unit.POINTS, True, [], recorded_luck(game)) for game in games
    ]
    player = add_up(reviewed)["heuristic"]
    assert (player.matches, player.deals, player.rounds) == (300, 150, 300)
    assert player.points_per_round == pytest.approx(plain.points_estimate)
    assert player.corrected_points_per_round == pytest.approx(corrected.points_estimate, abs=0.01)


def test_luck_averages_zero_and_explains_the_score_in_matches_of_several_rounds():
    games = [played_out(Game(Rules.load(rounds=3), seed), seed).record() for seed in range(300)]
    luck = np.array([recorded_luck(game) for game in games])
    assert abs(luck.mean()) < 3 * luck.std() / len(luck) ** 0.5
    assert np.corrcoef(luck, [game.scores[0] for game in games])[0, 1] > 0.4


def test_gains_count_and_a_deal_played_twice_is_no_more_evidence(records):
    def losing(record, value):
        game, action = next(record.steps())
        verdict = Verdict(1, game.view(game.player), action, action, Loss(value, 0.1, value > 1))
        return ReviewedGame(record, (0, 1), Unit.POINTS, True, [verdict], 0.0)

    values = 4, 0, 0, -1, 0.5, 0.5
    games = [losing(record, value) for record, value in zip(records, values, strict=True)]
    once, twice = add_up(games), add_up(games * 2)
    assert sum(player.loss_per_round.value for player in once.values()) == pytest.approx(4 / 6)
    for name, player in once.items():
        assert twice[name].loss_per_round == pytest.approx(player.loss_per_round)
    worst = [move for player in once.values() for move in player.worst_moves]
    assert worst == [(0, games[0].verdicts[0])]


def test_a_player_is_followed_across_seats_whatever_the_workers(records):
    alone, shared = (review(records, "greedy", "random", worlds=100, workers=n) for n in (1, 2))
    assert alone == shared
    assert [game.seats for game in alone.games] == [(0,), (1,)] * 3
    assert list(alone.players) == ["random"]
    assert review(records, "greedy", "greedy", workers=1).players["greedy"].loss_per_round[0] == 0


def test_an_unfinished_match_is_judged_but_not_counted():
    game = Game(seed=0)
    game.play(game.legal_actions()[0])
    result = review(game.record(), "greedy", worlds=100)
    assert (result.players, result.unfinished, len(result.games[0].verdicts)) == ({}, 1, 1)
    assert "leave out 1 unfinished or forfeited game" in str(result)


def test_a_score_of_zero_keeps_its_interval(records):
    won = next(record for record in records if record.scores[0])
    by_seed = (played_out(Game(seed=seed), seed).record(won.players) for seed in range(999))
    lost = next(record for record in by_seed if record.scores[0] == -won.scores[0])
    (player,) = review([won, lost], "greedy", seat=0, worlds=100, workers=1).players.values()
    assert "points won                 +0.00 [-" in str(player)


def test_an_unknown_player_and_a_failing_judge_are_named(records):
    class Broken:
        def act(self, view):
            raise ValueError("no move")

    with pytest.raises(KoiKoiError, match="did you mean 'random'"):
        review(records, player="randum")
    with pytest.raises(AgentFailedError, match=r"Broken.*no move"):
        review(records, Broken(), workers=1)


def test_the_command_prints_the_sums_of_its_own_moves(capsys, tmp_path):
    recorded(tmp_path, "random", "greedy", deals=2)
    words = f"review {tmp_path} --agent greedy --player random --worlds 100 --workers 1".split()
    assert main([*words, "--all", "--json"]) == 0
    data = json.loads(capsys.readouterr().out)
    player, moves = data["players"]["random"], [m for game in data["games"] for m in game["moves"]]
    loss = player["loss_per_round"]["value"]
    assert loss == pytest.approx(sum(move["loss"] for move in moves) / 4)
    first_turns = [move["loss"] for move in moves if move["turn"] == 1]
    assert player["loss_by_turn"]["1"]["value"] == pytest.approx(sum(first_turns) / 4)
    assert player["worst_moves"][0]["loss"] == max(move["loss"] for move in moves if move["clear"])
    assert main(words) == 0
    assert f"lost by its moves          {loss:.2f} [" in capsys.readouterr().out
    assert main([*words, "--agreement", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["kinds"]["all"]["decisions"] == len(moves)
