"""A run's folder: keeping others out of it, and its metrics."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any, Self

import filelock

from koikoi_agents.run_sets import METRICS_VERSION, RUN_CONFIG, RUN_METRICS, is_run, is_run_set
from koikoi_env import KoiKoiError
from koikoi_env.config.files import PathLike, atomic_write, create_numbered, user_path

# What `atomic_write` leaves when it is killed.
_HALF_WRITTEN = f".?*.{'[0-9a-f]' * 8}.tmp"
# What a run may write. Other files, such as Hydra's, can share its folder.
_WRITTEN = {
    RUN_METRICS, "tensorboard", "learning_curve.png", "checkpoint.pt", "code",
    "weights.safetensors", "module.safetensors", "model.onnx",
}  # fmt: skip
_MODELS = "models"


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = user_path(path)

    @property
    def holds_a_run(self) -> bool:
        return is_run(self.path)

    def kept_model(self, steps: int) -> Path:
        """The folder of the agent that was evaluated there. Zeros keep the names in order."""
        return self.path / _MODELS / f"step-{steps:010}"

    @classmethod
    def fresh(cls, trainer: str) -> Self:
        """A new, empty folder under `runs/`, even if another run starts in the same second."""
        stem = f"runs/{trainer}-{datetime.now():%Y%m%d-%H%M%S}"
        return cls(create_numbered(Path.mkdir, Path(stem)))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out. The system frees the lock however this process ends."""
        try:
            held = filelock.FileLock(self.path / ".lock", timeout=0).acquire()
        except filelock.Timeout:
            raise KoiKoiError(f"{self.path} is in use by a run that is still training") from None
        with held:
            for file in self.path.glob(_HALF_WRITTEN):
                file.unlink()
            yield

    def check_unused(self, keep_models: bool = False) -> None:
        if self.holds_a_run or is_run_set(self.path):
            resume = "resume it, or " * ((self.path / RUN_CONFIG).exists() or is_run_set(self.path))
            raise KoiKoiError(f"{self.path} holds a run already: {resume}choose another folder")
        if self.path.exists() and not self.path.is_dir():
            raise KoiKoiError(f"{self.path} exists and is not a folder: choose another")
        for found in sorted(self.path.glob("*")):  # A folder of runs is a set of them.
            name = found.name.casefold()
            if name in _WRITTEN or (keep_models and name == _MODELS) or is_run(found):
                raise KoiKoiError(
                    f"{self.path} holds {found.name}, which would be taken for a part of the run: "
                    "choose another folder"
                )

    def add_metrics(self, row: dict[str, Any]) -> None:
        append(self.path / RUN_METRICS, _line(row).encode())

    def replace_metrics(self, rows: list[dict[str, Any]]) -> None:
        atomic_write(self.path / RUN_METRICS, "".join(map(_line, rows)))


def _line(row: dict[str, Any]) -> str:
    return json.dumps({"version": METRICS_VERSION, **row}) + "\n"


def append(path: Path, data: bytes) -> None:
    """All of `data` or none, since a part would spoil what follows it."""
    size = path.stat().st_size if path.exists() else 0
    try:
        with path.open("ab") as file:
            file.write(data)
    except OSError as error:
        with suppress(OSError):
            os.truncate(path, size)
        raise OSError(error.errno, error.strerror, str(path)) from None  # A full disk names none.
