"""The settings of any run. Each trainer adds its own, and configs/train/ explains them all."""

import dataclasses
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from koikoi_agents.specs import spec_of
from koikoi_env import KoiKoiError, Rules
from koikoi_env.config import toml_files
from koikoi_env.config.settings import Settings, setting
from koikoi_env.errors import shown
from koikoi_training.schedule import Schedule

MAX_SEED = 2**63 - 1


@dataclasses.dataclass(frozen=True, kw_only=True)
class Config(Settings):
    trainer: str = setting()
    rules: Rules
    seed: int = setting(high=MAX_SEED)
    minutes: float = setting(low=0.001, high=1_000_000)
    steps: int = setting(high=10**15)

    evaluate_against: tuple[str, ...]
    evaluations: int = setting(low=1, high=10_000)
    evaluation_deals: int = setting(low=2, high=1_000_000)
    keep_models: bool = setting(False)
    checkpoint_seconds: float = setting(high=86_400)
    device: str = setting(choices=("auto", "cpu", "cuda"))
    threads: int = setting(high=1024)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "rules", Rules.load(self.rules))
        self._keep_as_texts("evaluate_against", spec_of)

    @classmethod
    def as_written(cls, table: dict[str, Any]) -> dict[str, Any]:
        """A stored table, with what its release meant by the settings that it did not have."""
        return table

    @property
    def schedule(self) -> Schedule:
        return Schedule(60 * self.minutes, self.steps, self.evaluations, self.checkpoint_seconds)

    def specs(self) -> Iterator[tuple[str, str]]:
        """Each setting that names something to load, with its key."""
        for spec in self.evaluate_against:
            yield "evaluate_against", spec

    def notes(self, processes: int, stored_keys: Collection[str]) -> Iterator[str]:
        """What to warn of as a run starts or resumes. `stored_keys` are those of its own file."""
        yield from ()

    def to_dict(self) -> dict[str, Any]:
        table = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        return table | {"rules": self.rules.to_dict()}

    def to_toml(self) -> str:
        """Every setting, as a file that `load_config` takes back."""
        return toml_files.toml_text({"version": toml_files.FILE_VERSION, **self.to_dict()})

    def _keep_as_spec(self, key: str) -> None:
        if isinstance(path := getattr(self, key), Path):
            object.__setattr__(self, key, spec_of(path))

    def _keep_as_texts(self, key: str, as_text: Callable[[Any], str]) -> None:
        value = getattr(self, key)
        items = [value] if isinstance(value, str | Path) else value
        if not isinstance(items, list | tuple) or not all(isinstance(i, str | Path) for i in items):
            raise KoiKoiError(f"{key} must be a list of text, not {shown(value)}")
        texts = tuple(as_text(item).strip() for item in items if str(item).strip())
        object.__setattr__(self, key, texts)
