"""The native Gymnasium vector environment, with the opponent acting in batches."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from koikoi_env.arrays import Flags, Floats, Ints
from koikoi_env.config.settings import choice, whole_number
from koikoi_env.envs import common
from koikoi_env.envs.common import CopiedWhole, Observation, Terms
from koikoi_env.envs.opponent import checked_opponent
from koikoi_env.envs.rendering import METADATA, Renderer
from koikoi_env.envs.seat_batch import SeatBatch
from koikoi_env.errors import KoiKoiError, shown
from koikoi_env.game.agent import Agent
from koikoi_env.game.rules import Rules, RulesLike

_AUTORESET_MODES = {
    "next_step": AutoresetMode.NEXT_STEP,
    "same_step": AutoresetMode.SAME_STEP,
}


class KoiKoiVectorEnv(CopiedWhole, VectorEnv[Observation, Any, Any]):
    """Gives what `SyncVectorEnv` would over `num_envs` of `KoiKoiEnv`, whose arguments it takes."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        rules: RulesLike = "standard",
        reward: str = "points",
        illegal: str = "forfeit",
        render_mode: str | None = None,
        *,
        opponent: Agent | None = None,
        seat: int | None = None,
        render_all: bool = False,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **rule_overrides: Any,
    ) -> None:
        self.rules = Rules.load(rules, **rule_overrides)
        self._batch = SeatBatch(num_envs, Terms(self.rules, reward, illegal), opponent, seat)
        self._renderer = Renderer(self.rules, render_mode, render_all)
        self.render_mode = self._renderer.mode
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}
        self.num_envs = len(self._batch.rows)
        self.single_observation_space = common.observation_space()
        self.single_action_space = common.action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    @property
    def opponent(self) -> Agent:
        """The agent in the other seats. A new one takes over the matches in progress."""
        return self._batch.opponent

    @opponent.setter
    def opponent(self, agent: Agent | None) -> None:
        self._batch.opponent = checked_opponent(agent)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observation, dict[str, Any]]:
        """Seed the environments with `seed`, `seed + 1` and so on, or from a list."""
        rows, seeds = self._rows_to_reset(options or {}), self._each_seed(seed)
        self._batch.seed(rows, [seeds[row] for row in rows])
        super().reset(seed=seeds[0])
        self._batch.restart(rows)
        return self._show(), {}

    def step(self, actions: Any) -> tuple[Observation, Floats, Flags, Flags, dict[str, Any]]:
        batch, infos = self._batch, {}
        rewards, ended = batch.step(actions)
        if self.autoreset_mode is AutoresetMode.NEXT_STEP:
            batch.restart(np.flatnonzero(batch.done & ~ended))
        elif len(rows := np.flatnonzero(ended)):
            final = np.full(self.num_envs, None, object)
            final[rows] = batch.observe_each(rows)
            infos = {
                "final_obs": final,
                "_final_obs": ended.copy(),
                "final_info": {},
                "_final_info": ended.copy(),
            }
            batch.restart(rows)
        return self._show(), rewards, ended, np.zeros_like(ended), infos

    def action_masks(self) -> Flags:
        """The observations' action masks as booleans."""
        return self._batch.action_masks()

    def render(self) -> tuple[Any, ...]:
        return tuple(map(self._renderer.render, self._batch.states, self._batch.seats.tolist()))

    def _show(self) -> Observation:
        if self.render_mode == "human":
            self.render()
        return self._batch.observe()

    def _each_seed(self, seed: int | Sequence[int | None] | None) -> Sequence[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if np.ndim(seed) == 0:  # type: ignore[arg-type]
            first = whole_number("seed", seed)
            return range(first, first + self.num_envs)
        seeds = np.asarray(seed, dtype=object)
        if seeds.shape != (self.num_envs,):
            raise KoiKoiError(f"expected one seed or {self.num_envs}, not {shown(seed)}")
        return [None if each is None else whole_number("seed", each) for each in seeds]

    def _rows_to_reset(self, options: dict[str, Any]) -> Ints:
        if "dealer" in options or "deals" in options:
            raise KoiKoiError("to fix the dealer or deals, use vectorization_mode='sync'")
        mask = np.asarray(options.get("reset_mask", np.ones(self.num_envs, np.bool_)))
        if mask.shape != (self.num_envs,) or mask.dtype != np.bool_:
            raise KoiKoiError(f"reset_mask must be {self.num_envs} booleans, not {shown(mask)}")
        return np.flatnonzero(mask)


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    names = {known.value: known.name for known in AutoresetMode}
    name = mode.name if isinstance(mode, AutoresetMode) else names.get(mode, mode)
    return _AUTORESET_MODES[choice("autoreset_mode", name, _AUTORESET_MODES)]
