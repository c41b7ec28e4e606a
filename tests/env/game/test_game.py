"""`Game` from outside: what always holds, what it refuses, and copies of it."""

import copy
import pickle
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from koikoi_env import Game, IllegalMoveError, KoiKoiError, Rules
from support import PRESETS, game_in_phase, played_out, random_rules

LIVE_PHASES = ["play", "pick", "decide"]
MALFORMED = [-1, 50, 64, 2**63, 10**5000, 3.0, np.float32(3), None, "3", True, np.True_, [3]]
COPIERS = {
    "method": Game.copy,
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "pickle": lambda game: pickle.loads(pickle.dumps(game)),
}

any_rules = st.sampled_from(PRESETS).map(lambda name: Rules.load(name, rounds=2)) | st.integers(
    0, 10**6
).map(lambda seed: random_rules(random.Random(seed)))
games = st.builds(Game, any_rules, st.integers(0, 2**70))
seeded = settings(max_examples=40, derandomize=True, deadline=None, database=None)


@seeded
@given(games, st.randoms(use_true_random=True))
def test_48_cards_are_conserved(game, rng):
    while True:
        first, second = game.view(0), game.view(1)
        stock = set(first.unseen) & set(second.unseen)
        pending = [] if first.pending is None else [first.pending]
        places = [first.hand, second.hand, first.field, *first.piles, pending, stock]
        assert sorted(card for place in places for card in place) == list(range(48))
        assert len(stock) == first.stock_size >= 8
        if game.over:
            break
        game.play(rng.choice(game.legal_actions()))


@seeded
@given(games, st.integers())
def test_payments_sum_to_zero_and_to_the_scores(game, play):
    points = np.array([each.points for each in played_out(game, play).history])
    assert not points.sum(1).any()
    assert tuple(points.sum(0)) == game.scores
    assert len(points) == game.rules.rounds or abs(game.scores[0]) >= game.rules.starting_points > 0
    assert (game.legal_actions(), game.current_round) == ([], None)


@seeded
@given(games, st.integers())
def test_the_history_replays_the_game(game, play):
    history = played_out(game, play).history
    again = Game(game.rules, deals=[each.deal for each in history])
    for each in history:
        for action in each.actions:
            again.play(action)
    assert (again.over, again.history, again.scores) == (True, history, game.scores)


@pytest.mark.parametrize("phase", LIVE_PHASES)
def test_a_refused_action_lists_the_legal_ones_and_changes_nothing(phase):
    game = game_in_phase(phase)
    legal, before = game.legal_actions(), pickle.dumps(game)
    near_misses = [float(legal[0]), str(legal[0]), legal[0] + 64, legal[0] - 50]
    for action in [*MALFORMED, *near_misses, *set(range(50)).difference(legal)]:
        with pytest.raises(IllegalMoveError) as error:
            game.play(action)
        assert f"the legal actions are {legal}" in str(error.value)
        assert pickle.dumps(game) == before


def test_no_action_follows_the_end():
    game = played_out(Game(seed=1))
    before = pickle.dumps(game)
    for action in [*range(50), *MALFORMED]:
        with pytest.raises(IllegalMoveError, match="after the end"):
            game.play(action)
    assert pickle.dumps(game) == before


@pytest.mark.parametrize("integer", [np.int8, np.uint64, np.array])
def test_numpy_integers_are_actions(integer):
    game = Game(seed=1)
    action = game.legal_actions()[-1]
    game.play(integer(action))
    assert game.current_round.actions == (action,)
    assert type(game.current_round.actions[0]) is int


@pytest.mark.parametrize("seat", [-1, 2, None, 0.5])
def test_there_are_two_seats(seat):
    with pytest.raises(KoiKoiError, match="seat must be"):
        Game(seed=1).view(seat)


@pytest.mark.parametrize("phase", LIVE_PHASES)
@pytest.mark.parametrize("copier", COPIERS)
def test_a_copy_carries_on_identically_and_independently(phase, copier):
    game = game_in_phase(phase, Rules.load("house", rounds=3))
    before = game.view(0), game.current_round, game.history
    twin = played_out(COPIERS[copier](game))
    assert (game.view(0), game.current_round, game.history) == before
    assert played_out(game).history == twin.history
    assert len(twin.history) == 3


def test_a_view_keeps_its_moment():
    game = game_in_phase("play")
    view = game.view(0)
    saved = pickle.dumps(view)
    played_out(game)
    assert view == pickle.loads(saved) != game.view(0)
