import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from koikoi_agents.baselines.greedy import GreedyAgent
from koikoi_env import STOP, Game, IllegalMoveError, KoiKoiError, View
from koikoi_env.game.agent import RandomAgent


def make(**settings):
    return gymnasium.make("KoiKoi-v0", **settings)


def play_out(env):
    steps = [env.step(env.action_masks().argmax())]
    return steps if steps[0][2] else steps + play_out(env)


class Lowest:
    def act(self, view):
        assert type(view) is View
        return view.legal_actions()[0]


@pytest.mark.parametrize("opponent", [GreedyAgent(), Lowest()])
@pytest.mark.parametrize("seat", [0, 1, None])
def test_plays_the_game_of_its_seed_against_the_opponent(seat, opponent, choose):
    env = make(opponent=opponent, seat=seat, rounds=3)
    for seed in range(5):
        game, paid, terminated = Game(env.rules, seed), 0, False
        observation, info = env.reset(seed=seed)
        assert seat in (None, env.seat)
        while True:
            while not game.over and game.player != env.seat:
                game.play(opponent.act(game.view(game.player)))
            assert data_equivalence(tuple(observation.values()), game.view(env.seat).observe())
            assert np.array_equal(env.action_masks(), observation["action_mask"])
            assert (terminated, info) == (game.over, {})
            if terminated:
                break
            action = choose(observation["action_mask"])
            game.play(action)
            observation, reward, terminated, _, info = env.step(action)
            paid += reward
        assert paid == game.scores[env.seat]


def test_seat_and_dealer_are_drawn_apart():
    env, counts = make(), np.zeros((2, 2))
    env.reset(seed=0)
    for _ in range(800):
        env.reset()
        counts[env.seat, env.game.view(0).dealer] += 1
    assert (abs(counts - 200) < 45).all()


def test_the_seed_fixes_the_opponents_chance():
    def episodes(opponent):
        env = make(opponent=opponent)
        return [(env.reset(seed=seed), play_out(env)) for seed in (1, None, None)]

    assert data_equivalence(episodes(RandomAgent(1)), episodes(RandomAgent(2)), exact=True)


@pytest.mark.parametrize(("reward", "paid"), [("points", -5), ("win", -1)])
def test_a_match_lost_before_the_first_decision_offers_only_stop(reward, paid, quick_deal):
    env = make(opponent=Lowest(), seat=1, reward=reward, points={"flower_viewing": 5})
    observation, _ = env.reset(options={"deals": [quick_deal]})
    assert np.flatnonzero(observation["action_mask"]).tolist() == [STOP]
    assert env.step(STOP)[1:4] == (paid, True, False)
    with pytest.raises(IllegalMoveError, match="after the end"):
        env.step(STOP)


@pytest.mark.parametrize("seat", [0, 1])
def test_masked_out_actions_forfeit_by_default_and_malformed_ones_raise(seat):
    env = make(seat=seat, rounds=2)
    env.reset(seed=0)
    with pytest.raises(IllegalMoveError, match="not an integer"):
        env.step(50)
    with pytest.warns(UserWarning, match="forfeited"):
        assert env.step(STOP)[1:4] == (-2 * env.rules.max_payment, True, False)


def test_bad_opponents_are_named():
    for opponent in (Lowest, 3):
        with pytest.raises(KoiKoiError, match=r"act\(view\)"):
            make(opponent=opponent)


@pytest.mark.parametrize("vector", [False, True])
def test_a_failed_opponent_does_not_hand_over_its_turn(vector):
    class Stopper:
        def act(self, view):
            return STOP

    env = gymnasium.make_vec("KoiKoi-v0", 1) if vector else make()
    env.reset(seed=0)
    env.opponent = Stopper()
    with pytest.raises(IllegalMoveError):  # noqa: PT012 - the learner may move several times
        for _ in range(4):
            env.step(env.action_masks().argmax(-1))
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.action_masks()


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]
)
def test_a_copy_carries_on_identically_and_independently(clone):
    env = make(rounds=2)
    env.reset(seed=4)
    env.step(env.action_masks().argmax())
    futures = [(play_out(each), each.reset(), play_out(each)) for each in (clone(env), env)]
    assert data_equivalence(*futures, exact=True)
