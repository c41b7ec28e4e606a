"""Sets of cards, or of actions, as the bits of one int64: bit n stands for card or action n."""

from collections.abc import Iterable

from numba.cpython.unsafe.numbers import trailing_zeros

from koikoi_env.cards import CARDS, Kind
from koikoi_env.core.intrinsics import population_count
from koikoi_env.core.jit import kernel


def pack(cards: Iterable[int]) -> int:
    return sum(1 << card for card in {int(card) for card in cards})


def unpack(bits: int) -> tuple[int, ...]:
    cards = []
    while bits:
        cards.append((bits & -bits).bit_length() - 1)
        bits &= bits - 1
    return tuple(cards)


def _named(*names: str) -> int:
    ids = {card.name.en: card.id for card in CARDS}
    return pack(ids[name] for name in names)


NUM_CARDS = len(CARDS)
ALL_CARDS = (1 << NUM_CARDS) - 1
FIRST_OF_EACH_MONTH = pack(range(0, NUM_CARDS, 4))

BRIGHTS, ANIMALS, RIBBONS, CHAFF = (
    pack(card.id for card in CARDS if card.kind is kind) for kind in Kind
)
RAIN_MAN = _named("rain man")
SAKE_CUP = _named("sake cup")
DRY_BRIGHTS = BRIGHTS & ~RAIN_MAN
RED_RIBBONS = _named("pine red ribbon", "plum red ribbon", "cherry red ribbon")
BLUE_RIBBONS = _named("peony blue ribbon", "chrysanthemum blue ribbon", "maple blue ribbon")
BOAR_DEER_BUTTERFLY = _named("boar", "deer", "butterflies")
BIRDS = _named("warbler", "cuckoo", "geese")
FLOWER_VIEWING = _named("curtain", "sake cup")
MOON_VIEWING = _named("moon", "sake cup")


@kernel
def count(bits: int) -> int:
    members: int = population_count(bits)
    return members


@kernel
def lowest(bits: int) -> int:
    """The lowest member. `bits &= bits - 1` removes it, which is how kernels walk a set."""
    member: int = trailing_zeros(bits)
    return member


@kernel
def month_of(card: int) -> int:
    """The four cards of this card's month."""
    return 0b1111 << (card & ~3)


@kernel
def whole_month(month: int) -> int:
    """The four cards of month 1 to 12."""
    return month_of(4 * (month - 1))


@kernel
def months_of(cards: int) -> int:
    """Every card that shares a month with one of `cards`."""
    return ((cards | cards >> 1 | cards >> 2 | cards >> 3) & FIRST_OF_EACH_MONTH) * 0b1111


@kernel
def has_four_of_a_month(cards: int) -> bool:
    return cards & cards >> 1 & cards >> 2 & cards >> 3 & FIRST_OF_EACH_MONTH != 0
