"""`Kind`: how a spec becomes a `Player`.

To add a kind of agent, put one file in `adapters/` that defines a `Player` and a `KIND`:

    KIND = Kind(file_named(".table"), lambda spec: sharing(TablePlayer(saved_path(spec.target))))
"""

import os
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from koikoi_agents.player import Player
from koikoi_agents.run_sets import AGENT_FILES, is_unfinished
from koikoi_agents.spec_text import exists
from koikoi_env import KoiKoiError
from koikoi_env.config.files import user_path
from koikoi_env.config.settings import Settings

TIME_LIMIT = 60.0  # seconds for a move, unless the user sets another


class Host(NamedTuple):
    """What the arena asks of the programs that agents start. It closes each `Factory` itself."""

    time_limit: float = TIME_LIMIT
    environment: Mapping[str, str] | None = None  # if it is not that of this process


class Spec(NamedTuple):
    """A spec that has been read, of which nothing has run yet."""

    target: str  # the text without its options
    options: Any  # an instance of its kind's `options`
    host: Host | None  # None outside the arena


class Factory(NamedTuple):
    """An agent that has been loaded. `make(seed)` is quick, and gives a player that is new."""

    make: Callable[[int], Player]
    close: Callable[[], None] = lambda: None  # frees what its players have shared


class Kind(NamedTuple):
    """`matches(target)` claims a spec without running any of it, and `load` does the slow work."""

    matches: Callable[[str], bool]
    load: Callable[[Spec], Factory]
    # Its own options. With None it gets a list of all that were typed, and applies `wrapped`.
    options: type[Settings] | None = Settings
    runs_code: bool = False  # whether it runs a program or a user's code
    consent: str = ""  # an option that must be true before it loads,
    danger: str = ""  # because its file holds this
    is_certain: bool = False  # It goes by a prefix or by contents, which outrank a name's ending.


def sharing(player: Player) -> Factory:
    """For a player that remembers nothing, so that its copies differ only by their seeds."""

    def make(seed: int) -> Player:
        twin = object.__new__(type(player))
        vars(twin).update(vars(player))
        Player.__init__(twin, seed, player.name)
        return twin

    return Factory(make)


def file_named(suffix: str, in_run: str = "") -> Callable[[str], bool]:
    """Matches a file by the end of its name, and a run's folder by the file `in_run`."""

    def matches(target: str) -> bool:
        if os.path.isdir(path := user_path(target)):  # noqa: PTH112 (`Path` raises on a long name)
            return (path / in_run).is_file()
        return path.name.lower().endswith(suffix)

    return matches


def saved_path(target: str) -> Path:
    """The path of a saved agent. If that is a run's, and the run has not finished, it warns."""
    path = user_path(target)
    try:
        if exists(target) and is_unfinished(path.parent if path.name in AGENT_FILES else path):
            message = f"{target} is from an unfinished run, and is used as last saved."
            warnings.warn(message, stacklevel=1)
    except KoiKoiError as error:  # Other programs give their files such names too.
        warnings.warn(f"{target} may be from a run that has not finished: {error}.", stacklevel=1)
    return path
