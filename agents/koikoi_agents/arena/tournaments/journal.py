"""`Journal`: a run's settings, then a line for each chunk, so that it can be resumed.

Lines are only ever added. A last one that a crash cut short is dropped, and its chunk played again.
"""

import json
import logging
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from koikoi_agents.arena.matches.chunks import Outcome
from koikoi_agents.arena.matches.entrants import Entrant
from koikoi_agents.arena.matches.failures import Failure
from koikoi_agents.arena.results.pairings import Pairing
from koikoi_agents.arena.tournaments.journal_lines import DamageError, Pairings, line_of, read_entry
from koikoi_agents.specs import numbered
from koikoi_env import KoiKoiError
from koikoi_env.config.files import PathLike, atomic_write, check_version, trying_to, user_path
from koikoi_env.errors import refusing_damage, shown
from koikoi_env.game.rules import stored_rules

FILE_NAME = "journal.jsonl"
FORMAT_VERSION = 1
# What these settings were, in the journals that lack them.
_UNSTATED: dict[str, Any] = {"on_illegal": "fail", "unpaired": False}
_IDENTITY = "fingerprint", "files"


class Journal:
    """Takes up the journal in a folder, or is ready to `start` one in a new or empty folder.

    `settings` are all that decides the results, with each entrant's `to_dict()` under "agents".
    """

    def __init__(self, folder: Path, settings: Mapping[str, Any], pairings: Pairings) -> None:
        self.path, self._settings = folder / FILE_NAME, settings
        self.retries: list[Failure] = []  # failures that may have been the machine's
        self.other_release = False
        self._cut_at: int | None = None
        self._ends_line = True
        if self.path.exists():
            with self.path.open("rb") as file:
                header = self._header(file.readline())
                self._check(header["settings"], pairings)
                self._restore(file, file.tell(), pairings, "checksum" in header)
        elif folder.is_file() or any(folder.glob("[!.]*")):
            raise KoiKoiError(f"{folder} exists and holds no tournament: choose a new folder")

    def start(self) -> None:
        """Nothing is written before this."""
        if not self.path.exists():
            header = {"version": FORMAT_VERSION, "checksum": "crc32", "settings": self._settings}
            atomic_write(self.path, json.dumps(header) + "\n")
        elif self._cut_at is not None:
            os.truncate(self.path, self._cut_at)
        elif not self._ends_line:
            self._append("")

    def note(self, pairing: Pairing, outcome: Outcome) -> None:
        """Keep the outcome of a pairing's next chunk."""
        self._append(line_of(pairing, outcome))

    def _append(self, line: str) -> None:
        with trying_to(f"write {self.path}"), self.path.open("ab") as file:
            file.write(line.encode() + b"\n")

    def _header(self, line: bytes) -> dict[str, Any]:
        self._ends_line = line.endswith(b"\n")
        with refusing_damage(f"{self.path} is not a tournament's journal, or line 1 is damaged"):
            header: dict[str, Any] = json.loads(line)
            check_version(self.path, header["version"], FORMAT_VERSION)
        if not isinstance(header.get("settings"), dict):
            raise KoiKoiError(f"{self.path}, line 1, is damaged: it has no settings")
        return header

    def _check(self, stored: dict[str, Any], pairings: Pairings) -> None:
        now = json.loads(json.dumps(self._settings))
        self.other_release = stored.pop("koikoi", None) != now.pop("koikoi", None)
        stored = _UNSTATED | stored
        with suppress(KoiKoiError, LookupError, TypeError):  # These show as a difference.
            stored["rules"] = json.loads(json.dumps(stored_rules(stored["rules"]).to_dict()))
        with suppress(LookupError, TypeError):
            _bring_up_to_date(stored, now)
        if difference := _difference("settings", stored, now):
            raise KoiKoiError(
                f"{self.path.parent} holds a tournament with other settings ({difference}): "
                "resume it with those, or choose a new folder"
            )
        sides = {side.name: side for each in pairings.values() for side in each.sides}
        for before in stored["agents"]:
            if change := _change(entrant := sides[before["name"]], before):
                raise KoiKoiError(
                    f"{entrant.name} is not the agent that played in {self.path.parent} "
                    f"({change}): put it back as it was, or choose a new folder"
                )

    def _restore(
        self, lines: Iterable[bytes], offset: int, pairings: Pairings, checksums: bool
    ) -> None:
        for number, line in enumerate(lines, 2):
            self._ends_line = line.endswith(b"\n")
            try:
                self._take(*read_entry(json.loads(line), pairings, checksums))
            except DamageError as damage:
                raise self._damaged(number, str(damage)) from None
            except (ValueError, RecursionError):
                if not self._ends_line:
                    self._cut_at = offset
                elif line.strip() and checksums:
                    raise self._damaged(number, "it is not JSON") from None
                elif line.strip():  # Journals without checksums keep the lines that were cut.
                    note = f"{self.path}, line {number}, is cut short or damaged, and is left out."
                    logging.getLogger("koikoi").info(note)
            offset += len(line)

    def _take(self, pairing: Pairing, first: int, outcome: Outcome) -> None:
        if isinstance(outcome, Failure) and outcome.doubtful:
            self.retries.append(outcome)
        elif pairing.left and first == pairing.played:
            pairing.add(outcome)

    def _damaged(self, line: int, how: str) -> KoiKoiError:
        return KoiKoiError(
            f"{self.path}, line {line}, is damaged ({how}): "
            "delete that line, and its deals are played again"
        )


class Begun(NamedTuple):
    """What stored work chose for itself, and so carries on with."""

    fingerprints: dict[str, object]  # by each agent's name
    chunk: int = 0


def begun_in(folder: PathLike | None) -> Begun:
    """From a folder's journal, if any. `Journal` reports one that cannot be read."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        if folder is not None:
            with (user_path(folder) / FILE_NAME).open("rb") as file:
                stored = json.loads(file.readline())["settings"]
            fingerprints = {agent["name"]: agent["fingerprint"] for agent in stored["agents"]}
            return Begun(fingerprints, int(stored["chunk"]))
    return Begun({})


def _bring_up_to_date(stored: dict[str, Any], now: dict[str, Any]) -> None:
    """Write stored settings as the same ones are written today."""
    if len(now["agents"]) == 1:  # A suite of positions once listed an opponent that never moved.
        stored |= {"agents": stored["agents"][:1], "correct_luck": now["correct_luck"]}
    for before, agent in zip(stored["agents"], now["agents"], strict=False):
        if agent["spec"] in numbered(str(before["spec"])):
            before["spec"] = agent["spec"]


def _change(entrant: Entrant, before: dict[str, Any]) -> str | None:
    if entrant.spec is entrant.fingerprint is None:  # a function in the caller's script
        return None
    if isinstance(before.get("files"), dict) and not entrant.is_known_by_its_files:
        return entrant.change_since(before["files"])
    # A journal without "files" has the hash of the agent's own file alone.
    if before.get("fingerprint") in (entrant.fingerprint, *entrant.files.values()):
        return None
    return f"{next(iter(entrant.files), 'its fingerprint')} has changed"


def _difference(key: str, old: Any, new: Any) -> str | None:
    """The first setting that differs, in words. Agents' files are compared elsewhere."""
    if isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new):
            return f"it has {len(old)} {key}, not {len(new)}"
        parts = [(f"{key}[{i}]", *both) for i, both in enumerate(zip(old, new, strict=True))]
    elif isinstance(old, dict) and isinstance(new, dict):
        names = [name for name in new | old if name not in _IDENTITY or "spec" not in new]
        parts = [(f"{key}.{name}", old.get(name), new.get(name)) for name in names]
    else:
        return None if old == new else f"{key} was {shown(old)}, not {shown(new)}"
    differences = (_difference(name.removeprefix("settings."), *both) for name, *both in parts)
    return next(filter(None, differences), None)
