"""A chunk's outcome as a line of a journal, and the checks that tell damage from a result."""

import base64
import json
import math
import re
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koikoi_agents.arena.matches.chunks import DETAIL, LUCK, PAIR, Outcome, Played
from koikoi_agents.arena.matches.failures import Failure
from koikoi_agents.arena.matches.jobs import Done
from koikoi_agents.arena.results.pairings import Pairing
from koikoi_agents.arena.statistics.style import Tally
from koikoi_agents.hosting.services import Usage

Pairings = Mapping[tuple[str, str], Pairing]
# How a doubtful failure was worded, in the journals that do not say whether one is.
_DOUBTFUL = re.compile(
    r"killed its worker \((Killed|Terminated|Hangup|Interrupt|Bus error)|raised \w*MemoryError"
    r"|^ended \(exit status (129|137|143|-1|-9|-15)\)|^could not be started"
    r"|raised OSError .*\[Errno (12|23|24|28)\]|in load_overload"
)


class DamageError(ValueError):
    """Its message says what is wrong with a line."""


def line_of(pairing: Pairing, outcome: Outcome) -> str:
    """For the outcome of a pairing's next chunk."""
    a, b = pairing.names
    entry: dict[str, Any] = {"a": a, "b": b, "first": pairing.played}
    if isinstance(outcome, Failure):
        entry["failure"] = outcome.to_dict()
    else:
        played = outcome.result
        entry |= {"pairs": _encoded(played.pairs), "style": played.tallies}
        if played.luck is not None:
            entry["luck"] = _encoded(played.luck)
        if played.details is not None:
            entry["details"] = _encoded(played.details)
        if any(played.illegal_answers):
            entry["illegal"] = played.illegal_answers
            entry["bad_answers"] = [answer.to_dict() for answer in played.bad_answers]
        if played.usage:
            entry["usage"] = played.usage
        if outcome.warnings:
            entry["warnings"] = outcome.warnings
    return json.dumps(entry | {"crc32": _checksum(entry)}, separators=(",", ":"))


def read_entry(
    entry: Any, pairings: Pairings, needs_checksum: bool
) -> tuple[Pairing, int, Outcome]:
    """A parsed line's pairing, first deal and outcome. Raises `DamageError`."""
    try:
        if needs_checksum or "crc32" in entry:
            _require(entry.pop("crc32", None) == _checksum(entry), "its checksum does not match")
        pairing, first = pairings[entry["a"], entry["b"]], entry["first"]
        _require(type(first) is int and first in pairing.plan.chunks(), "no chunk starts there")
        if "failure" in entry:
            return pairing, first, _failure(entry["failure"], pairing)
        return pairing, first, _done(entry, pairing)
    except DamageError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError):
        raise DamageError("it is no chunk of this tournament") from None


def _failure(fields: dict[str, Any], pairing: Pairing) -> Failure:
    fields = fields | {"actions": tuple(fields["actions"])}
    if "doubtful" not in fields:
        fields["doubtful"] = bool(_DOUBTFUL.search(f"{fields['problem']} {fields['traceback']}"))
        fields["killed_worker"] = "killed its worker" in fields["problem"]
    failure = Failure(rules=pairing.plan.rules, **fields)
    _require({failure.agent, failure.opponent} == set(pairing.names), "it names other agents")
    _require(type(failure.problem) is type(failure.traceback) is str, "its problem is no text")
    if failure.seed is not None:
        failure.game()  # refuses actions that lead to no position
    return failure


def _done(entry: dict[str, Any], pairing: Pairing) -> Done[Played]:
    pairs = _decoded(entry["pairs"], PAIR)
    _require(len(pairs) == len(pairing.plan.deals_from(entry["first"])), "it is no whole chunk")
    _require(pairing.can_score(pairs), "it holds a score that no deal can have")
    first, second = map(Tally, entry["style"])
    sums = [each for above, below in [*first.values(), *second.values()] for each in (above, below)]
    _require(all(map(math.isfinite, sums)), "its style is no number")
    luck = _decoded(entry["luck"], LUCK) if "luck" in entry else None
    by_a, by_b = entry.get("illegal", (0, 0))
    details = _decoded(entry["details"], DETAIL) if "details" in entry else None
    bad_answers = tuple(_failure(fields, pairing) for fields in entry.get("bad_answers", ()))
    usage = tuple(Usage(dict(side)) for side in entry.get("usage", ()))
    played = Played(pairs, (first, second), (by_a, by_b), luck, (), details, bad_answers, usage)
    return Done(played, tuple(entry.get("warnings", ())))


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise DamageError(otherwise)


def _checksum(entry: Mapping[str, Any]) -> str:
    return f"{zlib.crc32(json.dumps(entry, sort_keys=True, separators=(',', ':')).encode()):08x}"


def _encoded(array: NDArray[Any]) -> str:
    return base64.b64encode(array.tobytes()).decode()


def _decoded(text: str, dtype: np.dtype[Any]) -> NDArray[Any]:
    return np.frombuffer(base64.b64decode(text, validate=True), dtype)
