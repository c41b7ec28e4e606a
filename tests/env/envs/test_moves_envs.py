"""The environments under `observation="moves"`, against the same under the standard one."""

import copy
import pickle
import random
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import koikoi_env
from koikoi_env import MOVES_LAYOUT, BatchEnv, IllegalMoveError, read_records
from support import random_house_rules

RULES = ["standard", "house", "small", *(random_house_rules(random.Random(n)) for n in range(3))]
LUCKY = {"points": {"lucky_hand": 6}, "redeal_four_in_hand": False}


def rows_of(observations):
    return observations[..., MOVES_LAYOUT["moves"]].reshape(*observations.shape[:-1], 8, -1)


def check(observations, masks, standard_masks):
    """The list is as long as the standard mask is full, and the observation tells how long."""
    assert np.array_equal(masks, np.arange(8) < standard_masks.sum(-1, keepdims=True))
    assert np.array_equal(rows_of(observations).any(-1), masks)


def cards(standard_masks, places):
    return (standard_masks.cumsum(-1) > np.asarray(places)[..., None]).argmax(-1)


@pytest.mark.parametrize("rules", [*RULES, LUCKY])
def test_a_batch_plays_the_action_at_each_place(rules, choose):
    listing, plain = BatchEnv(60, rules, 0, observation="moves", threads=2), BatchEnv(60, rules, 0)
    ours, theirs = listing.reset(), plain.reset()
    for _ in range(40):
        check(ours.observation, ours.action_mask, theirs.action_mask)
        assert data_equivalence(ours[2:], theirs[2:], exact=True)
        seen, masks = plain.views().observe("moves")
        assert np.array_equal(ours.observation[masks[:, 0] == 1], seen[masks[:, 0] == 1])
        places = choose(ours.action_mask)
        ours, theirs = listing.step(places), plain.step(cards(theirs.action_mask, places))
    assert np.array_equal(listing.snapshot(), plain.snapshot())
    for twin in (pickle.loads(pickle.dumps(listing)), BatchEnv(60, rules, observation="moves")):
        assert data_equivalence(twin.restore(plain.snapshot())[:3], ours[:3], exact=True)


@pytest.mark.parametrize("rules", [*RULES, LUCKY])
def test_a_vector_plays_the_action_at_each_place(rules, choose):
    listing, plain = (
        gymnasium.make_vec("KoiKoi-v0", 60, rules=rules, illegal="raise", observation=kind)
        for kind in ("moves", "standard")
    )
    ours, theirs = listing.reset(seed=0)[0], plain.reset(seed=0)[0]
    for _ in range(30):
        assert listing.observation_space.contains(ours)
        check(ours["observation"], ours["action_mask"], theirs["action_mask"])
        assert np.array_equal(listing.action_masks(), ours["action_mask"])
        places = choose(ours["action_mask"])
        ours, *results = listing.step(places)
        theirs, *expected = plain.step(cards(theirs["action_mask"], places))
        assert data_equivalence(results, expected, exact=True)


@pytest.mark.parametrize("rules", RULES)
def test_both_seats_see_their_views_and_the_record_names_cards(rules, choose, tmp_path):
    env = koikoi_env.env(rules, observation="moves", mask_in_info=True, record=tmp_path / "a.jsonl")
    env.reset(seed=0)
    played = []
    while not env.game.over:
        for seat, agent in enumerate(env.agents):
            seen, mask = env.game.view(seat).observe("moves")
            assert np.array_equal(copy.copy(env).observe(agent), seen)
            assert np.array_equal(env.infos[agent]["action_mask"], mask)
        place = choose(env.last()[-1]["action_mask"])
        played.append(env.game.legal_actions()[place])
        env.step(place)
    assert not any(rows_of(env.observe(agent)).any() for agent in env.agents)
    env.close()
    [record] = read_records(tmp_path / "a.jsonl")
    assert [action for _, action in record.steps()] == played


def test_a_match_that_a_lucky_hand_settled_lists_stop_alone(lucky_deal):
    env = gymnasium.make("KoiKoi-v0", rules=LUCKY, observation="moves", seat=0, illegal="raise")
    observation, _ = env.reset(seed=0, options={"deals": [lucky_deal]})
    assert observation["action_mask"].tolist() == [1] + [0] * 7
    assert np.flatnonzero(rows_of(observation["observation"])).tolist() == [0]
    with pytest.raises(IllegalMoveError, match=r"legal actions are \[0\] \(stop\)"):
        env.step(1)
    last, reward, terminated, *_ = env.step(0)
    assert (reward, terminated) == (6, True)
    assert not rows_of(last["observation"]).any()

    batch = BatchEnv(1, LUCKY, observation="moves")
    step = batch.reset(options={"deals": [lucky_deal]})
    assert np.array_equal(step.observation[0], observation["observation"])
    assert batch.step([0]).rewards.tolist() == [[6, -6]]


@pytest.mark.parametrize("vector", [False, True])
def test_a_place_past_the_list_forfeits_and_one_outside_the_space_raises(vector):
    settings = {"rules": "small", "observation": "moves"}
    env = (
        gymnasium.make_vec("KoiKoi-v0", 1, **settings)
        if vector
        else gymnasium.make("KoiKoi-v0", **settings)
    )
    env.reset(seed=0)
    for action in (8, 48, -1, True, 0.0):
        with pytest.raises(IllegalMoveError, match=r"not a place in the list.*actions are \[0, 1"):
            env.step([action] if vector else action)
    with pytest.warns(UserWarning, match="forfeited: action 7 is not a place"):
        observation, reward, terminated, *_ = env.step([7] if vector else 7)
    assert (reward, terminated) == (-env.unwrapped.rules.max_payment, True)
    assert not rows_of(observation["observation"]).any()
    assert not observation["action_mask"].any()


def test_a_batch_refuses_a_place_past_the_list_and_moves_no_game():
    env = BatchEnv(2, "small", 0, observation="moves")
    env.reset()
    before = env.snapshot()
    with pytest.raises(IllegalMoveError, match="game 1: action 7 is not a place"):
        env.step([0, 7])
    assert np.array_equal(env.snapshot(), before)


def test_the_standard_observation_compiles_none_of_the_inputs():
    program = """
import gc, gymnasium, numba, koikoi_env
batch, envs = koikoi_env.BatchEnv(2), gymnasium.make_vec("KoiKoi-v0", 2)
batch.step(batch.reset().action_mask.argmax(1)), batch.views().observe()
envs.step(envs.reset()[0]["action_mask"].argmax(1))
kernels = [each for each in gc.get_objects() if type(each) is numba.core.registry.CPUDispatcher]
print(*{kernel.__module__.split(".")[1] for kernel in kernels if kernel.signatures})
"""
    folders = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "core" in folders
    assert "inputs" not in folders
