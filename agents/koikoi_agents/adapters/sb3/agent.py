"""Players made of a Stable-Baselines3 model, or of anything with such a `predict`."""

import copy
import sys
from typing import Any

import numpy as np

from koikoi_agents.adapters.sb3.wrappers import check_training
from koikoi_agents.identity import Files
from koikoi_agents.logits import ObservingPlayer, trial_views
from koikoi_agents.player import DeterministicPlayer
from koikoi_agents.user_player import name_of, signature
from koikoi_env import KoiKoiError, Rules, ViewBatch
from koikoi_env.arrays import Floats, Ints, Masks
from koikoi_env.errors import shown
from koikoi_env.game.observations import KINDS, ObservationKind

_ROUNDING = 1e-3  # of a logit


def from_model(
    model: Any, statistics: Any = None, files: Files | None = None
) -> "Predicting | PolicyNetwork":
    """`statistics` is a `VecNormalize`: by default, that of the model's environment."""
    network = getattr(model, "policy", model)
    if hasattr(network, "lstm_actor"):
        raise KoiKoiError("a recurrent model needs an agent of its own, to keep its state")
    if statistics is None and hasattr(model, "get_vec_normalize_env"):
        statistics = model.get_vec_normalize_env()
    inputs = _Inputs(getattr(model, "observation_space", None), statistics)
    check_training(model, inputs.kind, statistics)
    predicting = Predicting(model, inputs, files or {})
    heads = {"get_distribution", "q_net", "quantile_net"}.intersection(dir(network))
    if not (heads and "obs_to_tensor" in dir(network)):
        return predicting
    player = PolicyNetwork(network, min(heads), inputs, predicting.name, files or {})
    if not predicting.is_masked:
        return player
    views = trial_views(Rules.load(), games=4, moves=20)  # A subclass may choose in its own way.
    logits, actions = player.logits(views), predicting.policy(views).argmax(1)
    agree = logits[np.arange(len(views)), actions] >= logits.max(1) - _ROUNDING
    return player if agree.all() else predicting


class _Inputs:
    """Turns observations and masks into what a model was trained on."""

    def __init__(self, space: Any, statistics: Any) -> None:
        self.statistics = statistics
        self.kind, self._keys, self._is_flat = _input_form(space)

    def __call__(self, observations: Floats, masks: Masks) -> Any:
        parts: dict[str, Any] = {"observation": observations, "action_mask": masks}
        parts = {key: parts[key] for key in self._keys}
        inputs = np.hstack(list(parts.values())) if self._is_flat else parts
        return self.statistics.normalize_obs(inputs) if self.statistics else inputs

    def __getstate__(self) -> dict[str, Any]:
        # A `VecNormalize` that has been unpickled lacks what its own `__getstate__` removes.
        for removed in ("class_attributes", "returns") if self.statistics else ():
            vars(self.statistics).setdefault(removed, {})
        return vars(self)


class Predicting(DeterministicPlayer):
    """Takes the action that `predict` returns."""

    def __init__(self, model: Any, inputs: _Inputs, files: Files) -> None:
        super().__init__(name=name_of(model))
        self._model, self._inputs, self._files = model, inputs, files
        self.is_masked = "action_masks" in signature(model.predict).parameters

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        kind, legal = self._inputs.kind, views.legal()
        observations, masks = views.observe(kind.name)
        options = {"action_masks": masks != 0} if self.is_masked else {}
        answer = self._model.predict(
            self._inputs(observations, masks), deterministic=True, **options
        )
        return kind.to_actions(legal, kind.checked_columns(legal, answer[0]))

    def random_sources(self) -> list[object]:
        return [self._model]


class PolicyNetwork(ObservingPlayer):
    """Plays by a model's policy network as it is at each move, without the trainer around it."""

    def __init__(self, network: Any, head: str, inputs: _Inputs, name: str, files: Files) -> None:
        super().__init__(name=name)
        self.network, self._head, self._inputs, self._files = network, head, inputs, files
        self.observation, self.statistics, self.has_value = inputs.kind, inputs.statistics, True

    def __getstate__(self) -> dict[str, Any]:
        """Without what only training needs. The last distribution holds a graph, too."""
        network = copy.copy(self.network)
        network.optimizer = None
        if self._head == "get_distribution":
            network.action_dist = copy.copy(network.action_dist)
            network.action_dist.distribution = None
        return vars(self) | {"network": network}

    def run(self, observations: Floats, masks: Masks, with_values: bool) -> list[Floats]:
        network, statistics = self.network, self.statistics
        network.set_training_mode(False)
        tensor = network.obs_to_tensor(self._inputs(observations, masks))[0]
        with sys.modules["torch"].no_grad():
            if self._head == "get_distribution":
                logits = network.get_distribution(tensor).distribution.logits.cpu().numpy()
                if not with_values:
                    return [logits]
                values = network.predict_values(tensor).cpu().numpy().reshape(len(masks))
            else:  # Action values, or their quantiles.
                logits = getattr(network, self._head)(tensor).cpu().numpy()
                logits = logits.mean(1) if self._head == "quantile_net" else logits
                values = np.where(masks, logits, -np.inf).max(1)
        return [logits, statistics.unnormalize_reward(values) if statistics else values]


def _input_form(space: Any) -> tuple[ObservationKind, list[str], bool]:
    """The kind of observation that a model takes, which of its parts, and whether as one array."""
    parts = getattr(space, "spaces", None)
    for kind in KINDS.values():
        shapes = {"observation": (kind.size,), "action_mask": (kind.num_actions,)}
        if space is None or space.shape == (kind.size,):
            return kind, ["observation"], True
        if space.shape == (kind.size + kind.num_actions,):  # from `FlattenObservation`
            return kind, list(shapes), True
        if isinstance(parts, dict) and all(shapes.get(key) == parts[key].shape for key in parts):
            return kind, list(parts), False
    raise KoiKoiError(f"the model was trained on {shown(space)}, not on Koi-Koi's observations")
