"""`Seats`: the agents that a process has loaded, each once for every seat that it takes.

A module or a bot's process thus sees one hand of a deal, and has met no other opponent or run.
"""

import gc
from collections.abc import Sequence
from functools import partial

from koikoi_agents.arena.matches.entrants import Entrant
from koikoi_agents.arena.matches.seeding import instance_seeds, seeded
from koikoi_agents.kind import Factory, Host


class Seats:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._sides: Sequence[Entrant] = ()
        self._factories: dict[tuple[int, int], Factory] = {}

    def factory(self, sides: Sequence[Entrant], side: int, leg: int, seed: int) -> Factory:
        """Of one side for one leg. It is kept for as long as the same sides play."""
        if [each.ticket for each in sides] != [each.ticket for each in self._sides]:
            self.close()
            if not all(each.is_known_by_its_files for each in self._sides):
                gc.collect()  # A module is a cycle, and may hold a large model.
            self._sides = sides
        if (side, leg) not in self._factories:
            # Whichever chunk comes first in this process, the agent's file runs alike.
            (for_loading,) = instance_seeds(seed, -1, 0, 1)
            self._factories[side, leg] = seeded(partial(sides[side].load, self._host), for_loading)
        return self._factories[side, leg]

    def close(self) -> None:
        while self._factories:
            self._factories.popitem()[1].close()
