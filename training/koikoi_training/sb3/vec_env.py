"""`KoiKoiVecEnv`: a native Stable-Baselines3 `VecEnv`, with the opponent acting in batches."""

import time
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import (
    VecEnv,
    VecEnvIndices,
    VecEnvObs,
    VecEnvStepReturn,
)

from koikoi_env import Agent, KoiKoiError, Rules
from koikoi_env.arrays import Flags
from koikoi_env.config.settings import whole_number
from koikoi_env.envs.common import CopiedWhole, Terms, action_space, observation_space
from koikoi_env.envs.opponent import checked_opponent
from koikoi_env.envs.seat_batch import SeatBatch
from koikoi_env.game.rules import RulesLike


class KoiKoiVecEnv(CopiedWhole, VecEnv):
    """Plays as `num_envs` monitored copies of `KoiKoi-v0` would, the first seeded with `seed`.

    `opponent` may be replaced at any time, and takes over the matches in progress.
    """

    render_mode = None

    def __init__(
        self,
        num_envs: int,
        opponent: Agent | None = None,
        rules: RulesLike = "standard",
        seed: int | None = None,
        *,
        reward: str = "points",
        illegal: str = "forfeit",
        seat: int | None = None,
        **rule_overrides: Any,
    ) -> None:
        self.rules = Rules.load(rules, **rule_overrides)
        self._batch = SeatBatch(num_envs, Terms(self.rules, reward, illegal), opponent, seat)
        super().__init__(len(self._batch.rows), observation_space(), action_space())
        self._returns = np.zeros(self.num_envs)
        self._lengths = np.zeros(self.num_envs, np.int64)
        self._started = time.time()
        self._actions: Any = None
        if seed is not None:
            self.seed(whole_number("seed", seed))

    @property
    def opponent(self) -> Agent:
        return self._batch.opponent

    @opponent.setter
    def opponent(self, agent: Agent | None) -> None:
        self._batch.opponent = checked_opponent(agent)

    def reset(self) -> VecEnvObs:
        self._batch.seed(self._batch.rows, self._seeds)
        self._reset_seeds()
        self._batch.restart(self._batch.rows)
        self._returns[:] = self._lengths[:] = 0
        return self._batch.observe()

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        rewards, ended = self._batch.step(self._actions)
        self._returns += rewards
        self._lengths += 1

        rows = np.flatnonzero(ended)
        elapsed = round(time.time() - self._started, 6)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for row, last, total, length in zip(
            rows.tolist(),
            self._batch.observe_each(rows),
            self._returns[rows].tolist(),
            self._lengths[rows].tolist(),
            strict=True,
        ):
            infos[row] = {
                "episode": {"r": total, "l": length, "t": elapsed},
                "terminal_observation": last,
                "TimeLimit.truncated": False,
            }
        self._returns[rows] = self._lengths[rows] = 0
        self._batch.restart(rows)
        return self._batch.observe(), rewards, ended, infos

    def action_masks(self) -> Flags:
        """The legal actions, one row an environment."""
        return self._batch.action_masks()

    def close(self) -> None:
        """There is nothing to release."""

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        value = getattr(self, attr_name)
        return [value for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if attr_name != "opponent" or set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise KoiKoiError("only opponent can be set, and only for all environments at once")
        self.opponent = value

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name != "action_masks":
            raise AttributeError(f"the environments have action_masks(), but no {method_name}()")
        masks = self.action_masks()
        return list(masks if indices is None else masks[list(self._get_indices(indices))])

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        """True for `Monitor` alone, whose `episode` infos this class writes."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]
