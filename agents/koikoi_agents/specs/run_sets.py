"""A set of runs that differ only in their seeds, as `koikoi train --seeds` makes it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from koikoi_env import KoiKoiError
from koikoi_env.config.files import PathLike, atomic_write, check_version, read_text, user_path

VERSION = 1
MARKER = "seeds.json"
_MARKER_LIMIT = 16 * 2**20


def is_run_set(path: PathLike) -> bool:
    return (user_path(path) / MARKER).is_file()


@dataclass
class RunSet:
    """`finished` are the `seeds` whose runs have ended, and `config` has the shared settings."""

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
        text = read_text(file, _MARKER_LIMIT)
        try:
            marker = json.loads(text)
            check_version(file, marker["version"], VERSION)
            found = cls(file.parent, marker["seeds"], marker["finished"], dict(marker["config"]))
            all_seeds = all(type(seed) is int for seed in found.seeds + found.finished)
            if all_seeds and 0 < len(set(found.seeds)) == len(found.seeds):
                return found
        except KoiKoiError:
            raise
        except (ValueError, LookupError, TypeError, RecursionError):
            pass
        raise KoiKoiError(f"{file} is damaged, or does not describe a set of runs")
