"""Settings as people type them: the one checker behind rules, training and tournament files.

A group of settings is a frozen dataclass that derives from `Settings` and declares each field with
`setting(...)`. Values are converted and checked by the field's type and limits.
"""

import dataclasses
import math
import numbers
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

from koikoi_env.errors import KoiKoiError, as_text, shown, unknown

_SWITCHES = dict.fromkeys(("true", "yes", "on", "1"), True)
_SWITCHES |= dict.fromkeys(("false", "no", "off", "0"), False)
# 1,000 and 1 000 and 1'000, and 1.000.000. With one point it could as well be a decimal.
THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:(?:[,' \u202f]\d{3})+|(?:\.\d{3}){2,})")
_POINT_OR_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")


class TypedFloat(float):
    """A float from a file, whose `str` is the text that was typed: 1.10 and 1.1 differ there."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __str__(self) -> str:
        return self._text


def setting(
    default: Any = dataclasses.MISSING,
    *,
    low: float = 0,
    high: float = math.inf,
    choices: Sequence[str] = (),
) -> Any:
    """Declare a field of a `Settings` class: numbers have limits, and text may have choices."""
    return dataclasses.field(default=default, metadata={"limits": (low, high), "choices": choices})


@dataclasses.dataclass(frozen=True)
class Settings:
    """Converts and checks the fields of a dataclass as it is made."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            if field.metadata:
                object.__setattr__(self, field.name, _convert(field, getattr(self, field.name)))

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> Self:
        """Build from typed keys and values. A key that is not a field is an error."""
        values = normal_keys(table)
        check_keys(values, [field.name for field in dataclasses.fields(cls)])
        return cls(**values)


def _convert(field: dataclasses.Field[Any], value: object) -> object:
    if field.metadata["choices"]:
        return choice(field.name, value, field.metadata["choices"])
    if field.type is bool:
        return switch(field.name, value)
    if field.type is int:
        return whole_number(field.name, value, *field.metadata["limits"])
    if field.type is float:
        return number(field.name, value, *field.metadata["limits"])
    if not isinstance(value, str):
        raise KoiKoiError(f"{field.name} must be text, not {shown(value)}")
    return value.strip()


def normal(name: object) -> str:
    """A typed name with its letter case, width, hyphens and spaces evened out."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", as_text(name)).strip().casefold())


def normal_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    """A copy with normal keys at every depth, and "a.b" keys turned into nested tables."""
    result: dict[str, Any] = {}
    for path, value in _leaves(table, ()):
        branch = result
        for key in path[:-1]:
            branch = branch.setdefault(key, {}) if isinstance(branch, dict) else branch
        if not isinstance(branch, dict) or path[-1] in branch:
            raise KoiKoiError(f"{'.'.join(path)} is given twice")
        branch[path[-1]] = value
    return result


def _leaves(
    table: Mapping[str, Any], above: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], object]]:
    for key, value in table.items():
        path = (*above, *map(normal, str(key).split(".")))
        if len(path) > 8:
            raise KoiKoiError(f"{'.'.join(path[:8])} is nested too deeply")
        if isinstance(value, Mapping) and value:
            yield from _leaves(value, path)
        else:
            yield path, {} if isinstance(value, Mapping) else value


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes` laid over it, table by table."""
    result = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if both_tables else value
    return result


def check_keys(given: Iterable[str], known: Sequence[str]) -> None:
    for key in given:
        if key not in known:
            raise unknown("key", key, known)


def choice(key: str, value: object, choices: Iterable[str]) -> str:
    by_normal_name = {normal(option): option for option in choices}
    if normal(value) not in by_normal_name:
        raise unknown(key, value, by_normal_name.values())
    return by_normal_name[normal(value)]


def switch(key: str, value: object) -> bool:
    if normal(value) not in _SWITCHES:
        raise KoiKoiError(f"{key} must be true or false, not {shown(value)}")
    return _SWITCHES[normal(value)]


def number(key: str, value: object, low: float = 0, high: float = math.inf) -> float:
    parsed = _parse_number(value)
    if parsed is None or not low <= parsed <= min(high, 1e300):
        raise KoiKoiError(f"{key} must be a number {_range(low, high)}, not {shown(value)}")
    return float(parsed)


def whole_number(key: str, value: object, low: float = 0, high: float = math.inf) -> int:
    typed = ""
    if isinstance(value, str | TypedFloat):
        typed = unicodedata.normalize("NFKC", str(value)).strip()
    if _POINT_OR_THOUSANDS.fullmatch(typed):
        raise KoiKoiError(
            f"{key} must be a whole number, and {typed} is ambiguous: "
            f"write {typed.replace('.', '')} or {typed[:-4]}"
        )
    parsed = _parse_number(re.sub(r"\D", "", typed) if THOUSANDS.fullmatch(typed) else value)
    if parsed is None or not low <= parsed <= high or parsed % 1 != 0:
        raise KoiKoiError(f"{key} must be a whole number {_range(low, high)}, not {shown(value)}")
    return int(parsed)


def _parse_number(value: object) -> float | None:
    if isinstance(value, str):
        for parse in (int, float):
            try:
                return parse(unicodedata.normalize("NFKC", value))
            except ValueError:
                continue
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        return None
    return int(value) if isinstance(value, numbers.Integral) else float(value)


def _range(low: float, high: float) -> str:
    return f"from {low:,} up" if high == math.inf else f"from {low:,} to {high:,}"
