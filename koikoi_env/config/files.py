"""Reading files as people save them, and writing files so that a crash loses nothing."""

import codecs
import io
import json
import os
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from koikoi_env.errors import KoiKoiError, shown

PathLike = str | os.PathLike[str]

_RETRY_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 1.0)  # seconds

# Stands for bytes that are no character. Unlike U+FFFD, no valid file holds it.
BAD_BYTE = "\udcff"
NOT_UNICODE = "the text is not valid Unicode: save it as UTF-8"

codecs.register_error("koikoi.mark", lambda error: (BAD_BYTE, error.end))


def user_path(path: PathLike) -> Path:
    """A path as typed, with `~` expanded. `Path.expanduser` would raise on a file named `~x`."""
    if not isinstance(path, str | os.PathLike):
        raise KoiKoiError(f"expected the path of a file or folder, not {shown(path)}")
    return Path(os.path.expanduser(path))  # noqa: PTH111


def configs_folder() -> Path:
    """The shipped configs: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / "configs" if (package / "configs").is_dir() else package.parent / "configs"


@contextmanager
def trying_to(action: str, kind: type[KoiKoiError] = KoiKoiError) -> Iterator[None]:
    """Tell the system's refusal in one line, such as "cannot read a.toml: Permission denied"."""
    try:
        yield
    except OSError as error:
        raise kind(f"cannot {action}: {error.strerror}") from None


def read_bytes(path: PathLike, limit: int) -> bytes:
    """A whole file of at most `limit` bytes."""
    with trying_to(f"read {path}"), user_path(path).open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise KoiKoiError(f"{path} is larger than the limit of {limit:,} bytes")
    return data


def decoded(file: io.BufferedReader) -> io.TextIOWrapper:
    """Any form of Unicode, with plain newlines. Its reader refuses each `BAD_BYTE` that matters."""
    return io.TextIOWrapper(file, json.detect_encoding(file.peek(4)), "koikoi.mark")


def read_marked_text(path: PathLike, limit: int) -> str:
    """A whole text file with plain newlines, and with `BAD_BYTE` where it is not Unicode."""
    return decoded(io.BufferedReader(io.BytesIO(read_bytes(path, limit)))).read()


def read_text(path: PathLike, limit: int) -> str:
    """A whole text file with plain newlines. It must be Unicode throughout."""
    text, is_bad, _ = read_marked_text(path, limit).partition(BAD_BYTE)
    if is_bad:
        line = text.count("\n") + 1
        raise KoiKoiError(f"{path}: line {line}: {NOT_UNICODE}")
    return text


def check_writable(path: PathLike) -> None:
    """Refuse now a file that could not be made after minutes of work, or that already exists."""
    path = user_path(path)
    if os.path.lexists(path):
        raise KoiKoiError(f"{path} already exists: choose another name")
    with trying_to(f"write {path}"):
        tempfile.TemporaryFile(dir=next(filter(Path.exists, path.absolute().parents))).close()


def atomic_write(path: PathLike, data: bytes | str) -> None:
    """Replace a file in one step, so that readers find the old contents or the new."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        with temporary.open("wb") as file:
            file.write(data.encode() if isinstance(data, str) else data)
            file.flush()
            os.fsync(file.fileno())
        _replace(temporary, path)
    except OSError as error:  # A full disk names no file, and other errors name the temporary one.
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None
    finally:
        with suppress(OSError):
            temporary.unlink()


def _replace(source: Path, target: Path) -> None:
    """`os.replace`, with patience: Windows refuses it while a scanner or a reader holds a file."""
    for pause in _RETRY_PAUSES:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)


def create_numbered(create: Callable[[Path], object], stem: Path, suffix: str = "") -> Path:
    """Make the first of `stem`, `stem-2` and so on that is free, even if others are trying too."""
    path, number = Path(f"{stem}{suffix}"), 1
    path.parent.mkdir(parents=True, exist_ok=True)
    while True:
        with suppress(FileExistsError):
            create(path)
            return path
        number += 1
        path = Path(f"{stem}-{number}{suffix}")


def check_version(source: object, found: object, newest: int) -> None:
    """Refuse a stored format that this release cannot read."""
    if type(found) is not int or found < 1:
        raise KoiKoiError(f"{source} has no valid format version")
    if found > newest:
        raise KoiKoiError(
            f"{source} is in a newer format (version {found}; this release reads up to {newest}): "
            "upgrade koikoi to open it"
        )
