"""`Record`: a match as plain data, and its checked replay through the engine."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from koikoi_env.config.settings import whole_number
from koikoi_env.core import match
from koikoi_env.core import state as at
from koikoi_env.errors import IllegalMoveError, shown
from koikoi_env.game.deal import Deal
from koikoi_env.game.game import PLAYERS, Game
from koikoi_env.game.rules import Rules
from koikoi_env.records.errors import RecordError, expect, located, placed

FORMAT = "koikoi-record"
VERSION = 1
NAME_LIMIT = 1000


@dataclass(frozen=True)
class RecordedRound:
    """A round's `deal`, its `actions`, and the `points` it paid by seat: zeros until it ends.

    `dealer_given` marks a dealer whom `Game(deals=...)` chose where the rules name the other seat.
    """

    deal: Deal
    actions: tuple[int, ...]
    points: tuple[int, int]
    dealer_given: bool = False


@dataclass(frozen=True)
class Record:
    """One match as plain data: its `rules`, the names of its `players` by seat, and its `rounds`.

    `scores` are the net points by seat, without the price of a forfeit. `forfeit` is the seat that
    forfeited, if one did, and `finished` says whether the match was played out.
    """

    rules: Rules
    players: tuple[str, str]
    rounds: tuple[RecordedRound, ...]
    scores: tuple[int, int]
    finished: bool
    forfeit: int | None = None

    @classmethod
    def of(cls, game: Game, players: Sequence[str] = PLAYERS, forfeit: int | None = None) -> Self:
        """The record of `game` as it stands. `players` and `forfeit` become those fields."""
        played = [*game.history, *filter(None, [game.current_round])]
        if len(played) < game.packed.item(at.ROUND):
            raise RecordError(
                "this game was sampled from a view after round 1, so it lacks its earlier rounds "
                "and cannot be recorded"
            )
        rounds: list[RecordedRound] = []
        for round in played:
            deal = round.deal
            given = bool(rounds) and deal.dealer != _next_dealer(game.rules, rounds[-1])
            rounds.append(RecordedRound(deal, round.actions, round.points, given))
        forfeit = None if forfeit is None else whole_number("forfeit", forfeit, 0, 1)
        _check_forfeit(game, forfeit)
        names = player_names(players)
        return cls(game.rules, names, tuple(rounds), game.scores, game.over, forfeit)

    def to_json(self) -> str:
        """The record as one line of ASCII, without the newline."""
        data = {
            "format": FORMAT,
            "version": VERSION,
            "players": self.players,
            "scores": self.scores,
            "finished": self.finished,
            "forfeit": self.forfeit,
            "rules": self.rules.to_dict(),
            "rounds": [_round_data(round) for round in self.rounds],
        }
        return json.dumps(data, separators=(",", ":"))

    def replay(self) -> Game:
        """The game after the last action. Raises `RecordError` where the engine disagrees."""
        game = self._new_game()
        for _ in self._play(game):
            pass
        return game

    def steps(self) -> Iterator[tuple[Game, int]]:
        """Pairs of a copy of the game and the action taken in it, checked as `replay` checks."""
        return self._play(self._new_game())

    def _new_game(self) -> Game:
        if not self.rounds:
            raise RecordError("the record has no rounds")
        with located():
            return Game(self.rules, seed=0, deals=[round.deal for round in self.rounds])

    def _play(self, game: Game) -> Iterator[tuple[Game, int]]:
        """Play the record out on a new game. A step is yielded only once it has proved legal."""
        for number, round in enumerate(self.rounds, 1):
            with located(round=number):
                if game.packed.item(at.ROUND) < number:
                    raise RecordError("the match was over before this round")
                if number > 1 and not round.dealer_given:
                    due = _next_dealer(self.rules, self.rounds[number - 2])
                    expect("dealer", f"seat {round.deal.dealer}", f"seat {due}")
            for move, action in enumerate(round.actions, 1):
                if not _in_round(game, number):
                    raise placed("the round was over before this move", round=number, move=move)
                before = game.copy()
                try:
                    game.play(action)
                except IllegalMoveError as error:
                    raise placed(error, round=number, move=move) from None
                yield before, action
            self._check_ending(game, number)
        self._check_result(game)

    def _check_ending(self, game: Game, number: int) -> None:
        round, unfinished = self.rounds[number - 1], _in_round(game, number)
        if unfinished and (self.finished or number < len(self.rounds) or any(round.points)):
            move = len(round.actions) + 1
            raise placed("the actions end before the round does", round=number, move=move)
        if not unfinished:
            with located(round=number, move=len(round.actions)):
                expect("points", round.points, game.history[number - 1].points)

    def _check_result(self, game: Game) -> None:
        # A record may end between rounds. The game has then dealt a round that is not part of it.
        finished = game.over and game.packed.item(at.ROUND) == len(self.rounds)
        score = sum(round.points[0] for round in self.rounds)
        with located(round=len(self.rounds), move=len(self.rounds[-1].actions)):
            expect("finished", self.finished, finished)
            expect("scores", self.scores, (score, -score))
            _check_forfeit(game, self.forfeit)


def _in_round(game: Game, number: int) -> bool:
    """Whether round `number` is being played."""
    return not game.over and game.packed.item(at.ROUND) == number


def player_names(players: object) -> tuple[str, str]:
    match players:
        case [str(first), str(second)] if max(len(first), len(second)) <= NAME_LIMIT:
            return first, second
    raise RecordError(
        f"players must be two names of at most {NAME_LIMIT:,} characters, not {shown(players)}"
    )


def _next_dealer(rules: Rules, round: RecordedRound) -> int:
    """Who deals after a finished round. The kernel is asked, so that the rule exists once."""
    state = np.zeros(at.STATE_SIZE, np.int64)
    state[at.ROUND], state[at.DEALER] = 1, round.deal.dealer
    state[at.PAID : at.PAID + 2] = round.points
    match.prepare_round(state, rules.packed)
    return state.item(at.DEALER)


def _check_forfeit(game: Game, seat: int | None) -> None:
    # Environments ask a seat to acknowledge a match that ended without it, so either may slip then.
    if seat not in (None, game.player) and not game.over:
        raise RecordError(f"seat {seat} cannot have forfeited: seat {game.player} is to move")


def _round_data(round: RecordedRound) -> dict[str, Any]:
    data = vars(round.deal) | {"actions": round.actions, "points": round.points}
    return data | {"dealer_given": True} if round.dealer_given else data
