"""Torch modules and Stable-Baselines3 models as agents, and as ONNX files."""

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.wrappers import FlattenObservation
from sb3_contrib import QRDQN, MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from torch import nn

from koikoi_agents import load
from koikoi_agents.adapters.scores import trial_views
from koikoi_env import KoiKoiError, Rules
from koikoi_training import CardScoringPolicy, from_module, save_onnx

VIEWS = trial_views(Rules.load("standard"), games=40, moves=30)[::3]
OBSERVATIONS, RECALLED = torch.from_numpy(VIEWS.observe()[0]), VIEWS.information_tensors()
LEGAL = VIEWS.action_masks()


class TwoHeads(nn.Module):
    def __init__(self, size=533):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(size, 16), nn.Dropout(), nn.Linear(16, 51))

    def forward(self, observations):
        out = self.layers(observations)
        return out[:, :50], out[:, 50:]


def legal_softmax(logits):
    return logits.masked_fill(~torch.from_numpy(LEGAL), -torch.inf).softmax(1).detach().numpy()


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def saved(tmp_path):
    def save(module, *args, **options):
        save_onnx(module, tmp_path / "model.onnx", *args, **options)
        return load(tmp_path)

    return save


@pytest.mark.parametrize("inputs", [OBSERVATIONS, torch.from_numpy(RECALLED)])
def test_a_module_and_its_file_play_by_its_outputs(saved, inputs):
    module = TwoHeads(inputs.shape[1])
    agents = [(from_module(module, sample), saved(module, sample)) for sample in (False, True)]
    agents[0][0].policy(VIEWS)
    assert all(part.training for part in module.modules())
    logits, values = module.eval()(inputs)
    for best, sampling in zip(*agents, strict=True):
        assert np.allclose(sampling.policy(VIEWS), legal_softmax(logits), atol=1e-6)
        assert (best.policy(VIEWS) == np.eye(50)[legal_softmax(logits).argmax(1)]).all()
        assert np.allclose(best.value(VIEWS), values.detach()[:, 0], atol=1e-5)


def test_a_bare_module_is_pointed_to_from_module():
    with pytest.raises(KoiKoiError, match="from_module"):
        load(TwoHeads())


def test_the_agent_follows_the_weights_and_explores():
    module = nn.Linear(533, 50)
    agent = from_module(module, epsilon=0.25)
    before = agent.weights_sha256(VIEWS.rules)
    with torch.no_grad():
        module.weight.neg_()
    best = np.eye(50)[legal_softmax(module(OBSERVATIONS)).argmax(1)]
    assert np.allclose(agent.policy(VIEWS), 0.75 * best + 0.25 * LEGAL / LEGAL.sum(1)[:, None])
    assert agent.value is None
    assert agent.weights_sha256(VIEWS.rules) != before


@pytest.mark.parametrize(
    ("algorithm", "policy", "options", "flat"),
    [
        (MaskablePPO, "MultiInputPolicy", {}, False),
        (MaskablePPO, "MultiInputPolicy", {"observation": "perfect_recall"}, False),
        (PPO, "MlpPolicy", {}, True),
        (DQN, "MlpPolicy", {"mask_in_info": True}, False),
        (QRDQN, "MultiInputPolicy", {}, False),
    ],
)
def test_a_stable_baselines_model_plays_alike_from_its_file(
    saved, algorithm, policy, options, flat
):
    env = gymnasium.make("KoiKoi-v0", **options)
    small = {"buffer_size": 10} if algorithm in (DQN, QRDQN) else {}
    model = algorithm(policy, FlattenObservation(env) if flat else env, seed=0, **small)
    ours, theirs = saved(model), load(model)
    assert (ours.policy(VIEWS) == theirs.policy(VIEWS)).all()
    if not small:
        assert np.allclose(ours.soft_policy(VIEWS), theirs.soft_policy(VIEWS), atol=1e-6)
        assert np.allclose(ours.value(VIEWS), theirs.value(VIEWS), atol=1e-5)


def test_the_card_scoring_policy_is_refused_by_name(saved):
    model = MaskablePPO(CardScoringPolicy, gymnasium.make("KoiKoi-v0"))
    for source in model, model.policy, model.policy.network:
        with pytest.raises(KoiKoiError, match=r"CardScoringPolicy .* NumPy.*weights\.safetensors"):
            saved(source)


def test_a_model_behind_vec_normalize_is_refused(saved):
    env = VecNormalize(DummyVecEnv([lambda: gymnasium.make("KoiKoi-v0", mask_in_info=True)]))
    with pytest.raises(KoiKoiError, match="VecNormalize"):
        saved(PPO("MlpPolicy", env))


def test_a_critic_of_normalised_rewards_is_saved_in_points(saved):
    envs = DummyVecEnv([lambda: gymnasium.make("KoiKoi-v0", mask_in_info=True)])
    model = PPO("MlpPolicy", VecNormalize(envs, norm_obs=False))
    model.env.ret_rms.var = np.float64(25)
    in_its_units = model.policy.predict_values(OBSERVATIONS).detach()[:, 0]
    assert np.allclose(saved(model).value(VIEWS), 5 * in_its_units, atol=1e-4)


def test_a_file_from_torch_itself_plays(tmp_path):
    module, names = nn.Linear(533, 50).eval(), {"input_names": ["observation"]}
    options = names | {"output_names": ["logits"], "dynamic_shapes": [{0: "N"}]}
    torch.onnx.export(module, (OBSERVATIONS,), tmp_path / "a.onnx", **options)
    assert (tmp_path / "a.onnx.data").stat().st_size > 100_000
    assert (load(tmp_path / "a.onnx").policy(VIEWS) == from_module(module).policy(VIEWS)).all()


class BeyondTracing(nn.Linear):
    def forward(self, observations):
        return super().forward(observations).asinh()


def test_what_tracing_cannot_do_is_exported_the_slow_way(saved):
    module = BeyondTracing(533, 50)
    assert np.allclose(saved(module).soft_policy(VIEWS), legal_softmax(module(OBSERVATIONS)))


class PartlyNumpy(nn.Linear):
    def forward(self, observations):
        centre = torch.from_numpy(observations.numpy()[:, :50].mean(0))
        return super().forward(observations) + centre


def test_a_file_that_would_differ_from_its_module_is_not_written(saved, tmp_path):
    with pytest.raises(KoiKoiError, match=r"cannot save PartlyNumpy .* answer differently"):
        saved(PartlyNumpy(533, 50))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("output", [3, 50])
def test_a_module_gone_nan_leaves_the_last_file(saved, tmp_path, output):
    module = TwoHeads()
    before = saved(module).weights_sha256(VIEWS.rules)
    module.layers[2].bias.data[output] = torch.nan
    with pytest.raises(KoiKoiError, match="NaN"):
        saved(module)
    assert load(tmp_path).weights_sha256(VIEWS.rules) == before


def test_a_file_warns_under_other_rules_than_its_own(saved):
    with pytest.warns(UserWarning, match="trained for small, not standard"):
        saved(TwoHeads(), rules="small").policy(VIEWS)


@pytest.mark.parametrize(
    ("module", "name", "message"),
    [
        (nn.Linear(533, 48), "a.onnx", r"logits of shape \(3, 50\).* not \(3, 48\)"),
        (nn.Linear(500, 50), "a.onnx", r"takes no observation: on \(N, 533\) it raised"),
        ("greedy", "a.onnx", "expected a torch.nn.Module"),
        (nn.Linear(533, 50), "a.pt", r"ends in \.onnx"),
    ],
)
def test_mistakes_are_named(tmp_path, module, name, message):
    with pytest.raises(KoiKoiError, match=message):
        save_onnx(module, tmp_path / name)
