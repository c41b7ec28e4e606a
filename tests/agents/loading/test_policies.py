"""Agents from policy functions and from Stable-Baselines3 models."""

import hashlib
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import FilterObservation, FlattenObservation

from koikoi_agents import from_policy, load
from koikoi_agents.loading.fingerprints import fingerprint
from koikoi_env import KoiKoiError, Rules
from koikoi_env.envs.common import observation_space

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


@pytest.mark.parametrize("boxed", [int, np.int64, np.array, lambda action: np.array([action])])
def test_a_policy_gets_the_observation_and_mask(views, boxed):
    seen = []
    agent = from_policy(lambda observation, mask: seen.append(observation) or boxed(mask.argmax()))
    for view in views:
        action = agent.act(view)
        assert (type(action), action) == (int, view.legal_actions()[0])
        assert np.array_equal(seen[-1], view.observe()[0])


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
    assert fingerprint(agent, Rules.load()) == hashlib.sha256(path.read_bytes()).hexdigest()


def test_other_zips_and_other_games_models_are_refused(tmp_path):
    (tmp_path / "photos.zip").write_bytes(b"PK")
    with pytest.raises(KoiKoiError, match="not a model saved by"):
        load(f"{tmp_path}/photos.zip:allow_pickle=true")
    space = gymnasium.spaces.Box(0, 1, (4,))
    with pytest.raises(KoiKoiError, match="not on Koi-Koi's observations"):
        load(SimpleNamespace(predict=lambda inputs: 0, observation_space=space))
