"""A deal as chance nodes: one for each month, which says where that month's cards go.

So each deal is reached by one path, and its chance is a product of ratios of counts: of the deals
that the rules accept, how many begin this way. None is ever dealt again.
"""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from koikoi_env.cards import CARDS
from koikoi_env.core.cardsets import NUM_CARDS, month_of, pack, unpack
from koikoi_env.core.match import is_misdeal
from koikoi_env.game.rules import Rules

# Outcomes below NUM_CARDS are drawn cards. Each of the others is a month and its cards' places.
_PLACES = ("player 0", "player 1", "the field", "the stock")
_STOCK = 3
_SPLITS = len(_PLACES) ** 4
NUM_OUTCOMES = NUM_CARDS + NUM_CARDS // 4 * _SPLITS

# How many cards the field has of each of its months, sorted.
_Shape = tuple[int, ...]


class Packets(NamedTuple):
    """The sets of cards dealt so far."""

    hand: int = 0
    other_hand: int = 0
    field: int = 0

    def joined(self, more: "Packets") -> "Packets":
        return Packets(self[0] | more[0], self[1] | more[1], self[2] | more[2])


@lru_cache(NUM_OUTCOMES)
def packets_of(outcome: int) -> Packets:
    month, split = divmod(outcome - NUM_CARDS, _SPLITS)
    packets = [0] * len(_PLACES)
    for card in range(4):
        packets[split >> 2 * card & 3] |= 1 << 4 * month + card
    return Packets(*packets[:_STOCK])


def outcome_name(outcome: int) -> str:
    if outcome < NUM_CARDS:
        return f"draw {CARDS[outcome]}"
    parts = [
        f"{' '.join(CARDS[card].code for card in unpack(cards))} to {place}"
        for cards, place in zip(packets_of(outcome), _PLACES, strict=False)
        if cards
    ]
    return f"deal {', '.join(parts) or f'nothing of month {(outcome - NUM_CARDS) // _SPLITS + 1}'}"


class Dealing:
    """The chance nodes of a deal under one set of rules. `step` counts the months dealt.

    The core judges each month's share of a deal, and the field as a whole by its shape. Its
    misdeals depend on nothing else.
    """

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self.months = sorted({card // 4 for card in rules.deck})
        self._splits = [self._allowed_splits(month) for month in self.months]
        self._counts: dict[tuple[int, _Shape], NDArray[np.float64]] = {}
        self._chances = lru_cache(1024)(self._find_chances)

    def chances(self, step: int, dealt: Packets) -> dict[int, float]:
        """The outcomes that can come next, in order, with their chances."""
        size = self._rules.hand_size
        months = ((dealt.field >> 4 * month & 15).bit_count() for month in self.months[:step])
        lacking = size - dealt.hand.bit_count(), size - dealt.other_hand.bit_count()
        return self._chances(step, *lacking, _shape(*months))

    def outcome(self, step: int, deal: Packets) -> int:
        """The outcome at this step that leads to a whole deal."""
        month, split = self.months[step], 0
        for card in range(4):
            bit = 1 << 4 * month + card
            place = next((place for place, cards in enumerate(deal) if cards & bit), _STOCK)
            split |= place << 2 * card
        return NUM_CARDS + month * _SPLITS + split

    def _allowed_splits(self, month: int) -> dict[tuple[int, ...], list[int]]:
        """A month's outcomes, by how many cards they give to each hand and to the field."""
        rules = self._rules
        splits: dict[tuple[int, ...], list[int]] = defaultdict(list)
        absent = month_of(4 * month) & ~pack(rules.deck)
        first = NUM_CARDS + month * _SPLITS
        for outcome in range(first, first + _SPLITS):
            packets = packets_of(outcome)
            if not sum(packets) & absent and not is_misdeal(rules.packed, *packets):
                splits[tuple(cards.bit_count() for cards in packets)].append(outcome)
        return splits

    def _find_chances(self, step: int, lacks: int, other: int, shape: _Shape) -> dict[int, float]:
        whole = self._completions(step, shape).item(lacks, other)
        chances: dict[int, float] = {}
        for (first, second, field), outcomes in self._splits[step].items():
            if first <= lacks and second <= other:
                after = self._completions(step + 1, _shape(*shape, field))
                if ways := after.item(lacks - first, other - second):
                    chances |= dict.fromkeys(outcomes, ways / whole)
        return dict(sorted(chances.items()))

    def _completions(self, step: int, shape: _Shape) -> NDArray[np.float64]:
        """In how many ways the later months complete a deal, by the cards that each hand lacks."""
        if (step, shape) in self._counts:
            return self._counts[step, shape]
        rules, size = self._rules, self._rules.hand_size + 1
        ways = np.zeros((size, size))
        if step == len(self.months):
            alike = sum((1 << cards) - 1 << 4 * month for month, cards in enumerate(shape))
            is_whole = sum(shape) == rules.field_size
            ways[0, 0] = is_whole and not is_misdeal(rules.packed, 0, 0, alike)
        elif sum(shape) <= rules.field_size:
            for (first, second, field), outcomes in self._splits[step].items():
                if max(first, second) < size:
                    after = self._completions(step + 1, _shape(*shape, field))
                    ways[first:, second:] += len(outcomes) * after[: size - first, : size - second]
        self._counts[step, shape] = ways
        return ways


def _shape(*months: int) -> _Shape:
    return tuple(sorted(filter(None, months)))


dealing_for = lru_cache(16)(Dealing)
