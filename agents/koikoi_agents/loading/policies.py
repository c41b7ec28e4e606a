"""Agents made from what RL code produces: a policy function, or a Stable-Baselines3 model."""

import hashlib
import importlib
import inspect
import io
import json
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, SupportsIndex

import numpy as np

from koikoi_env import Agent, KoiKoiError, View
from koikoi_env.arrays import Floats, Ints, Masks
from koikoi_env.config.files import read_bytes
from koikoi_env.config.settings import Settings, setting
from koikoi_env.envs.common import observation_space
from koikoi_env.errors import shown
from koikoi_env.game.agent import BatchAgent
from koikoi_env.game.view import ViewBatch
from koikoi_env.kernels import NUM_ACTIONS, obs

ZIP_LIMIT = 1024**3

Policy = Callable[[Floats, Masks], SupportsIndex]

# The class that loads a zip, by the module of its policy. PPO loads any plain actor-critic.
_ALGORITHMS = {
    "sb3_contrib.common.maskable": ("sb3_contrib", "MaskablePPO"),
    "sb3_contrib.qrdqn": ("sb3_contrib", "QRDQN"),
    "sb3_contrib.common.recurrent": ("sb3_contrib", "RecurrentPPO"),
    "stable_baselines3.dqn": ("stable_baselines3", "DQN"),
    "stable_baselines3.common": ("stable_baselines3", "PPO"),
}


def from_policy(policy: Policy) -> Agent:
    """An agent that asks `policy(observation, mask)`, with the arrays an environment would give."""
    if not callable(policy):
        raise KoiKoiError(f"a policy is a function of (observation, mask), not {shown(policy)}")
    return PolicyAgent(policy)


class PolicyAgent:
    def __init__(self, policy: Policy) -> None:
        self.policy = policy

    def act(self, view: View) -> int:
        action: Any = self.policy(*view.observe())
        # An array or tensor of one element is unwrapped. Whoever plays the action checks it.
        is_single = hasattr(action, "item") and tuple(action.shape) in ((), (1,))
        return action.item() if is_single else action  # type: ignore[no-any-return]


class ModelAgent(BatchAgent):
    """Takes the legal action that a model with `predict` likes best."""

    def __init__(self, model: Any, zip_sha256: str | None = None) -> None:
        super().__init__()
        if hasattr(getattr(model, "policy", model), "lstm_actor"):
            raise KoiKoiError("a recurrent model needs an agent of its own, to keep its state")
        self.model = model
        self.zip_sha256 = zip_sha256
        self._masked = "action_masks" in inspect.signature(model.predict).parameters
        self._keys, self._flat = _input_form(getattr(model, "observation_space", None))

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        observations, masks = views.observe()
        parts: dict[str, Any] = {"observation": observations, "action_mask": masks}
        parts = {key: parts[key] for key in self._keys}
        inputs = np.hstack(list(parts.values())) if self._flat else parts
        if self._masked:
            actions, _ = self.model.predict(inputs, deterministic=True, action_masks=masks != 0)
        elif (preferences := self._preferences(inputs)) is not None:
            actions = np.where(masks, preferences, -np.inf).argmax(axis=1)
        else:
            actions, _ = self.model.predict(inputs, deterministic=True)
        return np.asarray(actions)

    def _preferences(self, inputs: Any) -> Any:
        """The logits or action values of a model that knows no masks, if it shows them."""
        policy = getattr(self.model, "policy", self.model)
        if not hasattr(policy, "obs_to_tensor"):
            return None
        policy.set_training_mode(False)
        tensor, _ = policy.obs_to_tensor(inputs)
        if hasattr(policy, "get_distribution"):
            values = policy.get_distribution(tensor).distribution.logits
        elif hasattr(policy, "q_net"):
            values = policy.q_net(tensor)
        elif hasattr(policy, "quantile_net"):
            values = policy.quantile_net(tensor).mean(dim=1)
        else:
            return None
        return values.detach().cpu().numpy()


def _input_form(space: Any) -> tuple[list[str], bool]:
    """Which parts of an observation a model takes, and whether as one flat array."""
    ours: Any = observation_space()
    shapes = {key: part.shape for key, part in ours.items()}
    if space is None or space.shape == shapes["observation"]:
        return ["observation"], True
    if space.shape == (NUM_ACTIONS + obs.SIZE,):  # from `FlattenObservation`
        return list(shapes), True
    parts = getattr(space, "spaces", None)
    if isinstance(parts, dict) and all(shapes.get(key) == parts[key].shape for key in parts):
        return list(parts), False
    raise KoiKoiError(f"the model was trained on {shown(space)}, not on Koi-Koi's observations")


@dataclass(frozen=True)
class ZipOptions(Settings):
    allow_pickle: bool = setting(False)


def from_zip(path: Path, options: ZipOptions) -> ModelAgent:
    """A model that Stable-Baselines3 saved."""
    if not options.allow_pickle:
        raise KoiKoiError(
            f"{path} holds pickles, which can run any code: "
            f"if you trust it, write {path}:allow_pickle=true"
        )
    data = read_bytes(path, ZIP_LIMIT)
    package, name = _algorithm(path, data)
    try:
        algorithm = getattr(importlib.import_module(package), name)
    except ImportError:
        raise KoiKoiError(f"{path} needs {package}: pip install 'koikoi[train]'") from None
    try:
        model = algorithm.load(io.BytesIO(data), device="cpu")
    except Exception as error:
        raise KoiKoiError(f"{name} cannot load {path}: {shown(error)}") from error
    return ModelAgent(model, hashlib.sha256(data).hexdigest())


def _algorithm(path: Path, data: bytes) -> tuple[str, str]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            saved = json.loads(archive.read("data"))
        module = str(saved["policy_class"]["__module__"])
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError):
        raise KoiKoiError(f"{path} is not a model saved by Stable-Baselines3") from None
    for prefix, algorithm in _ALGORITHMS.items():
        if module.startswith(prefix):
            return algorithm
    raise KoiKoiError(f"{path} has its own policy class: load it yourself, and pass the model")
