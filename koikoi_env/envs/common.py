"""What the PettingZoo and Gymnasium environments share: spaces, rewards, forfeits and seeding."""

import copy
import warnings
from typing import Any, Self, TypeAlias, TypeVar

import gymnasium
import numpy as np
from gymnasium import spaces

from koikoi_env.arrays import Flags, Floats, Ints, Masks
from koikoi_env.config.settings import choice, switch
from koikoi_env.envs.spaces import ActionSpace
from koikoi_env.errors import KoiKoiError
from koikoi_env.game.observations import STANDARD, ObservationKind, observation_kind
from koikoi_env.game.rewards import REWARDS, earned
from koikoi_env.game.rules import Rules

Observation: TypeAlias = Any  # a dict of the array and its mask, or with `mask_in_info` the array
_Count = TypeVar("_Count", int, Ints)


class ResetNeededError(KoiKoiError, gymnasium.error.ResetNeeded):
    """An environment was used before `reset`."""

    def __init__(self, message: str = "call reset() first: no match is in progress") -> None:
        super().__init__(message)


class CopiedWhole:
    """Makes `copy.copy` deep, as two environments that shared a match would spoil each other."""

    def __copy__(self) -> Self:
        return copy.deepcopy(self)


def observation_space(kind: ObservationKind = STANDARD) -> spaces.Space[Any]:
    return spaces.Dict(
        observation=spaces.Box(*kind.bounds, (kind.size,), np.float32),
        action_mask=spaces.Box(0, 1, (kind.num_actions,), np.int8),
    )


class Terms:
    """An environment's rules, what it shows and pays for, and what a masked-out action costs."""

    def __init__(
        self,
        rules: Rules,
        reward: str,
        illegal: str,
        observation: str = "standard",
        mask_in_info: bool = False,
    ) -> None:
        self.rules = rules
        self.for_wins = choice("reward", reward, REWARDS) == "win"
        self.forfeits = choice("value of illegal", illegal, ("raise", "forfeit")) == "forfeit"
        self.mask_in_info = switch("mask_in_info", mask_in_info)
        self.kind = observation_kind(observation)
        self._warned = False

    def observation_space(self) -> spaces.Space[Any]:
        both: Any = observation_space(self.kind)
        space: spaces.Space[Any] = both["observation"] if self.mask_in_info else both
        return space

    def action_space(self) -> "spaces.Discrete[np.int64]":
        return ActionSpace(self.kind.num_actions)

    def observation(self, array: Floats, mask: Masks) -> Observation:
        return array if self.mask_in_info else {"observation": array, "action_mask": mask}

    def each_observation(self, arrays: Floats, masks: Masks) -> list[Observation]:
        if self.mask_in_info:
            return list(arrays)
        pairs = zip(arrays, masks, strict=True)
        return [{"observation": array, "action_mask": mask} for array, mask in pairs]

    def info(self, mask: Masks) -> dict[str, Any]:
        return {"action_mask": mask} if self.mask_in_info else {}

    def reward(self, score: _Count, reported: _Count, over: bool | Flags) -> _Count:
        """A seat's reward for a step that took its score from `reported` to `score`."""
        reward: _Count = earned(self.for_wins, score, reported, over)
        return reward

    def forfeit_reward(self, score: _Count, reported: _Count, current_round: _Count) -> _Count:
        """The same for a seat that forfeits. It loses no less than playing on could lose."""
        price = self.rules.max_payment * (self.rules.rounds - current_round + 1)
        return self.reward(-price if self.for_wins else score - price, reported, True)

    def warn_of_forfeit(self, refusal: str) -> None:
        if not self._warned:
            self._warned = True
            warnings.warn(
                f"A match was forfeited: {refusal}. Choose by the action mask. "
                "This environment will not warn again.",
                stacklevel=4,
            )
