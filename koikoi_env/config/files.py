"""Reading files as people save them, and writing files so that a crash loses nothing."""

import codecs
import os
import uuid
from pathlib import Path

from koikoi_env.errors import KoiKoiError, shown

PathLike = str | os.PathLike[str]


def user_path(path: PathLike) -> Path:
    """A path as typed, with `~` expanded. `Path.expanduser` would raise on a file named `~x`."""
    if not isinstance(path, str | os.PathLike):
        raise KoiKoiError(f"expected the path of a file or folder, not {shown(path)}")
    return Path(os.path.expanduser(path))  # noqa: PTH111


def configs_folder() -> Path:
    """The shipped configs: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / "configs" if (package / "configs").is_dir() else package.parent / "configs"


def detect_encoding(head: bytes) -> str:
    """The codec for a text file that starts with these bytes. It strips any byte-order mark."""
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if b"\0" in head[:2]:
        return "utf-16-be" if head[0] == 0 else "utf-16-le"
    return "utf-8-sig"


def read_bytes(path: PathLike, limit: int) -> bytes:
    """A whole file of at most `limit` bytes."""
    try:
        with user_path(path).open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise KoiKoiError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > limit:
        raise KoiKoiError(f"{path} is larger than the limit of {limit:,} bytes")
    return data


def read_text(path: PathLike, limit: int) -> str:
    """A whole text file, in any Unicode encoding or Windows-1252, with plain newlines."""
    data = read_bytes(path, limit)
    try:
        text = data.decode(detect_encoding(data))
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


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
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def check_version(source: object, found: object, newest: int) -> None:
    """Refuse a stored format that this release cannot read."""
    if type(found) is not int or found < 1:
        raise KoiKoiError(f"{source} has no valid format version")
    if found > newest:
        raise KoiKoiError(
            f"{source} is in a newer format (version {found}; this release reads up to {newest}): "
            "upgrade koikoi to open it"
        )
