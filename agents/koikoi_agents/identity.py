"""Which files an agent is, and their hashes.

An agent is its code or its weights, the neighbours that the code imports, and the files and folders
that its options name. Whoever makes an agent from files says so with `note_files`; one that holds
its own weights offers `weights_sha256(rules)` instead.
"""

import hashlib
import inspect
import itertools
import os
import time
import warnings
import weakref
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from koikoi_agents.policy import is_ours, layers
from koikoi_env import Rules
from koikoi_env.config.files import user_path

FOLDER_LIMIT = 1000
_SETTLED_SECONDS = 2  # A file system may give two writes this close together the same time.


class Hashed(NamedTuple):
    sha256: str
    path: Path | None = None
    option: str = ""  # the text that named it, or its folder
    may_differ: bool = False  # A change in play gets a warning only: it may be the agent's log.


Files = dict[str, Hashed]  # by the name that results and messages give

# Kept apart from the agents, which are users' objects and may be frozen or unhashable.
_noted: dict[int, Files] = {}
_without_weak_references: deque[object] = deque()
_KEPT_ALIVE = 256


def note_files(agent: object, files: Files) -> None:
    """Remember the files that an agent was made from, as they were then."""
    if (known := _noted.get(id(agent))) is not None:  # A user's function has passed it on.
        _noted[id(agent)] = joined(files, known) if is_ours(type(agent)) else files
        return
    _noted[id(agent)] = files
    try:
        weakref.finalize(agent, _noted.pop, id(agent), None)
    except TypeError:
        _without_weak_references.append(agent)
        if len(_without_weak_references) > _KEPT_ALIVE:
            del _noted[id(_without_weak_references.popleft())]


def file_hashes(agent: object, rules: Rules) -> dict[str, str]:
    """The SHA-256 of each of an agent's files, by name. A baseline has none."""
    return {name: hashed.sha256 for name, hashed in _files(agent, rules).items()}


def fingerprint(agent: object, rules: Rules) -> str | None:
    """One SHA-256 for all of `file_hashes`: that of the file, if there is just one."""
    hashes = list(file_hashes(agent, rules).values())
    if len(hashes) > 1:
        return hashlib.sha256("".join(hashes).encode()).hexdigest()
    return next(iter(hashes), None)


def changed_file(
    before: Mapping[str, str], agent: object, rules: Rules, in_play: bool = False
) -> str | None:
    """Words for the first file that is not as in `before`, an earlier `file_hashes`."""
    now = _files(agent, rules)
    folders = [Path.cwd(), *(hashed.path.parent for hashed in now.values() if hashed.path)]
    for name, sha256 in before.items():
        if name not in now:
            if change := _change_elsewhere(name, sha256, folders):
                return change
        elif now[name].sha256 != sha256:
            if not (in_play and now[name].may_differ):
                return f"{name} has changed"
            warnings.warn(
                f"{name} is not as it was when play started. If the agent reads it, this result "
                "mixes two agents; if the agent writes it, end its name in .log",
                stacklevel=1,
            )
    listed = {now[name].option for name in before if name in now} - {""}
    for name, hashed in now.items():
        if name not in before and hashed.option in listed and not (in_play or hashed.may_differ):
            return f"{name} is new"
    return None


def _change_elsewhere(name: str, sha256: str, folders: list[Path]) -> str | None:
    """Hash again a file that was listed, as by an earlier release, but is not the agent's now."""
    found = list(filter(os.path.isfile, {folder / user_path(name) for folder in folders}))
    if sha256 in map(file_sha256, found):
        return None
    return f"{name} has changed" if found else f"{name} is gone"


def _files(agent: object, rules: Rules) -> Files:
    files: Files = {}
    for layer in layers(agent):
        files = joined(files, _noted.get(id(layer)) or _file_of_class(layer))
        if hasattr(layer, "weights_sha256"):
            name = getattr(layer, "__name__", "")
            weights = Hashed(str(layer.weights_sha256(rules)))
            files[f"the weights file of {name}" if name else "the weights file"] = weights
    return files


def _file_of_class(agent: Any) -> Files:
    """For an agent that came as an object."""
    with suppress(TypeError, OSError):  # It was typed in, and has no file.
        if not is_ours(type(agent)):
            file = Path(inspect.getfile(type(agent))).resolve()
            return code_files({file: file_sha256(file)})
    return {}


def code_files(hashes: Mapping[Path, str]) -> Files:
    """The first file, then the others by name, which is their path from the first one's folder."""
    paths, files = list(hashes), {}
    for file in paths[:1] + sorted(paths[1:]):
        name = str(file)
        with suppress(ValueError):  # It is on another drive.
            name = Path(os.path.relpath(file, paths[0].parent)).as_posix()
        files[name] = Hashed(hashes[file], file)
    return files


def named_files(texts: Iterable[str], beside: Path | None = None) -> Files:
    """The files and folders that options name, from the working folder or from `beside`."""
    files: Files = {}
    for text, base in itertools.product(texts, filter(None, [Path.cwd(), beside])):
        found: Files = {}
        for name, path in _files_at(text, base / user_path(text)):
            with suppress(OSError):
                sha256, is_text = _read(path)
                found[name] = Hashed(sha256, path.resolve(), text, may_differ=is_text)
        files = joined(files, found)
    return files


def joined(files: Files, more: Files) -> Files:
    """Each file once. The second of two that share a name goes by its whole path."""
    paths = {hashed.path for hashed in files.values()} - {None}
    new = ((name, hashed) for name, hashed in more.items() if hashed.path not in paths)
    return files | {str(hashed.path) if name in files else name: hashed for name, hashed in new}


def _files_at(name: str, path: Path) -> list[tuple[str, Path]]:
    if not name.strip("./\\~ "):
        return []
    inside = list(itertools.islice(_walk(path), FOLDER_LIMIT + 1))
    if len(inside) > FOLDER_LIMIT:
        message = f"{name} holds over {FOLDER_LIMIT:,} files, so a change to them goes unnoticed"
        warnings.warn(message, stacklevel=1)
        return []
    found = [(name, path), *((Path(name, f.relative_to(path)).as_posix(), f) for f in inside)]
    return [(name, f) for name, f in found if os.path.isfile(f) and f.suffix != ".log"]  # noqa: PTH113 (`Path` raises on a long name)


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__pycache__")))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def file_sha256(path: Path) -> str:
    return _read(path)[0]


def _read(path: Path) -> tuple[str, bool]:
    """A file's hash, and whether it is text. Cached, as the arena loads agents for each chunk."""
    status = path.stat()
    stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    is_settled = time.time() - max(status.st_mtime, status.st_ctime) > _SETTLED_SECONDS
    return (_read_once if is_settled else _read_once.__wrapped__)(path.absolute(), stamp)


@lru_cache(maxsize=4 * FOLDER_LIMIT)
def _read_once(path: Path, _stamp: object) -> tuple[str, bool]:
    with path.open("rb") as file:
        is_text = b"\0" not in file.peek()
        return hashlib.file_digest(file, "sha256").hexdigest(), is_text
