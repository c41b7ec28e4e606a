"""The parts of a step of learning, each against a slower statement of the same."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from koikoi_agents import load
from koikoi_agents.network.evaluate import expected_results
from koikoi_agents.network.model import Model
from koikoi_agents.network.policy import policy_logits
from koikoi_env import BatchEnv, Rules
from koikoi_training.launch.configs import load_config
from koikoi_training.learner.learner import Positions
from koikoi_training.learner.network import Network
from koikoi_training.learner.optimizers import WEIGHT_DECAY, Muon, _orthogonalised
from koikoi_training.learner.processes import Processes
from koikoi_training.ppo.loss import belief_loss, thinned
from koikoi_training.ppo.runner import Runner
from koikoi_training.ppo.trainer import SelfPlayTrainer, rollouts_for


@pytest.fixture(scope="module")
def env():
    env, rng = BatchEnv(900, seed=0), np.random.default_rng(0)
    env.last = env.reset()
    for _ in range(30):
        masks = env.last.action_mask
        env.last = env.step((masks * rng.random(masks.shape)).argmax(1))
    return env


def positions_of(env):
    return Positions.of_games(env.games.states, env.rules)


@pytest.mark.parametrize(("width", "threads", "rules"), [(256, 1, Rules.load()), (51, 2, None)])
@pytest.mark.parametrize(("dtype", "error"), [(torch.float32, 2e-3), (torch.bfloat16, 0.25)])
def test_the_runner_gives_the_networks_results_and_gradients(
    env, width, threads, rules, dtype, error
):
    torch.manual_seed(0)
    network, positions = Network(width, rules), positions_of(env)
    for weight in network.parameters():
        weight.data += 0.05 * torch.randn_like(weight)
    rows = np.random.default_rng(0).permutation(900)[:800]
    runner = Runner(network, threads, dtype)
    inputs = runner.encode(positions).take(rows)
    ours, theirs = runner.evaluate(inputs), network.evaluate(network.encode(positions.take(rows)))
    assert (inputs.legal[inputs.legal >= 0] == positions.masks[rows].nonzero()[1]).all()
    np.testing.assert_allclose(
        runner.values(positions)[rows],
        theirs[1].detach(),
        atol=1e-4 if dtype == torch.float32 else 0.1,
    )

    results = []
    for logits, values in (ours, theirs):
        outputs = torch.cat([logits[logits > -1e7], values])
        loss = outputs @ torch.arange(len(outputs)).cos()
        gradients = torch.autograd.grad(loss, list(network.parameters()), allow_unused=True)
        results.append([outputs, *gradients])
    for got, expected in zip(*results, strict=True):
        assert got is expected is None or (got - expected).norm() < error * expected.norm()


# The first champion gains the table's inputs.
@pytest.mark.parametrize(("spec", "width"), [("champion-v3", 384), ("champion-v1", 256)])
@pytest.mark.parametrize("widen_to", [0, 420])
def test_numpy_and_torch_agree_on_the_policy_the_critic_and_the_belief(env, spec, width, widen_to):
    weights, positions = load(spec).weights(Rules.load()), positions_of(env)
    network, legal = Network.from_arrays(weights.arrays, env.rules, widen_to), positions.masks
    assert network.width == max(widen_to, width)
    with torch.no_grad():
        logits, values = (part.numpy() for part in network.evaluate(network.encode(positions)))
        by_action = network.by_action(positions.observations)[0].numpy()
        beliefs = network.model.belief(torch.tensor(positions.observations)).numpy()
    for got, expected in (
        (logits[logits > -1e7], by_action[legal]),
        (by_action[legal], policy_logits(weights, env.views())[legal]),
        (beliefs, Model(weights.arrays).belief(positions.observations)),
        (
            values * weights.reward_scale * (1 - 2 * env.last.player),
            expected_results(weights, env.rules, env.games.states),
        ),
    ):
        np.testing.assert_allclose(got, expected, atol=1e-3)


@pytest.mark.parametrize("shape", [(24, 40), (40, 24)])
def test_muon_with_torchs_polynomial_steps_as_torchs_does(monkeypatch, shape):
    monkeypatch.setattr("koikoi_training.learner.optimizers._STEPS", [(3.4445, -4.775, 2.0315)] * 5)
    torch.manual_seed(0)
    start = torch.randn(shape)
    ours, theirs = (torch.nn.Parameter(start.clone()) for _ in range(2))
    reference = torch.optim.Muon([theirs], 0.1, WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw")
    muon = Muon([ours], torch.float32)
    muon.load_state_dict(reference.state_dict())
    for _ in range(3):
        ours.grad = theirs.grad = torch.randn(shape)
        monkeypatch.setattr(torch.Tensor, "bfloat16", torch.Tensor.clone)
        reference.step()
        monkeypatch.setattr(torch.Tensor, "bfloat16", None)
        muon.step()
    assert (ours - theirs).norm() < 1e-4 * (theirs - start).norm()


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_muons_own_polynomials_take_singular_values_to_about_1(dtype):
    sizes = torch.logspace(np.log10(0.002), 0, 400)
    results = torch.cat([_orthogonalised(size.reshape(1, 1).to(dtype)) for size in sizes]).float()
    assert 0.55 < results.min() < results.max() < 1.35
    usual = sizes
    for _ in range(5):
        usual = 3.4445 * usual - 4.775 * usual**3 + 2.0315 * usual**5
    assert results.norm() / usual.norm() == pytest.approx(1, abs=0.05)


def test_skipping_decisions_leaves_no_bias():
    rng = np.random.default_rng(0)
    experience = SimpleNamespace(advantages=rng.laplace(0.3, size=200).astype("f4"))
    counted, kept = np.zeros(200), []
    for _ in range(2000):
        batch = thinned(experience, np.arange(200), 1.0, rng)
        counted[batch.rows] += batch.shares / 2000
        kept.append(len(batch.rows))
    np.testing.assert_allclose(counted, 1 / 200, rtol=0.2)
    assert np.mean(kept) < 140
    assert len(thinned(experience, np.arange(200), 0, rng).rows) == 200


def test_the_belief_head_learns_to_read_an_opponent():
    sizes = {"num_envs": 128, "horizon": 16, "batch_size": 256, "learning_rate": 0.02}
    config = load_config("selfplay", threads=1, device="cpu", **sizes)
    torch.manual_seed(0)
    trainer = SelfPlayTrainer(config, Network(16), Processes())
    for iteration in range(20):
        trainer.iterate(iteration, 1.0)
    sample = trainer._rollouts.collect(trainer._runner, np.random.default_rng(1)).sample
    blank = Network(16)
    blank.weights["belief_out_weight"].data.zero_()  # Every unseen card is as likely.
    assert belief_loss(trainer.network, sample) < belief_loss(blank, sample) - 0.005


def test_against_a_frozen_opponent_the_belief_head_sees_only_the_learners_seat():
    sizes = {"num_envs": 8, "horizon": 6, "batch_size": 8}
    rollouts = rollouts_for(load_config("selfplay", **sizes), 0, load("greedy"))
    network = Network(16)
    experience = rollouts.collect(Runner(network), np.random.default_rng(0))
    sampled = network.encode(experience.sample)
    assert sorted(sampled.secrets.tolist()) == sorted(experience.inputs.secrets.tolist())
