"""`RecordFolder`: where the table saves its matches."""

import contextlib
import itertools
import tempfile
import time
from pathlib import Path

import platformdirs

from koikoi_env import KoiKoiError, Record
from koikoi_env.config.files import PathLike, atomic_write, user_path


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
        path = None
        try:
            path = self._new_file()
            atomic_write(path, f"{record.to_json()}\n")
        except OSError as error:
            if path:
                with contextlib.suppress(OSError):
                    path.unlink()
            raise KoiKoiError(f"cannot write in {self.path}: {error.strerror}") from None
        return path

    def _new_file(self) -> Path:
        """An empty file, which holds its name against another table's."""
        self.path.mkdir(parents=True, exist_ok=True)
        stamp, numbers = time.strftime("%Y-%m-%d-%H%M%S"), itertools.count(2)
        path = self.path / f"{stamp}.jsonl"
        while True:
            with contextlib.suppress(FileExistsError):
                path.touch(exist_ok=False)
                return path
            path = self.path / f"{stamp}-{next(numbers)}.jsonl"
