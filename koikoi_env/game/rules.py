"""`Rules`: one validated set of rule options, from a preset, a file or a table."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from koikoi_env.arrays import Ints
from koikoi_env.config import settings, toml_files
from koikoi_env.config.files import PathLike
from koikoi_env.config.settings import Settings, setting, whole_number
from koikoi_env.core import options as opt
from koikoi_env.core import yaku as scoring
from koikoi_env.core.cardsets import NUM_CARDS, pack, unpack
from koikoi_env.core.state import HAND_SIZE
from koikoi_env.core.yaku_table import YAKU
from koikoi_env.errors import KoiKoiError, shown, unknown

MAX_POINTS = 1000
RulesLike: TypeAlias = "Rules | PathLike | Mapping[str, Any]"


class Score(NamedTuple):
    """What a pile is worth: the `total`, and the points of each of the `yaku` that make it."""

    total: int
    yaku: dict[str, int]


class Points(Mapping[str, int]):
    """The points of every yaku, read-only. A yaku that is not given is off."""

    def __init__(self, table: Mapping[str, object]) -> None:
        if not isinstance(table, Mapping):
            raise KoiKoiError(f"points must be a table of yaku, not {shown(table)}")
        self._points = dict.fromkeys((yaku.key for yaku in YAKU), 0)
        for key, value in table.items():
            if key not in self._points:
                raise _unknown_key(key, "points.")
            self._points[key] = whole_number(f"points.{key}", value, 0, MAX_POINTS)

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
class Rules(Settings):
    """The rules of one table. Make them with `Rules.load`; docs/rules.md explains each option."""

    rounds: int = setting(low=1, high=1000)
    starting_points: int = setting(high=1_000_000)
    first_month: int = setting(low=1, high=12)
    deal_passes_after_draw: bool = setting()
    redeal_four_in_hand: bool = setting()
    koikoi_bonus: str = setting(choices=opt.KOIKOI_BONUSES)
    call_limit: int = setting(high=2 * (HAND_SIZE - 1))
    double_from: int = setting(high=MAX_POINTS)
    sake_cup: str = setting(choices=opt.SAKE_CUPS)
    rain_man_in_three_brights: bool = setting()
    rain_voids_viewing: bool = setting()
    viewing_after_call: int = setting(high=MAX_POINTS)
    animal_set_grows: bool = setting()
    ribbon_sets_grow: bool = setting()
    points: Mapping[str, int]
    # A new option needs a default that plays as before, so that stored rules keep their meaning.

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "points", Points(self.points))

    @classmethod
    def load(cls, source: RulesLike = "standard", /, **overrides: Any) -> "Rules":
        """Rules from a preset's name, a TOML file, a table or other rules, with any overrides.

        A file or table names a `base` preset (by default `standard`) and only what differs.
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

    def to_dict(self) -> dict[str, Any]:
        """Every option as plain data, which `Rules.load` takes back."""
        return {key: getattr(self, key) for key in _OPTIONS} | {"points": dict(self.points)}

    def score(self, pile: Iterable[int], month: int | None = None, calls: int = 0) -> Score:
        """Score captured cards in a round of `month`, their owner having called `calls` times."""
        if isinstance(pile, str) or not isinstance(pile, Iterable):
            raise KoiKoiError(f"pile must be a list of card ids, not {shown(pile)}")
        cards = pack(whole_number("a card", card, 0, NUM_CARDS - 1) for card in pile)
        month = whole_number("month", self.first_month if month is None else month, 1, 12)
        calls = whole_number("calls", calls, 0, HAND_SIZE - 1)
        stand_in = scoring.best_stand_in(self.packed, cards, month, calls)
        made = scoring.scoring_yaku(self.packed, cards, stand_in, month)
        cards |= stand_in
        yaku = {
            YAKU[row].key: scoring.yaku_points(self.packed, row, made, cards, month, calls)
            for row in unpack(made)
        }
        return Score(sum(yaku.values()), yaku)

    @cached_property
    def max_payment(self) -> int:
        """A bound on what one round can pay: every yaku at once, after every possible call."""
        most_calls = self.call_limit or 2 * (HAND_SIZE - 1)
        brights = [self.points[YAKU[row].key] for row in unpack(scoring.BRIGHT_YAKU)]
        total = sum(self.points.values()) - sum(brights) + max(brights)
        total += 2 * self.viewing_after_call + NUM_CARDS  # No card adds more than one extra point.
        own_calls = min(most_calls, HAND_SIZE - 1)
        return max(
            scoring.payment(self.packed, total, own, most_calls - own)
            for own in range(own_calls + 1)
        )

    @cached_property
    def packed(self) -> Ints:
        """The options as the kernels read them."""
        packed = np.array([0] * opt.POINTS + list(self.points.values()), np.int64)
        for field in dataclasses.fields(self):
            if field.metadata:
                value, choices = getattr(self, field.name), field.metadata["choices"]
                slot = getattr(opt, field.name.upper())
                packed[slot] = choices.index(value) if choices else value
        packed.flags.writeable = False
        return packed

    @cached_property
    def name(self) -> str:
        """The nearest preset, and whatever differs from it: "standard with rounds=12"."""
        differences = {name: self.differences(_preset(name)) for name in self.presets()}
        nearest = min(differences, key=lambda name: len(differences[name]))
        return " with ".join(filter(None, [nearest, ", ".join(differences[nearest])]))

    def differences(self, other: "Rules") -> list[str]:
        """The options in which these rules differ from `other`, as "key=value"."""
        pairs = [(key, getattr(self, key), getattr(other, key)) for key in _OPTIONS]
        pairs += [(f"points.{key}", self.points[key], other.points[key]) for key in self.points]
        return [f"{key}={str(ours).lower()}" for key, ours, theirs in pairs if ours != theirs]

    def __repr__(self) -> str:
        return f"<Rules: {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Rules.load, (self.to_dict(),)

    def __deepcopy__(self, _memo: object) -> "Rules":
        return self


_OPTIONS = [field.name for field in dataclasses.fields(Rules) if field.metadata]


def stored_rules(table: object) -> Rules:
    """Rules that some release wrote out in full. They depend on no preset.

    A yaku that is newer than the table is off, and a newer option has its field's default.
    """
    if not isinstance(table, Mapping):
        raise KoiKoiError(f"rules must be a table of options, not {shown(table)}")
    values = settings.normal_keys(table)
    settings.check_keys(values, [*_OPTIONS, "points"])
    for field in dataclasses.fields(Rules):
        if field.name not in values and field.default is dataclasses.MISSING:
            raise KoiKoiError(f"rules has no {field.name!r}")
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
    try:
        return _from_table(table)
    except KoiKoiError as error:
        raise KoiKoiError(f"{path}: {error}") from None


def _from_table(table: dict[str, Any]) -> Rules:
    base = settings.choice("base preset", table.pop("base", "standard"), Rules.presets())
    return _changed(_preset(base).to_dict(), table)


def _changed(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Rules:
    for key in changes:
        if key not in (*_OPTIONS, "points"):
            raise _unknown_key(key)
    return Rules(**settings.merged(base, changes))


def _unknown_key(key: str, table: str = "") -> KoiKoiError:
    if table and key in (*_OPTIONS, "base", "version"):
        return KoiKoiError(f"{key} is not a yaku: move it above the [points] table")
    if key == "base":
        return KoiKoiError("base belongs in a rules file; here, give the preset as the rules")
    yaku = [f"points.{yaku.key}" for yaku in YAKU]
    return unknown("key", table + key, yaku if table else [*_OPTIONS, "base", "points", *yaku])
