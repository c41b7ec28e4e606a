"""`RecordWriter`: adding records to a JSON Lines file, a whole line at a time."""

import codecs
import os
from pathlib import Path
from typing import Self

from koikoi_env.config.files import PathLike, trying_to, user_path
from koikoi_env.errors import shown
from koikoi_env.records.errors import RecordError
from koikoi_env.records.record import FORMAT, Record


class RecordWriter:
    """Writes records to a new file. An existing one is refused unless `overwrite` or `append`.

    Each record reaches the system as it is written, so a crash can cut only the last line short.
    """

    def __init__(self, path: PathLike, overwrite: bool = False, *, append: bool = False) -> None:
        if overwrite and append:
            raise RecordError("choose overwrite or append, not both")
        self.path = user_path(path)
        self._new_and_empty = not self.path.exists()
        if not (self._new_and_empty or overwrite or append):
            raise RecordError(f"{path} already exists: choose another name")
        with trying_to(f"write {path}", RecordError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._mid_line = append and not self._new_and_empty and _ends_mid_line(self.path)
            self._file = self.path.open("ab" if append else "wb" if overwrite else "xb")

    def write(self, record: Record) -> None:
        """Add `record` as one line."""
        if not isinstance(record, Record):
            raise RecordError(f"expected a Record, such as game.record(), not {shown(record)}")
        if self._file.closed:
            raise RecordError(f"cannot write {self.path}: the writer is closed")
        line = b"\n" * self._mid_line + record.to_json().encode() + b"\n"
        self._mid_line = True
        with trying_to(f"write {self.path}", RecordError):
            self._file.write(line)
            self._file.flush()
        self._mid_line = self._new_and_empty = False

    def close(self) -> None:
        """Close the file, as the end of a `with` block does."""
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        self.close()
        if error_type and self._new_and_empty and not self.path.stat().st_size:
            self.path.unlink()  # An empty file would only block the next attempt.


def _ends_mid_line(path: Path) -> bool:
    """Check that our lines may follow a file's contents. True if its last line is not ended."""
    with path.open("rb") as file:
        head = file.readline(1 << 16).removeprefix(codecs.BOM_UTF8)
        if not head:
            return False
        if f'"{FORMAT}"'.encode() not in head:
            raise RecordError(f"cannot append to {path}: it is not UTF-8 with one record a line")
        file.seek(-1, os.SEEK_END)
        return file.read(1) != b"\n"
