"""Taking checked values out of parsed JSON."""

from collections.abc import Sequence
from typing import Any

from koikoi_env.config.settings import normal, whole_number
from koikoi_env.errors import shown, unknown
from koikoi_env.records.errors import RecordError

_SCORE_LIMIT = 10**12


def table(what: str, value: object, keys: Sequence[str], optional: Sequence[str] = ()) -> Any:
    """An object with all of `keys` and nothing unknown, in any letter case, with - for _."""
    if not isinstance(value, dict):
        raise RecordError(f"{what} must be a JSON object, not {shown(value)}")
    known = (*keys, *optional)
    if not value.keys() <= set(known):
        value = _respelt(value, known)
    for key in keys:
        if key not in value:
            raise RecordError(f"{what} has no {key!r}")
    return value


def foreign_table(what: str, value: object, keys: Sequence[str]) -> Any:
    """The same in a format that is not ours, whose other keys are its own affair."""
    if isinstance(value, dict) and value.keys() != set(keys):
        known = set(map(normal, keys))
        value = {key: item for key, item in value.items() if normal(key) in known}
    return table(what, value, keys)


def array(what: str, value: object, size: int | None = None) -> list[Any]:
    if not isinstance(value, list) or size not in (None, len(value)):
        kind = "a list" if size is None else f"a list of {size}"
        raise RecordError(f"{what} must be {kind}, not {shown(value)}")
    return value


def points_pair(what: str, value: object) -> tuple[int, int]:
    first, second = (
        whole_number(what, points, -_SCORE_LIMIT, _SCORE_LIMIT) for points in array(what, value, 2)
    )
    return first, second


def _respelt(given: dict[str, Any], known: Sequence[str]) -> dict[str, Any]:
    spellings = {normal(key): key for key in known}
    result: dict[str, Any] = {}
    for key, value in given.items():
        spelling = spellings.get(normal(key))
        if spelling is None:
            raise unknown("key", key, known)
        if spelling in result:
            raise RecordError(f"{shown(key)} is given twice")
        result[spelling] = value
    return result
