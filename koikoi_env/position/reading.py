"""The position file: its keys, and its card names turned into cards."""

from collections.abc import Mapping
from typing import Any

from koikoi_env.cards import CARDS
from koikoi_env.cards.typed_names import cards_named, split_names
from koikoi_env.config import settings, toml_files
from koikoi_env.config.files import PathLike, user_path
from koikoi_env.config.settings import whole_number
from koikoi_env.core import state as at
from koikoi_env.core.cardsets import pack
from koikoi_env.errors import KoiKoiError, prefixed, shown
from koikoi_env.game.rules import Rules, RulesLike
from koikoi_env.game.view import View
from koikoi_env.position.checks import check, own_total
from koikoi_env.position.position import OPPONENT, YOU, Position

_PLACES = ("hand", "field", "pile", "opponent_pile", "played", "drawn")
_KEYS = (
    *_PLACES, "decide", "calls", "opponent_calls", "opponent_discarded", "total_before",
    "dealer", "round", "score", "rules",
)  # fmt: skip
_QUESTIONS = {"played": at.PICKING_FOR_PLAYED, "drawn": at.PICKING_FOR_DRAWN, "decide": at.DECIDING}
_DEALERS = {"me": YOU, "you": YOU, "opponent": OPPONENT}
_MOST_POINTS = 10**12


def read_position(path: PathLike, rules: "RulesLike | None" = None, /, **overrides: Any) -> View:
    """The view of the player in a position file, whose form docs/review.md describes.

    `rules` replaces the file's rules, and `overrides` change single options.
    """
    table = toml_files.read_toml(path)
    with prefixed(path):
        if isinstance(table.get("rules"), str):
            beside = user_path(path).parent / table["rules"]
            if table["rules"].lower().endswith(".toml") and beside.is_file():
                table["rules"] = beside
        table["rules"] = Rules.load(rules or table.get("rules", "standard"), **overrides)
        return view_from_table(table)


def view_from_table(table: Mapping[str, Any]) -> View:
    """Seat 0's view of a position given by the keys of a file. An impossible one is refused."""
    settings.check_keys(table, _KEYS)
    for key in ("hand", "field"):
        if key not in table:
            raise KoiKoiError(f"{key} is missing: a position needs at least hand and field")
    rules = Rules.load(table.get("rules", "standard"))
    places = _place_cards({key: _names(key, table.get(key, []), rules) for key in _PLACES})
    laid = places["field"] | places["pile"] | places["opponent_pile"]
    discards = _names("opponent_discarded", table.get("opponent_discarded", []), rules)
    calls, opponent_calls = (
        whole_number(key, table.get(key, 0), 0, at.MAX_HAND - 1)
        for key in ("calls", "opponent_calls")
    )
    position = Position(
        rules=rules,
        phase=_phase(places, settings.switch("decide", table.get("decide", False))),
        hand=places["hand"],
        field=places["field"],
        piles=(places["pile"], places["opponent_pile"]),
        pending=places["played"] | places["drawn"],
        opponent_discarded=_discards(discards, laid, places["field"]),
        calls=(calls, opponent_calls),
        round=whole_number("round", table.get("round", 1), 1),
        score=whole_number("score", table.get("score", 0), -_MOST_POINTS, _MOST_POINTS),
    )
    check(position)
    if "dealer" in table:
        _check_dealer(position, settings.choice("dealer", table["dealer"], _DEALERS))
    before = table.get("total_before")
    before = None if before is None else whole_number("total_before", before)
    return position.view(own_total(position, before))


def _names(key: str, value: object, rules: Rules) -> list[tuple[int, ...]]:
    """What each name in a key's value can mean."""
    names = []
    for item in value if isinstance(value, list | tuple) else [value]:
        if not isinstance(item, str | float):
            raise KoiKoiError(f"{key}: {shown(item)} is not a card; give a name or a code like 8.1")
        names += split_names(str(item))
    with prefixed(key):
        return [_in_deck(cards_named(name), rules) for name in names]


def _in_deck(cards: tuple[int, ...], rules: Rules) -> tuple[int, ...]:
    cards = tuple(card for card in cards if card in rules.deck) or cards[:1]
    if len(cards) > 1 and not any(set(cards) <= set(group) for group in rules.twins):
        codes = " and ".join(CARDS[card].code for card in cards)
        raise KoiKoiError(f"these rules tell {codes} apart, so give the code and not the name")
    return cards


def _place_cards(named: Mapping[str, list[tuple[int, ...]]]) -> dict[str, int]:
    """Exact cards are placed first, so that a chaff name takes a card that is still free."""
    places: dict[int, str] = {}
    entries = [(key, cards) for key in named for cards in named[key]]
    for key, cards in sorted(entries, key=lambda entry: len(entry[1])):
        free, first = [card for card in cards if card not in places], CARDS[cards[0]]
        if free:
            places[free[0]] = key
        elif len(cards) > 1:
            raise KoiKoiError(f"{key}: one {first.name.en} too many; the deck has {len(cards)}")
        else:
            where = key if places[first.id] == key else f"{places[first.id]} and in {key}"
            raise KoiKoiError(f"{first} is given twice, in {where}")
    return {key: pack(card for card in places if places[card] == key) for key in named}


def _discards(named: list[tuple[int, ...]], laid: int, field: int) -> int:
    """Discards name cards that are placed already. A chaff name means one on the field first."""
    discarded = 0
    for cards in sorted(named, key=len):
        found = [card for card in cards if (laid & ~discarded) >> card & 1]
        if not found:
            problem = "given twice" if discarded & pack(cards) else "not on the field or in a pile"
            raise KoiKoiError(f"opponent_discarded: {CARDS[cards[0]].name.en} is {problem}")
        discarded |= 1 << max(found, key=lambda card: field >> card & 1)
    return discarded


def _phase(places: Mapping[str, int], decide: bool) -> int:
    given = {"played": places["played"], "drawn": places["drawn"], "decide": int(decide)}
    asked = [key for key in given if given[key]]
    if len(asked) > 1:
        raise KoiKoiError(f"{' and '.join(asked)} are different moments of a turn: give one")
    if asked and given[asked[0]].bit_count() > 1:
        raise KoiKoiError(f"{asked[0]} is the one card that waits for your pick, not several")
    return _QUESTIONS[asked[0]] if asked else at.PLAYING


def _check_dealer(position: Position, dealer: str) -> None:
    if _DEALERS[dealer] != position.dealer:
        fault = "lack two cards" if position.dealer == YOU else "have two cards too many"
        raise KoiKoiError(f"dealer is {dealer!r}, but then the field and the piles {fault}")
