"""A run's folder. The checkpoint is the source of truth; the other files are made from it."""

import io
import itertools
import json
import os
import pickle
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any, Self

import filelock
import torch

from koikoi_agents.network.weights import RUN_WEIGHTS, Weights
from koikoi_env import KoiKoiError
from koikoi_env.config.files import PathLike, atomic_write, check_version, read_bytes, user_path
from koikoi_training.config import Config, load_config
from koikoi_training.runs.learning_curve import learning_curve

CHECKPOINT_VERSION = 1
METRICS_VERSION = 1
CHECKPOINT_LIMIT = 2**32


@dataclass
class Progress:
    iterations: int = 0
    steps: int = 0
    seconds: float = 0.0
    evaluations: int = 0
    metrics: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class Checkpoint:
    progress: Progress
    network: dict[str, torch.Tensor]
    trainer: dict[str, Any]


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = user_path(path)
        self._config_file = self.path / "config.toml"
        self._checkpoint_file = self.path / "checkpoint.pt"
        self._lock_file = self.path / ".lock"

    @classmethod
    def fresh(cls, trainer: str) -> Self:
        """A new, empty folder under `runs/`, even if another run starts in the same second."""
        stem = f"runs/{trainer}-{datetime.now():%Y%m%d-%H%M%S}"
        for number in itertools.count(1):
            folder = cls(stem if number == 1 else f"{stem}-{number}")
            try:
                folder.path.mkdir(parents=True)
            except FileExistsError:
                if os.path.lexists(folder.path):
                    continue
                raise
            break
        return folder

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out. The system frees the lock however this process ends."""
        try:
            held = filelock.FileLock(self._lock_file, timeout=0).acquire()
        except filelock.Timeout:
            raise KoiKoiError(f"{self.path} is in use by a run that is still training") from None
        with held:
            yield

    def check_unused(self) -> None:
        if self._config_file.exists():
            raise KoiKoiError(
                f"{self.path} holds a run already: resume it, or choose another folder"
            )
        is_empty = self.path.is_dir() and set(self.path.iterdir()) <= {self._lock_file}
        if self.path.exists() and not is_empty:
            raise KoiKoiError(f"{self.path} exists and is not an empty folder: choose another")

    def create(self, config: Config) -> None:
        self.check_unused()
        atomic_write(self._config_file, config.to_toml())

    def config(self) -> Config:
        if not self._config_file.is_file():
            raise KoiKoiError(f"there is no run to resume in {self.path}")
        return load_config(self._config_file)

    def check_started_with(self, config: Config) -> None:
        stored, asked = self.config().to_dict(), config.to_dict()
        if changed := [key for key in stored if stored[key] != asked.get(key)]:
            raise KoiKoiError(
                f"{self.path} was started with other settings: {', '.join(changed)}. "
                "Resume it by its folder alone, or start a new run with that folder as init"
            )

    def save(self, checkpoint: Checkpoint, weights: Weights) -> None:
        stored = io.BytesIO()
        contents = vars(checkpoint) | {"progress": asdict(checkpoint.progress)}
        torch.save({"version": CHECKPOINT_VERSION, **contents}, stored)
        atomic_write(self._checkpoint_file, stored.getvalue())

        weights.save(self.path / RUN_WEIGHTS)
        metrics = checkpoint.progress.metrics
        lines = (json.dumps({"version": METRICS_VERSION, **row}) + "\n" for row in metrics)
        atomic_write(self.path / "metrics.jsonl", "".join(lines))
        if evaluations := [row for row in metrics if "against" in row]:
            atomic_write(self.path / "learning_curve.png", learning_curve(evaluations, weights))

    def checkpoint(self) -> Checkpoint | None:
        """The last checkpoint, or None if the run was stopped before its first."""
        if not self._checkpoint_file.exists():
            return None
        data = io.BytesIO(read_bytes(self._checkpoint_file, CHECKPOINT_LIMIT))
        try:
            with zipfile.ZipFile(data) as archive:
                if archive.testzip():  # torch itself skips the checksums.
                    raise zipfile.BadZipFile
            data.seek(0)
            # `weights_only` admits tensors and plain data, and never code.
            stored = torch.load(data, map_location="cpu", weights_only=True)
            check_version(self._checkpoint_file, stored["version"], CHECKPOINT_VERSION)
            return Checkpoint(Progress(**stored["progress"]), stored["network"], stored["trainer"])
        except (zipfile.BadZipFile, pickle.UnpicklingError, RuntimeError, LookupError, TypeError):
            raise KoiKoiError(
                f"{self._checkpoint_file} is damaged, or is not a checkpoint"
            ) from None
