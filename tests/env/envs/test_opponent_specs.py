"""An opponent that is given as a spec, so that an environment's own spec is plain data."""

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec

from koikoi_agents import load
from koikoi_env import KoiKoiError

CLOSING = """
class Agent:
    closed = 0

    def act(self, view):
        return view.legal_actions()[0]

    def close(self):
        self.closed += 1
"""


def single(opponent):
    return gymnasium.make("KoiKoi-v0", opponent=opponent, rounds=2)


def vector(opponent):
    return gymnasium.make_vec("KoiKoi-v0", 3, opponent=opponent, rounds=2)


def sights(env):
    observation, seen = env.reset(seed=3)[0], []
    for _ in range(12):
        observation = env.step(observation["action_mask"].argmax(-1))[0]
        seen.append(observation["observation"])
        if not observation["action_mask"].any():
            break
    return np.array(seen)


@pytest.mark.parametrize("make", [single, vector])
def test_a_spec_plays_as_its_agent_does(make):
    assert np.array_equal(sights(make("greedy")), sights(make(load("greedy"))))
    assert not np.array_equal(sights(make("greedy")), sights(make(None)))
    with pytest.raises(KoiKoiError, match="did you mean 'greedy'"):
        make("gredy")


def test_the_environment_comes_back_from_json():
    env = single("greedy")
    again = gymnasium.make(EnvSpec.from_json(env.spec.to_json()))
    assert np.array_equal(sights(again), sights(env))


def test_rows_share_a_spec_and_a_later_call_loads_it_anew():
    env = vector(None)
    env.set_attr("opponent", ["greedy", "random", "greedy"])
    first, second, third = env.get_attr("opponent")
    assert first is third is not second
    env.reset()
    env.call("set_opponent", "greedy")
    assert env.opponent is not first


@pytest.mark.parametrize("make", [single, vector])
def test_it_closes_what_it_loaded_and_nothing_else(make, tmp_path):
    (tmp_path / "closing.py").write_text(CLOSING)
    spec = f"{tmp_path / 'closing.py'}:Agent"
    for opponent, closed in ((spec, 1), (load(spec), 0)):
        env = make(opponent)
        env.close()
        env.close()
        assert env.unwrapped.opponent.closed == closed


@pytest.mark.parametrize("make", [single, vector])
def test_it_closes_a_spec_of_a_list_once(make, tmp_path):
    (tmp_path / "closing.py").write_text(CLOSING)
    env = make([f"{tmp_path / 'closing.py'}:Agent"] * 2)
    env.close()
    assert env.unwrapped.opponent.closed == 1


class Noting:
    def __init__(self):
        self.moves = 0

    def act(self, view):
        self.moves += 1
        return view.legal_actions()[0]


def test_each_match_has_one_opponent_of_a_list_drawn_evenly_by_its_seed():
    league = Noting(), Noting(), Noting()
    env, drawn = single(league).unwrapped, []
    for seed in [*range(150), *range(150)]:
        observation, done = env.reset(seed=seed)[0], False
        while not done:
            observation, _, done, *_ = env.step(observation["action_mask"].argmax())
        assert [agent for agent in league if agent.moves] in ([env.opponent], [])
        env.opponent.moves = 0
        drawn.append((league.index(env.opponent), env.seat))
    assert drawn[:150] == drawn[150:]
    assert all(12 < drawn[:150].count(pair) < 38 for pair in np.ndindex(3, 2))


def test_a_list_takes_over_the_matches_in_progress_as_if_it_had_been_there():
    league = [Noting(), Noting()]
    early, late = (gymnasium.make_vec("KoiKoi-v0", 20, opponent=each) for each in (league, None))
    for env in (early, late):
        env.reset(seed=0)
    late.call("set_opponent", league)
    assert late.get_attr("opponent") == early.get_attr("opponent")
    assert set(late.get_attr("opponent")) == set(league)


@pytest.mark.parametrize("make", [single, vector])
def test_a_bad_list_is_refused(make):
    for league, message in [
        ([], "is empty"),
        (["greedy", 3], "not 3"),
        ([["greedy"]], "a spec or"),
    ]:
        with pytest.raises(KoiKoiError, match=message):
            make(league)
