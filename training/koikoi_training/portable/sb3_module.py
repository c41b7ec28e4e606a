"""A Stable-Baselines3 policy as a plain module from observations to logits and values."""

from typing import Any

import torch
from gymnasium import spaces
from stable_baselines3.common.policies import BaseModel
from torch import Tensor, nn

from koikoi_env import OBSERVATION_LAYOUT
from koikoi_env.game.observations import MOVES
from koikoi_training.learner.card_scoring import is_listed, move_rows


class Sb3Module(nn.Module):
    def __init__(self, policy: Any, reward_scale: float) -> None:
        """`reward_scale` is the points that a unit of the critic's stands for."""
        super().__init__()
        self.policy, self.reward_scale = policy, reward_scale

    def forward(self, observation: Tensor) -> Tensor | tuple[Tensor, Tensor]:
        policy, inputs = self.policy, self._inputs(observation)
        if hasattr(policy, "q_net"):
            return policy.q_net(inputs)  # type: ignore[no-any-return]
        if hasattr(policy, "quantile_net"):
            return policy.quantile_net(inputs).mean(dim=1)  # type: ignore[no-any-return]
        # Its distribution checks its arguments, which a graph cannot do, so go round it.
        features = BaseModel.extract_features(policy, inputs, policy.pi_features_extractor)
        logits = policy.action_net(policy.mlp_extractor.forward_actor(features))
        return logits, self.reward_scale * policy.predict_values(inputs)

    def _inputs(self, observation: Tensor) -> Tensor | dict[str, Tensor]:
        space = self.policy.observation_space
        if space.shape == observation.shape[1:]:
            return observation
        parts = {"observation": observation, "action_mask": _action_mask(observation)}
        if isinstance(space, spaces.Dict):
            return {key: parts[key] for key in space.spaces}
        return torch.cat(list(parts.values()), 1)  # as `FlattenObservation` gives them


def _action_mask(observation: Tensor) -> Tensor:
    """A file's only input is the observation, so a policy that reads the mask works it out."""
    if observation.shape[1] == MOVES.size:
        return is_listed(move_rows(observation)).float()
    hand, field, pending, phase = (
        observation[:, OBSERVATION_LAYOUT[name]] for name in ("hand", "field", "pending", "phase")
    )
    playing, deciding = phase[:, :1], phase[:, 3:]
    picks = field.reshape(-1, 12, 4) * pending.reshape(-1, 12, 4).sum(2, keepdim=True)
    return torch.cat([hand * playing + picks.flatten(1), deciding, deciding], 1)
