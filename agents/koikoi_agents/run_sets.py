"""What can be read of runs without torch: whether one has finished, and which make up a set."""

import json
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from koikoi_env import KoiKoiError, Rules
from koikoi_env.config.files import PathLike, atomic_write, check_version, read_text, user_path
from koikoi_env.config.settings import number
from koikoi_env.config.toml_files import read_toml
from koikoi_env.errors import refusing_damage
from koikoi_env.game.rules import stored_rules

VERSION = 1  # of run.json and seeds.json
METRICS_VERSION = 1
MARKER = "seeds.json"
RUN_STATUS = "run.json"
RUN_CONFIG = "config.toml"  # only in a run of `koikoi train`
RUN_METRICS = "metrics.jsonl"
# A run's agent is one of these: our network's weights, a user's network's, or an ONNX model.
RUN_WEIGHTS, RUN_MODULE, RUN_MODEL = "weights.safetensors", "module.safetensors", "model.onnx"
AGENT_FILES = RUN_WEIGHTS, RUN_MODULE, RUN_MODEL
_MARKER_LIMIT = 16 * 2**20
_METRICS_LIMIT = 2**30


def is_run(path: PathLike) -> bool:
    """Releases before 0.3.0 wrote no `run.json`."""
    return any((user_path(path) / name).is_file() for name in (RUN_STATUS, RUN_CONFIG))


@dataclass
class RunStatus:
    """A run's `run.json`. `config` is any plain data."""

    path: Path
    finished: bool
    rules: Rules
    config: dict[str, Any]
    release: str = field(default_factory=lambda: version("koikoi"))  # that began the run

    def save(self) -> None:
        about = {"version": VERSION, "koikoi": self.release, "finished": self.finished}
        about |= {"rules": self.rules.to_dict(), "config": self.config}
        atomic_write(self.path / RUN_STATUS, json.dumps(about, indent=2) + "\n")

    @classmethod
    def read(cls, path: Path) -> "RunStatus":
        file = path / RUN_STATUS
        if not file.exists():
            return cls._of_earlier_release(path)
        with _naming_damage(file, "a run"):
            about = json.loads(read_text(file, _MARKER_LIMIT))
            check_version(file, about["version"], VERSION)
            rules, config = stored_rules(about["rules"]), dict(about["config"])
            return cls(path, about["finished"] is True, rules, config, str(about["koikoi"]))

    @classmethod
    def _of_earlier_release(cls, path: Path) -> "RunStatus":
        """It has finished if its metrics reach the length that its config gives."""
        config, rows = read_toml(path / RUN_CONFIG), read_metrics(path)
        with _naming_damage(path / RUN_CONFIG, "a run"):
            steps, minutes = (number(key, config[key]) for key in ("steps", "minutes"))
            key, length = ("steps", steps) if steps else ("seconds", 60 * minutes)
            finished = any(row[key] >= length for row in rows)
            return cls(path, finished, Rules.load(config["rules"]), config)


def is_unfinished(path: Path) -> bool:
    """Whether this is a run that was stopped, or is still training."""
    keeps_track = any((path / name).is_file() for name in (RUN_STATUS, RUN_METRICS))
    return is_run(path) and keeps_track and not RunStatus.read(path).finished


def read_metrics(run: Path) -> list[dict[str, Any]]:
    """A last line that does not end is still being written, or was cut short, and is left out."""
    file = run / RUN_METRICS
    lines = read_text(file, _METRICS_LIMIT).split("\n")[:-1] if file.exists() else []
    with _naming_damage(file, "metrics"):
        rows = [json.loads(line) for line in lines if line.strip()]
        for row in rows:
            check_version(file, row["version"], METRICS_VERSION)
    return rows


def is_run_set(path: PathLike) -> bool:
    return (user_path(path) / MARKER).is_file()


@dataclass
class RunSet:
    """What `koikoi train --seeds` makes. `finished` are the `seeds` whose runs have ended."""

    path: Path
    seeds: list[int]
    finished: list[int]
    config: dict[str, Any]

    def folder(self, seed: int) -> Path:
        return self.path / f"seed-{seed}"

    def finished_runs(self) -> list[Path]:
        """Every run's folder. A set with runs to go is refused, as it would be judged on a part."""
        if waiting := len(set(self.seeds) - set(self.finished)):
            raise KoiKoiError(
                f"{self.path} has not finished {waiting} of its {len(self.seeds)} runs: "
                f"carry on with koikoi train --resume {self.path}"
            )
        return [self.folder(seed) for seed in self.seeds]

    def save(self) -> None:
        marker = {"version": VERSION, "seeds": self.seeds, "finished": self.finished}
        atomic_write(self.path / MARKER, json.dumps(marker | {"config": self.config}) + "\n")

    @classmethod
    def read(cls, path: PathLike) -> "RunSet":
        file = user_path(path) / MARKER
        with _naming_damage(file, "a set of runs"):
            marker = json.loads(read_text(file, _MARKER_LIMIT))
            check_version(file, marker["version"], VERSION)
            found = cls(file.parent, marker["seeds"], marker["finished"], dict(marker["config"]))
            all_seeds = all(type(seed) is int for seed in found.seeds + found.finished)
            if not (all_seeds and 0 < len(set(found.seeds)) == len(found.seeds)):
                raise ValueError
            return found


def _naming_damage(file: Path, what: str) -> AbstractContextManager[None]:
    return refusing_damage(f"{file} is damaged, or does not describe {what}")
