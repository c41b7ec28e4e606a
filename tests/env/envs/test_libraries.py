"""The environments under other libraries' wrappers and processes, and without the compiler."""

import os
import subprocess
import sys
from functools import partial

import gymnasium
import numpy as np
import pytest
from pettingzoo.test import api_test

import koikoi_env
from koikoi_agents.baselines.greedy import GreedyAgent

PLAY = """
import gymnasium, numpy as np, koikoi_agents, koikoi_env

seen = []
for rules in ("koikoi-japan", "house", "small"):
    batch = koikoi_env.BatchEnv(2, rules, 0, reward="win", observation="perfect_recall", rounds=1)
    step = batch.reset()
    for _ in range(25):
        seen += step
        step = batch.step(step.action_mask.argmax(1))
envs = gymnasium.make_vec("KoiKoi-v0", 2, opponent=koikoi_agents.load("greedy"))
envs.reset(seed=2**62)
for _ in range(12):
    seen += [envs.step(envs.action_masks().argmax(1))[1], envs.state()]
for specs in (("heuristic", "random"), ("champion", "montecarlo:worlds=2")):
    game, agents = koikoi_env.Game(seed=1), [koikoi_agents.load(spec) for spec in specs]
    while not game.over:
        game.play(agents[game.player].act(game.view(game.player).sample(0).view(game.player)))
    seen.append(np.array(game.history[0].actions))
import hashlib
print(hashlib.sha256(b"".join(array.tobytes() for array in seen)).hexdigest())
"""


def test_the_same_games_are_played_without_the_compiler(capsys):
    variables = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", PLAY]
    interpreted = subprocess.run(command, env=variables, capture_output=True, text=True)
    exec(PLAY, {})
    assert interpreted.stdout == capsys.readouterr().out, interpreted.stderr


@pytest.mark.parametrize(("wrapper", "frames"), [("frame_stack_v1", 4), ("flatten_v0", 1)])
@pytest.mark.filterwarnings("ignore:Observation numpy array is all zeros")
def test_supersuit_takes_the_array_with_the_mask_in_info(wrapper, frames):
    wrap = getattr(pytest.importorskip("supersuit"), wrapper)
    api_test(wrap(koikoi_env.env(mask_in_info=True)), num_cycles=30)
    env = wrap(gymnasium.make("KoiKoi-v0", mask_in_info=True, illegal="raise"))
    (observation, info), terminated = env.reset(seed=0), False
    while not terminated:
        assert observation.shape == (533 * frames,)
        view = env.unwrapped.game.view(env.unwrapped.seat)
        assert np.array_equal(observation[-533:], view.observe()[0])
        observation, _, terminated, _, info = env.step(env.action_space.sample(info["action_mask"]))


def test_an_agent_iter_can_be_looped_over_again():
    env = koikoi_env.env("tiny")
    env.reset(seed=0)
    turns, lengths = env.agent_iter(), []
    for _ in range(2):
        env.reset(seed=0)
        for count, _ in enumerate(turns):  # noqa: B007
            observation, _, terminated, *_ = env.last()
            env.step(None if terminated else observation["action_mask"].argmax())
        lengths.append(count)
    assert lengths[0] == lengths[1] > 3


def test_stable_baselines_sets_the_opponent_through_wrappers_and_processes():
    sb3 = pytest.importorskip("stable_baselines3.common.env_util")
    spawning = partial(sb3.SubprocVecEnv, start_method="spawn")
    env = sb3.make_vec_env("koikoi_env:KoiKoi-v0", seed=5, vec_env_cls=spawning)
    direct = gymnasium.make("KoiKoi-v0", opponent=GreedyAgent())
    try:
        env.env_method("set_opponent", GreedyAgent())
        observation, expected = env.reset(), direct.reset(seed=5)[0]
        for _ in range(4):
            assert np.array_equal(observation["observation"][0], expected["observation"])
            action = expected["action_mask"].argmax()
            observation, expected = env.step([action])[0], direct.step(action)[0]
    finally:
        env.close()
