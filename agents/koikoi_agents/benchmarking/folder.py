"""A benchmark's folder: the tables, and a folder for each run from which its work resumes."""

import hashlib
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from koikoi_agents.arena.matches.entrants import Entrant
from koikoi_agents.arena.matches.plan import release
from koikoi_agents.arena.statistics.estimates import Estimate
from koikoi_agents.arena.tournaments.journal import begun_in
from koikoi_agents.benchmarking.suite import Suite
from koikoi_agents.identity import table_sha256
from koikoi_env import KoiKoiError
from koikoi_env.config.files import PathLike, atomic_write, check_version, read_text, user_path
from koikoi_env.errors import refusing_damage

VERSION = 1
_MARKER, _GAIN = "suite.json", "exploitability.json"
_FILE_LIMIT = 256 * 2**20
_ROUNDING = 1e-4


class Gain(NamedTuple):
    """What an exploiter won from one run. An exact figure is its own `low` and `high`."""

    points: float
    low: float
    high: float
    warnings: list[str]
    by_dealer: Sequence[float] = ()  # of an exact figure: as the dealer, and as the non-dealer
    assumptions: Sequence[str] = ()

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.points, self.low, self.high)


class Folder:
    """It serves one suite, and any agents. Nothing is written before `start`."""

    def __init__(self, path: PathLike, suite: Suite) -> None:
        self.path, self._suite = user_path(path), suite
        if (self.path / _MARKER).exists():
            stored = _read(self.path / _MARKER)
            if stored.get("suite_sha256") != suite.sha256:
                raise KoiKoiError(
                    f"{self.path} holds a benchmark with other settings, of the suite "
                    f"{stored.get('suite')}: resume it with those, or choose a new folder"
                )
        elif self.path.is_file() or any(self.path.glob("[!.]*")):
            raise KoiKoiError(f"{self.path} exists and holds no benchmark: choose a new folder")
        self._fingerprints: dict[str, object] = {}
        for run in self.path.glob("agents/*"):
            self._fingerprints |= begun_in(run).fingerprints

    def start(self) -> None:
        marker = {"suite": self._suite.name, "suite_sha256": self._suite.sha256}
        _write(self.path / _MARKER, marker)

    def of(self, entrant: Entrant) -> Path:
        words = re.sub(r"[^a-z0-9]+", "-", entrant.name.lower())[-48:].strip("-") or "agent"
        code = hashlib.sha256(entrant.name.encode(errors="backslashreplace")).hexdigest()
        return self.path / "agents" / f"{words}-{code[:12]}"

    def as_begun(self, entrant: Entrant) -> Entrant:
        """For `champion`, the numbered one that this folder has measured or played against."""
        fingerprint = self._fingerprints.get(entrant.name)
        if fingerprint is None and (path := self.of(entrant) / _GAIN).exists():
            fingerprint = next(iter(_read(path).get("files", {}).values()), None)
        return entrant.as_begun(fingerprint, self._suite.rules)

    def keep(self, entrant: Entrant, found: Gain) -> None:
        if (before := self.kept(entrant)) and abs(before.points - found.points) > _ROUNDING:
            raise self._other_agent(
                entrant, f"it had {before.points:.4f}, and has {found.points:.4f}"
            )
        about = self._about(entrant) | {"files": entrant.files, "found": found._asdict()}
        _write(self.of(entrant) / _GAIN, about | {"sha256": table_sha256(about)})

    def kept(self, entrant: Entrant) -> Gain | None:
        """The figure from an earlier call of this release. A changed file is refused."""
        path = self.of(entrant) / _GAIN
        if not path.exists():
            return None
        stored = _read(path)
        if stored.pop("sha256", None) != table_sha256(stored):
            raise KoiKoiError(_damaged(path))
        if change := entrant.change_since(stored["files"]):
            raise self._other_agent(entrant, change)
        is_current = all(stored.get(key) == value for key, value in self._about(entrant).items())
        return Gain(**stored["found"]) if is_current else None

    def earlier(self, name: str, key: str) -> Any:
        """A part of one of the files that hold the results so far, or None."""
        return _read(self.path / name).get(key) if (self.path / name).exists() else None

    def _other_agent(self, entrant: Entrant, change: str) -> KoiKoiError:
        return KoiKoiError(
            f"{entrant.name} is not the agent that was measured in {self.of(entrant)} ({change}): "
            "put it back as it was, or choose a new folder"
        )

    def _about(self, entrant: Entrant) -> dict[str, Any]:
        return {"koikoi": release(), "rules": self._suite.rules.to_dict(), "spec": entrant.spec}


def _write(path: Path, table: dict[str, Any]) -> None:
    atomic_write(path, json.dumps({"version": VERSION, **table}) + "\n")


def _read(path: Path) -> dict[str, Any]:
    with refusing_damage(_damaged(path)):
        table = dict(json.loads(read_text(path, _FILE_LIMIT)))
    check_version(path, table.pop("version", None), VERSION)
    return table


def _damaged(path: Path) -> str:
    remedy = "choose a new folder" if path.name == _MARKER else "delete it to measure again"
    return f"{path} is damaged: {remedy}"
