"""`Match`: a game at a person's pace, which rests on each finished round until they go on."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from koikoi_agents.player import Player
from koikoi_env import Game, KoiKoiError, Record, Round, Rules, View
from koikoi_env.display.scoring import lucky_cards

PERSON, OPPONENT = 0, 1

Named = Mapping[str, Any]  # Whichever of opponent, rules and seed a command line gave, as JSON.


class Waiting(StrEnum):
    """What a match needs before it can go on."""

    PERSON = "person"
    OPPONENT = "opponent"
    NEXT_ROUND = "next_round"
    NOBODY = "nobody"


class Setup(NamedTuple):
    """What a match starts from. `number` counts the matches dealt before it in its series."""

    opponent: str
    rules: Rules
    number: int
    game_seed: int
    agent_seed: int
    named: Named


class Match:
    """The person, in seat 0, against the agent `opponent`. `round` is the one on the table."""

    def __init__(self, setup: Setup, game: Game, opponent: Player, round: int = 1) -> None:
        self.setup, self.game, self.opponent = setup, game, opponent
        self.round = round  # The game deals on at once, and lucky hands can put it rounds ahead.

    @property
    def name(self) -> str:
        """The opponent's spec."""
        return self.setup.opponent

    @property
    def record(self) -> Record:
        """The match so far, hidden cards included."""
        return Record.of(self.game, ("you", self.name))

    @property
    def rounds(self) -> tuple[Round, ...]:
        """The finished rounds that the person has been shown."""
        return self.game.history[: self.round]

    @property
    def finished_round(self) -> Round | None:
        """The round on the table, if it is over."""
        rounds = self.rounds
        return rounds[-1] if len(rounds) == self.round else None

    @property
    def view(self) -> View:
        """All that the person may be told."""
        return (self.finished_round or self.game).view(PERSON)

    @property
    def waiting(self) -> Waiting:
        if self.finished_round is None:
            return Waiting.PERSON if self.game.player == PERSON else Waiting.OPPONENT
        last = self.game.over and self.round == len(self.game.history)
        return Waiting.NOBODY if last else Waiting.NEXT_ROUND

    @property
    def lucky_cards(self) -> tuple[tuple[int, ...], ...]:
        """By seat, the cards that a lucky hand must show. They end the round, so hide nothing."""
        round = self.finished_round
        return tuple(lucky_cards(round.view(seat)) if round else () for seat in (0, 1))

    def require_turn(self) -> None:
        if self.waiting is not Waiting.PERSON:
            raise KoiKoiError("it is not your turn")

    def play(self, action: int) -> None:
        """Take the person's action."""
        self.require_turn()
        self.game.play(action)

    def advance(self) -> None:
        """Take one action of the opponent's, or turn to the next round."""
        match self.waiting:
            case Waiting.OPPONENT:
                self.game.play(self.opponent.act(self.game.view(OPPONENT)))
            case Waiting.NEXT_ROUND:
                self.round += 1
            case Waiting.PERSON:
                raise KoiKoiError("it is your turn")
            case Waiting.NOBODY:
                raise KoiKoiError("the match is over")
