"""`Deal`: where each card lies as a round starts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from koikoi_env.arrays import Ints
from koikoi_env.cards import CARDS
from koikoi_env.config.settings import whole_number
from koikoi_env.core import state as at
from koikoi_env.core.cardsets import NUM_CARDS, pack
from koikoi_env.core.match import is_misdeal
from koikoi_env.errors import KoiKoiError, shown
from koikoi_env.game.rules import Rules


@dataclass(frozen=True, init=False)
class Deal:
    """The cards as a round starts, as ids, and the seat of its `dealer`, who moves first.

    `hands` is by seat, `field` is face up, and `stock` is in drawing order. Hands and field are
    kept sorted, so two deals are equal when they play alike.
    """

    dealer: int
    hands: tuple[tuple[int, ...], tuple[int, ...]]
    field: tuple[int, ...]
    stock: tuple[int, ...]

    def __init__(
        self,
        dealer: int,
        hands: Sequence[Iterable[int]],
        field: Iterable[int],
        stock: Iterable[int],
    ) -> None:
        if not hasattr(hands, "__len__") or len(hands) != 2:
            raise KoiKoiError(f"hands must be two lists of cards, not {shown(hands)}")
        first = _cards("a hand", hands[0], 1, at.MAX_HAND)
        second = _cards("a hand", hands[1], 1, at.MAX_HAND)
        if len(first) != len(second):
            raise KoiKoiError(
                f"a hand must have as many cards as the other, not {len(first)} and {len(second)}"
            )
        parts = {
            "dealer": whole_number("dealer", dealer, 0, 1),
            "hands": (tuple(sorted(first)), tuple(sorted(second))),
            "field": tuple(sorted(_cards("the field", field, 0, at.MAX_HAND))),
            "stock": _cards("the stock", stock, 2 * len(first), NUM_CARDS),
        }
        vars(self).update(parts)
        if len(set(self.deck)) < len(self.deck):
            [(card, _)] = Counter(self.deck).most_common(1)
            raise KoiKoiError(f"card {card} ({CARDS[card]}) is dealt more than once")

    @property
    def deck(self) -> tuple[int, ...]:
        """Every card: the hands by seat, the field, then the stock."""
        return (*self.hands[0], *self.hands[1], *self.field, *self.stock)


def deal_of(state: Ints, rules: Rules) -> Deal:
    """The deal of the round that a state is in."""
    deck, size = state[-len(rules.deck) :].tolist(), rules.hand_size
    stock_start = 2 * size + rules.field_size
    hands = deck[:size], deck[size : 2 * size]
    return Deal(int(state[at.DEALER]), hands, deck[2 * size : stock_start], deck[stock_start:])


def misfit(deal: Deal, rules: Rules) -> str | None:
    """Why these rules cannot have dealt so, if they cannot."""
    if len(deal.hands[0]) != rules.hand_size:
        return f"has hands of {len(deal.hands[0])} cards, but these rules deal {rules.hand_size}"
    if len(deal.field) != rules.field_size:
        return f"has a field of {len(deal.field)} cards, but these rules deal {rules.field_size}"
    if strangers := set(deal.deck).difference(rules.deck):
        return f"has {CARDS[min(strangers)]}, which is not in the deck of these rules"
    if missing := set(rules.deck).difference(deal.deck):
        return f"lacks {CARDS[min(missing)]}: its stock must hold the rest of the deck"
    if is_misdeal(rules.packed, *map(pack, (*deal.hands, deal.field))):
        pairs = ", or four pairs on the field" * rules.redeal_four_pairs_on_field
        return f"puts all four cards of a month together{pairs}, which these rules deal again"
    return None


def _cards(place: str, cards: Iterable[int], fewest: int, most: int) -> tuple[int, ...]:
    if isinstance(cards, str) or not isinstance(cards, Iterable):
        raise KoiKoiError(f"{place} must be a list of card ids, not {shown(cards)}")
    ids = tuple(
        card
        if type(card) is int and 0 <= card < NUM_CARDS
        else whole_number(f"a card in {place}", card, 0, NUM_CARDS - 1)
        for card in cards
    )
    if not fewest <= len(ids) <= most:
        raise KoiKoiError(f"{place} must have {fewest} to {most} cards, not {len(ids)}")
    return ids
