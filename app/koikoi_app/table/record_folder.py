"""`RecordFolder`: where the table saves its matches."""

import tempfile
import time
from functools import partial
from pathlib import Path

import platformdirs

from koikoi_env import KoiKoiError, Record
from koikoi_env.config.files import PathLike, atomic_write, create_numbered, trying_to, user_path


def default_path() -> Path:
    return platformdirs.user_data_path("koikoi") / "records"


class RecordFolder:
    """A folder that has proved writable: `path`, or else the default one."""

    def __init__(self, path: PathLike | None = None) -> None:
        self.path = default_path() if path is None else user_path(path)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.path).close()
        except OSError as error:
            raise KoiKoiError(
                f"cannot save records in {self.path}: {error.strerror}; choose another folder"
            ) from None

    def save(self, record: Record) -> Path:
        """Write a record to a new file, named for the time. A failure leaves no part of one."""
        stem = self.path / time.strftime("%Y-%m-%d-%H%M%S")
        with trying_to(f"write in {self.path}"):
            # An empty file holds the name against another table's.
            path = create_numbered(partial(Path.touch, exist_ok=False), stem, ".jsonl")
            try:
                atomic_write(path, f"{record.to_json()}\n")
            except OSError:
                path.unlink()
                raise
        return path
