"""The native Gymnasium vector environment, with the opponent acting in batches."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from koikoi_env.arrays import Flags, Floats, Ints, Masks
from koikoi_env.config.settings import choice, switch, whole_number
from koikoi_env.envs.common import CopiedWhole, Observation, ResetNeededError, Terms
from koikoi_env.envs.observing import state_space, whole_states
from koikoi_env.envs.opponent import OpponentLike
from koikoi_env.envs.rendering import METADATA, Rendered, Renderer
from koikoi_env.envs.rows import Row
from koikoi_env.envs.seat_batch import SeatBatch
from koikoi_env.envs.start import checked_options
from koikoi_env.errors import KoiKoiError, shown
from koikoi_env.game.agent import Agent
from koikoi_env.game.rules import Rules, RulesLike

_AUTORESET_MODES = {mode.name.lower(): mode for mode in AutoresetMode}


class KoiKoiVectorEnv(CopiedWhole, Rendered, VectorEnv[Observation, Any, Any]):
    """Gives what `SyncVectorEnv` would over `num_envs` of `KoiKoiEnv`, whose arguments it takes.

    Observations and masks have a row for each game, and rewards have the shape (num_envs,).
    `autoreset_mode` is "next_step", "same_step" or "disabled". `max_episode_steps` and
    `disable_env_checker` are those of `gymnasium.make`. `copy` and `observation_mode` are those of
    `SyncVectorEnv`, and change nothing: every step has new arrays, and all games have the same
    spaces.
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        rules: RulesLike = "standard",
        reward: str = "points",
        illegal: str = "forfeit",
        render_mode: str | None = None,
        *,
        opponent: OpponentLike = None,
        seat: int | None = None,
        observation: str = "standard",
        mask_in_info: bool = False,
        render_all: bool = False,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        copy: bool = True,
        observation_mode: str = "same",
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,
        **rule_overrides: Any,
    ) -> None:
        switch("copy", copy)
        choice("observation_mode", observation_mode, ("same", "different"))
        self.rules = Rules.load(rules, **rule_overrides)
        terms = Terms(self.rules, reward, illegal, observation, mask_in_info)
        self._renderer = Renderer(self.rules, render_mode, render_all)
        self._batch = SeatBatch(num_envs, terms, opponent, seat, self._renderer)
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}
        self.num_envs = len(self._batch.rows)
        self.single_observation_space = terms.observation_space()
        self.single_action_space = terms.action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.single_state_space = state_space()
        self._step_limit = None
        if max_episode_steps not in (None, -1):
            self._step_limit = whole_number("max_episode_steps", max_episode_steps, 1)
        self._steps = np.zeros(self.num_envs, np.int64)
        self._truncated = np.zeros(self.num_envs, np.bool_)

    @cached_property
    def state_space(self) -> Space[Any]:
        return batch_space(self.single_state_space, self.num_envs)

    @cached_property
    def envs(self) -> list[Row]:
        """A stand-in for the `KoiKoiEnv` of each game."""
        return [Row(self._batch, row) for row in range(self.num_envs)]

    @property
    def opponent(self) -> Agent:
        """The first game's opponent. A new one, or a list, takes over all the matches at once."""
        return self._batch.opponent

    @opponent.setter
    def opponent(self, agent: OpponentLike) -> None:
        self._batch.opponent = agent

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observation, dict[str, Any]]:
        """Seed the environments with `seed`, `seed + 1` and so on, or from a list."""
        options = dict(checked_options(options))
        rows, seeds = self._rows_to_reset(options.pop("reset_mask", None)), self._each_seed(seed)
        self._batch.seed(rows, [seeds[row] for row in rows])
        super().reset(seed=seeds[0])
        self._restart(rows, options)
        return self._show(rows)

    def step(self, actions: Any) -> tuple[Observation, Floats, Flags, Flags, dict[str, Any]]:
        batch = self._batch
        batch.check_ready()
        batch.done |= self._truncated
        finished = np.flatnonzero(batch.done)
        if len(finished) and self.autoreset_mode is AutoresetMode.DISABLED:
            raise ResetNeededError(f"game {finished[0]} has ended: reset it with a reset_mask")
        rewards, ended = batch.step(actions)
        if self._step_limit:
            self._steps += 1
            self._truncated = self._steps == self._step_limit
            self._truncated[finished] = False
        truncated, final = self._truncated.copy(), {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP:
            finished = np.flatnonzero(ended | truncated)
            final = self._final_infos(finished) if len(finished) else {}
        if len(finished):
            self._restart(finished)
        observations, infos = self._show(batch.rows)
        return observations, rewards, ended, truncated, final | infos

    def action_masks(self) -> Flags:
        """The observations' action masks as booleans."""
        return self._batch.action_masks()

    def state(self) -> Floats:
        """(num_envs, 1114): both seats' observations and the stock's order, for critics only."""
        return whole_states(self._batch.states, self._batch.terms.rules)

    def render(self) -> tuple[Any, ...]:
        return self.call("render")

    def close_extras(self, **_: Any) -> None:
        self._batch.close()

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Call a method of each game's environment, or read one of its attributes."""
        members = (getattr(env, name) for env in self.envs)
        return tuple(each(*args, **kwargs) if callable(each) else each for each in members)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Read an attribute of each game's environment."""
        if name == "opponent":  # An agent may be callable, as a torch module is.
            return tuple(env.opponent for env in self.envs)
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute of each game's environment: to one value, or from a list or tuple."""
        if not isinstance(values, list | tuple):
            values = [values] * self.num_envs
        if len(values) != self.num_envs:
            raise KoiKoiError(f"expected one value or {self.num_envs}, not {len(values)}")
        for env, value in zip(self.envs, values, strict=True):
            setattr(env, name, value)

    def _restart(self, rows: Ints, options: Mapping[str, Any] | None = None) -> None:
        self._batch.restart(rows, [options] * len(rows) if options else None)
        self._steps[rows], self._truncated[rows] = 0, False

    def _show(self, rows: Ints) -> tuple[Observation, dict[str, Any]]:
        """All the observations, and the infos of these rows."""
        if self.render_mode == "human":
            self.render()
        arrays, masks = self._batch.arrays()
        terms = self._batch.terms
        infos = self._mask_infos(rows, masks[rows]) if terms.mask_in_info else {}
        return terms.observation(arrays, masks), infos

    def _final_infos(self, rows: Ints) -> dict[str, Any]:
        terms, (arrays, masks) = self._batch.terms, self._batch.arrays(rows)
        final = np.full(self.num_envs, None, object)
        final[rows] = np.fromiter(terms.each_observation(arrays, masks), object, len(rows))
        return {
            "final_obs": final,
            "_final_obs": self._marked(rows),
            "final_info": self._mask_infos(rows, masks) if terms.mask_in_info else {},
            "_final_info": self._marked(rows),
        }

    def _mask_infos(self, rows: Ints, masks: Masks) -> dict[str, Any]:
        every = np.zeros((self.num_envs, masks.shape[1]), np.int8)
        every[rows] = masks
        return {"action_mask": every, "_action_mask": self._marked(rows)}

    def _marked(self, rows: Ints) -> Flags:
        marked = np.zeros(self.num_envs, np.bool_)
        marked[rows] = True
        return marked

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

    def _rows_to_reset(self, reset_mask: Any) -> Ints:
        if reset_mask is None:
            return self._batch.rows
        mask = np.asarray(reset_mask)
        if mask.shape != (self.num_envs,) or mask.dtype != np.bool_:
            raise KoiKoiError(f"reset_mask must be {self.num_envs} booleans, not {shown(mask)}")
        return np.flatnonzero(mask)


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    name = next((known.name for known in AutoresetMode if mode in (known, known.value)), mode)
    return _AUTORESET_MODES[choice("autoreset_mode", name, _AUTORESET_MODES)]
