"""`Rules`: one validated set of rule options, from a preset, a file or a table."""

import dataclasses
import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple, TypeAlias

from koikoi_env.arrays import Ints
from koikoi_env.cards import CARDS
from koikoi_env.cards.card_lists import card_list
from koikoi_env.cards.yaku_rows import BUILT_IN, MAX_POINTS
from koikoi_env.config import settings, toml_files
from koikoi_env.config.files import PathLike
from koikoi_env.config.settings import whole_number
from koikoi_env.core import yaku as scoring
from koikoi_env.core.cardsets import pack, unpack
from koikoi_env.core.state import MAX_HAND
from koikoi_env.errors import KoiKoiError, prefixed, shown, unknown
from koikoi_env.game.actions import as_action
from koikoi_env.game.options import OPTIONS, Options
from koikoi_env.game.packing import packed_rules
from koikoi_env.game.yaku import BRIGHT_YAKU, OwnRows, Yaku, yaku_table

WHOLE_DECK = tuple(range(len(CARDS)))
_KEYS = (*OPTIONS, "deck", "points", "yaku")
RulesLike: TypeAlias = "Rules | PathLike | Mapping[str, Any]"


class Score(NamedTuple):
    """What a pile is worth: the `total` in points, and the points of each of its `yaku` by key."""

    total: int
    yaku: dict[str, int]


class Points(Mapping[str, int]):
    """The points of every yaku, read-only. A built-in yaku that is not given is off."""

    def __init__(self, table: Mapping[str, object], own_rows: Iterable[str]) -> None:
        if not isinstance(table, Mapping):
            raise KoiKoiError(f"points must be a table of yaku, not {shown(table)}")
        self._points = dict.fromkeys([*BUILT_IN, *own_rows], 0)
        for key, value in table.items():
            if key not in self._points:
                raise _unknown_yaku(key, self._points)
            self._points[key] = whole_number(f"points.{key}", value, 0, MAX_POINTS)
        for key in self._points:
            if key not in BUILT_IN and key not in table:
                raise KoiKoiError(f"yaku.{key} has no points: add {key} = ... to [points]")

    def __getitem__(self, key: str) -> int:
        return self._points[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._points)

    def __len__(self) -> int:
        return len(self._points)

    def __hash__(self) -> int:
        return hash(tuple(self._points.values()))

    def __repr__(self) -> str:
        return repr(self._points)


@dataclasses.dataclass(frozen=True, kw_only=True, repr=False)
class Rules(Options):
    """A complete, read-only set of rules. Each option in docs/rules.md is an attribute.

    `deck` has the ids of the cards in play, and `points` the points of each yaku by key. `yaku`
    holds the rows that these rules add or change, and `yaku_table` the whole result.

    >>> rules = Rules.load("standard", rounds=12)
    >>> rules.name
    'standard with rounds=12'
    >>> rules.score(["boar", "deer", "butterflies"])
    Score(total=5, yaku={'boar_deer_butterfly': 5})
    """

    points: Mapping[str, int]
    deck: tuple[int, ...] = WHOLE_DECK
    yaku: Mapping[str, Mapping[str, Any]] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        own_rows = OwnRows(self.yaku)
        deck = WHOLE_DECK if self.deck is WHOLE_DECK else card_list("deck", self.deck)
        vars(self).update(deck=deck, yaku=own_rows, points=Points(self.points, own_rows))
        if len(deck) < (fewest := 4 * self.hand_size + self.field_size):
            raise KoiKoiError(
                f"the deck has {len(deck)} cards, but hand_size {self.hand_size} and field_size "
                f"{self.field_size} take {fewest}: two hands, a draw for each turn, and the field"
            )
        if own_rows:
            _ = self.yaku_table  # A row that cannot be scored is refused now.

    @classmethod
    def load(cls, source: RulesLike = "standard", /, **overrides: Any) -> "Rules":
        """From `source`: a preset's name, a TOML file, a dict or rules. `overrides` set options.

        A file or dict names a `base` preset (by default "standard") and only what differs.
        """
        if isinstance(source, Rules):
            rules = source
        elif isinstance(source, Mapping):
            rules = _from_table(settings.normal_keys(source))
        elif isinstance(source, str) and source in cls.presets():
            rules = _preset(source)
        else:
            rules = _from_file(source)
        return _changed(rules.to_dict(), settings.normal_keys(overrides)) if overrides else rules

    @staticmethod
    @cache
    def presets() -> tuple[str, ...]:
        """The names of the shipped presets."""
        return tuple(toml_files.shipped("rules"))

    @cached_property
    def yaku_table(self) -> tuple[Yaku, ...]:
        """Every yaku, on or off, as the options and these rules' own rows leave it."""
        return yaku_table(self, self.yaku, self.points)

    def to_dict(self) -> dict[str, Any]:
        """The rules as plain data, which `Rules.load` takes back.

        `deck`, `yaku` and options that have a default are left out unless they differ from it.
        """
        table = {
            key: value
            for key, field in OPTIONS.items()
            if (value := getattr(self, key)) != field.default
        }
        if self.deck != WHOLE_DECK:
            table["deck"] = list(self.deck)
        return (
            table | {"points": dict(self.points)} | ({"yaku": dict(self.yaku)} if self.yaku else {})
        )

    def to_text(self) -> str:
        """How to play under these rules, in English: enough for a language model's prompt."""
        from koikoi_env.display.rules import rules_text

        return rules_text(self)

    def to_toml(self) -> str:
        """A rules file that sets and explains every option."""
        from koikoi_env.display.rules import rules_toml

        return rules_toml(self)

    def score(self, pile: Iterable[int | str], month: int | None = None, calls: int = 0) -> Score:
        """Score a `pile` of captured cards, given as ids, codes or names.

        Some yaku depend on the round's `month`, by default that of round 1, or on their owner's
        `calls`. Pass both to rescore a pile from a game.
        """
        cards = pack(self._pile(pile))
        month = whole_number("month", self.first_month if month is None else month, 1, 12)
        calls = whole_number("calls", calls, 0, MAX_HAND - 1)
        total, stand_in = scoring.best_total(self.packed, cards, month, calls)
        made = scoring.scoring_yaku(self.packed, cards, stand_in, month)
        cards |= stand_in
        yaku = {
            self.yaku_table[row].key: scoring.yaku_points(
                self.packed, row, made, cards, month, calls
            )
            for row in unpack(made)
        }
        return Score(total, yaku)

    def _pile(self, pile: Iterable[int | str]) -> Iterable[int]:
        if isinstance(pile, Iterable) and not isinstance(pile, str):
            pile = list(pile)
            if all(as_action(card) in self.deck for card in pile):
                return map(int, pile)
        cards = card_list("pile", pile, any_chaff=not self.tells_chaff_apart)
        for card in set(cards).difference(self.deck):
            raise KoiKoiError(f"pile: {CARDS[card]} is not in the deck of these rules")
        return cards

    def payment(self, total: int, calls: int = 0, opponent_calls: int = 0) -> int:
        """The points for stopping with a yaku `total`, after own `calls` and `opponent_calls`."""
        return scoring.payment(
            self.packed,
            whole_number("total", total, 0, 10**9),
            whole_number("calls", calls, 0, MAX_HAND),
            whole_number("opponent_calls", opponent_calls, 0, MAX_HAND),
        )

    @cached_property
    def twins(self) -> tuple[tuple[int, ...], ...]:
        """The deck in groups of cards that no rule tells apart, such as the chaff of a month."""
        lists = [
            cards
            for yaku in self.yaku_table
            if yaku.points
            for cards in (yaku.cards, yaku.requires, yaku.more_from, yaku.spoiled_by)
        ]
        if self.sake_cup == "wild":
            lists.append(card_list("cup", ["sake cup"]))
        groups: dict[object, list[int]] = {}
        for card in self.deck:
            role = CARDS[card].month, *(card in cards for cards in lists)
            groups.setdefault(role, []).append(card)
        return tuple(map(tuple, groups.values()))

    @cached_property
    def tells_chaff_apart(self) -> bool:
        """Whether it matters which of the cards that share a name is meant."""
        group_of = {card: group for group in self.twins for card in group}
        return any(
            CARDS[card].name == CARDS[other].name and other not in group_of.get(card, ())
            for card in WHOLE_DECK
            for other in self.deck
        )

    @cached_property
    def max_payment(self) -> int:
        """A bound on the points of one round: every yaku at once, after every possible call."""
        total = sum(self.points.values()) + 2 * self.viewing_after_call
        if not any("replaces" in self.yaku.get(key, ()) for key in BRIGHT_YAKU):
            total -= sum(sorted(self.points[key] for key in BRIGHT_YAKU)[:-1])
        growth = sum(
            yaku.each_more
            * max(len({*yaku.cards, *yaku.more_from} & {*self.deck}) - yaku.needed, 0)
            for yaku in self.yaku_table
            if yaku.points
        )
        # Forfeits are priced by this bound, so it must not shrink: allow a point for every card.
        total += max(growth, len(self.deck))
        most_own = self.hand_size - 1
        most_calls = min(self.call_limit or 2 * most_own, 2 * most_own)
        return max(
            scoring.payment(self.packed, total, own, most_calls - own)
            for own in range(min(most_calls, most_own) + 1)
        )

    @cached_property
    def packed(self) -> Ints:
        """The rules as the kernels read them."""
        return packed_rules(self, self.deck, self.yaku_table)

    @cached_property
    def name(self) -> str:
        """The nearest preset, and whatever differs from it: "standard with rounds=12"."""
        differences = {name: self.differences(_preset(name)) for name in self.presets()}
        nearest = min(differences, key=lambda name: len(differences[name]))
        return " with ".join(filter(None, [nearest, ", ".join(differences[nearest])]))

    def differences(self, other: "Rules") -> list[str]:
        """The settings in which these rules differ from `other`, as "key=value"."""
        ours, theirs = self._settings, other._settings
        changed = [f"{key}={value}" for key, value in ours.items() if value != theirs.get(key)]
        return changed + [f"no {key}" for key in theirs if key not in ours]

    @cached_property
    def _settings(self) -> dict[str, str]:
        flat = {key: getattr(self, key) for key in (*OPTIONS, "deck")}
        flat |= {f"points.{key}": points for key, points in self.points.items()}
        for key, row in self.yaku.items():
            flat |= {f"yaku.{key}.{field}": row[field] for field in row if field != "name"}
        return {key: _written(value) for key, value in flat.items()}

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash(tuple(self._settings.items()))

    def __repr__(self) -> str:
        return f"<Rules: {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return rules_from_json, (self._json,)

    @cached_property
    def _json(self) -> str:
        return json.dumps(self.to_dict())

    def __deepcopy__(self, _memo: object) -> "Rules":
        return self


@lru_cache(64)
def rules_from_json(text: str) -> Rules:
    """Cached, as thousands of unpickled games may share their rules. Pickles name this function."""
    return Rules.load(json.loads(text))


def _written(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{' '.join(CARDS[item].code if type(item) is int else item for item in value)}]"
    return str(value).lower()


def stored_rules(table: object) -> Rules:
    """Rules that some release wrote out in full. They depend on no preset.

    A yaku that is newer than the table is off, and a newer option has its field's default.
    """
    if not isinstance(table, Mapping):
        raise KoiKoiError(f"rules must be a table of options, not {shown(table)}")
    values = settings.normal_keys(table)
    settings.check_keys(values, _KEYS)
    required = [key for key, field in OPTIONS.items() if field.default is dataclasses.MISSING]
    for key in (*required, "points"):
        if key not in values:
            raise KoiKoiError(f"rules has no {key!r}")
    return Rules(**values)


@cache
def _preset(name: str) -> Rules:
    table = toml_files.read_toml(toml_files.shipped("rules")[name])
    return _from_table(table) if "base" in table else _changed({}, table)


def _from_file(source: PathLike) -> Rules:
    if not isinstance(source, str) and not hasattr(source, "__fspath__"):
        raise KoiKoiError(f"rules must be a preset's name, a file or a table, not {shown(source)}")
    path = toml_files.find_config("rules", source, "preset")
    table = toml_files.read_toml(path)
    if not table:  # More likely a failed save than a wish for the standard rules.
        raise KoiKoiError(f'{path} is empty: it needs at least a line such as base = "standard"')
    with prefixed(path):
        return _from_table(table)


def _from_table(table: dict[str, Any]) -> Rules:
    base = settings.choice("base preset", table.pop("base", "standard"), Rules.presets())
    return _changed(_preset(base).to_dict(), table)


def _changed(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Rules:
    for key in changes:
        if key not in _KEYS:
            raise _unknown_key(key)
    return Rules(**settings.merged(base, changes))


def _unknown_key(key: str) -> KoiKoiError:
    if key == "base":
        return KoiKoiError("base belongs in a rules file; here, give the preset as the rules")
    return unknown("key", key, [*_KEYS, "base", *(f"points.{yaku}" for yaku in BUILT_IN)])


def _unknown_yaku(key: str, known: Iterable[str]) -> KoiKoiError:
    if key in (*_KEYS, "base", "version"):
        return KoiKoiError(f"{key} is not a yaku: move it above the [points] table")
    problem = unknown("key", f"points.{key}", [f"points.{yaku}" for yaku in known])
    return KoiKoiError(f"{problem} (a new yaku also needs its [yaku.KEY] table)")
