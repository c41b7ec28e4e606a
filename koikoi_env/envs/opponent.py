"""The other seat of the one-seat environments: who sits there, where, and its randomness."""

import os
from collections.abc import Sequence
from typing import Any, TypeAlias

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

OpponentLike: TypeAlias = Agent | PathLike | Sequence[Agent | PathLike] | None

_SEAT_LABEL, _LEAGUE_LABEL = -2, -3  # beside the labels in `core.match`
_OPPONENT_PURPOSE = 1


class League:
    """One opponent or a list of them, of which each match's seed draws one.

    `loaded` has the agents of the specs that were loaded already, and gains the others.
    """

    def __init__(self, opponent: OpponentLike, loaded: dict[PathLike, Agent]) -> None:
        is_list = isinstance(opponent, list | tuple) and not hasattr(opponent, "act")
        members: Any = opponent if is_list else [RandomAgent() if opponent is None else opponent]
        if not members:
            raise KoiKoiError("the list of opponents is empty")
        self.agents: list[Agent] = []
        self._from_specs: list[Agent] = []
        for member in members:
            if isinstance(member, str | os.PathLike):
                from koikoi_agents.specs import load

                if member not in loaded:
                    loaded[member] = load(member)
                member = loaded[member]
                self._from_specs.append(member)
            elif isinstance(member, type) or not callable(getattr(member, "act", None)):
                raise KoiKoiError(f"opponent must be a spec or have act(view), not {shown(member)}")
            self.agents.append(member)

    def draw(self, seed: int) -> Agent:
        """The opponent in the match with this seed."""
        size = len(self.agents)
        return self.agents[derive(seed, _LEAGUE_LABEL) % size if size > 1 else 0]

    @staticmethod
    def close(*leagues: "League") -> None:
        """Close each opponent that was given as a spec, once. An object is the caller's."""
        agents = {id(agent): agent for league in leagues for agent in league._from_specs}
        for league in leagues:
            league._from_specs.clear()
        for agent in agents.values():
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
