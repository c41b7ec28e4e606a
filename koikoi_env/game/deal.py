"""`Deal`: where each card lies as a round starts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from koikoi_env.arrays import Ints
from koikoi_env.cards import CARDS
from koikoi_env.config.settings import whole_number
from koikoi_env.core import state as at
from koikoi_env.core.cardsets import NUM_CARDS
from koikoi_env.errors import KoiKoiError, shown


@dataclass(frozen=True, init=False)
class Deal:
    """A round's dealer and cards. `hands` is by seat, and `stock` is in drawing order.

    Hands and field are kept sorted, so two deals are equal when they play alike.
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
        parts = {
            "dealer": whole_number("dealer", dealer, 0, 1),
            "hands": tuple(tuple(sorted(_cards("a hand", hand, at.HAND_SIZE))) for hand in hands),
            "field": tuple(sorted(_cards("the field", field, at.HAND_SIZE))),
            "stock": _cards("the stock", stock, NUM_CARDS - 3 * at.HAND_SIZE),
        }
        vars(self).update(parts)
        if len(set(self.deck)) < NUM_CARDS:
            [(card, _)] = Counter(self.deck).most_common(1)
            raise KoiKoiError(f"card {card} ({CARDS[card]}) is dealt more than once")

    @property
    def deck(self) -> tuple[int, ...]:
        """All 48 cards: the hands by seat, the field, then the stock."""
        return (*self.hands[0], *self.hands[1], *self.field, *self.stock)


def deal_of(state: Ints) -> Deal:
    """The deal of the round that a state is in."""
    first, second, field = state[at.DECK : at.STOCK].reshape(3, -1).tolist()
    return Deal(int(state[at.DEALER]), (first, second), field, state[at.STOCK :].tolist())


def _cards(place: str, cards: Iterable[int], size: int) -> tuple[int, ...]:
    if isinstance(cards, str) or not isinstance(cards, Iterable):
        raise KoiKoiError(f"{place} must be a list of card ids, not {shown(cards)}")
    ids = tuple(
        card
        if type(card) is int and 0 <= card < NUM_CARDS
        else whole_number(f"a card in {place}", card, 0, NUM_CARDS - 1)
        for card in cards
    )
    if len(ids) != size:
        raise KoiKoiError(f"{place} must have {size} cards, not {len(ids)}")
    return ids
