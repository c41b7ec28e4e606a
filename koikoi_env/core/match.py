"""A match: dealing each round, paying it out, and passing the deal on."""

from koikoi_env.arrays import Ints
from koikoi_env.core import options as opt
from koikoi_env.core import state as at
from koikoi_env.core.cardsets import has_four_of_a_month, is_four_pairs, lowest
from koikoi_env.core.jit import kernel
from koikoi_env.core.random_numbers import derive, random_below

BY_LOT = -1

# Labels for seeds derived from a match's seed. Rounds use their own numbers.
_FIRST_DEALER = 0
_NEXT_MATCH = -1


@kernel
def new_match(state: Ints, seed: int, dealer: int) -> None:
    """Seat the players. No card is dealt yet."""
    state[at.SEED] = seed
    state[at.DEALER] = derive(seed, _FIRST_DEALER) & 1 if dealer == BY_LOT else dealer
    state[at.ROUND] = state[at.SCORE] = state[at.SCORE + 1] = 0
    state[at.PAID] = state[at.PAID + 1] = 0
    state[at.PHASE] = at.ROUND_OVER


@kernel
def next_seed(state: Ints) -> int:
    """The seed of the match that follows this one in an environment."""
    return derive(state[at.SEED], _NEXT_MATCH)


@kernel
def deal_on(state: Ints, rules: Ints) -> None:
    """Deal until somebody has a move or the match is over: a lucky hand ends a round at once."""
    while state[at.PHASE] == at.ROUND_OVER:
        prepare_round(state, rules)
        open_round(state, rules)


@kernel
def prepare_round(state: Ints, rules: Ints) -> None:
    """Choose the next round's dealer, and shuffle by the seed and the round's number alone."""
    if state[at.PAID] and not rules[opt.DEAL_ALTERNATES]:
        state[at.DEALER] = state[at.PAID + 1] > 0
    elif state[at.ROUND] and rules[opt.DEAL_ALTERNATES] | rules[opt.DEAL_PASSES_AFTER_DRAW]:
        state[at.DEALER] ^= 1
    state[at.ROUND] += 1
    state[at.MONTH] = (rules[opt.FIRST_MONTH] + state[at.ROUND] - 2) % 12 + 1
    state[at.STREAM] = derive(state[at.SEED], state[at.ROUND])
    shuffle(state, rules)


@kernel
def shuffle(state: Ints, rules: Ints) -> None:
    deck = state[rules[opt.DECK_START] :]
    while True:
        cards = rules[opt.DECK]
        for end in range(len(deck)):
            place = random_below(state, at.STREAM, end + 1) & 63  # spares a test for negatives
            deck[end] = deck[place]
            deck[place] = lowest(cards)
            cards &= cards - 1
        hand, other_hand, field = _as_dealt(state, rules)
        if not is_misdeal(rules, hand, other_hand, field):
            return


@kernel
def _as_dealt(state: Ints, rules: Ints) -> tuple[int, int, int]:
    """Seat 0's hand, seat 1's, and the field."""
    deck, size = state[rules[opt.DECK_START] :], rules[opt.HAND_SIZE]
    return (
        _packet(deck, size),
        _packet(deck[size:], size),
        _packet(deck[2 * size :], rules[opt.FIELD_SIZE]),
    )


@kernel
def _packet(deck: Ints, size: int) -> int:
    cards = 0
    for place in range(at.MAX_HAND):  # A fixed count is unrolled.
        if place < size:
            cards |= 1 << deck[place]
    return cards


@kernel
def is_misdeal(rules: Ints, hand: int, other_hand: int, field: int) -> bool:
    if rules[opt.REDEAL_FOUR_PAIRS_ON_FIELD] and is_four_pairs(field):
        return True
    four_in_hand = has_four_of_a_month(hand) or has_four_of_a_month(other_hand)
    return has_four_of_a_month(field) or (four_in_hand and rules[opt.REDEAL_FOUR_IN_HAND] != 0)


@kernel
def is_lucky(rules: Ints, hand: int) -> bool:
    if not rules[opt.POINTS + opt.LUCKY_HAND]:
        return False
    return has_four_of_a_month(hand) or is_four_pairs(hand)


@kernel
def is_played_on(rules: Ints, dealt_hand: int) -> bool:
    """Whether a round is played with this hand, rather than paid at once or dealt again."""
    return not is_lucky(rules, dealt_hand) and not is_misdeal(rules, dealt_hand, 0, 0)


@kernel
def open_round(state: Ints, rules: Ints) -> None:
    """Lay out the deck, and pay a lucky hand."""
    for slot in range(at.PHASE, at.HAND):
        state[slot] = 0
    state[at.PHASE] = at.PLAYING
    state[at.PLAYER] = state[at.DEALER]
    state[at.PENDING] = at.NO_CARD
    state[at.HAND], state[at.HAND + 1], state[at.FIELD] = _as_dealt(state, rules)

    lucky_0, lucky_1 = is_lucky(rules, state[at.HAND]), is_lucky(rules, state[at.HAND + 1])
    if lucky_0 or lucky_1:
        paid = 0 if lucky_0 and lucky_1 else rules[opt.POINTS + opt.LUCKY_HAND]
        end_round(state, rules, int(lucky_1), paid)


@kernel
def end_round(state: Ints, rules: Ints, winner: int, paid: int) -> None:
    """Have the loser pay the winner. A payment of 0 is a draw."""
    state[at.PAID + winner] = paid
    state[at.PAID + 1 - winner] = -paid
    state[at.SCORE + winner] += paid
    state[at.SCORE + 1 - winner] -= paid
    broke = 0 < rules[opt.STARTING_POINTS] <= abs(state[at.SCORE])
    last = state[at.ROUND] == rules[opt.ROUNDS]
    state[at.PHASE] = at.MATCH_OVER if broke or last else at.ROUND_OVER
