"""Torch modules and Stable-Baselines3 models as agents, and as ONNX files."""

import copy
import pickle

import cloudpickle
import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.wrappers import FlattenObservation
from sb3_contrib import QRDQN, MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from torch import nn

from koikoi_agents import collect, duel, from_policy, load
from koikoi_agents.identity import fingerprint
from koikoi_agents.logits import trial_views
from koikoi_env import MOVES_LAYOUT, IllegalMoveError, KoiKoiError, Rules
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
    before = fingerprint(agent.files(VIEWS.rules))
    with torch.no_grad():
        module.weight.neg_()
    best = np.eye(50)[legal_softmax(module(OBSERVATIONS)).argmax(1)]
    assert np.allclose(agent.policy(VIEWS), 0.75 * best + 0.25 * LEGAL / LEGAL.sum(1)[:, None])
    assert not agent.has_value
    assert fingerprint(agent.files(VIEWS.rules)) != before


@pytest.mark.parametrize(
    ("algorithm", "policy", "options", "flat"),
    [
        (MaskablePPO, "MultiInputPolicy", {}, False),
        (MaskablePPO, "MultiInputPolicy", {"observation": "perfect_recall"}, False),
        (MaskablePPO, "MultiInputPolicy", {"observation": "moves"}, False),
        (MaskablePPO, "MlpPolicy", {"observation": "moves"}, True),
        (DQN, "MlpPolicy", {"observation": "moves", "mask_in_info": True}, False),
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
    for source in model, model.policy:
        with pytest.raises(KoiKoiError, match=r"CardScoringPolicy .* NumPy.*moves"):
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
        centre = torch.from_numpy(
            np.frombuffer(observations.numpy().tobytes(), "f4").reshape(-1, 533)[:, :50].copy()
        )
        return super().forward(observations) + centre


def test_a_file_that_would_differ_from_its_module_is_not_written(saved, tmp_path):
    with pytest.raises(KoiKoiError, match="cannot save PartlyNumpy as ONNX"):
        saved(PartlyNumpy(533, 50))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("output", [3, 50])
def test_a_module_gone_nan_leaves_the_last_file(saved, tmp_path, output):
    module = TwoHeads()
    before = fingerprint(saved(module).files(VIEWS.rules))
    module.layers[2].bias.data[output] = torch.nan
    with pytest.raises(KoiKoiError, match="NaN"):
        saved(module)
    assert fingerprint(load(tmp_path).files(VIEWS.rules)) == before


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


class Scoring(nn.Linear):
    """A layer, and any function of it and of the observations."""

    def __init__(self, finish):
        super().__init__(533, 50)
        self.finish = finish

    def forward(self, observations):
        return self.finish(super().forward(observations), observations)


def cards_in_hand(scores, observations):
    """Which cards fill up a short hand's eight is a tie, and none of them is legal."""
    playable = (observations[:, :48] + observations[:, 48:96]).topk(24).indices
    return torch.zeros_like(scores).scatter(1, playable, scores.gather(1, playable))


@pytest.mark.parametrize(
    "make",
    [
        lambda: Scoring(cards_in_hand),
        lambda: Scoring(lambda scores, _: scores - scores.mean()),
        lambda: Scoring(lambda scores, _: (scores, None)),
        lambda: Scoring(lambda scores, _: scores.bfloat16().relu()),
        lambda: TwoHeads().bfloat16(),
    ],
    ids=["topk", "dueling", "tianshou", "cast", "bfloat16"],
)
def test_an_ordinary_module_is_saved(saved, make):
    module = make()
    expected = from_module(module, sample=True).policy(VIEWS)
    assert np.allclose(saved(module, True).policy(VIEWS), expected, atol=2e-3)


@pytest.mark.parametrize(
    ("finish", "cause"),
    [
        (lambda scores, _: scores - scores.mean(0), "depends on the others in the batch"),
        (lambda scores, _: scores + torch.randn_like(scores), "draws at random"),
    ],
)
def test_a_module_that_does_not_play_by_the_view_is_told_why(saved, finish, cause):
    with pytest.raises(KoiKoiError, match=cause):
        saved(Scoring(finish))


@pytest.mark.parametrize("algorithm", [MaskablePPO, DQN])
def test_a_model_that_has_learnt_is_copied_without_its_trainer(algorithm):
    env = gymnasium.make("KoiKoi-v0", mask_in_info=True)
    small = {"buffer_size": 10_000} if algorithm is DQN else {"n_steps": 64, "n_epochs": 1}
    model = algorithm("MlpPolicy", env, policy_kwargs={"net_arch": [8]}, **small)
    agent = load(model if algorithm is DQN else model.learn(64))
    for twin in copy.deepcopy(agent), pickle.loads(pickled := cloudpickle.dumps(agent)):
        assert (twin.soft_policy(VIEWS) == agent.soft_policy(VIEWS)).all()
    assert len(pickled) < 200_000
    assert model.policy.optimizer is not None


def test_every_kind_of_agent_on_the_list_of_moves_names_cards(saved):
    module = nn.Linear(MOVES_LAYOUT["moves"].stop, 8)
    observations, masks = VIEWS.observe("moves")
    logits = module(torch.from_numpy(observations)).detach().numpy()
    places = np.where(masks, logits, -np.inf).argmax(1)
    expected = [view.legal_actions()[place] for view, place in zip(VIEWS, places, strict=True)]

    def place(observation, mask):
        return np.where(mask, module(torch.from_numpy(observation)).detach(), -np.inf).argmax()

    model = MaskablePPO(
        "MlpPolicy",
        gymnasium.make("KoiKoi-v0", observation="moves", mask_in_info=True),
        policy_kwargs={"net_arch": []},
    )
    model.policy.action_net.load_state_dict(module.state_dict())
    for agent in (
        from_module(module),
        saved(module),
        load(model),
        from_policy(place, observation="moves"),
        from_policy(lambda *both: np.eye(8)[place(*both)], observation="moves"),
    ):
        assert list(map(agent.act, VIEWS)) == agent.policy(VIEWS).argmax(1).tolist() == expected
        assert len(collect(agent, matches=2, seed=0)) > 0


def test_a_place_outside_the_list_is_an_illegal_answer():
    agent = from_policy(lambda observation, mask: 7, observation="moves")
    with pytest.raises(IllegalMoveError, match="not a place in the list"):
        list(map(agent.act, VIEWS))
    assert duel(agent, "random", deals=2, on_illegal="forfeit", workers=1).illegal_a == 4
