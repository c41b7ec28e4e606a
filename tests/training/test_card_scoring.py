"""`CardScoringNetwork` in a user's hands, and the tools that take an agent of the list of moves."""

import copy
import doctest
import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO

from koikoi_agents import SearchAgent, benchmark, exact_exploitability, load
from koikoi_agents.logits import trial_views
from koikoi_app.table.match import Waiting
from koikoi_app.table.match_maker import MatchMaker
from koikoi_app.table.record_folder import RecordFolder
from koikoi_env import KoiKoiError, Rules
from koikoi_training import (
    CardScoringNetwork,
    CardScoringPolicy,
    KoiKoiVecEnv,
    RunWriter,
    from_module,
    save_onnx,
)
from koikoi_training.learner import card_scoring

SAMPLES = Path(__file__).parent.parent / "samples"
VIEWS = trial_views(Rules.load(), games=60, moves=30)
OBSERVATIONS, MASKS = map(torch.from_numpy, VIEWS.observe("moves"))


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_its_docstring_runs():
    assert doctest.testmod(card_scoring) == (0, 4)


def test_every_weight_learns_and_padding_is_never_chosen():
    network = CardScoringNetwork(32)
    logits, values = network(OBSERVATIONS)
    assert (logits.shape, values.shape) == (MASKS.shape, (len(VIEWS),))
    assert torch.equal(logits.softmax(1) > 0, MASKS == 1)
    (logits.log_softmax(1)[:, 0] + values).sum().backward()
    assert all(weight.grad.any() for weight in network.parameters())


def test_eval_mode_keeps_the_gradients_of_tied_moves():
    network, gradients = CardScoringNetwork(32), []
    for training in (True, False):
        logits, _ = network.train(training)(OBSERVATIONS)
        gradients.append(torch.autograd.grad(logits[:, 0].sum(), network.weights["move_1_weight"]))
    torch.testing.assert_close(*gradients)


def test_it_runs_on_any_device_and_in_any_precision_and_shape():
    network = CardScoringNetwork(32).eval()
    logits, values = network(OBSERVATIONS[:12])
    for copied in (copy.deepcopy(network), pickle.loads(pickle.dumps(network))):
        assert torch.equal(copied(OBSERVATIONS[:12])[0], logits)
    torch.testing.assert_close(network(OBSERVATIONS[3])[1], values[3])
    torch.testing.assert_close(network(OBSERVATIONS[:12].view(3, 4, -1))[0], logits.view(3, 4, 8))
    assert network.half()(OBSERVATIONS.half())[0].isfinite().all()
    assert network.float().to("meta")(OBSERVATIONS.to("meta"))[0].shape == MASKS.shape


def test_another_observation_is_refused_in_one_line():
    with pytest.raises(KoiKoiError, match=r'observation="moves".*not \(2, 533\)'):
        CardScoringNetwork()(torch.zeros(2, 533))


@pytest.mark.parametrize("spec", ["champion-v3", "champion-v1", SAMPLES / "run-selfplay-v2"])
@pytest.mark.filterwarnings("ignore:.*was trained for")
def test_a_loaded_module_plays_as_its_weights_do_and_claims_no_value(tmp_path, spec):
    network, expected = CardScoringNetwork.load(spec), load(spec)
    save_onnx(network, tmp_path / "model.onnx")
    assert not network(OBSERVATIONS)[1].any()
    for agent in (from_module(network), load(tmp_path)):
        assert np.array_equal(agent.policy(VIEWS), expected.policy(VIEWS))
        np.testing.assert_allclose(agent.soft_policy(VIEWS), expected.soft_policy(VIEWS), atol=1e-4)
        assert not agent.has_value

    optimizer = torch.optim.Adam(network.parameters())
    (network(OBSERVATIONS)[1] - 1).square().mean().backward()
    optimizer.step()
    assert from_module(network).value(VIEWS).mean() > 0


@pytest.mark.filterwarnings("ignore:.*was trained for")
def test_a_critic_of_the_view_is_kept_in_points():
    run = SAMPLES / "run-sb3-v1"
    expected = load(run).value(VIEWS[:20])
    assert expected.any()
    found = from_module(CardScoringNetwork.load(run)).value(VIEWS[:20])
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_only_our_networks_weights_load():
    with pytest.raises(KoiKoiError, match="greedy is not a champion"):
        CardScoringNetwork.load("greedy")


@pytest.mark.parametrize("dynamo", [False, True])
def test_torchs_own_exporters_write_an_agent(tmp_path, dynamo):
    network, names = CardScoringNetwork(32).eval(), ["observation", "logits", "value"]
    sizes = (
        {"dynamic_shapes": ({0: "N"},)}
        if dynamo
        else {"dynamic_axes": {name: {0: "N"} for name in names}}
    )
    torch.onnx.export(
        network, (OBSERVATIONS[:5],), tmp_path / "model.onnx",
        input_names=names[:1], output_names=names[1:], dynamo=dynamo, **sizes,
    )  # fmt: skip
    file, module = load(tmp_path), from_module(network)
    np.testing.assert_allclose(file.soft_policy(VIEWS), module.soft_policy(VIEWS), atol=1e-4)
    np.testing.assert_allclose(file.value(VIEWS), module.value(VIEWS), atol=1e-4)


def test_the_policy_for_stable_baselines3_exports_on_the_list_of_moves(tmp_path):
    model = MaskablePPO(CardScoringPolicy, KoiKoiVecEnv(2, observation="moves"))
    save_onnx(model, tmp_path / "model.onnx")
    np.testing.assert_allclose(load(tmp_path).value(VIEWS), load(model).value(VIEWS), atol=1e-4)


@pytest.mark.filterwarnings("ignore:.*was trained for")
def test_the_exact_exploiter_finds_in_a_module_what_it_finds_in_the_champion():
    module = from_module(CardScoringNetwork.load("champion-v1"))
    ours, theirs = (exact_exploitability(each, rules="tiny") for each in (module, "champion-v1"))
    assert ours.points == pytest.approx(theirs.points, abs=1e-9)


def test_the_table_seats_it(tmp_path):
    save_onnx(CardScoringNetwork(16), path := tmp_path / "model.onnx")
    maker = MatchMaker(str(path), None, RecordFolder(tmp_path / "records"), 0, None)
    match = maker.deal(str(path), Rules.load())
    while match.waiting is not Waiting.NOBODY:
        if match.waiting is Waiting.PERSON:
            match.play(match.view.legal_actions()[0])
        else:
            match.advance()
    record = match.game.record()
    seat, agent = 1 - match.view.seat, load(path)
    moves = [(game.view(seat), action) for game, action in record.steps() if game.player == seat]
    assert [agent.act(view) for view, _ in moves] == [action for _, action in moves] != []


def test_a_run_of_it_is_an_agent_to_search_over(tmp_path):
    network = CardScoringNetwork(32)
    with RunWriter(tmp_path) as run:
        run.save(network)
    view = VIEWS[len(VIEWS) // 2]
    ours, theirs = (
        SearchAgent(agent, 4).action_values(view)
        for agent in (from_module(network), load(tmp_path))
    )
    assert sorted(ours) == view.legal_actions()
    assert ours == pytest.approx(theirs, abs=1e-3)


@pytest.mark.parametrize("start", [CardScoringNetwork, lambda: CardScoringNetwork.load("champion")])
def test_a_saved_module_loads_again_for_more_training(tmp_path, start):
    network, observations = start(), torch.from_numpy(VIEWS.observe("moves")[0])
    with RunWriter(tmp_path) as run:
        run.save(network)
    for saved in tmp_path, tmp_path / "model.onnx":
        torch.testing.assert_close(
            CardScoringNetwork.load(saved)(observations), network(observations), rtol=0, atol=0
        )


def test_the_file_of_another_network_is_refused_by_name(tmp_path):
    save_onnx(torch.nn.Linear(1280, 8), tmp_path / "other.onnx")
    with pytest.raises(KoiKoiError, match="was not saved from a CardScoringNetwork"):
        CardScoringNetwork.load(tmp_path / "other.onnx")


def test_the_stages_of_one_training_are_not_scored_as_runs(tmp_path):
    with RunWriter(tmp_path, keep_models=True) as run:
        for steps in 0, 1:
            run.evaluate(steps, CardScoringNetwork(8), deals=2)
    with pytest.raises(KoiKoiError, match="stages of one training"):
        benchmark(tmp_path / "models", suite="short-v1", workers=1)
