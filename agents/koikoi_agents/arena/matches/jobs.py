"""`Job`: work on a range of deals that needs agents. It is all that a worker does.

A kind of job says only how to `play`. Making, seeding and closing the agents, and telling whose
fault a failure is, are the same for all.
"""

import dataclasses
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from typing import Any, Generic, TypeVar

from numba.core import event

from koikoi_agents.arena.matches import seeding
from koikoi_agents.arena.matches.deals import game_seeds
from koikoi_agents.arena.matches.entrants import Entrant, close_quietly
from koikoi_agents.arena.matches.failures import Failure
from koikoi_agents.arena.matches.move_log import ANSWERING, CLOSING, LOADING, NOBODY, MoveLog
from koikoi_agents.arena.matches.plan import Plan
from koikoi_agents.arena.matches.seats import Seats
from koikoi_agents.arena.matches.sharing import borrowing_the_process, hearing_warnings
from koikoi_agents.hosting.faults import may_be_the_machines, what_it_did
from koikoi_agents.hosting.services import OutageError
from koikoi_agents.kind import Factory
from koikoi_agents.player import Player
from koikoi_env.arrays import Ints

Result = TypeVar("Result")
MOST_WARNINGS = 8  # An agent may word each of its warnings differently.
_WARNING_LIMIT = 500  # characters
_COMPILER = "numba:compiler_lock"
_DOING = {LOADING: "failed to load: it ", ANSWERING: "", CLOSING: "failed to close: it "}


@dataclasses.dataclass(frozen=True)
class Done(Generic[Result]):
    """A job's result, and the warnings that its agents raised."""

    result: Result
    warnings: tuple[str, ...] = ()


AnyOutcome = Done[Any] | Failure


@dataclasses.dataclass(frozen=True)
class Job(ABC, Generic[Result]):
    """One or two agents, as `sides` 0 and 1, on `deals` of the plan. It must pickle."""

    plan: Plan
    sides: tuple[Entrant, ...]
    deals: range
    singly: bool = False  # ask for one move at a time, to find the one that fails

    @abstractmethod
    def play(self, log: MoveLog, seats: Seats) -> Result:
        """Do the work, telling `log` whose code is running. The same job must go the same way."""

    def run(self, log: MoveLog, seats: Seats) -> Done[Result] | Failure:
        """`play`, with an agent's exception as its failure. Any other exception is raised."""
        heard: dict[str, None] = {}
        with (
            borrowing_the_process(),
            hearing_warnings(partial(self._note_warning, log, heard)),
            event.install_listener(_COMPILER, _CompilerWatch(log)),
        ):
            try:
                return Done(self.play(log, seats), tuple(heard))
            except BaseException as error:  # such as SystemExit, or asyncio's CancelledError
                if log.side == NOBODY or isinstance(error, KeyboardInterrupt | OutageError):
                    raise
                seats.close()  # The job may be played again, and must then go the same way.
                failure = self.failure(log, what_it_did(error), traceback.format_exc())
                return dataclasses.replace(failure, doubtful=may_be_the_machines(error))

    @cached_property
    def seeds(self) -> Ints:
        """The seed of each game: every deal for the first leg, and again for the second."""
        return game_seeds(self.plan, self.deals)

    @property
    def names(self) -> tuple[str, str]:
        return self.sides[0].name, self.sides[-1].name

    @property
    def log_shape(self) -> tuple[int, int]:
        """The games and the rounds of its `MoveLog`."""
        return 2 * len(self.deals), self.plan.rules.rounds

    def failure(self, log: MoveLog, problem: str, trace: str = "") -> Failure:
        """The failure of the side that the log is waiting for."""
        agent, opponent, rules = self.names[log.side], self.names[1 - log.side], self.plan.rules
        if (games := log.wait.games) in _DOING:
            return Failure(agent, opponent, _DOING[games] + problem, rules, traceback=trace)
        if games > 1:
            problem += f" (in a batch of {games} positions, of which this is the first)"
        position = self.seeds.item(log.wait.row), log.actions_of(log.wait.row)
        return Failure(agent, opponent, problem, rules, *position, trace)

    @contextmanager
    def fresh_players(self, log: MoveLog, seats: Seats, leg: int) -> Iterator[list[Player]]:
        """A new player for each side, which has seen no other leg's cards."""
        seeds = seeding.instance_seeds(self.plan.seed, self.deals.start, leg, 5)
        to_close: list[tuple[int, Player]] = []

        def make(side: int, factory: Factory) -> Player:
            player = factory.make(seeds[side])
            if player is not self.sides[side].uncopyable:  # That one is the caller's own.
                to_close.append((side, player))
            return player

        players = []
        try:
            with ExitStack() as stack:
                for side, entrant in enumerate(self.sides):
                    with log.asking(side, LOADING):
                        factory = seats.factory(self.sides, side, leg, self.plan.seed)
                        player = seeding.seeded(partial(make, side, factory), seeds[side])
                        entrant.check(player, self.plan.rules)
                        stack.enter_context(seeding.seeded_generators(player, seeds[2 + side]))
                        players.append(player)
                seeding.seed_globals(seeds[4])
                yield players
            while to_close:
                with log.asking(to_close[-1][0], CLOSING):
                    to_close.pop()[1].close()
        finally:
            for _, player in to_close:
                close_quietly(player)

    def _note_warning(self, log: MoveLog, heard: dict[str, None], message: str) -> bool:
        if log.side == NOBODY:
            return False
        name, text = self.names[log.side], " ".join(message.split())[:_WARNING_LIMIT]
        if len(heard) < MOST_WARNINGS:
            sentence = text if text.startswith(f"{name} ") else f"{name} warned: {text}"
            heard[sentence if sentence.endswith((".", "!", "?")) else f"{sentence}."] = None
        return True


def thinking_time() -> float:
    """A clock that stands still while Numba compiles for a job."""
    return time.perf_counter() - _CompilerWatch.seconds


class _CompilerWatch(event.Listener):  # type: ignore[misc]
    """Compiling is neither thinking nor hanging."""

    seconds = 0.0

    def __init__(self, log: MoveLog) -> None:
        self._wait, self._started = log.wait, 0.0

    def on_start(self, _event: Any) -> None:
        if not self._wait.compiling:
            self._started = time.perf_counter()
        self._wait.compiling += 1

    def on_end(self, _event: Any) -> None:
        self._wait.compiling -= 1
        if not self._wait.compiling:
            _CompilerWatch.seconds += time.perf_counter() - self._started
