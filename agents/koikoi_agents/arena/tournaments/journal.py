"""`Journal`: a tournament's settings, then a line for each chunk, so that it can be resumed.

Lines are only ever added. One that a crash cut short is passed over, and its chunk played again.
"""

import base64
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from koikoi_agents.arena.matches.chunks import PAIR, Outcome, Played
from koikoi_agents.arena.matches.failures import Failure
from koikoi_agents.arena.results.pairings import Pairing
from koikoi_agents.arena.statistics.style import Tally
from koikoi_env import KoiKoiError
from koikoi_env.config.files import atomic_write, check_version
from koikoi_env.errors import shown
from koikoi_env.game.rules import stored_rules

FILE_NAME = "journal.jsonl"
FORMAT_VERSION = 1


class Journal:
    def __init__(self, folder: Path, settings: Mapping[str, Any]) -> None:
        """Start a journal in a new or empty folder, or take up one with these very settings."""
        self.path = folder / FILE_NAME
        if self.path.exists():
            self._check(settings)
        elif folder.is_file() or any(folder.glob("[!.]*")):
            raise KoiKoiError(f"{folder} exists and holds no tournament: choose a new folder")
        else:
            header = {"version": FORMAT_VERSION, "settings": settings}
            atomic_write(self.path, json.dumps(header) + "\n")

    def restore(self, pairings: Mapping[tuple[str, str], Pairing]) -> None:
        line = b""
        with self.path.open("rb") as file:
            for line in file:
                with suppress(ValueError, LookupError, TypeError):
                    entry = json.loads(line)
                    pairing = pairings[entry["a"], entry["b"]]
                    if pairing.left and entry["first"] == pairing.played:
                        pairing.add(_outcome(entry, pairing))
        if not line.endswith(b"\n"):
            self._append("")

    def note(self, pairing: Pairing, outcome: Outcome) -> None:
        """Keep the outcome of a pairing's next chunk."""
        a, b = pairing.names
        entry: dict[str, Any] = {"a": a, "b": b, "first": pairing.played}
        if isinstance(outcome, Failure):
            entry["failure"] = outcome.to_dict()
        else:
            entry["pairs"] = base64.b64encode(outcome.pairs.tobytes()).decode()
            entry["style"] = outcome.tallies
        self._append(json.dumps(entry, separators=(",", ":")))

    def _append(self, line: str) -> None:
        with self.path.open("ab") as file:
            file.write(line.encode() + b"\n")

    def _check(self, settings: Mapping[str, Any]) -> None:
        try:
            with self.path.open("rb") as file:
                header = json.loads(file.readline())
            version, stored = header["version"], header.get("settings")
        except (ValueError, LookupError, TypeError):
            raise KoiKoiError(f"{self.path} is not a tournament's journal") from None
        check_version(self.path, version, FORMAT_VERSION)
        with suppress(KoiKoiError, LookupError, TypeError):  # These show as a difference.
            stored["rules"] = stored_rules(stored["rules"]).to_dict()
        if difference := _difference("settings", stored, settings):
            raise self.refusal(difference)

    def refusal(self, difference: str) -> KoiKoiError:
        return KoiKoiError(
            f"{self.path.parent} holds a tournament with other settings ({difference}): "
            "resume it with those, or choose a new folder"
        )


def _outcome(entry: dict[str, Any], pairing: Pairing) -> Outcome:
    if "failure" in entry:
        fields = entry["failure"] | {"actions": tuple(entry["failure"]["actions"])}
        return Failure(rules=pairing.plan.rules, **fields)
    pairs = np.frombuffer(base64.b64decode(entry["pairs"], validate=True), PAIR)
    if len(pairs) != len(pairing.plan.deals_from(pairing.played)):
        raise ValueError("not a whole chunk")
    first, second = entry["style"]
    return Played(pairs, (Tally(first), Tally(second)))


def _difference(key: str, old: Any, new: Any) -> str | None:
    """The first setting that differs, in words."""
    if isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new):
            return f"it has {len(old)} {key}, not {len(new)}"
        parts = [(f"{key}[{i}]", *both) for i, both in enumerate(zip(old, new, strict=True))]
    elif isinstance(old, dict) and isinstance(new, dict):
        parts = [(f"{key}.{name}", old.get(name), new.get(name)) for name in new | old]
    else:
        return None if old == new else f"{key} was {shown(old)}, not {shown(new)}"
    differences = (_difference(name.removeprefix("settings."), *both) for name, *both in parts)
    return next(filter(None, differences), None)
