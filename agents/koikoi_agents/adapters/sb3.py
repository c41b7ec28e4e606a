"""Agents made of Stable-Baselines3 models, or of anything with such a `predict`."""

import base64
import copy
import hashlib
import importlib
import io
import json
import pickle
import sys
import warnings
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from koikoi_agents.adapters.sb3_wrappers import check_training, read_statistics
from koikoi_agents.adapters.scores import trial_views
from koikoi_agents.identity import Hashed, note_files
from koikoi_agents.policy import Doubles, one_hot, signature, softmax
from koikoi_env import KoiKoiError, Rules
from koikoi_env.arrays import Floats, Ints, Masks
from koikoi_env.config.files import read_bytes
from koikoi_env.envs.common import observation_space
from koikoi_env.errors import shown
from koikoi_env.game.actions import NUM_ACTIONS
from koikoi_env.game.agent import BatchAgent, checked_batch
from koikoi_env.game.view import INFORMATION_SIZE, ViewBatch

ZIP_LIMIT = 1024**3

# The class that loads a zip, by the module of its policy or of a base of that.
# PPO loads any plain actor-critic.
_ALGORITHMS = {
    "sb3_contrib.common.maskable": ("sb3_contrib", "MaskablePPO"),
    "sb3_contrib.qrdqn": ("sb3_contrib", "QRDQN"),
    "sb3_contrib.common.recurrent": ("sb3_contrib", "RecurrentPPO"),
    "stable_baselines3.dqn": ("stable_baselines3", "DQN"),
    "stable_baselines3.common": ("stable_baselines3", "PPO"),
}
_loads_alike: dict[str, bool] = {}  # by a zip's hash, since the arena loads it for every chunk


class ModelAgent(BatchAgent):
    """Takes the legal action that a model with `predict` likes best."""

    def __init__(self, model: Any, statistics: Any = None) -> None:
        """`statistics` is a `VecNormalize`: by default, that of the model's environment."""
        super().__init__()
        self.model = model
        self._statistics = statistics or getattr(model, "get_vec_normalize_env", lambda: None)()
        if hasattr(self._network, "lstm_actor"):
            raise KoiKoiError("a recurrent model needs an agent of its own, to keep its state")
        self._masked = "action_masks" in signature(model.predict).parameters
        self._keys, self._flat, self._size = _input_form(getattr(model, "observation_space", None))
        check_training(model, self._statistics)

    def __getstate__(self) -> dict[str, Any]:
        # A `VecNormalize` that has been unpickled lacks what its own `__getstate__` removes.
        for removed in ("class_attributes", "returns") if self._statistics else ():
            vars(self._statistics).setdefault(removed, {})
        return vars(self)

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        inputs, masks = self._inputs(views)
        if self._masked:
            actions, _ = self.model.predict(inputs, deterministic=True, action_masks=masks != 0)
        elif self._has("get_distribution", "q_net", "quantile_net"):
            actions = self._scores(inputs, masks).argmax(axis=1)
        else:
            actions, _ = self.model.predict(inputs, deterministic=True)
        return np.asarray(actions)

    def policy(self, views: ViewBatch) -> Doubles:
        return one_hot(checked_batch(self, views, np.zeros(len(views), np.int64)))

    @property
    def soft_policy(self) -> Callable[[ViewBatch], Doubles] | None:
        return self._chances if self._has("get_distribution") else None

    @property
    def value(self) -> Callable[[ViewBatch], Floats] | None:
        return self._values if self._has("predict_values", "q_net", "quantile_net") else None

    def scores_as(self, twin: Any) -> bool:
        """Whether another model scores moves alike. Noise in this one leaves no way to tell."""
        other = copy.copy(self)
        other.model, inputs = twin, self._inputs(trial_views(Rules.load(), games=4, moves=20))
        ours, again, theirs = (each._scores(*inputs) for each in (self, self, other))
        return np.allclose(ours, theirs) or not np.allclose(ours, again)

    @property
    def _network(self) -> Any:
        return getattr(self.model, "policy", self.model)

    def _has(self, *parts: str) -> bool:
        network = self._network
        return hasattr(network, "obs_to_tensor") and any(hasattr(network, part) for part in parts)

    def _inputs(self, views: ViewBatch) -> tuple[Any, Masks]:
        observations, masks = views.observe()
        if self._size == INFORMATION_SIZE:
            observations = views.information_tensors()
        parts: dict[str, Any] = {"observation": observations, "action_mask": masks}
        parts = {key: parts[key] for key in self._keys}
        inputs = np.hstack(list(parts.values())) if self._flat else parts
        return self._statistics.normalize_obs(inputs) if self._statistics else inputs, masks

    def _tensor(self, inputs: Any) -> Any:
        self._network.set_training_mode(False)
        return self._network.obs_to_tensor(inputs)[0]

    def _scores(self, inputs: Any, masks: Masks) -> Floats:
        """Logits or action values, with minus infinity for an illegal action."""
        network, tensor = self._network, self._tensor(inputs)
        with sys.modules["torch"].no_grad():  # A policy that keeps a graph cannot be copied.
            if hasattr(network, "get_distribution"):
                scores = network.get_distribution(tensor).distribution.logits
            elif hasattr(network, "q_net"):
                scores = network.q_net(tensor)
            else:
                scores = network.quantile_net(tensor).mean(dim=1)
        return np.where(masks, scores.cpu().numpy(), -np.inf)

    def _chances(self, views: ViewBatch) -> Doubles:
        return softmax(self._scores(*self._inputs(views)))

    def _values(self, views: ViewBatch) -> Floats:
        inputs, masks = self._inputs(views)
        if self._has("predict_values"):
            values = self._network.predict_values(self._tensor(inputs)).detach().cpu().numpy()
        else:
            values = self._scores(inputs, masks).max(axis=1)
        if self._statistics:
            values = self._statistics.unnormalize_reward(values)
        return np.asarray(values, np.float32).reshape(len(views))


def _input_form(space: Any) -> tuple[list[str], bool, int]:
    """Which parts of an observation a model takes, whether as one flat array, and its size."""
    ours: Any = observation_space()
    parts = getattr(space, "spaces", None)
    for size in ours["observation"].shape[0], INFORMATION_SIZE:
        shapes = {"action_mask": (NUM_ACTIONS,), "observation": (size,)}
        if space is None or space.shape == (size,):
            return ["observation"], True, size
        if space.shape == (NUM_ACTIONS + size,):  # from `FlattenObservation`
            return list(ours), True, size
        if isinstance(parts, dict) and all(shapes.get(key) == parts[key].shape for key in parts):
            return list(parts), False, size
    raise KoiKoiError(f"the model was trained on {shown(space)}, not on Koi-Koi's observations")


def from_zip(path: Path, vec_normalize: str = "") -> ModelAgent:
    """A model that Stable-Baselines3 saved. This runs its pickles, so ask for consent first."""
    data = read_bytes(path, ZIP_LIMIT)
    saved = _saved_policy_class(path, data)
    try:
        package, name = _algorithm(saved)
        algorithm = getattr(importlib.import_module(package), name)
        model = algorithm.load(io.BytesIO(data), device="cpu")
    except ImportError as error:
        is_extra = error.name in ("torch", "stable_baselines3", "sb3_contrib")
        cure = "pip install 'koikoi[train]'" if is_extra else "make it importable"
        raise KoiKoiError(f"{path} needs {error.name}: {cure}") from None
    except Exception as error:
        raise KoiKoiError(f"cannot load {path}: {shown(error)}") from error
    statistics, files = read_statistics(vec_normalize, model) if vec_normalize else (None, {})
    agent, sha256 = ModelAgent(model, statistics), hashlib.sha256(data).hexdigest()
    if sha256 not in _loads_alike:
        _loads_alike[sha256] = agent.scores_as(algorithm.load(io.BytesIO(data), device="cpu"))
    if not _loads_alike[sha256]:
        warnings.warn(
            f"{path} is not as trained: it answers differently each time that it is loaded, so "
            "its network holds numbers that were not saved. Keep tensors with register_buffer",
            stacklevel=1,
        )
    note_files(agent, {str(path): Hashed(sha256)} | files)
    return agent


def _saved_policy_class(path: Path, data: bytes) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            saved = json.loads(archive.read("data"))
        return base64.b64decode(saved["policy_class"][":serialized:"])
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError):
        raise KoiKoiError(f"{path} is not a model saved by Stable-Baselines3") from None


def _algorithm(pickled_class: bytes) -> tuple[str, str]:
    for base in pickle.loads(pickled_class).__mro__:
        for prefix, algorithm in _ALGORITHMS.items():
            if base.__module__.startswith(prefix):
                return algorithm
    raise KoiKoiError("its policy is of no known algorithm: load it yourself, and pass the model")
