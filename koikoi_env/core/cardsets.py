"""Sets of cards, or of actions, as the bits of one int64: bit n stands for card or action n."""

from collections.abc import Iterable

from koikoi_env.cards import CARDS
from koikoi_env.cards.card_lists import KINDS
from koikoi_env.cards.typed_names import cards_named
from koikoi_env.cards.yaku_rows import BUILT_IN
from koikoi_env.core.intrinsics import population_count, trailing_zeros
from koikoi_env.core.jit import kernel


def pack(cards: Iterable[int]) -> int:
    return sum(1 << card for card in {int(card) for card in cards})


def unpack(bits: int) -> tuple[int, ...]:
    cards = []
    while bits:
        cards.append((bits & -bits).bit_length() - 1)
        bits &= bits - 1
    return tuple(cards)


def _made_of(yaku: str) -> int:
    return pack(BUILT_IN[yaku]["cards"])


NUM_CARDS = len(CARDS)
FIRST_OF_EACH_MONTH = pack(range(0, NUM_CARDS, 4))

# The groups that observations and networks follow, whatever the yaku table in force says.
BRIGHTS, ANIMALS, RIBBONS, CHAFF = map(pack, KINDS.values())
RAIN_MAN, SAKE_CUP = pack(cards_named("rain man")), pack(cards_named("sake cup"))
DRY_BRIGHTS = _made_of("four_brights")
RED_RIBBONS, BLUE_RIBBONS = _made_of("red_ribbons"), _made_of("blue_ribbons")
BOAR_DEER_BUTTERFLY, BIRDS = _made_of("boar_deer_butterfly"), _made_of("birds")
FLOWER_VIEWING, MOON_VIEWING = _made_of("flower_viewing"), _made_of("moon_viewing")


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
def months_with(cards: int, least: int) -> int:
    """Every card of the months in which `cards` has at least so many."""
    pairs = cards - (cards >> 1 & FIRST_OF_EACH_MONTH * 0b0101)
    counts = (pairs & FIRST_OF_EACH_MONTH * 0b11) + (pairs >> 2 & FIRST_OF_EACH_MONTH * 0b11)
    # Each month's count is in its own four bits, and is raised so that enough sets the highest.
    raised = counts + FIRST_OF_EACH_MONTH * (8 - min(max(least, 0), 8))
    return (raised >> 3 & FIRST_OF_EACH_MONTH) * 0b1111


@kernel
def has_four_of_a_month(cards: int) -> bool:
    return cards & cards >> 1 & cards >> 2 & cards >> 3 & FIRST_OF_EACH_MONTH != 0


@kernel
def is_four_pairs(cards: int) -> bool:
    odd_months = (cards ^ cards >> 1 ^ cards >> 2 ^ cards >> 3) & FIRST_OF_EACH_MONTH
    return not odd_months and count(months_of(cards)) == 16 and count(cards) == 8
