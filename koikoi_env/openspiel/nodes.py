"""`Node`: a point of the game tree. The core's kernels take every step from one to the next."""

import random
from typing import NamedTuple

import numpy as np

from koikoi_env.arrays import Ints
from koikoi_env.core import match, turns, worlds
from koikoi_env.core import options as opt
from koikoi_env.core import state as at
from koikoi_env.core.cardsets import pack, unpack
from koikoi_env.errors import IllegalMoveError
from koikoi_env.game.actions import checked_action
from koikoi_env.game.rules import Rules
from koikoi_env.game.view import View, view_of
from koikoi_env.openspiel.dealing import Packets, dealing_for, packets_of

# What a node waits for, if not for seat 0 or seat 1.
DEAL, DRAW, NOTHING = 2, 3, 4


class Node(NamedTuple):
    """It never changes, so states share it. The stock has no order: each draw is by chance."""

    rules: Rules
    packed: Ints  # a state of the core, whose round is laid out only once it is all dealt
    waits_for: int = DEAL
    choices: int = 0  # the set of legal actions, or of the cards that can be drawn
    dealt: Packets = Packets()
    months_dealt: int = 0
    events: tuple[int, ...] = ()  # the round's actions and draws, which both seats saw
    earlier: tuple["Node", ...] = ()  # the ends of the earlier rounds

    def __deepcopy__(self, _memo: object) -> "Node":
        return self

    def chances(self) -> dict[int, float]:
        if self.waits_for == DEAL:
            return dealing_for(self.rules).chances(self.months_dealt, self.dealt)
        if self.waits_for == DRAW:
            return dict.fromkeys(unpack(self.choices), 1 / self.choices.bit_count())
        return {}

    def child(self, action: int) -> "Node":
        if self.waits_for in (DEAL, DRAW) and action not in self.chances():
            raise IllegalMoveError(f"{action} is not one of this node's chance outcomes")
        if self.waits_for == DEAL:
            return self._after_dealing(packets_of(action))
        packed, events = self.packed.copy(), (*self.events, action)
        if self.waits_for == DRAW:
            _draw(packed, self.rules, action)
            return self._at(packed, events)
        checked_action(action, self.choices)
        if packed.item(at.PHASE) == at.MATCH_OVER:
            return self._replace(waits_for=NOTHING, choices=0, events=events)
        if packed.item(at.PHASE) in (at.DECIDING, at.PICKING_FOR_DRAWN):
            turns.play(packed, self.rules.packed, action)
        elif turns.place_card(packed, action):
            stock = worlds.unseen_cards(packed, self.rules.packed, 0) & ~packed.item(at.HAND + 1)
            if stock.bit_count() > 1:
                packed[at.PHASE] = at.PLAYING  # No card waits for a pick any more.
                return Node(self.rules, packed, DRAW, stock, self.dealt, 0, events, self.earlier)
            _draw(packed, self.rules, *unpack(stock))
        return self._at(packed, events)

    def view(self, seat: int) -> View:
        return view_of(self.packed, self.rules, seat)

    def start(self) -> "Node":
        """The node before this round is dealt. It recalls no earlier round."""
        packed = np.zeros(at.STATE_SIZE, np.int64)
        packed[: at.PHASE] = self.packed[: at.PHASE]
        packed[at.SCORE : at.SCORE + 2] -= self.packed[at.PAID : at.PAID + 2]
        return Node(self.rules, packed)

    def dealt_otherwise(self, seat: int, rng: random.Random) -> Packets:
        """A deal of this round, drawn uniformly from those that the seat cannot tell from it."""
        rules, other = self.rules.packed, 1 - seat
        unseen = unpack(worlds.unseen_cards(self.packed, rules, seat))
        size = worlds.hand_size(self.packed, rules, other)
        was_lucky = match.is_lucky(rules, self.dealt[other])  # The payment shows it.
        packets = list(self.dealt)
        while True:
            held = pack(rng.sample(unseen, size))
            packets[other] = hand = held | self.packed.item(at.PLAYED + other)
            if match.is_lucky(rules, hand) == was_lucky and not match.is_misdeal(rules, *packets):
                return Packets(*packets)

    def _after_dealing(self, more: Packets) -> "Node":
        rules, dealt = self.rules, self.dealt.joined(more)
        node = self._replace(dealt=dealt, months_dealt=self.months_dealt + 1)
        # Even if every card is out: a shorter deal would show that the last months are in no hand.
        if node.months_dealt < len(dealing_for(rules).months):
            return node
        packed, start = self.packed.copy(), rules.packed.item(opt.DECK_START)
        cards = [card for packet in dealt for card in unpack(packet)]
        packed[start : start + len(cards)] = cards
        match.open_round(packed, rules.packed)
        return node._at(packed, ())

    def _at(self, packed: Ints, events: tuple[int, ...]) -> "Node":
        """The node of this round at which `packed` has come to rest, or the next round's first."""
        legal = turns.legal_actions(packed)
        waits_for = packed.item(at.PLAYER) if legal else NOTHING
        node = Node(self.rules, packed, waits_for, legal, self.dealt, 0, events, self.earlier)
        if packed.item(at.PHASE) == at.MATCH_OVER and not any(
            each.events for each in (node, *self.earlier)
        ):  # Lucky hands settled it, and OpenSpiel's environment needs a step in every episode.
            return node._replace(waits_for=0, choices=1 << at.STOP)
        if packed.item(at.PHASE) != at.ROUND_OVER:
            return node
        packed = packed.copy()
        match.prepare_round(packed, self.rules.packed)  # Its shuffle is overwritten.
        return Node(self.rules, packed, earlier=(*self.earlier, node))


def first_node(rules: Rules) -> Node:
    packed = np.zeros(at.STATE_SIZE, np.int64)
    match.new_match(packed, 0, 0)
    match.prepare_round(packed, rules.packed)
    return Node(rules, packed)


def outcomes_of(rules: Rules, deal: Packets) -> list[int]:
    """The chance outcomes that make a deal."""
    dealing = dealing_for(rules)
    return [dealing.outcome(step, deal) for step in range(len(dealing.months))]


def _draw(packed: Ints, rules: Rules, card: int) -> None:
    packed[rules.packed.item(opt.STOCK_START) + packed.item(at.TURN)] = card
    turns.draw(packed, rules.packed)
