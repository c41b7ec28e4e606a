"""A model that Stable-Baselines3 has saved as a zip."""

import base64
import dataclasses
import hashlib
import importlib
import io
import json
import pickle
import warnings
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from koikoi_agents.adapters.sb3.agent import from_model
from koikoi_agents.adapters.sb3.wrappers import read_statistics
from koikoi_agents.identity import Hashed
from koikoi_agents.kind import Factory, Spec, sharing
from koikoi_agents.logits import trial_views
from koikoi_env import KoiKoiError, Rules
from koikoi_env.config.files import read_bytes, user_path
from koikoi_env.config.settings import Settings, setting
from koikoi_env.errors import refusing_damage, shown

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


@dataclasses.dataclass(frozen=True)
class ModelOptions(Settings):
    allow_pickle: bool = setting(False)
    vec_normalize: str = setting("")  # the file that `VecNormalize.save` wrote


def load_zip(spec: Spec) -> Factory:
    path, vec_normalize = user_path(spec.target), spec.options.vec_normalize
    data = read_bytes(path, ZIP_LIMIT)
    model = _model(path, data)
    statistics, files = read_statistics(vec_normalize, model) if vec_normalize else (None, {})
    files = {str(path): Hashed(hashlib.sha256(data).hexdigest())} | files
    player = from_model(model, statistics, files)
    twin, views = from_model(_model(path, data), statistics), trial_views(Rules.load(), 4, 20)
    ours, again, theirs = (each.soft_policy(views) for each in (player, player, twin))
    if np.allclose(ours, again) and not np.allclose(ours, theirs):  # Noise leaves no way to tell.
        warnings.warn(
            f"{path} is not as trained: it answers differently each time that it is loaded, so "
            "its network holds numbers that were not saved. Keep tensors with register_buffer",
            stacklevel=1,
        )
    return sharing(player)


def _model(path: Path, data: bytes) -> Any:
    saved = _saved_policy_class(path, data)
    try:
        package, name = _algorithm(saved)
        return getattr(importlib.import_module(package), name).load(io.BytesIO(data), device="cpu")
    except ImportError as error:
        is_extra = error.name in ("torch", "stable_baselines3", "sb3_contrib")
        cure = "pip install 'koikoi[train]'" if is_extra else "make it importable"
        raise KoiKoiError(f"{path} needs {error.name}: {cure}") from None
    except Exception as error:
        raise KoiKoiError(f"cannot load {path}: {shown(error)}") from error


def _saved_policy_class(path: Path, data: bytes) -> bytes:
    with refusing_damage(f"{path} is not a model saved by Stable-Baselines3", zipfile.BadZipFile):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            saved = json.loads(archive.read("data"))
        return base64.b64decode(saved["policy_class"][":serialized:"])


def _algorithm(pickled_class: bytes) -> tuple[str, str]:
    for base in pickle.loads(pickled_class).__mro__:
        for prefix, algorithm in _ALGORITHMS.items():
            if base.__module__.startswith(prefix):
                return algorithm
    raise KoiKoiError("its policy is of no known algorithm: load it yourself, and pass the model")
