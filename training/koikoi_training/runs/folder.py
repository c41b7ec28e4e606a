"""A run's folder. The checkpoint is the source of truth; the other files are made from it."""

import io
import itertools
import json
import os
import pickle
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Self

import filelock
import torch

from koikoi_agents.specs.run_sets import is_run_set
from koikoi_env import KoiKoiError, Rules
from koikoi_env.config.files import PathLike, atomic_write, check_version, read_text, user_path
from koikoi_env.config.toml_files import read_toml
from koikoi_training.config import Config, load_config
from koikoi_training.runs.learning_curve import Metrics, is_evaluation, learning_curve

CHECKPOINT_VERSION = 2  # In 1, the built-in network never reads the yaku table.
METRICS_VERSION = 1
METRICS_LIMIT = 2**30
CURVE_FILE = "learning_curve.png"
# What `atomic_write` leaves when it is killed.
_HALF_WRITTEN = re.compile(r"\..+\.[0-9a-f]{8}\.tmp")


@dataclass
class Progress:
    iterations: int = 0
    steps: int = 0
    seconds: float = 0.0
    evaluations: int = 0
    metrics: Metrics = field(default_factory=list)

    def record(self, row: dict[str, Any]) -> None:
        """Add a line. A resumed run may repeat its last evaluation, which replaces the old one."""
        for back, old in enumerate(reversed(self.metrics), 1):
            if old["steps"] != row["steps"]:
                break
            if old.keys() == row.keys() and old.get("against") == row.get("against"):
                self.metrics[-back] = row
                return
        self.metrics.append(row)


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
        self._metrics_file = self.path / "metrics.jsonl"
        self._drawn: Metrics = []

    @property
    def holds_a_run(self) -> bool:
        return self._config_file.is_file()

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
            for file in self._half_written():
                file.unlink()
            yield

    def check_unused(self) -> None:
        if self.holds_a_run or is_run_set(self.path):
            raise KoiKoiError(
                f"{self.path} holds a run already: resume it, or choose another folder"
            )
        ours = {self._lock_file, *self._half_written()}
        if self.path.exists() and not (self.path.is_dir() and set(self.path.iterdir()) <= ours):
            raise KoiKoiError(f"{self.path} exists and is not an empty folder: choose another")

    def _half_written(self) -> list[Path]:
        return [file for file in self.path.glob(".*.tmp") if _HALF_WRITTEN.fullmatch(file.name)]

    def create(self, config: Config) -> None:
        self.check_unused()
        atomic_write(self._config_file, config.to_toml())

    def config(self) -> Config:
        if is_run_set(self.path):
            raise KoiKoiError(f"{self.path} holds a set of runs, not a single one")
        if not self.holds_a_run:
            raise KoiKoiError(f"there is no run to resume in {self.path}")
        return load_config(self._config_file)

    def states(self, key: str) -> bool:
        """Whether its config has this setting, as it has all that existed when the run began."""
        return key in read_toml(self._config_file)

    def check_started_with(self, config: Config) -> None:
        check_same_settings(self.path, self.config(), config)

    def save(self, checkpoint: Checkpoint) -> None:
        stored = io.BytesIO()
        contents = vars(checkpoint) | {"progress": asdict(checkpoint.progress)}
        torch.save({"version": CHECKPOINT_VERSION, **contents}, stored)
        atomic_write(self._checkpoint_file, stored.getvalue())

    def save_metrics(self, metrics: Metrics, rules: Rules) -> None:
        lines = (json.dumps({"version": METRICS_VERSION, **row}) + "\n" for row in metrics)
        atomic_write(self._metrics_file, "".join(lines))
        if (evaluations := list(filter(is_evaluation, metrics))) != self._drawn:
            atomic_write(self.path / CURVE_FILE, learning_curve(evaluations, rules))
            self._drawn = evaluations

    def metrics(self) -> Metrics:
        if not self._metrics_file.exists():
            return []
        lines = read_text(self._metrics_file, METRICS_LIMIT).splitlines()
        try:
            rows = [json.loads(line) for line in lines if line.strip()]
            for row in rows:
                check_version(self._metrics_file, row["version"], METRICS_VERSION)
        except (json.JSONDecodeError, LookupError, TypeError):
            raise KoiKoiError(f"{self._metrics_file} is damaged") from None
        return rows

    def checkpoint(self) -> Checkpoint | None:
        """The last checkpoint, or None if the run was stopped before its first."""
        if not self._checkpoint_file.exists():
            return None
        try:
            with zipfile.ZipFile(self._checkpoint_file) as archive:
                if archive.testzip():  # torch itself skips the checksums.
                    raise zipfile.BadZipFile
            # `weights_only` admits tensors and plain data, and never code.
            stored = torch.load(self._checkpoint_file, map_location="cpu", weights_only=True)
            check_version(self._checkpoint_file, stored["version"], CHECKPOINT_VERSION)
            return Checkpoint(Progress(**stored["progress"]), stored["network"], stored["trainer"])
        except (zipfile.BadZipFile, pickle.UnpicklingError, RuntimeError, LookupError, TypeError):
            raise KoiKoiError(
                f"{self._checkpoint_file} is damaged, or is not a checkpoint"
            ) from None


def check_same_settings(folder: Path, stored: Config, asked: Config) -> None:
    before, now = stored.to_dict(), asked.to_dict()
    if changed := [key for key in before if before[key] != now.get(key)]:
        raise KoiKoiError(
            f"{folder} was started with other settings: {', '.join(changed)}. "
            "Resume it by its folder alone, or start a new run with that folder as init"
        )
