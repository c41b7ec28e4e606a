"""Hashes of the files that make up an agent: its code, and the files that its options name."""

import dataclasses
import glob
import hashlib
import itertools
import os
import re
import sys
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from koikoi_agents.adapters.python.neighbours import Sources, quoted_names
from koikoi_env.config.files import user_path

FOLDER_LIMIT = 1000
_SETTLED_SECONDS = 2  # A file system may give two writes this close together the same time.
_OUTPUT_KEY = re.compile(r"(?:^|[\W_])(?:log|out|output)(?:file|dir|path)?(?:$|[\W_])", re.I)
# Compiled libraries open these without Python's knowledge.
_MODEL_SUFFIXES = (".safetensors", ".onnx", ".pt", ".pth", ".ckpt", ".h5", ".keras", ".gguf")
_WEIGHTS_SUFFIXES = (*_MODEL_SUFFIXES, ".npy", ".npz", ".zip", ".pkl", ".joblib", ".msgpack")

_opened: ContextVar[list[tuple[Any, int]] | None] = ContextVar("opened", default=None)


@dataclasses.dataclass(frozen=True)
class Hashed:
    """A file's hash. Unless it `is_input`, the agent may be writing the file as it plays."""

    sha256: str
    is_input: bool = True
    path: Path | None = None


Files = dict[str, Hashed]  # by the name that a message gives


def file_sha256(path: Path) -> str:
    """Remembered while the file stays as it is, since the arena loads an agent for each chunk."""
    status = path.stat()
    stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    is_settled = time.time() - max(status.st_mtime, status.st_ctime) > _SETTLED_SECONDS
    return (_sha256 if is_settled else _sha256.__wrapped__)(path.absolute(), stamp)


@lru_cache(maxsize=4 * FOLDER_LIMIT)
def _sha256(path: Path, _stamp: object) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def code_files(sources: Sources) -> Files:
    """The first file, then the others by name, which is their path from the first one's folder."""
    first, *others = sources
    files = {}
    for file in (first, *sorted(others)):
        name = str(file)
        with suppress(ValueError):  # It is on another drive.
            name = Path(os.path.relpath(file, first.parent)).as_posix()
        files[name] = Hashed(hashlib.sha256(sources[file]).hexdigest(), path=file)
    return files


def named_files(options: Mapping[str, str], beside: Path | None = None) -> Files:
    """The files and folders that options name, from the working folder or from `beside`."""
    files: Files = {}
    for key, text in sorted(options.items()):
        if _OUTPUT_KEY.search(key) or not text.strip("./\\~ "):
            continue
        for base in filter(None, [Path.cwd(), beside]):
            for name, path in _files_at(text, base / user_path(text)):
                with suppress(OSError):
                    is_model = path.suffix.lower() in _MODEL_SUFFIXES
                    add_file(files, name, Hashed(file_sha256(path), is_model, path.resolve()))
            _add_any(files, _loosely_named(text, base), base)
    return files


def weights_named_in(sources: Sources) -> Files:
    """Weights whose names stand in the code, from the working folder or from beside that code."""
    files: Files = {}
    for file, source in sources.items():
        for base in Path.cwd(), file.parent:
            _add_any(files, quoted_names(source, _WEIGHTS_SUFFIXES), base)
    return files


def _loosely_named(text: str, base: Path) -> list[str]:
    """What code may make of a text: a list of files, a pattern, or a name that lacks its suffix."""
    names = [*re.split(r"\s*[,;+|]\s*", text), *(text + suffix for suffix in _WEIGHTS_SUFFIXES)]
    if "*" in text and Path(text).suffix:
        matches = glob.iglob(str(user_path(text)), root_dir=base)  # noqa: PTH207 (it may be absolute)
        names += sorted(itertools.islice(matches, FOLDER_LIMIT))
    return names


def _add_any(files: Files, names: Iterable[str], base: Path) -> None:
    """Those of the names that are files. The agent need not be reading them."""
    for name in names:
        path = os.path.join(base, os.path.expanduser(name))  # noqa: PTH111, PTH118 (quicker)
        if os.path.isfile(path) and not name.endswith(".log"):  # noqa: PTH113
            with suppress(OSError):
                add_file(files, name, Hashed(file_sha256(Path(path)), False, Path(path).resolve()))


def add_file(files: Files, name: str, hashed: Hashed) -> None:
    if hashed.path is None or all(hashed.path != other.path for other in files.values()):
        files[str(hashed.path) if name in files else name] = hashed


def _files_at(name: str, path: Path) -> list[tuple[str, Path]]:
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


@contextmanager
def telling_inputs_from_outputs(files: Files) -> Iterator[None]:
    """Around a constructor: drop the files that it writes, and mark those that it only reads."""
    if not files:
        yield
        return
    _listen_for_opens()
    opened: list[tuple[Any, int]] = []
    token = _opened.set(opened)
    try:
        yield
    finally:
        _opened.reset(token)
    read, written = set[Path](), set[Path]()
    for file, flags in opened:
        paths = written if flags & (os.O_WRONLY | os.O_RDWR) else read
        paths.add(Path(os.fsdecode(file)).resolve())
    for name, hashed in list(files.items()):
        if hashed.path in written:
            del files[name]
        elif hashed.path in read:
            files[name] = dataclasses.replace(hashed, is_input=True)


@cache
def _listen_for_opens() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and (opened := _opened.get()) is not None:
            file, _, flags = arguments
            if not isinstance(file, int):
                opened.append((file, flags))

    sys.addaudithook(note)
