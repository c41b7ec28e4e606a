"""The yaku table in force: the built-in rows, changed by the options, then by a file's own rows."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

from koikoi_env.cards import CARDS, Names
from koikoi_env.cards.card_lists import KINDS
from koikoi_env.cards.yaku_rows import BUILT_IN, CARD_FIELDS, Row, checked_row
from koikoi_env.core import cardsets as sets
from koikoi_env.core.options import MAX_YAKU
from koikoi_env.errors import KoiKoiError, shown, unknown
from koikoi_env.game.options import Options

BRIGHT_YAKU = ("five_brights", *BUILT_IN["five_brights"]["replaces"])
_VIEWINGS = BUILT_IN["drinking_party"]["replaces"]
_RIBBON_SETS = ("red_ribbons", "blue_ribbons")
_PAYMENTS = {
    "dealer_privilege": "paid to the dealer when the hands run out",
    "lucky_hand": "a dealt hand with four of a month, or four pairs",
}


@dataclasses.dataclass(frozen=True)
class Yaku:
    """A scoring combination: a row of `Rules.yaku_table`. docs/rules.md explains the fields."""

    key: str
    name: Names
    points: int
    cards: tuple[int, ...] = ()
    needed: int = 0
    requires: tuple[int, ...] = ()
    each_more: int = 0
    more_from: tuple[int, ...] = ()
    spoiled_by: tuple[int, ...] = ()
    replaces: tuple[str, ...] = ()
    needs_another: bool = False
    month_only: bool = False
    points_after_call: int = 0  # if above 0, in place of `points` once its owner has called
    grows_with: tuple[str, ...] = ()  # yaku with which it counts its further cards only once

    @property
    def description(self) -> str:
        """What makes it and adds to it, in English."""
        if not self.cards:
            return _PAYMENTS[self.key]
        if self.needed == len(self.cards):
            parts = [_cards_in_words(self.cards, f"all {self.needed}", "")]
        else:
            parts = [_cards_in_words(self.cards, str(self.needed), f"{self.needed} of ")]
        parts[0] += " of the round's month" * self.month_only
        if self.requires:
            parts.append(f"among them {_listed(self.requires)}")
        if self.each_more and self.more_from:
            more = tuple(sorted({*self.cards, *self.more_from}))
            parts.append(f"+{self.each_more} for each more of {_cards_in_words(more, 'the', '')}")
        elif self.each_more and self.needed < len(self.cards):
            parts.append(f"+{self.each_more} for each more")
        if self.points_after_call:
            parts.append(f"worth {self.points_after_call} once its owner has called")
        if self.spoiled_by:
            parts.append(f"spoiled by {_listed(self.spoiled_by, 'or')}")
        if self.needs_another:
            parts.append("only beside another yaku")
        return "; ".join(parts)


def _cards_in_words(cards: tuple[int, ...], before_kind: str, before_list: str) -> str:
    if len(cards) == len(CARDS):
        return f"{before_kind} cards"
    for word, kind in KINDS.items():
        if set(kind) <= set(cards):
            others = tuple(card for card in cards if card not in kind)
            return f"{before_kind} {word}" + (f", counting {_listed(others)}" if others else "")
    return before_list + _listed(cards)


def _listed(cards: tuple[int, ...], joint: str = "and") -> str:
    *others, last = (
        str(CARDS[card]) if card in KINDS["chaff"] else CARDS[card].name.en for card in cards
    )
    return f"{', '.join(others)} {joint} {last}" if others else last


class OwnRows(Mapping[str, Row]):
    """The rows that some rules add or change, checked and read-only."""

    def __init__(self, table: object) -> None:
        if not isinstance(table, Mapping):
            raise KoiKoiError(f"yaku must be a table of rows, as in [yaku.KEY], not {shown(table)}")
        if len({*BUILT_IN, *table}) > MAX_YAKU:
            raise KoiKoiError(
                f"there can be at most {MAX_YAKU} yaku: {len(BUILT_IN)} built in and "
                f"{MAX_YAKU - len(BUILT_IN)} of your own, not {len(table.keys() - BUILT_IN)}"
            )
        rows = {key: checked_row(str(key), table[key]) for key in sorted(table, key=str)}
        self._rows = {key: row for key, row in rows.items() if row or key not in BUILT_IN}

    def __getitem__(self, key: str) -> Row:
        """A row as plain data."""
        return {field: _plain(field, value) for field, value in self._rows[key].items()}

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __repr__(self) -> str:
        return repr(dict(self))


def _plain(field: str, value: Any) -> Any:
    if field == "name":
        return dict(value)
    return list(value) if isinstance(value, tuple) else value


def yaku_table(
    options: Options, own_rows: Mapping[str, Mapping[str, Any]], points: Mapping[str, int]
) -> tuple[Yaku, ...]:
    rows = {key: dict(row) for key, row in BUILT_IN.items()}
    _apply_options(rows, options, points)
    for key, changes in own_rows.items():
        if key in _PAYMENTS and changes.keys() - {"name"}:
            raise KoiKoiError(
                f"yaku.{key} is made by no cards: only its name and points can be set"
            )
        row = rows.setdefault(key, {"name": {}})
        row |= {**changes, "name": dict(row["name"]) | changes.get("name", {})}
    table = tuple(_yaku(key, row, points[key]) for key, row in rows.items())
    for yaku in table:
        _check(yaku, [other.key for other in table if other.cards])
    return table


def _apply_options(rows: dict[str, Row], options: Options, points: Mapping[str, int]) -> None:
    # Of the bright yaku the most valuable counts, whichever the points make that.
    ranked = sorted(BRIGHT_YAKU, key=lambda key: (-points[key], list(rows).index(key)))
    for rank, key in enumerate(ranked, 1):
        rows[key]["replaces"] = ranked[rank:]
    if not options.rain_man_in_three_brights:
        rows["three_brights"]["cards"] = rows["four_brights"]["cards"]
    if options.sake_cup == "chaff":
        rows["chaff"]["cards"] += sets.unpack(sets.SAKE_CUP)
    if options.rain_voids_viewing:
        for key in (*_VIEWINGS, "drinking_party"):
            rows[key]["spoiled_by"] = sets.unpack(sets.RAIN_MAN)
    for key in _VIEWINGS:
        rows[key]["points_after_call"] = options.viewing_after_call
    if options.animal_set_grows:
        rows["boar_deer_butterfly"] |= _growing_in_place_of("animals")
    if options.ribbon_sets_grow:
        for key in _RIBBON_SETS:
            rows[key] |= _growing_in_place_of("ribbons") | {"grows_with": _RIBBON_SETS}


def _growing_in_place_of(key: str) -> Row:
    return {"each_more": 1, "more_from": BUILT_IN[key]["cards"], "replaces": [key]}


def _yaku(key: str, row: Row, points: int) -> Yaku:
    given = dict(row["name"])
    fallback = next(iter(given.values()), key.replace("_", " "))
    fields: Row = {"needed": len(row.get("cards", ()))} | row
    fields["name"] = Names(*(given.get(language, fallback) for language in Names._fields))
    fields |= {field: tuple(sorted(row.get(field, ()))) for field in (*CARD_FIELDS, "replaces")}
    return Yaku(key=key, points=points, **fields)


def _check(yaku: Yaku, replaceable: list[str]) -> None:
    place = f"yaku.{yaku.key}"
    if not yaku.cards and yaku.key not in _PAYMENTS:
        raise KoiKoiError(f"{place} has no cards: give the list of those that make it")
    months = [CARDS[card].month for card in yaku.cards]
    most = max(map(months.count, months)) if yaku.month_only else len(yaku.cards)
    if yaku.needed > most:
        raise KoiKoiError(f"{place}.needed is {yaku.needed}, but only {most} cards can make it")
    if not set(yaku.requires) <= set(yaku.cards):
        raise KoiKoiError(f"{place}.requires names a card that is not among its cards")
    if len(yaku.requires) > yaku.needed:
        raise KoiKoiError(f"{place}.needed is {yaku.needed}, but it requires {len(yaku.requires)}")
    spoilers = set(yaku.spoiled_by)
    if spoilers & set(yaku.requires) or len(set(yaku.cards) - spoilers) < yaku.needed:
        raise KoiKoiError(f"{place} can never be made: it is spoiled by a card that it needs")
    if yaku.key in yaku.replaces:
        raise KoiKoiError(f"{place} replaces itself, and so would never score")
    for key in yaku.replaces:
        if key not in replaceable:
            raise unknown(f"yaku in {place}.replaces", key, replaceable)
