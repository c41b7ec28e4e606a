"""`review`: where the players of recorded games lost their points."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from koikoi_agents.analysis.advice import UNITS, WORLDS, checked_worlds
from koikoi_agents.analysis.summary import PlayerReview, ReviewedGame, add_up
from koikoi_agents.analysis.verdicts import Verdict, verdicts
from koikoi_agents.arena.duels import progress_bar, raise_warnings
from koikoi_agents.arena.matches.entrants import enter
from koikoi_agents.arena.matches.jobs import Job, Result
from koikoi_agents.arena.matches.luck import recorded_luck
from koikoi_agents.arena.matches.move_log import MoveLog
from koikoi_agents.arena.matches.plan import Plan
from koikoi_agents.arena.matches.seats import Seats
from koikoi_agents.arena.workers.pool import checked_workers, open_pool
from koikoi_agents.player import Player
from koikoi_agents.search.agent import look_ahead_of
from koikoi_env import Record, Rules
from koikoi_env.config.settings import whole_number
from koikoi_env.display.text import counted
from koikoi_env.envs.batch import available_cores
from koikoi_env.errors import unknown
from koikoi_env.records.reader import Source, read_sources

_NO_TIME_LIMIT = 1e6  # seconds. A judge that has only `act` can take hours over one match.


@dataclasses.dataclass(frozen=True)
class Review:
    """`players` has each player's mean losses by name, and `games` the verdicts on each record."""

    players: dict[str, PlayerReview]
    games: list[ReviewedGame] = dataclasses.field(repr=False)

    @property
    def unfinished(self) -> int:
        """How many of the judged games the sums leave out, as forfeited or not played out."""
        return sum(bool(game.seats) and not game.record.finished for game in self.games)

    def notes(self, judge: str = "the judge") -> Iterator[str]:
        """What a reader of the sums must know."""
        if self.unfinished:
            games = counted(self.unfinished, "unfinished or forfeited game")
            yield f"The means leave out {games}."
        if measures := " or ".join(dict.fromkeys(UNITS[game.unit] for game in self.games)):
            yield f"Losses are against the moves of {judge}, in {measures}."

    def __str__(self) -> str:
        players = (f"{printable(name)}: {sums}\n" for name, sums in self.players.items())
        return "\n".join([*players, *self.notes()])


def review(
    records: Source | Iterable[Source],
    agent: Any = "champion",
    player: str | None = None,
    *,
    seat: int | None = None,
    worlds: int = WORLDS,
    workers: int | None = None,
    progress: bool = False,
) -> Review:
    """What each move in `records` (files, folders or records) loses against the move of `agent`.

    `player`, a name, and `seat` choose whose moves are judged. Each is judged in `worlds`
    determinizations of what the mover saw, so the hidden cards do not affect a verdict.

    >>> _ = duel("random", "greedy", deals=1, record="games.jsonl", workers=1)
    >>> found = review("games.jsonl", player="random", worlds=100, workers=1).players["random"]
    >>> found.rounds, found.loss_per_round.value > 0
    (2, True)
    """
    listed, worlds = list(read_sources(records, None)), checked_worlds(worlds)
    tasks = [
        (record.rules, partial(_review_game, record, seats, worlds))
        for record, seats in zip(listed, judged_seats(listed, player, seat), strict=True)
    ]
    games = with_judge(agent, tasks, workers, progress)
    return Review(add_up(games), games)


def judged_seats(
    records: Sequence[Record], player: str | None, seat: int | None
) -> list[tuple[int, ...]]:
    """In each record, the seats that fit both choices."""
    seats = (0, 1) if seat is None else (whole_number("seat", seat, 0, 1),)
    names = dict.fromkeys(record.players[side] for record in records for side in seats)
    if player is not None and records and player not in names:
        raise unknown("player", player, map(printable, names))
    return [tuple(s for s in seats if player in (None, record.players[s])) for record in records]


def reviewed_game(
    judge: Player, record: Record, seats: tuple[int, ...], found: Iterable[Verdict]
) -> ReviewedGame:
    critic = look_ahead_of(judge, record.rules).critic
    luck = recorded_luck(record) if seats and record.finished else 0.0
    return ReviewedGame(record, seats, critic.unit, critic.is_trained, list(found), luck)


def _review_game(
    record: Record, seats: tuple[int, ...], worlds: int, judge: Player
) -> ReviewedGame:
    return reviewed_game(judge, record, seats, verdicts(judge, record, seats, worlds))


def printable(name: str) -> str:
    """With anything escaped that a terminal would obey."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in name)


@dataclasses.dataclass(frozen=True, kw_only=True)
class _Judging(Job[Result]):
    task: Callable[[Player], Result]

    def play(self, log: MoveLog, seats: Seats) -> Result:
        with self.fresh_players(log, seats, leg=0) as (judge,), log.asking(0):
            return self.task(judge)


def with_judge(
    agent: Any,
    tasks: Sequence[tuple[Rules, Callable[[Player], Result]]],
    workers: int | None,
    progress: bool,
) -> list[Result]:
    """The results of one task for each game, which the arena's workers call with the agent."""
    judges = {rules: enter(agent, rules) for rules in dict(tasks)}
    entrants = list(judges.values())
    workers = checked_workers(entrants, workers, None, None) or available_cores()
    workers = max(min(workers, len(tasks)), 1)
    jobs = (
        _Judging(Plan(rules=rules), (judges[rules],), range(1), task=task) for rules, task in tasks
    )
    results, heard = [], set[str]()
    with (
        open_pool(entrants, workers, _NO_TIME_LIMIT if workers > 1 else None, None) as pool,
        progress_bar(len(tasks), progress, unit="game") as bar,
    ):
        for done in pool.finish(jobs, "the records"):
            raise_warnings(done.warnings, heard)
            results.append(done.result)
            bar.update()
    return results
