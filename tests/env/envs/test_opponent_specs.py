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
