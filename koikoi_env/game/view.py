"""`View`: all that one seat may know. Agents are given views, never games."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from koikoi_env.arrays import Floats, Ints, Masks
from koikoi_env.core import observation, turn_log, turns, worlds
from koikoi_env.core import state as at
from koikoi_env.core.batch import observe_all
from koikoi_env.core.cardsets import unpack
from koikoi_env.game import shortcuts
from koikoi_env.game.rules import Rules


class Phase(StrEnum):
    """What the player is asked for."""

    PLAY = "play"
    PICK = "pick"
    DECIDE = "decide"
    OVER = "over"


_PHASES = {
    at.PLAYING: Phase.PLAY,
    at.PICKING_FOR_PLAYED: Phase.PICK,
    at.PICKING_FOR_DRAWN: Phase.PICK,
    at.DECIDING: Phase.DECIDE,
    at.ROUND_OVER: Phase.OVER,
    at.MATCH_OVER: Phase.OVER,
}


class Turn(NamedTuple):
    """One turn as both seats saw it, so far. Captures list the cards taken from the field."""

    seat: int
    played: int
    played_captures: tuple[int, ...]
    drawn: int | None
    drawn_captures: tuple[int, ...]
    called: bool


class View:
    """One seat's knowledge at one moment. Cards are sorted ids, and pairs are indexed by seat."""

    __slots__ = ("packed", "rules")

    def __init__(self, rules: Rules, packed: Ints) -> None:
        self.rules = rules
        self.packed = packed

    @property
    def seat(self) -> int:
        """Whose view this is."""
        return self.packed.item(at.SEAT)

    @property
    def player(self) -> int:
        """The seat to move."""
        return self.packed.item(at.PLAYER)

    @property
    def phase(self) -> Phase:
        return _PHASES[self.packed.item(at.PHASE)]

    @property
    def hand(self) -> tuple[int, ...]:
        return self._cards(at.HAND + self.seat)

    @property
    def field(self) -> tuple[int, ...]:
        return self._cards(at.FIELD)

    @property
    def piles(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The captured cards."""
        return self._cards(at.PILE), self._cards(at.PILE + 1)

    @property
    def pending(self) -> int | None:
        """The played or drawn card that waits for a pick."""
        card = self.packed.item(at.PENDING)
        return None if card == at.NO_CARD else card

    @property
    def unseen(self) -> tuple[int, ...]:
        """The opponent's hand and the stock, together."""
        return unpack(worlds.unseen_cards(self.packed, self.seat))

    @property
    def hand_sizes(self) -> tuple[int, int]:
        return worlds.hand_size(self.packed, 0), worlds.hand_size(self.packed, 1)

    @property
    def stock_size(self) -> int:
        return len(self.unseen) - self.hand_sizes[1 - self.seat]

    @property
    def totals(self) -> tuple[int, int]:
        """The yaku totals, which change at the end of a turn."""
        return self._pair(at.TOTAL)

    @property
    def calls(self) -> tuple[int, int]:
        """How often each seat has called koi-koi in this round."""
        return self._pair(at.CALLS)

    @property
    def stakes(self) -> tuple[int, int]:
        """What each seat would be paid if it stopped with the total it has."""
        rules = self.rules.packed
        return turns.stake(self.packed, rules, 0), turns.stake(self.packed, rules, 1)

    @property
    def dealer(self) -> int:
        return self.packed.item(at.DEALER)

    @property
    def round(self) -> int:
        """The round's number, from 1."""
        return self.packed.item(at.ROUND)

    @property
    def month(self) -> int:
        return self.packed.item(at.MONTH)

    @property
    def scores(self) -> tuple[int, int]:
        """Net points in the match so far."""
        return self._pair(at.SCORE)

    @property
    def turns(self) -> tuple[Turn, ...]:
        """The public history of the round, the turn in progress included."""
        history = []
        for number, word in enumerate(self.packed[at.TURN_LOG : at.HAND].tolist()):
            played, captures = turn_log.read_card(word, drawn=False)
            if played is not None:
                drawn = turn_log.read_card(word, drawn=True)
                seat = (self.dealer + number) % 2
                history.append(Turn(seat, played, captures, *drawn, turn_log.read_call(word)))
        return tuple(history)

    def legal_actions(self) -> list[int]:
        """This seat's actions, sorted. Off turn there are none."""
        return list(unpack(worlds.seat_actions(self.packed, self.seat)))

    def observe(self) -> tuple[Floats, Masks]:
        """The observation and the action mask that an environment would give this seat."""
        return observe(self.packed, self.rules, self.seat)

    def sample(self, seed: int | None = None) -> Any:
        """A whole `Game` drawn uniformly from those that agree with this view, to play on."""
        return shortcuts.sample(self, seed)

    def _cards(self, field: int) -> tuple[int, ...]:
        return unpack(self.packed.item(field))

    def _pair(self, field: int) -> tuple[int, int]:
        return self.packed.item(field), self.packed.item(field + 1)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, View):
            return NotImplemented
        return self.rules == other.rules and np.array_equal(self.packed, other.packed)

    def __hash__(self) -> int:
        return hash(self.packed.tobytes())

    def __repr__(self) -> str:
        return f"<View of seat {self.seat}: round {self.round}, {self.phase}, hand {self.hand}>"

    def _repr_png_(self) -> bytes:
        """How Jupyter shows a view."""
        return shortcuts.picture(self)


class ViewBatch:
    """What a `BatchAgent` is given: views of many games, each from the seat that is to move.

    It has a length, yields each `View` in turn, and holds the `rules` that they share.
    """

    def __init__(self, rules: Rules, packed: Ints) -> None:
        self.rules = rules
        self.packed = packed

    def __len__(self) -> int:
        return len(self.packed)

    def __iter__(self) -> Iterator[View]:
        # Copied, since a row would keep the others in reach: the same deal from the other seat.
        return (View(self.rules, row.copy()) for row in self.packed)

    def observe(self) -> tuple[Floats, Masks]:
        """The observations and the action masks, one row a view."""
        return observe_batch(self.packed, self.rules, self.packed[:, at.SEAT].copy())


def view_of(state: Ints, rules: Rules, seat: int) -> View:
    packed = np.empty(at.VIEW_SIZE, np.int64)
    worlds.conceal(state, seat, packed)
    return View(rules, packed)


def observe(state: Ints, rules: Rules, seat: int) -> tuple[Floats, Masks]:
    """A seat's observation and mask in new arrays, from a game's state or that seat's view."""
    out, mask = np.empty(observation.SIZE, np.float32), np.empty(at.NUM_ACTIONS, np.int8)
    observation.observe(state, rules.packed, seat, out, mask)
    return out, mask


def observe_batch(states: Ints, rules: Rules, seats: Ints) -> tuple[Floats, Masks]:
    out = np.empty((len(states), observation.SIZE), np.float32)
    masks = np.empty((len(states), at.NUM_ACTIONS), np.int8)
    observe_all(states, rules.packed, seats, out, masks)
    return out, masks
