import dataclasses
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from koikoi_env import Deal, Game, Record, RecordError, Rules, read_records
from record_games import SAMPLE, play_on, played

LUCKY_DEAL = Deal(
    0,
    [range(8), range(8, 40, 4)],
    range(9, 41, 4),
    [*range(10, 42, 4), *range(11, 43, 4), *range(40, 48)],
)


def reread(record, folder):
    path = folder / "game.jsonl"
    path.write_text(record.to_json() + "\n")
    [again] = read_records(path)
    return again


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(
    seed=st.integers(0, 2**32),
    preset=st.sampled_from(Rules.presets()),
    rounds=st.integers(1, 4),
    cup=st.sampled_from(["animal", "chaff", "wild"]),
    moves=st.none() | st.integers(0, 60),
    players=st.tuples(st.text(), st.text()),
)
def test_records_round_trip(tmp_path_factory, seed, preset, rounds, cup, moves, players):
    game = played(seed, preset, moves, rounds=rounds, sake_cup=cup)
    record = game.record(players)
    again = reread(record, tmp_path_factory.getbasetemp())
    assert again == record
    assert hash(again) == hash(record)
    assert (again.players, again.scores, again.finished) == (players, game.scores, game.over)
    replayed = again.replay()
    assert (replayed.history, replayed.current_round) == (game.history, game.current_round)


def test_the_committed_sample_opens():
    match, unfinished, forfeited = read_records(SAMPLE)
    assert match.rules == Rules.load("nintendo", rounds=2)
    assert match.players == ("random", "乱数")
    assert (match.scores, match.finished) == ((7, -7), True)
    assert (unfinished.finished, unfinished.forfeit) == (False, None)
    assert len(unfinished.rounds[0].actions) == 5
    assert forfeited.forfeit == 0


def test_steps_give_independent_games_from_before_each_action():
    game = played(3, rounds=2)
    steps = list(game.record().steps())
    assert [action for _, action in steps] == [a for r in game.history for a in r.actions]
    original = Game(game.rules, 3)
    for before, action in steps:
        assert (before.view(0), before.view(1)) == (original.view(0), original.view(1))
        original.play(action)


def test_records_are_frozen_and_pickle():
    record = played(1).record()
    assert pickle.loads(pickle.dumps(record)) == record
    with pytest.raises(dataclasses.FrozenInstanceError):
        record.scores = (0, 0)


def test_only_the_player_can_forfeit(tmp_path):
    game = played(1, moves=3)
    assert reread(Record.of(game, forfeit=game.player), tmp_path).forfeit == game.player
    with pytest.raises(RecordError, match="cannot have forfeited"):
        Record.of(game, forfeit=1 - game.player)


@pytest.mark.parametrize("players", ["ab", ["a"], [0, 1], ["a", "b" * 1001], None])
def test_players_must_be_two_names(players):
    with pytest.raises(RecordError, match="players must be two names"):
        Game().record(players)


def test_a_round_without_moves_is_recorded(tmp_path):
    record = Game(Rules.load("nintendo", rounds=1), deals=[LUCKY_DEAL]).record()
    assert (record.rounds[0].actions, record.scores, record.finished) == ((), (6, -6), True)
    assert reread(record, tmp_path) == record


def test_a_dealer_out_of_succession_must_be_marked_as_given(tmp_path):
    other = dataclasses.replace(Game(seed=1).current_round.deal, dealer=1)
    game = Game(Rules.load("nintendo", rounds=2), deals=[LUCKY_DEAL, other])
    record = play_on(game, 1).record()
    assert [round.dealer_given for round in record.rounds] == [False, True]
    assert reread(record, tmp_path) == record
    unmarked = record.rounds[0], dataclasses.replace(record.rounds[1], dealer_given=False)
    with pytest.raises(RecordError, match="round 2: dealer: the record has seat 1"):
        dataclasses.replace(record, rounds=unmarked).replay()


def test_a_sampled_game_is_recorded_only_from_round_one(tmp_path):
    first = play_on(played(2, moves=7, rounds=3).view(0).sample(5), 5)
    assert reread(first.record(), tmp_path).scores == first.scores
    later = played(2, moves=25, rounds=3).view(0)
    assert later.round > 1
    for game in (later.sample(5), play_on(later.sample(5), 5)):
        with pytest.raises(RecordError, match="sampled from a view after round 1"):
            game.save(tmp_path / "sampled.jsonl")
    assert not (tmp_path / "sampled.jsonl").exists()
