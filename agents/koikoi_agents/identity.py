"""Which files an agent is, and their hashes.

An agent is its code or its weights, the neighbours that the code imports, and the files and folders
that its options name.
"""

import hashlib
import itertools
import json
import os
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from koikoi_env.config.files import user_path

FOLDER_LIMIT = 1000
_SETTLED_SECONDS = 2  # A file system may give two writes this close together the same time.


class Hashed(NamedTuple):
    sha256: str
    path: Path | None = None
    may_differ: bool = False  # A change in play gets a warning only: it may be the agent's log.


Files = dict[str, Hashed]  # by the name that results and messages give


def hashes_of(files: Files) -> dict[str, str]:
    return {name: hashed.sha256 for name, hashed in files.items()}


def fingerprint(files: Files) -> str | None:
    """One SHA-256 for all of an agent's files: that of the file, if there is just one."""
    hashes = [hashed.sha256 for hashed in files.values()]
    if len(hashes) > 1:
        return hashlib.sha256("".join(hashes).encode()).hexdigest()
    return next(iter(hashes), None)


def change_in_play(before: Mapping[str, str], now: Files) -> str | None:
    """Words for the first file that no longer has the hash that it had when play started."""
    for name, sha256 in before.items():
        if name not in now:
            return f"{name} is gone"
        if now[name].sha256 != sha256:
            if not now[name].may_differ:
                return f"{name} has changed"
            warnings.warn(
                f"{name} is not as it was when play started. If the agent reads it, this result "
                "mixes two agents; if the agent writes it, end its name in .log",
                stacklevel=1,
            )
    return None


def weights_file(name: str, sha256: str) -> Files:
    return {f"the weights file of {name}": Hashed(sha256)}


def safetensors_metadata(data: bytes, key: str) -> Any:
    """safetensors reads metadata only by path, when a run may have replaced the file already."""
    header = data[8 : 8 + int.from_bytes(data[:8], "little")]
    return json.loads(json.loads(header)["__metadata__"][key])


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
                found[name] = Hashed(sha256, path.resolve(), may_differ=is_text)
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


def table_sha256(table: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(table, sort_keys=True, default=str).encode()).hexdigest()


def file_sha256(path: Path) -> str:
    return _read(path)[0]


def _read(path: Path) -> tuple[str, bool]:
    """A file's hash, and whether it is text. Cached, as each chunk checks the files again."""
    status = path.stat()
    stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    is_settled = time.time() - max(status.st_mtime, status.st_ctime) > _SETTLED_SECONDS
    return (_read_once if is_settled else _read_once.__wrapped__)(path.absolute(), stamp)


@lru_cache(maxsize=4 * FOLDER_LIMIT)
def _read_once(path: Path, _stamp: object) -> tuple[str, bool]:
    with path.open("rb") as file:
        is_text = b"\0" not in file.peek()
        return hashlib.file_digest(file, "sha256").hexdigest(), is_text
