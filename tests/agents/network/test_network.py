import dataclasses
import json
import pickle
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from koikoi_agents import load
from koikoi_agents.network.agent import TrainedAgent
from koikoi_agents.network.policy import policy_logits
from koikoi_agents.network.weights import Weights
from koikoi_agents.search import SearchAgent
from koikoi_agents.search.critic import Critic
from koikoi_env import KOIKOI, STOP, BatchEnv, Game, KoiKoiError, Rules
from koikoi_env.inputs.features import Inputs
from koikoi_env.kernels import at
from support import game_in_phase, random_weights, sampled_values

SAMPLES = Path(__file__).parents[2] / "samples"


def positions(rules, steps=40, games=64):
    env, rng = BatchEnv(games, rules, seed=1), np.random.default_rng(1)
    step = env.reset()
    for _ in range(steps):
        yield env.views(), step.action_mask
        step = env.step((step.action_mask * (1 + rng.random(step.action_mask.shape))).argmax(1))


@pytest.mark.parametrize(
    "rules", [*Rules.presets(), {"points": {"lucky_hand": 1000, "chaff": 1000}}]
)
def test_the_network_scores_exactly_the_legal_actions(rules):
    weights = random_weights(rules=rules)
    for views, masks in positions(rules):
        assert (np.isfinite(policy_logits(weights, views)) == masks).all()
        summary, moves, *_ = Inputs.of_games(views.packed, views.rules, True).features()
        assert max(np.abs(summary).max(), np.abs(moves).max()) <= 10


def test_a_position_is_scored_alike_alone_and_in_a_batch():
    *_, (views, _) = positions("standard", steps=9, games=300)
    weights = random_weights()
    alone = np.concatenate([policy_logits(weights, views[[row]]) for row in range(300)])
    np.testing.assert_allclose(policy_logits(weights, views), alone, atol=1e-3)


@pytest.mark.parametrize("reads_yaku", [False, True])
def test_weights_survive_a_file_byte_for_byte(tmp_path, reads_yaku):
    weights = random_weights(rules={"base": "nintendo", "rounds": 3}, reads_yaku=reads_yaku)
    weights.save(tmp_path / "a.safetensors")
    loaded = Weights.load(tmp_path / "a.safetensors")
    assert (loaded.sha256, loaded.rules, loaded.objective) == (
        weights.sha256,
        weights.rules,
        "points",
    )
    loaded.save(tmp_path / "b.safetensors")
    assert (tmp_path / "a.safetensors").read_bytes() == (tmp_path / "b.safetensors").read_bytes()


def relabelled(data, **changes):
    header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    about = json.loads(header["__metadata__"]["koikoi"]) | changes
    return safetensors.numpy.save(safetensors.numpy.load(data), {"koikoi": json.dumps(about)})


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"", "damaged"),
        (lambda data: data[:-100], "damaged"),
        (lambda data: data[:-2] + bytes([data[-2] ^ 1]) + data[-1:], "checksum"),
        (lambda data: pickle.dumps({"a": 1}), "not a Koi-Koi weights file"),
        (lambda data: safetensors.numpy.save({"x": np.zeros(3)}), "not a Koi-Koi weights file"),
        (lambda data: relabelled(data, version=4), "newer format"),
        (lambda data: relabelled(data, version=1), "do not fit"),
        (lambda data: relabelled(data, observation_version=1), "observation version 1"),
        (lambda data: relabelled(data, reward_scale=60), "metadata do not match"),
        (lambda data: relabelled(data, rules=Rules.load("house").to_dict()), "metadata do not"),
        (lambda data: data.replace(b"metadata_sha256", b"metadata_sha257"), "metadata do not"),
        (lambda data: relabelled(data, rules="/etc/rules.toml"), "rules must be a table"),
        (
            lambda data: relabelled(data, rules=Rules.load().to_dict() | {"rounds": 0}),
            "rounds must",
        ),
    ],
)
def test_a_bad_weights_file_is_refused_with_the_reason(tmp_path, spoil, message):
    path = tmp_path / "w.safetensors"
    random_weights().save(path)
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(KoiKoiError, match=message) as error:
        load(path)
    assert path.name in str(error.value)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"move_2_bias": np.zeros(99, "f4")}, "do not fit"),
        ({"extra": np.zeros(1, "i8")}, "do not fit"),
        ({"critic_out_bias": np.full(1, np.nan, "f4")}, "not finite"),
    ],
)
def test_unusable_arrays_are_refused(tmp_path, change, message):
    weights = random_weights()
    weights.arrays.update(change)
    weights.save(tmp_path / "w.safetensors")
    with pytest.raises(KoiKoiError, match=message):
        Weights.load(tmp_path / "w.safetensors")


def test_an_agent_says_once_that_it_was_trained_for_other_rules():
    agent, game = TrainedAgent(random_weights()), Game("house", seed=1)
    with pytest.warns(UserWarning, match="trained for standard, not house") as caught:
        actions = [agent.act(game.view(game.player)) for _ in range(3)]
    assert len(caught) == 1
    assert set(actions) <= set(game.legal_actions())


@pytest.mark.filterwarnings("ignore:the network was trained")
@pytest.mark.parametrize("rounds", [1, 2])
def test_the_value_of_stopping_is_the_payment(rounds):
    agent, rng, checked = TrainedAgent(random_weights()), random.Random(0), 0
    for seed in range(12):
        game = Game({"rounds": rounds}, seed)
        while not game.over:
            view = game.view(game.player)
            if view.phase == "decide":
                values = SearchAgent(agent, 1).action_values(view, worlds=8)
                assert list(values) == [STOP, KOIKOI]
                assert values[STOP] == view.stakes[view.seat]
                checked += 1
            game.play(rng.choice(game.legal_actions()))
    assert checked > 5


@pytest.mark.filterwarnings("ignore:the network was trained")
def test_weights_that_win_single_rounds_judge_each_round_of_a_match_by_itself():
    agent = TrainedAgent(dataclasses.replace(random_weights(), objective="win"))
    alone = game_in_phase("decide")
    expected = SearchAgent(agent, 1).action_values(alone.view(alone.player), 16)
    assert expected[STOP] == 1
    for score in (-50, 50):
        view = alone.view(alone.player)
        view.rules, view.packed[at.SCORE : at.SCORE + 2] = Rules.load(rounds=5), (score, -score)
        assert SearchAgent(agent, 1).action_values(view, 16) == expected
        assert Critic(agent, view.rules).unit == "round_win"


def test_a_critic_that_was_trained_without_the_other_hand_is_not_shown_it():
    view = Game(seed=0, dealer=0).view(0)
    values = []
    for sees in (False, True):
        for factor in (1, 0):
            weights = dataclasses.replace(random_weights(), critic_sees_hands=sees)
            for name in ("critic_secret_weight", "critic_secret_bias"):
                weights.arrays[name] *= factor
            values.append(SearchAgent(TrainedAgent(weights), 1).action_values(view, 4))
    assert values[0] == values[1] == values[3] != values[2]


@pytest.mark.parametrize(
    ("sample", "sees"),
    [
        ("run-selfplay-v1", True),
        ("run-sb3-v1", False),
        ("weights-sealed-v1.safetensors", False),
        ("run-selfplay-v2", True),
    ],
)
def test_stored_weights_open_and_tell_what_their_critic_knows(sample, sees):
    assert Weights.load(SAMPLES / sample).critic_sees_hands is sees


def test_an_older_critic_that_was_trained_both_ways_is_not_used(tmp_path):
    older = Weights.load(SAMPLES / "run-selfplay-v1")
    older.arrays["critic_context_bias"] += 0.01  # as a further step without the other hand would
    about = {"version": 1, "observation_version": 0, "rules": older.rules.to_dict()}
    about |= {"objective": "points", "reward_scale": 6, "sha256": dataclasses.replace(older).sha256}
    path = tmp_path / "w.safetensors"
    safetensors.numpy.save_file(older.arrays, path, {"koikoi": json.dumps(about)})
    agent, view = load(path), Game(seed=0, dealer=0).view(0)
    assert not agent.has_value
    values = sampled_values(agent, view, view.legal_actions(), 8)
    assert values.any()
    assert (values == values.round()).all()  # real payments


def test_playing_weights_needs_no_torch():
    script = (
        "import sys, koikoi_agents, koikoi_env\n"
        "game = koikoi_env.Game(seed=0)\n"
        "game.play(koikoi_agents.load('champion').act(game.view(game.player)))\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
