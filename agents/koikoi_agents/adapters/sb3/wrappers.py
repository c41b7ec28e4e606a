"""What stood between the game and a Stable-Baselines3 model while it was trained.

Playing without it would measure another agent. `VecNormalize` is applied, and the rest is told.
"""

import hashlib
import pickle
import warnings
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np

from koikoi_agents.identity import Files, Hashed
from koikoi_env import MOVES_LAYOUT, KoiKoiError
from koikoi_env.config.files import read_bytes
from koikoi_env.errors import shown
from koikoi_env.game.observations import MOVES, ObservationKind
from koikoi_env.kernels import obs

_STATISTICS_LIMIT = 256 * 2**20
_CURE = (
    "For VecNormalize, load the model with its environment, or name the saved statistics, as in "
    "model.zip:allow_pickle=true,vec_normalize=FILE. For other wrappers, use from_policy"
)


def read_statistics(path: str, model: Any) -> tuple[Any, Files]:
    """What `VecNormalize.save` wrote. This runs a pickle, so ask for consent first."""
    data = read_bytes(path, _STATISTICS_LIMIT)
    try:
        statistics = pickle.loads(data)
        fits = statistics.normalize_obs and statistics.observation_space == model.observation_space
    except Exception as error:
        raise KoiKoiError(f"{path} is not a saved VecNormalize: {shown(error)}") from None
    if not fits:
        raise KoiKoiError(f"{path} holds statistics of other observations than the model's")
    return statistics, {path: Hashed(hashlib.sha256(data).hexdigest())}


def check_training(model: Any, kind: ObservationKind, statistics: Any) -> None:
    """Refuse a model that was shown changed observations, and warn of one that may have been."""
    is_normalised = bool(statistics and statistics.norm_obs)
    changed = _saw_changed_inputs(model, kind)
    if changed and not is_normalised:
        raise KoiKoiError(f"the model was trained on observations that a wrapper changed. {_CURE}")
    if changed is False and is_normalised:
        message = "the model was trained on plain observations, and plays under VecNormalize"
        warnings.warn(message, stacklevel=1)
    missing = [type(each).__name__ for each in _wrappers(model) if _changes_meaning(each)]
    # An on-policy model keeps an original observation only under VecNormalize.
    is_on_policy = hasattr(model, "rollout_buffer")
    if statistics is None and is_on_policy and model._last_original_obs is not None:
        missing.append("VecNormalize")
    if missing:
        message = f"the model was trained under {missing[0]}, and plays without it. {_CURE}"
        warnings.warn(message, stacklevel=1)


def _saw_changed_inputs(model: Any, kind: ObservationKind) -> bool | None:
    """A model keeps its last input, in which flags are 0 or 1 unless something changed them."""
    if (last := getattr(model, "_last_obs", None)) is None:
        return None
    parts = last.values() if isinstance(last, dict) else [last]
    flags = MOVES_LAYOUT["hand_size"] if kind is MOVES else slice(obs.PHASE)
    return not all(np.isin(part[..., flags], (0, 1)).all() for part in parts)


def _wrappers(model: Any) -> Iterator[Any]:
    """Those of its first environment, if that is in this process."""
    environment = getattr(getattr(model, "env", None), "unwrapped", None)
    wrapper = next(iter(getattr(environment, "envs", ())), None)
    while isinstance(wrapper, gymnasium.Wrapper):
        yield wrapper
        wrapper = wrapper.env


def _changes_meaning(wrapper: Any) -> bool:
    """One that only flattens or filters the observation gives it another space."""
    if isinstance(wrapper, gymnasium.ObservationWrapper):
        only_reshapes = gymnasium.wrappers.FlattenObservation, gymnasium.wrappers.FilterObservation
        is_alike = wrapper.observation_space == wrapper.env.observation_space
        return is_alike and not isinstance(wrapper, only_reshapes)
    return isinstance(wrapper, gymnasium.ActionWrapper)
