"""Lists of cards as people give them: ids, codes, names, and whole kinds such as "ribbons"."""

from collections import Counter
from collections.abc import Iterable

from koikoi_env.cards.catalogue import CARDS, Kind
from koikoi_env.cards.typed_names import cards_named, split_names
from koikoi_env.config.settings import normal, whole_number
from koikoi_env.errors import KoiKoiError, prefixed, shown

KIND_WORDS = dict(zip(Kind, ("brights", "animals", "ribbons", "chaff"), strict=True))
KINDS = {
    word: tuple(card.id for card in CARDS if card.kind is kind) for kind, word in KIND_WORDS.items()
}


def card_list(key: str, value: object, *, any_chaff: bool = False) -> tuple[int, ...]:
    """Sorted ids, each given once.

    The chaff of a month share a name. It must be given for all of them, unless `any_chaff` will do.
    """
    with prefixed(key):
        cards: list[int] = []
        shared_names: Counter[tuple[int, ...]] = Counter()
        for item in _items(value):
            if not isinstance(item, str) or item.isdecimal():
                cards.append(whole_number("a card", item, 0, len(CARDS) - 1))
            elif normal(item) in KINDS:
                cards += KINDS[normal(item)]
            else:
                shared_names[cards_named(item)] += 1
        for named, times in sorted(shared_names.items(), key=lambda entry: len(entry[0])):
            cards += _chosen(named, times, cards, any_chaff)
        if repeated := [card for card, times in Counter(cards).items() if times > 1]:
            raise KoiKoiError(f"{CARDS[repeated[0]]} is given twice")
    return tuple(sorted(cards))


def _items(value: object) -> list[object]:
    if isinstance(value, str):  # From a command line, perhaps typed as in a file.
        value = [value.translate(dict.fromkeys(map(ord, "[]\"'")))]
    if not isinstance(value, Iterable) or isinstance(value, bytes | dict):
        raise KoiKoiError(f"expected a list of cards, not {shown(value)}")
    items: list[object] = []
    for item in value:
        is_code = isinstance(item, float) and not item.is_integer()  # 8.1 without its quotes
        items += split_names(str(item)) if is_code or isinstance(item, str) else [item]
        if len(items) > 2 * len(CARDS):
            raise KoiKoiError(f"there are only {len(CARDS)} cards")
    return items


def _chosen(named: tuple[int, ...], times: int, taken: list[int], any_chaff: bool) -> list[int]:
    free = [card for card in named if card not in taken]
    if times > len(free):
        return [*free, named[0]]  # which is then reported as given twice
    if times < len(free) and not any_chaff:
        codes = " and ".join(CARDS[card].code for card in free)
        raise KoiKoiError(f"{CARDS[free[0]].name.en} is the name of {codes}: say which by code")
    return free[:times]
