"""A run of `koikoi train`. Its checkpoint is the source of truth, from which it resumes."""

import io
import pickle
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from koikoi_agents.arena.results.duel import DuelResult
from koikoi_agents.run_sets import RUN_CONFIG, RUN_STATUS, RunStatus
from koikoi_agents.specs import spec_of
from koikoi_env import Agent, KoiKoiError
from koikoi_env.config.files import PathLike, atomic_write, check_version
from koikoi_training.learner.learner import Learner
from koikoi_training.learner.settings import LearnerConfig
from koikoi_training.runs.evaluation import Evaluation
from koikoi_training.runs.learning_curve import Metrics
from koikoi_training.runs.writer import RunWriter
from koikoi_training.schedule import Progress

VERSION = 2  # In 1, the built-in network never reads the yaku table.
RUN_CHECKPOINT = "checkpoint.pt"


@dataclass
class Checkpoint:
    progress: Progress
    metrics: Metrics
    network: dict[str, torch.Tensor]
    trainer: dict[str, Any]
    version: int = VERSION

    def save(self, folder: Path) -> None:
        progress, stored = asdict(self.progress) | {"metrics": self.metrics}, io.BytesIO()
        contents = {"progress": progress, "network": self.network, "trainer": self.trainer}
        torch.save({"version": VERSION, **contents}, stored)
        atomic_write(folder / RUN_CHECKPOINT, stored.getvalue())

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint | None":
        """None if the run was stopped before its first."""
        if not (file := folder / RUN_CHECKPOINT).exists():
            return None
        try:
            with zipfile.ZipFile(file) as archive:
                if archive.testzip():  # torch itself skips the checksums.
                    raise zipfile.BadZipFile
            # `weights_only` admits tensors and plain data, and never code.
            stored = torch.load(file, map_location="cpu", weights_only=True)
            check_version(file, stored["version"], VERSION)
            progress = dict(stored["progress"])
            metrics = progress.pop("metrics")
            parts = (stored[key] for key in ("network", "trainer", "version"))
            return cls(Progress(**progress), metrics, *parts)
        except (zipfile.BadZipFile, pickle.UnpicklingError, RuntimeError, LookupError, TypeError):
            raise KoiKoiError(f"{file} is damaged, or is not a checkpoint") from None


def first_release(run: Path) -> str | None:
    """The release that began a run, or None if it has not begun."""
    if (run / RUN_STATUS).exists():
        return RunStatus.read(run).release
    checkpoint = Checkpoint.load(run)  # Releases 0.1.0 and 0.2.0 wrote versions 1 and 2.
    return f"0.{checkpoint.version}.0" if checkpoint else None


class ResumableWriter(RunWriter):
    """Also keeps the config as a file, and checkpoints. Its clock is that of `progress`."""

    def __init__(
        self, folder: PathLike, config: LearnerConfig, resume: bool, release: str | None
    ) -> None:
        self._config, self._resume = config, resume
        super().__init__(folder, config.rules, config.to_dict(), keep_models=config.keep_models)
        self._status.release = release or self._status.release
        self.progress = Progress()
        self.resumed: Checkpoint | None = None

    @property
    def seconds(self) -> float:
        return self.progress.seconds

    def record(self, results: dict[str, DuelResult], exact: Agent | None) -> Evaluation:
        """Log duels that the loop has timed, and the exploitability of `exact` if it is given."""
        exploitability = None if exact is None else self._exact.measure(exact)
        return self._record(self.progress.steps, results, exploitability)

    def agent(self, network: Learner) -> Agent:
        """The agent that the folder is once `network` is saved."""
        return network.agent(self._config.aim, spec_of(self.folder))

    def keep(self, network: Learner) -> None:
        """Store the agent of this evaluation, if the run keeps its models."""
        if self._keeps_models:
            network.save(self._config.aim, self._folder.kept_model(self.progress.steps))

    def checkpoint(self, network: Learner, trainer: dict[str, Any], draws: bool) -> None:
        Checkpoint(self.progress, self._metrics, network.tensors(), trainer).save(self.folder)
        network.save(self._config.aim, self.folder)
        if draws:
            self._draw()

    def _check_folder(self) -> None:
        if not self._resume:
            super()._check_folder()

    def _prepare(self) -> int:
        if not self._resume:
            atomic_write(self.folder / RUN_CONFIG, self._config.to_toml())
        elif resumed := Checkpoint.load(self.folder):
            self.resumed, self.progress, self._metrics = resumed, resumed.progress, resumed.metrics
            has_ended = self._config.schedule.done(self.progress) >= 1
            self._status.finished = has_ended and RunStatus.read(self.folder).finished
            return self.progress.steps + 1
        return 0

    def _add_line(self, row: dict[str, Any]) -> None:
        """A resumed run may repeat its last evaluation, which replaces the old one."""
        for back, old in enumerate(reversed(self._metrics), 1):
            if old["steps"] != row["steps"]:
                break
            if old.keys() == row.keys() and old.get("against") == row.get("against"):
                self._metrics[-back] = row
                return self._folder.replace_metrics(self._metrics)
        return super()._add_line(row)
