"""`MatchFile`: the table's latest match on disk, so that it outlives the server.

The file holds the seed, and so every hidden card: no route serves it. Its opponent is only a name
to look up among those on offer, so opening it runs nothing that the command line did not name.
"""

import contextlib
import itertools
import json
import logging
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from koikoi_agents.specs import BUILT_IN
from koikoi_app.table.match import Match, Setup
from koikoi_env import Game, KoiKoiError
from koikoi_env.config.files import atomic_write, check_version, read_text
from koikoi_env.config.settings import switch, whole_number
from koikoi_env.errors import shown
from koikoi_env.game.rules import stored_rules
from koikoi_env.records.fields import array, table

FORMAT = "koikoi-table"
VERSION = 1

_SIZE_LIMIT = 1_000_000  # A match of 1,000 rounds takes a fifth.
_NUMBERS = ("number", "game_seed", "agent_seed")
_KEYS = ("format", "version", "opponent", "rules", *_NUMBERS, "actions", "round", "revision")

_log = logging.getLogger("koikoi")


class Kept(NamedTuple):
    """A match as a file holds it. Once it is `saved` as a record, only its setup matters."""

    setup: Setup
    game: Game
    round: int
    revision: str
    saved: bool


class MatchFile:
    """One numbered file in `folder`, locked so that each running table has its own.

    It is the one with the latest match that `opponents` can carry on, and `kept` is that match.
    Files that cannot be used are left as they are.
    """

    def __init__(self, folder: Path, opponents: Collection[str]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        newest_first = sorted(folder.glob("*.json"), key=lambda path: -path.stat().st_mtime_ns)
        self.kept: Kept | None = None
        self._held = contextlib.ExitStack()
        with self._held:  # Every free file is locked while the choice is made.
            locks = {path: lock for path in newest_first if (lock := self._lock(path))}
            usable = {path: kept for path in locks if (kept := _usable(path, opponents))}
            if usable:
                self.path = min(usable, key=lambda path: _precedence(usable[path]))
                self.kept, lock = usable[self.path], locks[self.path]
            else:
                self.path, lock = self._unused(folder)
            lock.acquire()  # Locks count, so this one stays held.
        self._held.callback(lock.release)

    def write(self, match: Match, revision: str, saved: bool) -> None:
        rounds = [*match.game.history, *filter(None, [match.game.current_round])]
        data = {
            "format": FORMAT,
            "version": VERSION,
            **match.setup._asdict(),
            "rules": match.setup.rules.to_dict(),
            "actions": [action for round in rounds for action in round.actions],
            "round": match.round,
            "revision": revision,
            "saved": saved,
        }
        atomic_write(self.path, f"{json.dumps(data)}\n")

    def close(self) -> None:
        self._held.close()

    def _lock(self, path: Path) -> FileLock | None:
        """The file's lock, unless another table has it. It dies with the process."""
        lock = FileLock(path.with_suffix(".lock"), blocking=False, thread_local=False)
        try:
            self._held.enter_context(lock)
        except TimeoutError:
            return None
        return lock

    def _unused(self, folder: Path) -> tuple[Path, FileLock]:
        paths = (folder / f"{number}.json" for number in itertools.count(1))
        return next((p, lock) for p in paths if not p.exists() and (lock := self._lock(p)))


def read_kept(path: Path) -> Kept:
    """A file's match, with every move checked."""
    try:
        data: Any = json.loads(read_text(path, _SIZE_LIMIT))
    except (json.JSONDecodeError, RecursionError):
        raise KoiKoiError("it is not valid JSON") from None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise KoiKoiError(f'it lacks "format": "{FORMAT}"')
    check_version("it", data.get("version"), VERSION)
    data = table("it", data, [*_KEYS, "saved"])
    numbers = (whole_number(key, data[key]) for key in _NUMBERS)
    setup = Setup(str(data["opponent"]), stored_rules(data["rules"]), *numbers)
    game = Game(setup.rules, setup.game_seed)
    for action in array("actions", data["actions"]):
        game.play(action)
    round = whole_number("round", data["round"], 1, game.view(0).round)
    return Kept(setup, game, round, str(data["revision"]), switch("saved", data["saved"]))


def _usable(path: Path, opponents: Collection[str]) -> Kept | None:
    try:
        kept = read_kept(path)
    except ValueError as error:
        _log.warning("warning: cannot carry on the match in %s: %s", path, error)
        return None
    if kept.saved or kept.setup.opponent in opponents:
        return kept
    name = shown(kept.setup.opponent)
    _log.info("A match against %s is unfinished: name that agent to carry it on.", name)
    return None


def _precedence(kept: Kept) -> tuple[bool, bool]:
    """Unfinished matches come first, and of those one that only this command can carry on."""
    return kept.saved, kept.saved or kept.setup.opponent in BUILT_IN
