"""`KoiKoiVecEnv`: a native Stable-Baselines3 `VecEnv`, with the opponent acting in batches."""

import time
import warnings
from collections.abc import Sequence
from copy import copy
from functools import cached_property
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
from koikoi_env.arrays import Flags, Ints
from koikoi_env.config.settings import whole_number
from koikoi_env.envs.common import CopiedWhole, Terms
from koikoi_env.envs.opponent import OpponentLike
from koikoi_env.envs.rendering import Rendered, Renderer
from koikoi_env.envs.rows import Row
from koikoi_env.envs.seat_batch import SeatBatch
from koikoi_env.errors import shown
from koikoi_env.game.rules import RulesLike


class KoiKoiVecEnv(CopiedWhole, Rendered, VecEnv):
    """A Stable-Baselines3 `VecEnv` of `num_envs` games of `KoiKoi-v0`, with `Monitor`'s infos.

    `opponent` is an agent or a spec, by default "random", or a list of them, from which one is
    drawn for each match. Setting the attribute changes it at once. `seed` seeds the first game, and
    the other arguments are those of `KoiKoiEnv`.

    >>> KoiKoiVecEnv(4, "greedy", seed=0, observation="moves").reset()["observation"].shape
    (4, 1280)
    """

    def __init__(
        self,
        num_envs: int,
        opponent: OpponentLike = None,
        rules: RulesLike = "standard",
        seed: int | None = None,
        *,
        reward: str = "points",
        illegal: str = "forfeit",
        seat: int | None = None,
        observation: str = "standard",
        mask_in_info: bool = False,
        render_mode: str | None = None,
        render_all: bool = False,
        **rule_overrides: Any,
    ) -> None:
        self.rules = Rules.load(rules, **rule_overrides)
        terms = Terms(self.rules, reward, illegal, observation, mask_in_info)
        self._renderer = Renderer(self.rules, render_mode, render_all)
        self._batch = SeatBatch(num_envs, terms, opponent, seat, self._renderer)
        super().__init__(len(self._batch.rows), terms.observation_space(), terms.action_space())
        self._returns = np.zeros(self.num_envs)
        self._lengths = np.zeros(self.num_envs, np.int64)
        self._started = time.time()
        self._actions: Any = None
        if seed is not None:
            self.seed(whole_number("seed", seed))

    @cached_property
    def envs(self) -> list[Row]:
        """A stand-in for the `KoiKoiEnv` of each game."""
        return [Row(self._batch, row) for row in range(self.num_envs)]

    @property
    def opponent(self) -> Agent:
        return self._batch.opponent

    @opponent.setter
    def opponent(self, agent: OpponentLike) -> None:
        self._batch.opponent = agent

    def reset(self) -> VecEnvObs:
        """Uses what `seed` and `set_options` were given, once."""
        rows, seeds, options = self._batch.rows, self._seeds, self._options
        self._reset_seeds()
        self._reset_options()
        if len(options) != self.num_envs:
            raise KoiKoiError(f"set_options takes a dict or {self.num_envs}, not {len(options)}")
        self._batch.seed(rows, seeds)
        self._actions = None
        return self._restart(rows, options if any(options) else None)

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = copy(actions)  # The caller may reuse the array before `step_wait`.

    def step_wait(self) -> VecEnvStepReturn:
        if self._actions is None:
            raise KoiKoiError("step_wait needs the actions of a step_async")
        actions, self._actions = self._actions, None
        rewards, ended = self._batch.step(actions)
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
        if self._batch.terms.mask_in_info:
            for info, mask in zip(infos, self.action_masks().astype(np.int8), strict=True):
                info["action_mask"] = mask
        return self._restart(rows), rewards, ended, infos

    def _restart(self, rows: Ints, options: Sequence[dict[str, Any]] | None = None) -> VecEnvObs:
        self._returns[rows] = self._lengths[rows] = 0
        self._batch.restart(rows, options)
        if self._batch.terms.mask_in_info:
            for row, mask in zip(rows, self._batch.action_masks(rows).astype(np.int8), strict=True):
                self.reset_infos[row] = {"action_mask": mask}
        if self.render_mode == "human":
            self.render()
        observations: VecEnvObs = self._batch.observe()
        return observations

    def action_masks(self) -> Flags:
        """(num_envs, 50), or (num_envs, 8) for "moves": which actions are legal."""
        return self._batch.action_masks()

    def close(self) -> None:
        self._batch.close()

    def get_images(self) -> Sequence[np.ndarray | None]:
        if self.render_mode != "rgb_array":
            warnings.warn(f"images need render_mode='rgb_array', not {self.render_mode!r}", None, 2)
            return [None] * self.num_envs
        return self.env_method("render")

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """An attribute of each game's environment, or else of this one."""
        rows = self._get_indices(indices)
        if attr_name == "render_mode":  # All share it, so a million stand-ins can be spared.
            return [self.render_mode] * len(rows)
        return [
            getattr(self.envs[row] if hasattr(self.envs[row], attr_name) else self, attr_name)
            for row in rows
        ]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if attr_name in ("rules", "seat", "game"):
            raise KoiKoiError(f"{attr_name} cannot be set: make another environment")
        for row in self._get_indices(indices):
            setattr(self.envs[row], attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name == "action_masks" and indices is None:  # MaskablePPO asks at every step.
            return list(self.action_masks())
        methods = (getattr(self.envs[row], method_name) for row in self._get_indices(indices))
        return [method(*args, **kwargs) for method in methods]

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        """True for `Monitor` alone, whose `episode` infos this class writes."""
        return [issubclass(Monitor, wrapper_class) for _ in self._get_indices(indices)]

    def _get_indices(self, indices: VecEnvIndices) -> Sequence[int]:
        rows = range(self.num_envs)
        if indices is None:
            return rows
        try:
            return [rows[index] for index in (indices if np.iterable(indices) else [indices])]
        except (IndexError, TypeError):
            raise KoiKoiError(
                f"indices must be among the {self.num_envs} environments, not {shown(indices)}"
            ) from None
