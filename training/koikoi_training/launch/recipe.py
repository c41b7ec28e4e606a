"""From what a caller asked for to what every process of a run is handed."""

from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from koikoi_agents.specs.champions import pinned
from koikoi_env import KoiKoiError
from koikoi_env.config.files import PathLike
from koikoi_env.config.settings import normal_keys
from koikoi_training.launch.configs import (
    ConfigLike,
    check_same_settings,
    config_of_run,
    load_config,
)
from koikoi_training.launch.consent import check_resuming, network_code
from koikoi_training.learner.processes import Processes
from koikoi_training.learner.settings import LearnerConfig
from koikoi_training.own_network.code import Code
from koikoi_training.ppo.settings import PPOConfig
from koikoi_training.runs.checkpoints import first_release
from koikoi_training.runs.folder import RunFolder


class Recipe(NamedTuple):
    """The settings as they were given, and the code of a user's own network."""

    config: LearnerConfig
    code: Code | None
    release: str | None = None  # that began the run or its set, unless it begins now

    def pinned(self, spec: str) -> str:
        """A run carries on with the champion that it began with."""
        is_today = self.release in (None, version("koikoi"))
        return spec if is_today else pinned(spec, str(self.release))

    @property
    def pinned_config(self) -> LearnerConfig:
        """For the trainer. Evaluations keep the names that they were given."""
        changes: dict[str, Any] = {"init": self.pinned(self.config.init)}
        if isinstance(self.config, PPOConfig):
            changes["opponent"] = list(map(self.pinned, self.config.opponents))
        return load_config(self.config, **changes)


class Request(NamedTuple):
    """A stopped run needs no `source`."""

    source: ConfigLike | None
    overrides: Mapping[str, Any]
    allow_code: bool

    def for_one_run(self, out: PathLike | None, resume: bool, processes: Processes) -> Recipe:
        """The same in every process, though only one may have the files."""
        if not resume:
            return processes.from_leader(self.starting)
        if not out:
            raise KoiKoiError("name the folder of the run to resume")
        run = RunFolder(out)
        processes.lead_if(run.holds_a_run)
        return processes.from_leader(lambda: self.resuming(config_of_run(run), run.path, run.path))

    def starting(self) -> Recipe:
        config = load_config(self.source or "", **self.overrides)
        config.to_toml()  # Settings that cannot be stored should fail now.
        return Recipe(config, network_code(config))

    def resuming(self, stored: LearnerConfig, folder: Path, first_run: Path) -> Recipe:
        """`folder` holds a run, or a set that began with `first_run`."""
        check_same_settings(folder, stored, load_config(self.source or stored, **self.overrides))
        # To give a setting oneself is to consent to running what it names.
        named = stored.to_dict() if self.source else normal_keys(self.overrides)
        check_resuming(list(stored.specs()), folder, named, self.allow_code)
        code = network_code(stored, first_run, self.allow_code)
        return Recipe(stored, code, first_release(first_run))
