"""Hidden information: cutting a game down to one seat's view, and growing a view into a game."""

from koikoi_env.arrays import Ints
from koikoi_env.core import options as opt
from koikoi_env.core import state as at
from koikoi_env.core.cardsets import count, lowest
from koikoi_env.core.jit import kernel
from koikoi_env.core.match import is_played_on
from koikoi_env.core.random_numbers import derive, random_below
from koikoi_env.core.turns import draw, legal_actions, place_card

_DECK_END = at.STATE_SIZE


@kernel
def copy_state(source: Ints, target: Ints) -> None:
    """Fill `target`, a state or a view, from the front of `source`."""
    for slot in range(len(target)):
        target[slot] = source[slot]


@kernel
def conceal(state: Ints, seat: int, view: Ints) -> None:
    copy_state(state, view)
    view[at.HAND + 1 - seat] = 0
    view[at.SEAT] = seat


@kernel
def seat_actions(view: Ints, seat: int) -> int:
    """The legal actions on the seat's turn, and none off it: the player's actions are its hand."""
    return legal_actions(view) if view[at.PLAYER] == seat else 0


@kernel
def unseen_cards(view: Ints, rules: Ints, seat: int) -> int:
    """The opponent's hand and the stock, together."""
    seen: int = view[at.HAND + seat] | view[at.FIELD] | view[at.PILE] | view[at.PILE + 1]
    if view[at.PENDING] != at.NO_CARD:
        seen |= 1 << view[at.PENDING]
    return int(rules[opt.DECK] & ~seen)


@kernel
def hand_size(view: Ints, rules: Ints, seat: int) -> int:
    return int(rules[opt.HAND_SIZE] - count(view[at.PLAYED + seat]))


@kernel
def sample_world(view: Ints, rules: Ints, streams: Ints, slot: int, world: Ints) -> None:
    """Fill `world` with a game drawn uniformly from those that agree with a view of a live round.

    Only the undrawn part of the deck is filled in, which is all that play reads.
    """
    copy_state(view, world[: at.VIEW_SIZE])
    seat = view[at.SEAT]
    unseen = unseen_cards(view, rules, seat)
    first = _DECK_END - count(unseen)
    played = view[at.PLAYED + 1 - seat]
    while True:
        left = unseen
        for end in range(first, _DECK_END):
            place = first + random_below(streams, slot, end - first + 1)
            world[end] = world[place]
            world[place] = lowest(left)
            left &= left - 1
        hand = 0
        for place in range(first, first + hand_size(view, rules, 1 - seat)):
            hand |= 1 << world[place]
        if is_played_on(rules, hand | played):
            break
    world[at.HAND + 1 - seat] = hand
    world[at.SEED] = derive(streams[slot], 0)


@kernel
def list_draws(state: Ints, rules: Ints, action: int, skipped: int, outcomes: Ints) -> int:
    """Fill `outcomes` with the game after an action and its draw, and return how many there are.

    The first has the card that is really drawn. The others have the cards below it, going round
    the stock from `skipped` cards down. An action that draws no card has no outcomes.
    """
    real = outcomes[0]
    copy_state(state, real)
    if state[at.PHASE] > at.PICKING_FOR_PLAYED or not place_card(real, action):
        return 0
    top = rules[opt.STOCK_START] + state[at.TURN]
    below = _DECK_END - top - 1
    listed: int = min(len(outcomes), 1 + below)
    for other in range(1, listed):
        outcome, place = outcomes[other], top + 1 + (skipped + other - 1) % below
        copy_state(real, outcome)
        outcome[top], outcome[place] = state[place], state[top]
    for number in range(listed):
        draw(outcomes[number], rules)
    return listed
