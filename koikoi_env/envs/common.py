"""What the PettingZoo and Gymnasium environments share: spaces, rewards, forfeits and seeding."""

import copy
import warnings
from typing import Any, Self, TypeVar

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from koikoi_env.arrays import Ints
from koikoi_env.config.settings import choice
from koikoi_env.core import observation
from koikoi_env.core.state import NUM_ACTIONS
from koikoi_env.errors import KoiKoiError
from koikoi_env.game.rewards import REWARDS
from koikoi_env.game.rules import Rules

Observation = dict[str, NDArray[Any]]
_Count = TypeVar("_Count", int, Ints)


class ResetNeededError(KoiKoiError, gymnasium.error.ResetNeeded):
    """An environment was used before `reset`."""

    def __init__(self, message: str = "call reset() first: no match is in progress") -> None:
        super().__init__(message)


class CopiedWhole:
    """Makes `copy.copy` deep, as two environments that shared a match would spoil each other."""

    def __copy__(self) -> Self:
        return copy.deepcopy(self)


def observation_space() -> spaces.Space[Any]:
    return spaces.Dict(
        observation=spaces.Box(-1, 1, (observation.SIZE,), np.float32),
        action_mask=spaces.Box(0, 1, (NUM_ACTIONS,), np.int8),
    )


def action_space() -> "spaces.Discrete[np.int64]":
    return spaces.Discrete(NUM_ACTIONS)


class Terms:
    """An environment's rules, what it pays for, and what a masked-out action costs."""

    def __init__(self, rules: Rules, reward: str, illegal: str) -> None:
        self.rules = rules
        self.for_wins = choice("reward", reward, REWARDS) == "win"
        self.forfeits = choice("value of illegal", illegal, ("raise", "forfeit")) == "forfeit"
        self._warned = False

    def forfeit_price(self, current_round: _Count) -> _Count:
        """No less than playing on could lose, so that forfeiting is no way out."""
        return self.rules.max_payment * (self.rules.rounds - current_round + 1)

    def warn_of_forfeit(self, refusal: str) -> None:
        if not self._warned:
            self._warned = True
            warnings.warn(
                f"A match was forfeited: {refusal}. Choose by the action mask. "
                "This environment will not warn again.",
                stacklevel=4,
            )
