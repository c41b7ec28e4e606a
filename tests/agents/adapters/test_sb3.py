"""Agents from Stable-Baselines3 models."""

import copy
import hashlib
import warnings
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import (
    FilterObservation,
    FlattenObservation,
    TransformAction,
    TransformObservation,
)

from koikoi_agents import duel, load
from koikoi_agents.identity import fingerprint, hashes_of
from koikoi_env import Game, KoiKoiError, Rules
from koikoi_env.envs.common import observation_space
from koikoi_env.game.view import ViewBatch

SAMPLE = Path(__file__).parents[2] / "samples" / "card-scoring-policy-v1.zip"
FORMS = {
    "dict": lambda env: env,
    "flattened": FlattenObservation,
    "bare": lambda env: FlattenObservation(FilterObservation(env, ["observation"])),
}


def untrained(package, algorithm, form, **options):
    env = FORMS[form](gymnasium.make("KoiKoi-v0"))
    policy = "MultiInputPolicy" if form == "dict" else "MlpPolicy"
    make = getattr(pytest.importorskip(package), algorithm)
    return make(policy, env, seed=0, device="cpu", policy_kwargs={"net_arch": [8]}, **options)


def as_trained_on(view, form):
    observation, mask = view.observe()
    parts = {"observation": observation, "action_mask": mask}
    flattened = gymnasium.spaces.flatten(observation_space(), parts)
    return {"dict": parts, "flattened": flattened, "bare": observation}[form]


@pytest.mark.parametrize("form", FORMS)
def test_a_masked_model_plays_what_it_predicts(views, form):
    model = untrained("sb3_contrib", "MaskablePPO", form)
    agent = load(model)
    for view in views:
        inputs, mask = as_trained_on(view, form), view.observe()[1]
        assert agent.act(view) == model.predict(inputs, deterministic=True, action_masks=mask)[0]


@pytest.mark.parametrize(("algorithm", "options"), [("PPO", {}), ("DQN", {"buffer_size": 1})])
def test_an_unmasked_model_plays_its_best_legal_action(views, algorithm, options):
    model = untrained("stable_baselines3", algorithm, "dict", **options)
    last_layer = model.policy.action_net if algorithm == "PPO" else model.policy.q_net.q_net[-1]
    last_layer.weight.data[:] = 0
    last_layer.bias.data = last_layer.bias.new_tensor(range(50))
    assert list(map(load(model).act, views)) == [view.legal_actions()[-1] for view in views]
    if algorithm == "DQN":
        values = load(model).value(ViewBatch.of(views))
        assert values.tolist() == [view.legal_actions()[-1] for view in views]


def test_a_models_policy_is_its_move_and_sampling_plays_its_distribution(views):
    model, batch = untrained("sb3_contrib", "MaskablePPO", "bare"), ViewBatch.of(views)
    model.policy.action_net.weight.data *= 300
    model.save("model.zip")
    observations, masks = batch.observe()
    tensor = model.policy.obs_to_tensor(observations)[0]
    chances = model.policy.get_distribution(tensor, masks != 0).distribution.probs.detach()
    best, sampling = load(model), load("model.zip:allow_pickle=true,sample=true")
    assert np.array_equal(best.policy(batch), np.eye(50)[list(map(best.act, views))])
    assert np.allclose(sampling.policy(batch), chances.numpy(), atol=1e-5)
    critic = model.policy.predict_values(tensor).detach().numpy()[:, 0]
    assert np.allclose(sampling.value(batch), critic)


@pytest.mark.parametrize("mask_in_info", [False, True])
def test_a_model_with_perfect_recall_is_given_the_history(views, mask_in_info):
    def predict(inputs, deterministic, action_masks):
        given = inputs if mask_in_info else inputs["observation"]
        assert np.array_equal(given[0], views[9].information_tensor())
        return action_masks.argmax(1), None

    env = gymnasium.make("KoiKoi-v0", observation="perfect_recall", mask_in_info=mask_in_info)
    agent = load(SimpleNamespace(predict=predict, observation_space=env.observation_space))
    assert agent.act(views[9]) == views[9].legal_actions()[0]


def test_anything_with_predict_has_a_policy_and_no_more(views):
    def predict(observations, deterministic, action_masks):
        return action_masks.argmax(1), None

    agent = load(SimpleNamespace(predict=predict))
    chances = agent.policy(ViewBatch.of(views))
    assert chances.argmax(1).tolist() == [view.legal_actions()[0] for view in views]
    assert (agent.has_value, (agent.soft_policy(ViewBatch.of(views)) == chances).all()) == (
        False,
        True,
    )


def test_a_stored_card_scoring_policy_plays_as_it_did():
    pytest.importorskip("sb3_contrib")
    agent, game = load(f"{SAMPLE}:allow_pickle=true"), Game(seed=2)
    for action in [44, 39, 0, 22, 16, 35, 4, 42, 34, 10, 6, 18, 49, 8, 43, 49, 28, 49, 41]:
        assert agent.act(game.view(game.player)) == action
        game.play(action)


def test_a_users_own_policy_class_loads_by_its_base(views):
    sb3 = pytest.importorskip("stable_baselines3")

    class Mine(sb3.common.policies.MultiInputActorCriticPolicy):
        pass

    model = sb3.PPO(Mine, gymnasium.make("KoiKoi-v0"), device="cpu", policy_kwargs={"net_arch": []})
    model.save("model.zip")
    agent = load("model.zip:allow_pickle=true")
    assert list(map(agent.act, views)) == list(map(load(model).act, views))


@pytest.mark.parametrize(
    ("package", "algorithm"), [("sb3_contrib", "MaskablePPO"), ("stable_baselines3", "A2C")]
)
def test_a_zip_loads_only_when_pickles_are_allowed(views, tmp_path, package, algorithm):
    model, path = untrained(package, algorithm, "dict"), tmp_path / "model.zip"
    model.save(path)
    with pytest.raises(KoiKoiError, match="allow_pickle=true"):
        load(path)
    agent = load(f"{path}:allow-pickle=yes")
    assert list(map(agent.act, views)) == list(map(load(model).act, views))
    assert fingerprint(agent.files(Rules.load())) == hashlib.sha256(path.read_bytes()).hexdigest()


def test_other_zips_and_other_games_models_are_refused(tmp_path):
    (tmp_path / "photos.zip").write_bytes(b"PK")
    with pytest.raises(KoiKoiError, match="not a model saved by"):
        load(f"{tmp_path}/photos.zip:allow_pickle=true")
    space = gymnasium.spaces.Box(0, 1, (4,))
    with pytest.raises(KoiKoiError, match="not on Koi-Koi's observations"):
        load(SimpleNamespace(predict=lambda inputs: 0, observation_space=space))


def trained(wrap=lambda env: env, form="bare", observation="standard", **normalising):
    contrib = pytest.importorskip("sb3_contrib")
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    env = DummyVecEnv(
        [lambda: wrap(FORMS[form](gymnasium.make("KoiKoi-v0", observation=observation)))]
    )
    env = VecNormalize(env, **normalising) if normalising else env
    policy = "MultiInputPolicy" if form == "dict" else "MlpPolicy"
    small = {"n_steps": 64, "n_epochs": 1, "policy_kwargs": {"net_arch": [8]}}
    return contrib.MaskablePPO(policy, env, seed=0, device="cpu", **small).learn(64)


@pytest.mark.parametrize("form", FORMS)
def test_the_statistics_of_vec_normalize_are_applied(views, form):
    model = trained(form=form, norm_obs=True)
    model.save("model.zip")
    model.env.save("stats.pkl")
    inputs = [model.env.normalize_obs(as_trained_on(view, form)) for view in views]
    masks = [view.observe()[1] for view in views]
    moves = [
        model.predict(x, None, None, True, mask)[0] for x, mask in zip(inputs, masks, strict=True)
    ]
    critic = model.policy.predict_values(model.policy.obs_to_tensor(inputs[0])[0]).item()
    saved = load("model.zip:allow_pickle=true,vec_normalize=stats.pkl")
    for agent in load(model), saved, copy.deepcopy(copy.deepcopy(saved)):
        assert list(map(agent.act, views)) == moves
        value = agent.value(ViewBatch.of(views))[0]
        assert value == pytest.approx(critic * model.env.ret_rms.var**0.5, rel=1e-3)
    duels = [duel(each, "greedy", deals=4, chunk=4, workers=1) for each in (model, saved)]
    assert duels[0].points_ci95 == duels[1].points_ci95
    assert list(hashes_of(saved.files(Rules.load()))) == ["model.zip", "stats.pkl"]
    for without in "model.zip:allow_pickle=true", type(model).load("model.zip"):
        with pytest.raises(KoiKoiError, match="vec_normalize=FILE"):
            load(without)
    with pytest.warns(UserWarning, match="trained under VecNormalize"):
        load(type(model).load("model.zip", model.env.venv))
    with pytest.raises(KoiKoiError, match="zip is not a saved VecNormalize"):
        load("model.zip:allow_pickle=true,vec_normalize=model.zip")


def test_statistics_that_a_model_was_not_trained_under_are_told():
    trained(norm_obs=True).env.save("stats.pkl")
    trained().save("model.zip")
    with pytest.warns(UserWarning, match="trained on plain observations"):
        load("model.zip:allow_pickle=true,vec_normalize=stats.pkl")


@pytest.mark.parametrize("is_buffer", [False, True])
def test_a_zip_that_lacks_some_of_its_numbers_is_told(is_buffer):
    pytest.importorskip("stable_baselines3")
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

    class Mixes(BaseFeaturesExtractor):
        def __init__(self, space):
            super().__init__(space, 8)
            keep = self.register_buffer if is_buffer else self.__setattr__
            keep("mix", torch.randn(*space.shape, 8))

        def forward(self, observations):
            return observations @ self.mix

    env = FORMS["bare"](gymnasium.make("KoiKoi-v0"))
    PPO("MlpPolicy", env, policy_kwargs={"features_extractor_class": Mixes}).save("model.zip")
    for _ in range(2):
        with warnings.catch_warnings(record=True, action="always") as heard:
            load("model.zip:allow_pickle=true")
        assert any("register_buffer" in str(each.message) for each in heard) != is_buffer


def test_other_wrappers_that_change_what_a_model_sees_or_does_are_told():
    halved = trained(lambda env: TransformObservation(env, lambda x: x / 2, None))
    halved.save("model.zip")
    for source in halved, "model.zip:allow_pickle=true":
        with pytest.raises(KoiKoiError, match="observations that a wrapper changed"):
            load(source)
    for wrapper in TransformObservation, TransformAction:
        with pytest.warns(UserWarning, match=f"trained under {wrapper.__name__}"):
            load(trained(lambda env, wrapper=wrapper: wrapper(env, lambda x: x, None)))


@pytest.mark.parametrize("form", FORMS)
def test_a_saved_model_with_perfect_recall_plays_what_it_predicts(views, form):
    model = trained(form=form, observation="perfect_recall")
    model.save("model.zip")
    agent = load("model.zip:allow_pickle=true")
    for view in views:
        recalled, mask = view.information_tensor(), view.observe()[1]
        inputs = {"dict": {"observation": recalled, "action_mask": mask}, "bare": recalled}
        inputs["flattened"] = np.hstack([recalled, mask])
        assert agent.act(view) == model.predict(inputs[form], None, None, True, mask)[0]
