"""Every way to deal a round, and a quick estimate of how large a tree grows from them."""

import math
import random
from array import array
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from koikoi_env import Game, Phase, Rules
from koikoi_env.arrays import Ints

Twins = tuple[tuple[int, ...], ...]
_PROBES = 200


class Deals(NamedTuple):
    """A row of `cards` is the dealer's hand, the other, and the field.

    It stands for `ways` deals that differ only by twins.
    """

    cards: Ints
    ways: Ints


def all_deals(rules: Rules, twins: Twins) -> Deals:
    cards, ways = array("q"), array("q")  # There can be millions.
    for hand, hand_ways, left in _packets(twins, rules.hand_size):
        for other, other_ways, rest in _packets(left, rules.hand_size):
            for field, field_ways, _ in _packets(rest, rules.field_size):
                cards.extend(hand + other + field)
                ways.append(hand_ways * other_ways * field_ways)
    return Deals(np.array(cards, np.int64).reshape(len(ways), -1), np.array(ways, np.int64))


def _packets(twins: Twins, size: int) -> Iterator[tuple[tuple[int, ...], int, Twins]]:
    """Each choice of cards that takes the first of any twins, its ways, and what is left."""
    if not size:
        yield (), 1, twins
        return
    for place, group in enumerate(twins):
        for taken in range(1, min(size, len(group)) + 1):
            for cards, ways, left in _packets(twins[place + 1 :], size - taken):
                ways *= math.comb(len(group), taken)
                yield group[:taken] + cards, ways, (*twins[:place], group[taken:], *left)


class Size(NamedTuple):
    information_sets: float
    endings: float


@lru_cache(maxsize=8)
def estimated_size(rules: Rules, twins: Twins) -> Size:
    """Knuth's (1975) estimate: follow random games, and multiply the branches met on the way."""
    rng, sets, endings = random.Random(0), 0.0, 0.0
    kind = {card: group for group in twins for card in group}
    for seed in range(_PROBES):
        game = Game(rules, seed)
        deal = (game.current_round or game.history[0]).deal
        # How many deals, and later games, there would be if all branched as this one does.
        games = _choices(deal.hands[0], deal.deck, kind)
        games *= _choices(deal.hands[1], deal.deck[rules.hand_size :], kind)
        games *= _choices(deal.field, deal.deck[2 * rules.hand_size :], kind)
        drawn = 0
        while not game.over:
            view, legal = game.view(game.player), game.legal_actions()
            branches = len({kind.get(action, action) for action in legal})
            if branches > 1:
                other_hand = game.view(1 - game.player).hand
                sets += games / _choices(other_hand, view.unseen, kind)
            game.play(rng.choice(legal))
            games *= branches
            if view.phase is Phase.PLAY:
                games *= _choices(deal.stock[drawn : drawn + 1], deal.stock[drawn:], kind)
                drawn += 1
        endings += games
    return Size(sets / _PROBES, endings / _PROBES)


def _choices(
    taken: tuple[int, ...], among: tuple[int, ...], kind: dict[int, tuple[int, ...]]
) -> float:
    """One over the chance of taking such cards."""
    available, counts = Counter(map(kind.get, among)), Counter(map(kind.get, taken))
    ways = math.prod(math.comb(available[group], number) for group, number in counts.items())
    return math.comb(len(among), len(taken)) / ways
