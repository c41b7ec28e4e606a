"""`Row`: one game of a vector environment, as `call`, `get_attr` and `set_attr` meet it."""

from typing import Any, NoReturn

import gymnasium

from koikoi_env.arrays import Flags, Floats
from koikoi_env.envs.observing import state_space, whole_states
from koikoi_env.envs.opponent import OpponentLike
from koikoi_env.envs.rendering import METADATA, Rendered
from koikoi_env.envs.seat_batch import SeatBatch
from koikoi_env.errors import KoiKoiError
from koikoi_env.game.agent import Agent
from koikoi_env.game.game import Game
from koikoi_env.game.rules import Rules


class Row(Rendered, gymnasium.Env[Any, Any]):
    """Has the members of `KoiKoiEnv`. All rows share one `render_mode`."""

    metadata = METADATA

    def __init__(self, batch: SeatBatch, row: int) -> None:
        self._batch, self._row = batch, int(batch.rows[row])
        self._renderer = batch.renderer

    def __getattr__(self, name: str) -> Any:
        """Makes the spaces when they are asked for, as a batch may have a million rows."""
        if name == "observation_space":
            self.observation_space = self._batch.terms.observation_space()
        elif name == "action_space":
            self.action_space = self._batch.terms.action_space()
        elif name == "state_space":
            self.state_space = state_space()
        return object.__getattribute__(self, name)

    @property
    def rules(self) -> Rules:
        return self._batch.terms.rules

    @property
    def opponent(self) -> Agent:
        return self._batch.opponent_of(self._row)

    @opponent.setter
    def opponent(self, agent: OpponentLike) -> None:
        self.set_opponent(agent)

    @property
    def seat(self) -> int:
        self._batch.check_ready()
        return int(self._batch.seats[self._row])

    @property
    def np_random_seed(self) -> int:
        """The seed of the latest seeded reset, or else -1, which Gymnasium takes for unknown."""
        return self._batch.given_seeds.get(self._row, -1)

    @property
    def game(self) -> Game:
        return self._batch.game(self._row)

    def set_opponent(self, agent: OpponentLike) -> None:
        self._batch.set_opponent(agent, [self._row])

    def action_masks(self) -> Flags:
        masks: Flags = self._batch.action_masks(self._batch.rows[[self._row]])[0]
        return masks

    def state(self) -> Floats:
        state: Floats = whole_states(self._batch.states[[self._row]], self.rules)[0]
        return state

    def render(self) -> Any:
        return self._batch.render(self._row)

    def step(self, *_: Any, **__: Any) -> NoReturn:
        raise KoiKoiError("step and reset the vector environment itself, not one of its games")

    reset = step
