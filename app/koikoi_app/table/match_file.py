"""`MatchFile`: a table's latest match on disk, so that it outlives the process.

The file holds the seed, and so every hidden card: no route serves it. Its opponent is only a name
to look up among those on offer, so opening it runs nothing that the command line did not name.
"""

import contextlib
import itertools
import json
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from koikoi_agents.specs import BUILT_IN
from koikoi_app.table.match import Match, Named, Setup
from koikoi_env import Game, KoiKoiError
from koikoi_env.config.files import atomic_write, check_version, read_text, trying_to
from koikoi_env.config.settings import switch, whole_number
from koikoi_env.errors import shown
from koikoi_env.game.rules import stored_rules
from koikoi_env.records.fields import array, table

FORMAT = "koikoi-table"
VERSION = 2

_SIZE_LIMIT = 1_000_000  # A match of 1,000 rounds takes a fifth.
_NUMBERS = ("number", "game_seed", "agent_seed")
_TABLE_KEYS = ("format", "version", "named", "port", "any_port")
_MATCH_KEYS = ("opponent", "rules", *_NUMBERS, "actions", "round", "revision", "saved", "record")
_NOT_IN_VERSION_1: dict[str, Any] = {"named": {}, "port": 0, "any_port": False, "record": None}

_log = logging.getLogger("koikoi")


class Owner(NamedTuple):
    """What tells a table from others in its folder. With `any_port`, chance gave it its `port`."""

    named: Named
    port: int = 0
    any_port: bool = False


class Kept(NamedTuple):
    """A match as a file holds it. Once it is `saved`, `record` says where, if that is known."""

    setup: Setup
    game: Game
    round: int
    revision: str
    saved: bool
    record: str | None


class MatchFile:
    """One numbered file in `folder`, locked so that each running table has its own.

    It is the free file that is most like `owner`'s, and `kept` is its match. A file is left as it
    is if it cannot be read, or if its match is unfinished and not `playable`. `waiting` lists the
    opponents of those.
    """

    def __init__(self, folder: Path, owner: Owner, playable: Callable[[Setup], bool]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.kept: Kept | None = None
        self.waiting: list[str] = []
        self._owner, self._held = owner, contextlib.ExitStack()
        # A table locks every free file while it chooses, so another must wait or miss its own.
        with FileLock(folder / "choosing.lock"), self._held:
            newest_first = sorted(folder.glob("*.json"), key=lambda path: -path.stat().st_mtime_ns)
            locks = {path: lock for path in newest_first if (lock := self._lock(path))}
            usable = {path: found for path in locks if (found := self._usable(path, playable))}
            if usable:
                self.path = max(usable, key=lambda path: _likeness(owner, *usable[path]))
                self.kept, lock = usable[self.path][1], locks[self.path]
            else:
                self.path, lock = self._unused(folder)
            lock.acquire()  # Locks count, so this one stays held.
        self._held.callback(lock.release)

    def write(
        self, match: Match, revision: str = "", saved: bool = False, record: str | None = None
    ) -> None:
        rounds = [*match.game.history, *filter(None, [match.game.current_round])]
        progress = {
            "rules": match.setup.rules.to_dict(),
            "actions": [action for round in rounds for action in round.actions],
            "round": match.round,
            "revision": revision,
            "saved": saved,
            "record": record,
        }
        data = {"format": FORMAT, "version": VERSION, **self._owner._asdict()}
        with trying_to(f"write in {self.path.parent}"):
            atomic_write(self.path, f"{json.dumps(data | match.setup._asdict() | progress)}\n")

    def close(self) -> None:
        self._held.close()

    def _usable(
        self, path: Path, playable: Callable[[Setup], bool]
    ) -> tuple[Owner, Kept | None] | None:
        try:
            owner, kept = read_file(path)
        except ValueError as error:
            _log.warning("warning: cannot carry on the match in %s: %s", path, error)
            return None
        if not kept or kept.saved or playable(kept.setup):
            return owner, kept
        self.waiting.append(kept.setup.opponent)
        _log.info(
            "A match against %s is unfinished: the command that began it carries it on.",
            shown(kept.setup.opponent),
        )
        return None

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


def read_file(path: Path) -> tuple[Owner, Kept | None]:
    """Whose a file is, and its match if one was dealt, with every move checked."""
    try:
        data: Any = json.loads(read_text(path, _SIZE_LIMIT))
    except (json.JSONDecodeError, RecursionError):
        raise KoiKoiError("it is not valid JSON") from None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise KoiKoiError(f'it lacks "format": "{FORMAT}"')
    check_version("it", data.get("version"), VERSION)
    if data["version"] == 1:
        data |= _NOT_IN_VERSION_1
    is_dealt = len(data) > len(_TABLE_KEYS)
    data = table("it", data, _TABLE_KEYS + _MATCH_KEYS * is_dealt)
    named = table("named", data["named"], (), ("opponent", "rules", "seed"))
    owner = Owner(named, whole_number("port", data["port"]), switch("any_port", data["any_port"]))
    return owner, _kept(data, named) if is_dealt else None


def _kept(data: dict[str, Any], named: Named) -> Kept:
    number, game_seed, agent_seed = (whole_number(key, data[key]) for key in _NUMBERS)
    rules = stored_rules(data["rules"])
    setup = Setup(str(data["opponent"]), rules, number, game_seed, agent_seed, named)
    game = Game(rules, game_seed)
    for action in array("actions", data["actions"]):
        game.play(action)
    round = whole_number("round", data["round"], 1, game.view(0).round)
    saved, record = switch("saved", data["saved"]), data["record"] and str(data["record"])
    return Kept(setup, game, round, str(data["revision"]), saved and game.over, record)


def _likeness(table: Owner, owner: Owner, kept: Kept | None) -> tuple[int, ...]:
    """How surely a file is this table's, by the weightiest sign first."""
    unfinished = kept.setup if kept and not kept.saved else None
    only_playable_here = unfinished is not None and unfinished.opponent not in BUILT_IN
    return (
        kept is not None,
        only_playable_here or (bool(table.named) and table.named == owner.named),
        table.port == owner.port,
        table.any_port == owner.any_port,
        -sum(table.named.get(key) != owner.named.get(key) for key in {*table.named, *owner.named}),
        unfinished is not None,
    )
