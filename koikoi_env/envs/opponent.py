"""The other seat of the one-seat environments: who sits there, where, and its chance."""

import os
from typing import Any, TypeAlias, TypeGuard

from koikoi_env.arrays import Ints
from koikoi_env.config.files import PathLike
from koikoi_env.config.seeds import spawn_seeds
from koikoi_env.config.settings import whole_number
from koikoi_env.core.jit import kernel
from koikoi_env.core.match import BY_LOT, next_seed
from koikoi_env.core.random_numbers import derive
from koikoi_env.envs.start import Start
from koikoi_env.errors import KoiKoiError, shown
from koikoi_env.game.agent import Agent, RandomAgent

OpponentLike: TypeAlias = Agent | PathLike | None

_SEAT_LABEL = -2  # beside the labels in `core.match`
_OPPONENT_PURPOSE = 1


def is_spec(opponent: object) -> TypeGuard[PathLike]:
    return isinstance(opponent, str | os.PathLike)


def checked_opponent(opponent: OpponentLike) -> Agent:
    """The agent itself, the one that a spec names, or for None a random one."""
    if is_spec(opponent):
        from koikoi_agents.specs import load

        return load(opponent)
    given: Any = opponent
    if opponent is None:
        return RandomAgent()
    if isinstance(given, type) or not callable(getattr(given, "act", None)):
        raise KoiKoiError(f"opponent must be a spec or have act(view), not {shown(given)}")
    agent: Agent = given
    return agent


def close_opponent(agent: Agent) -> None:
    if callable(close := getattr(agent, "close", None)):
        close()


def checked_seat(seat: int | None) -> int:
    return BY_LOT if seat is None else whole_number("seat", seat, 0, 1)


def seat_at(start: Start, wanted: int, drawn: int) -> int:
    """From a given game, a learner with no fixed seat takes the one that is to move."""
    return start.position.player if start.position is not None and wanted == BY_LOT else drawn


def opponent_stream(seed: int | None) -> Ints:
    """The opponent's random state. Hashed apart, as the seed itself would give away the deal."""
    return spawn_seeds(seed, 1, _OPPONENT_PURPOSE)


@kernel
def take_seat(seed: int, seat: int) -> int:
    """The learner's seat in the match with this seed."""
    return derive(seed, _SEAT_LABEL) & 1 if seat == BY_LOT else seat


@kernel
def take_seats(seeds: Ints, rows: Ints, seat: int, seats: Ints) -> None:
    for row in rows:
        seats[row] = take_seat(seeds[row], seat)


@kernel
def find_next_seeds(states: Ints, rows: Ints, seeds: Ints) -> None:
    for row in rows:
        seeds[row] = next_seed(states[row])
