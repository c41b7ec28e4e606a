"""`koikoi train reading`."""

import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
import torch

from koikoi_agents import collect, load
from koikoi_agents.network.history import History
from koikoi_agents.network.policy import Prior, reader_inputs
from koikoi_agents.network.weights import Weights
from koikoi_env import STOP, KoiKoiError, Rules
from koikoi_env.inputs.belief_inputs import held_probabilities, members
from koikoi_env.inputs.features import opponent_hands
from koikoi_env.kernels import pack
from koikoi_training import CardScoringNetwork, train
from koikoi_training.learner.network import Network
from koikoi_training.reading.games import believed_worlds, move_values
from support import random_weights
from tiny_runs import after_iteration, metrics, tiny_run

SAMPLES = Path(__file__).parents[1] / "samples"
QUICK = {
    "init": SAMPLES / "run-selfplay-v2", "num_rounds": 16, "batches": 2, "steps": 200, "threads": 1,
    "evaluations": 1, "evaluation_deals": 2, "evaluate_against": "random", "device": "cpu",
}  # fmt: skip


def reading(out, **changes):
    return train("reading", out, progress=False, **QUICK | changes).folder


@pytest.fixture(scope="module")
def games():
    return collect("champion-v3", matches=20, seed=0).games


def unseen_of(views):
    return np.array([pack(view.unseen) for view in views])


def test_both_heads_learn_and_the_rest_stays(tmp_path):
    folder = reading(tmp_path / "run", init="champion-v2", num_rounds=128, batches=8, steps=6000)
    lines = [line for line in metrics(folder) if "reader_loss" in line]
    assert lines[-1]["reader_loss"] < lines[0]["reader_loss"] - 0.1
    assert lines[-1]["advantage_loss"] < 0.8 * lines[0]["advantage_loss"]
    before, after = load("champion-v2").weights(Rules.load()), Weights.load(folder)
    assert after.heads == {"reader", "advantage"}
    for name in before.arrays.keys() & after.arrays.keys():
        assert (before.arrays[name] == after.arrays[name]).all()


def test_a_stopped_run_ends_with_the_same_weights(tmp_path, monkeypatch):
    whole = Weights.load(reading(tmp_path / "whole"))
    after_iteration(monkeypatch, 1, lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        reading(tmp_path / "stopped")
    train(out=tmp_path / "stopped", resume=True, progress=False)
    assert Weights.load(tmp_path / "stopped").sha256 == whole.sha256


def test_a_reader_alone_leaves_the_moves_as_they_were(tmp_path, games):
    folder = reading(tmp_path, rollouts=0)
    assert Weights.load(folder).heads == {"reader"}
    assert (load(folder).logits(games.views()) == load(QUICK["init"]).logits(games.views())).all()


@pytest.mark.parametrize("rules", ["tiny", "small", "koikoi-japan"])
def test_it_runs_under_other_rules_with_the_heads_of_another_run(tmp_path, rules):
    start = tiny_run("selfplay", tmp_path / "start", rules=rules).folder
    changes = {"heads_from": SAMPLES / "run-reading-v1", "learning_rate": 1e-9, "batches": 50}
    found = Weights.load(reading(tmp_path / "run", init=start, rules=rules, steps=1, **changes))
    for source, name in (start, "move_1_weight"), (changes["heads_from"], "reader_1_weight"):
        assert found.arrays[name] == pytest.approx(Weights.load(source).arrays[name], abs=1e-6)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"init": ""}, "name the network"),
        ({"init": "greedy"}, "not a champion"),
        ({"init": SAMPLES / "run-sb3-v1"}, "needs a run of selfplay"),
        ({"init": "champion-v1"}, "needs a run of selfplay"),
        ({"rules": "house"}, "trained for rules=standard"),
        ({"objective": "win"}, "objective=points"),
        ({"heads_from": "champion-v3"}, "needs a reader"),
        ({"heads_from": "champion-v4"}, "init's width"),
        ({"width": 64}, "unknown key 'width'"),
    ],
)
def test_what_cannot_work_is_refused(tmp_path, changes, message):
    with pytest.raises(KoiKoiError, match=message):
        reading(tmp_path / "run", **changes)
    assert not (tmp_path / "run").exists()


def test_self_play_starts_from_the_prior_of_a_reading_network(tmp_path):
    starts = "run-reading-v1", "run-selfplay-v2"
    runs = [tiny_run("selfplay", tmp_path / name, init=SAMPLES / name).folder for name in starts]
    first, second = map(Weights.load, runs)
    assert not first.heads
    assert first.sha256 == second.sha256


def test_a_module_says_that_it_leaves_the_reader_behind():
    with pytest.warns(UserWarning, match="without its reader"):
        CardScoringNetwork.load("champion-v4")


def test_a_stored_run_opens_whole_and_trains_on(tmp_path):
    folder = shutil.copytree(SAMPLES / "run-reading-v1", tmp_path / "run")
    stored, config = Weights.load(folder), folder / "config.toml"
    config.write_text(config.read_text().replace("steps = 1\n", "steps = 400\n"))
    train(out=folder, resume=True, progress=False)
    assert stored.heads == {"reader", "advantage"}
    assert Weights.load(folder).sha256 != stored.sha256


def test_numpy_and_torch_agree_on_the_reader(games):
    weights, views = random_weights(heads=["reader"]), games.views()
    history = reader_inputs(weights, views, unseen_of(views))
    network = Network.from_arrays(weights.arrays, weights.rules, heads=["reader"])
    found = network.model.hand_logits(History(*map(torch.from_numpy, history))).detach()
    np.testing.assert_allclose(found, weights.model.hand_logits(history), atol=1e-3, rtol=1e-4)


def test_believed_worlds_agree_with_the_view_and_hold_each_card_as_often_as_believed(games):
    games, rng = games[::7], np.random.default_rng(0)
    unseen, sizes = unseen_of(games.views()), np.bitwise_count(opponent_hands(games.states))
    held = held_probabilities(rng.normal(size=(len(games), 48)).astype("f4"), unseen, sizes)
    worlds = believed_worlds(games, unseen, held, 200, rng)
    assert (worlds.views().packed == games.views().packed.repeat(200, 0)).all()
    hands = opponent_hands(worlds.states)
    assert members(hands).reshape(-1, 200, 48).mean(1) == pytest.approx(held, abs=0.006)
    for row in range(0, len(worlds), 97):
        view = worlds.views()[row]
        assert hands[row] + pack(worlds.states[row, -view.stock_size :]) == pack(view.unseen)


def test_stopping_is_valued_at_the_stake_of_the_seat_that_stops(games):
    games = games[games.views().action_masks()[:, STOP]]
    weights = load("champion-v3").weights(games.rules)
    prior = Prior(weights, games.views())
    prior.contenders = prior.actions == STOP
    values = move_values(weights, games, prior) * weights.reward_scale
    assert {view.seat for view in games.views()} == {0, 1}
    assert values == pytest.approx([view.stakes[view.seat] for view in games.views()])
