"""`Position`: the table as its player describes it, and what follows from that."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from koikoi_env.cards import CARDS
from koikoi_env.core import state as at
from koikoi_env.core.cardsets import month_of, pack, unpack
from koikoi_env.core.match import is_played_on, prepare_round
from koikoi_env.core.yaku import best_total
from koikoi_env.errors import KoiKoiError
from koikoi_env.game.rules import Rules
from koikoi_env.game.view import View

YOU, OPPONENT = 0, 1
MONTHS = tuple(0b1111 << first for first in range(0, len(CARDS), 4))


@dataclass(frozen=True)
class Position:
    """Seat 0 is to move. Cards are held as sets of bits, and pairs are indexed by seat."""

    rules: Rules
    phase: int
    hand: int
    field: int
    piles: tuple[int, int]
    pending: int
    opponent_discarded: int
    calls: tuple[int, int]
    round: int
    score: int

    @cached_property
    def month(self) -> int:
        """The kernel is asked, so that the rule exists once."""
        state = np.zeros(at.STATE_SIZE, np.int64)
        state[at.ROUND] = min(self.round, self.rules.rounds) - 1  # A later one is refused anyway.
        prepare_round(state, self.rules.packed)
        return state.item(at.MONTH)

    @property
    def laid(self) -> int:
        """The cards on the field and in the piles."""
        return self.field | self.piles[YOU] | self.piles[OPPONENT]

    @property
    def face_up(self) -> int:
        return (self.laid | self.pending).bit_count()

    @property
    def own_turns(self) -> int:
        """The turns that you have completed."""
        return self.rules.hand_size - self.hand.bit_count() - (self.phase != at.PLAYING)

    @property
    def face_up_if_dealer(self) -> int:
        """Every turn shows two more cards, so a player who moves second sees two more than this."""
        this_turn = {at.PLAYING: 0, at.PICKING_FOR_PLAYED: 1}.get(self.phase, 2)
        return self.rules.field_size + 4 * self.own_turns + this_turn

    @property
    def dealer(self) -> int:
        return YOU if self.face_up == self.face_up_if_dealer else OPPONENT

    @property
    def turns(self) -> tuple[int, int]:
        """The turns that each seat has completed."""
        return self.own_turns, self.own_turns + (self.dealer == OPPONENT)

    def total(self, pile: int, calls: int) -> int:
        return best_total(self.rules.packed, pile, self.month, calls)[0]

    def is_playable(self, hand: int) -> bool:
        """Whether a round goes ahead with these cards dealt to one player."""
        return is_played_on(self.rules.packed, hand)

    def view(self, own_total: int) -> View:
        """Seat 0's view. It has no `turns`, and what the opponent played is partly a guess."""
        packed = np.zeros(at.VIEW_SIZE, np.int64)
        packed[at.ROUND], packed[at.MONTH], packed[at.DEALER] = self.round, self.month, self.dealer
        packed[at.PHASE], packed[at.TURN] = self.phase, sum(self.turns)
        packed[at.HAND], packed[at.FIELD] = self.hand, self.field
        packed[at.PENDING] = unpack(self.pending)[0] if self.pending else at.NO_CARD
        theirs = self._opponent_played()
        ours = (*unpack(self.pending), *unpack(self.laid & ~theirs))[
            : self.rules.hand_size - self.hand.bit_count()
        ]
        for slot, pair in {
            at.SCORE: (self.score, -self.score),
            at.PILE: self.piles,
            at.CALLS: self.calls,
            at.TOTAL: (own_total, self.total(self.piles[OPPONENT], self.calls[OPPONENT])),
            at.PLAYED: (pack(ours), theirs),  # Of one's own plays, only the number is ever read.
            at.DISCARDED: (0, self.opponent_discarded),
            # The opponent moved last, so it passed over nearly all of the field.
            at.PASSED: (0, self.field & ~self.opponent_discarded if theirs else 0),
            at.DECLINED: (0, self.dealt_to_field() if self.opponent_discarded else 0),
        }.items():
            packed[slot : slot + 2] = pair
        return View(self.rules, packed)

    def dealt_to_field(self) -> int:
        """Two or three of a month were dealt so: one that came later would have captured."""
        return sum(self.field & month for month in MONTHS if (self.field & month).bit_count() > 1)

    def _opponent_played(self) -> int:
        """Its discards, then the likeliest other cards: one of each pair that it captured."""
        played = self.opponent_discarded

        def unlikeliness(card: int) -> tuple[bool, bool, int]:
            repeats_a_month = bool(played & month_of(card))
            return not self.piles[OPPONENT] >> card & 1, repeats_a_month, CARDS[card].face_value

        while played.bit_count() < self.turns[OPPONENT]:
            free = unpack(self.laid & ~self.dealt_to_field() & ~played)
            # Sampling the rest of a hand that already ends the round would go on for ever.
            possible = [card for card in free if self.is_playable(played | 1 << card)]
            if not possible:
                raise KoiKoiError("too few of these cards can have come from the opponent's hand")
            played |= 1 << min(possible, key=unlikeliness)
        return played
