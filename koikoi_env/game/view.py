"""`View`: all that one seat may know. Agents are given views, never games."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple, Self, overload

import numpy as np

from koikoi_env.arrays import Flags, Floats, Ints, Masks
from koikoi_env.cards import CARDS
from koikoi_env.core import state as at
from koikoi_env.core import turn_log, worlds
from koikoi_env.core.batch import find_legal
from koikoi_env.core.cardsets import unpack
from koikoi_env.core.yaku import best_total, payment
from koikoi_env.errors import KoiKoiError, shown
from koikoi_env.game.answers import parsed_action
from koikoi_env.game.observations import STANDARD, observation_kind
from koikoi_env.game.rules import Rules

if TYPE_CHECKING:
    from koikoi_env.game.batch import GameBatch
    from koikoi_env.game.game import Game

DICT_VERSION = 1
_CODES = [card.code for card in CARDS]


class Phase(StrEnum):
    """What is asked: to `PLAY` a card, `PICK` a capture, or `DECIDE` whether to stop."""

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
    """One turn so far: `seat` has `played` a card, `drawn` one, and perhaps `called` koi-koi.

    `played_captures` and `drawn_captures` are the field cards that each of the two took.
    """

    seat: int
    played: int
    played_captures: tuple[int, ...]
    drawn: int | None
    drawn_captures: tuple[int, ...]
    called: bool


def _turn_dict(turn: Turn) -> dict[str, Any]:
    seat, played, played_captures, drawn, drawn_captures, called = turn
    values = seat, played, list(played_captures), drawn, list(drawn_captures), called
    return dict(zip(Turn._fields, values, strict=True))


def _turn_code(turn: Turn) -> str:
    """As in "8.1x8.3/9.2!": 8.1 was played and took 8.3, 9.2 was drawn, and koi-koi called."""
    halves = (turn.played, *turn.played_captures), (turn.drawn, *turn.drawn_captures)
    return "/".join(_codes(cards, "x") for cards in halves) + "!" * turn.called


def _codes(cards: Iterable[int | None], joint: str = " ") -> str:
    return joint.join([_CODES[card] for card in cards if card is not None])


class View:
    """All that one seat knows at one moment. Cards are sorted ids, and pairs are indexed by seat.

    >>> view = Game(seed=7).view(0)
    >>> len(view.hand), len(view.field), len(view.unseen)
    (8, 8, 32)
    >>> [array.shape for array in view.observe("moves")]
    [(1280,), (8,)]
    """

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
        """The kind of decision that the seat to move has to make."""
        return _PHASES[self.packed.item(at.PHASE)]

    @property
    def hand(self) -> tuple[int, ...]:
        """This seat's cards."""
        return self._cards(at.HAND + self.seat)

    @property
    def field(self) -> tuple[int, ...]:
        """The face-up cards that either seat can capture."""
        return self._cards(at.FIELD)

    @property
    def piles(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The cards that each seat has captured in this round."""
        return self._cards(at.PILE), self._cards(at.PILE + 1)

    @property
    def pending(self) -> int | None:
        """The played or drawn card that waits for a pick."""
        card = self.packed.item(at.PENDING)
        return None if card == at.NO_CARD else card

    @property
    def unseen(self) -> tuple[int, ...]:
        """The opponent's hand and the stock, together."""
        return unpack(worlds.unseen_cards(self.packed, self.rules.packed, self.seat))

    @property
    def hand_sizes(self) -> tuple[int, int]:
        """How many cards each seat holds."""
        rules = self.rules.packed
        return worlds.hand_size(self.packed, rules, 0), worlds.hand_size(self.packed, rules, 1)

    @property
    def stock_size(self) -> int:
        """How many cards are left face down, to be drawn."""
        return len(self.unseen) - self.hand_sizes[1 - self.seat]

    @property
    def totals(self) -> tuple[int, int]:
        """The points of the yaku, or scoring combinations, in each seat's pile."""
        return self._total(0), self._total(1)

    @property
    def calls(self) -> tuple[int, int]:
        """How often each seat has called koi-koi in this round."""
        return self._pair(at.CALLS)

    @property
    def stakes(self) -> tuple[int, int]:
        """The points that each seat would be paid if it stopped with the total it has."""
        rules, totals, calls = self.rules.packed, self.totals, self.calls
        return payment(rules, totals[0], *calls), payment(rules, totals[1], *calls[::-1])

    @property
    def dealer(self) -> int:
        """The seat that moved first in this round."""
        return self.packed.item(at.DEALER)

    @property
    def round(self) -> int:
        """The round's number, from 1."""
        return self.packed.item(at.ROUND)

    @property
    def month(self) -> int:
        """The round's month, from 1 to 12, on which some yaku depend."""
        return self.packed.item(at.MONTH)

    @property
    def scores(self) -> tuple[int, int]:
        """Net points in the match so far."""
        return self._pair(at.SCORE)

    @property
    def turns(self) -> tuple[Turn, ...]:
        """The public history of the round, the turn in progress included."""
        dealer, words = self.dealer, self.packed[at.TURN_LOG : at.HAND].tolist()
        turns = (
            Turn((dealer + number) % 2, *turn_log.read_turn(word))
            for number, word in enumerate(words)
            if word
        )
        # A game that began from a typed position knows only half of that position's turn.
        return tuple(turn for turn in turns if turn.played is not None)

    def legal_actions(self) -> list[int]:
        """This seat's actions, sorted. Off turn there are none."""
        return list(unpack(worlds.seat_actions(self.packed, self.seat)))

    def observe(self, kind: str = "standard") -> tuple[Floats, Masks]:
        """The observation and the action mask that an environment would give this seat.

        Their shapes depend on `kind`: (533,) and (50,) for "standard", (2213,) and (50,) for
        "perfect_recall", and (1280,) and (8,) for "moves".
        """
        return observation_kind(kind).observe_one(self.packed, self.rules, self.seat)

    def information_state(self) -> str:
        """A key that is equal exactly when this seat cannot tell two histories of a round apart.

        Earlier rounds enter it through the score, which is all of them that affects play.
        """
        parts = (
            f"seat {self.seat}",
            f"dealer {self.dealer}",
            f"round {self.round}",
            f"score {self.scores[self.seat]}",
            f"hand {_codes(self.hand)}",
            f"field {_codes(self.field)}",
            f"piles {' | '.join(map(_codes, self.piles))}",
            f"calls {self.calls[0]} {self.calls[1]}",
            f"turns {' '.join(map(_turn_code, self.turns))}",
            f"{self.phase} {_codes([self.pending])}",
        )
        return "; ".join(map(str.rstrip, parts))

    def information_tensor(self) -> Floats:
        """(2213,): the standard observation, followed by the round's turns in their order."""
        return self.observe("perfect_recall")[0]

    def to_dict(self) -> dict[str, Any]:
        """Everything in the view, as plain data for JSON."""
        piles = self.piles
        return {
            "version": DICT_VERSION,
            "legal_actions": self.legal_actions(),
            "phase": self.phase.value,
            "seat": self.seat,
            "player": self.player,
            "dealer": self.dealer,
            "hand": list(self.hand),
            "field": list(self.field),
            "piles": [list(piles[0]), list(piles[1])],
            "pending": self.pending,
            "unseen": list(unseen := self.unseen),
            "hand_sizes": list(sizes := self.hand_sizes),
            "stock_size": len(unseen) - sizes[1 - self.seat],
            "totals": list(self.totals),
            "calls": list(self.calls),
            "stakes": list(self.stakes),
            "round": self.round,
            "month": self.month,
            "scores": list(self.scores),
            "turns": list(map(_turn_dict, self.turns)),
            "rules": self.rules.to_dict(),
        }

    def to_text(self) -> str:
        """The table, the round so far and the legal actions, in English."""
        from koikoi_env.display.text import render_text

        return render_text(self, all_turns=True)

    def parse_action(self, text: str | int) -> int:
        """The legal action that `text` names: an id, a card's code or name, "stop" or "koi-koi".

        In a longer reply, reasoning is ignored and the last marked answer counts, as in
        ``<answer>8.1</answer>``. Raises `IllegalMoveError` for anything else.
        """
        legal = worlds.seat_actions(self.packed, self.seat)
        return parsed_action(text, legal, self.rules.twins)

    def sample(self, seed: int | None = None) -> "Game":
        """A whole `Game` drawn uniformly from those that agree with this view, to play on."""
        from koikoi_env.game.game import sampled_game

        return sampled_game(self, seed)

    def _total(self, seat: int) -> int:
        held = self.packed.item
        if held(at.PHASE) != at.PICKING_FOR_DRAWN:
            return held(at.TOTAL + seat)
        # The played card may have captured, and the state's total is brought up to date only later.
        pile, calls = held(at.PILE + seat), held(at.CALLS + seat)
        return best_total(self.rules.packed, pile, self.month, calls)[0]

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
        from koikoi_env.pictures.table import draw_table, png

        return png(draw_table(self))


class ViewBatch:
    """What a `BatchAgent` is given: views of N games, each from the seat that is to move.

    It has a length, yields each `View` in turn, and holds the `rules` that they share. An index
    gives a `View`, and a slice, a mask or a list of rows a smaller batch.
    """

    def __init__(self, rules: Rules, packed: Ints) -> None:
        if getattr(packed, "shape", ())[1:] != (at.VIEW_SIZE,) or packed.dtype != np.int64:
            raise KoiKoiError("make a batch with ViewBatch.of(views)")
        self.rules = rules
        self.packed = packed

    @classmethod
    def of(cls, views: Iterable[View]) -> Self:
        """A batch of views that share their rules, and whose seats are to move."""
        listed = sharing_rules(views, View, "view")
        for number, view in enumerate(listed):
            if not worlds.seat_actions(view.packed, view.seat):
                raise KoiKoiError(f"in view {number}, seat {view.seat} has no move to make")
        return cls(listed[0].rules, np.array([view.packed for view in listed]))

    @classmethod
    def concatenate(cls, batches: "Iterable[ViewBatch]") -> Self:
        """The views of several `batches` that share their rules, as for a replay buffer."""
        listed = sharing_rules(batches, ViewBatch, "batch")
        return cls(listed[0].rules, np.concatenate([batch.packed for batch in listed]))

    def __len__(self) -> int:
        return len(self.packed)

    def __iter__(self) -> Iterator[View]:
        # Copied, since a row would keep the others in reach: the same deal from the other seat.
        return (View(self.rules, row.copy()) for row in self.packed)

    @overload
    def __getitem__(self, rows: int) -> View: ...
    @overload
    def __getitem__(self, rows: slice | list[int] | Ints | Flags) -> "ViewBatch": ...
    def __getitem__(self, rows: Any) -> "View | ViewBatch":
        # NumPy would take a tensor that holds one index for that index alone.
        packed = self.packed[np.asarray(rows) if hasattr(rows, "__array__") else rows, :]
        if packed.ndim == 1:
            return View(self.rules, packed.copy())
        return ViewBatch(self.rules, packed if packed.flags.owndata else packed.copy())

    def observe(self, kind: str = "standard") -> tuple[Floats, Masks]:
        """Observations (N, size) and masks (N, actions), as `View.observe` gives for `kind`."""
        seats = self.packed[:, at.SEAT].copy()
        return observation_kind(kind).observe(self.packed, self.rules, seats)

    def sample(self, seed: int | None = None) -> "GameBatch":
        """For each view, a whole game drawn uniformly from those that agree with it."""
        from koikoi_env.game.batch import sampled_games

        return sampled_games(self, seed)

    def legal(self) -> Ints:
        """The legal actions of each view, as the bits of an integer."""
        legal = np.empty(len(self), np.int64)
        find_legal(self.packed, np.arange(len(self)), legal)
        return legal

    def action_masks(self) -> Flags:
        """(N, 50): which actions are legal."""
        return STANDARD.masks(self.legal())

    def information_tensors(self) -> Floats:
        """(N, 2213): `View.information_tensor` of each view."""
        return self.observe("perfect_recall")[0]


def sharing_rules(things: object, kind: type, noun: str) -> list[Any]:
    """What is to make one batch, as a list."""
    listed = list(things) if isinstance(things, Iterable) else []
    if not listed or not all(isinstance(thing, kind) for thing in listed):
        raise KoiKoiError(f"expected a list of one {noun} or more, not {shown(things)}")
    rules = listed[0].rules
    for number, thing in enumerate(listed):
        if thing.rules is not rules and thing.rules != rules:
            raise KoiKoiError(f"{noun} {number} has other rules than {noun} 0")
    return listed


def view_of(state: Ints, rules: Rules, seat: int) -> View:
    packed = np.empty(at.VIEW_SIZE, np.int64)
    worlds.conceal(state, seat, packed)
    return View(rules, packed)
