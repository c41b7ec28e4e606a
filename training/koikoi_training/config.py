"""Training configs. configs/train/ explains each setting and holds the defaults."""

import dataclasses
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar

from koikoi_agents.network.weights import Weights
from koikoi_agents.specs import spec_of
from koikoi_env import KoiKoiError, Rules
from koikoi_env.arrays import Floats
from koikoi_env.config import settings, toml_files
from koikoi_env.config.files import PathLike
from koikoi_env.config.settings import Settings, setting
from koikoi_env.errors import shown
from koikoi_env.game.rewards import REWARDS

ITSELF = "self"
MAX_ROLLOUT = 2**21  # decisions held in memory at once, at about 2 KB each
_PLAIN_PPO = {"entropy_kept": 0, "kl_weight": 0, "draws": 1}
_FILE_AND_CLASS = re.compile(r"(.+\.py)\s*:\s*([^\W\d]\w*)", re.IGNORECASE)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Config(Settings):
    """The settings that every trainer has."""

    critic_sees_hands: ClassVar[bool]

    trainer: str = setting()
    rules: Rules
    objective: str = setting(choices=REWARDS)
    opponent: str = setting()
    seed: int = setting(high=2**63 - 1)
    minutes: float = setting(low=0.001, high=1_000_000)
    steps: int = setting(high=10**15)

    init: str = setting()
    imitate: tuple[str, ...]
    imitation_epochs: int = setting(low=1, high=1000)
    width: int = setting(low=16, high=2048)

    num_envs: int = setting(low=2, high=MAX_ROLLOUT)
    horizon: int = setting(low=2, high=4096)
    batch_size: int = setting(low=2, high=MAX_ROLLOUT)
    epochs: int = setting(low=1, high=100)
    learning_rate: float = setting(low=1e-9, high=1000)
    entropy: float = setting(high=10)
    gae_lambda: float = setting(high=1)
    clip: float = setting(low=0.001, high=10)
    value_weight: float = setting(high=1000)
    reward_scale: float = setting(low=0.001, high=100_000)

    evaluate_against: tuple[str, ...]
    evaluations: int = setting(low=1, high=10_000)
    evaluation_deals: int = setting(low=2, high=1_000_000)
    checkpoint_seconds: float = setting(high=86_400)
    device: str = setting(choices=("auto", "cpu", "cuda"))
    threads: int = setting(high=1024)

    def __post_init__(self) -> None:
        for key in ("opponent", "init"):
            if isinstance(path := getattr(self, key), Path):
                object.__setattr__(self, key, spec_of(path))
        super().__post_init__()
        object.__setattr__(self, "rules", Rules.load(self.rules))
        for key, as_text in (("imitate", str), ("evaluate_against", spec_of)):
            object.__setattr__(self, key, _texts(key, getattr(self, key), as_text))
        if settings.normal(self.opponent) == ITSELF:
            object.__setattr__(self, "opponent", ITSELF)
        if not self.batch_size <= self.num_envs * self.horizon <= MAX_ROLLOUT:
            raise KoiKoiError(
                f"num_envs times horizon must be from batch_size ({self.batch_size:,}) "
                f"to {MAX_ROLLOUT:,}, not {self.num_envs * self.horizon:,}"
            )

    def weights(self, arrays: dict[str, Floats]) -> Weights:
        """A network's arrays, labelled as trained under this config."""
        return Weights(
            arrays, self.rules, self.objective, self.reward_scale, self.critic_sees_hands
        )

    def to_dict(self) -> dict[str, Any]:
        table = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        return table | {"rules": self.rules.to_dict()}

    def to_toml(self) -> str:
        """Every setting, as a file that `load_config` takes back."""
        return toml_files.toml_text({"version": toml_files.FILE_VERSION, **self.to_dict()})


@dataclasses.dataclass(frozen=True, kw_only=True)
class SelfPlayConfig(Config):
    critic_sees_hands = True

    network: str = setting()
    entropy_kept: float = setting(high=1)
    kl_weight: float = setting(high=1000)
    draws: int = setting(low=1, high=48)
    skip_below: float = setting(high=10)
    precision: str = setting(choices=("auto", "float32", "bfloat16"))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.network:
            file_and_class(self.network)


@dataclasses.dataclass(frozen=True, kw_only=True)
class SB3Config(Config):
    critic_sees_hands = False

    pool_size: int = setting(low=1, high=1000)
    snapshot_every: int = setting(low=1, high=1_000_000)


_CONFIGS: dict[str, type[Config]] = {"selfplay": SelfPlayConfig, "sb3": SB3Config}
KEYS = tuple(dict.fromkeys(f.name for kind in _CONFIGS.values() for f in dataclasses.fields(kind)))


def load_config(source: PathLike | Config, /, **overrides: Any) -> Config:
    """A config from a shipped name or a file. `rules` may be given whole, or as changes."""
    if isinstance(source, Config):
        config = source
    else:
        path = toml_files.find_config("train", source, "config")
        table = toml_files.read_toml(path)
        try:
            config = _resolve(
                table, path.parent, is_root=path.stem in _CONFIGS and _is_shipped(path)
            )
        except KoiKoiError as error:
            raise KoiKoiError(f"{path}: {error}") from None
    return _changed(config, settings.normal_keys(overrides))


def stored_config(table: dict[str, Any]) -> Config:
    """The config whose `to_dict` this is."""
    base = load_config(settings.choice("trainer", table.get("trainer"), _CONFIGS))
    return _changed(base, _as_written(table))


def _as_written(table: dict[str, Any]) -> dict[str, Any]:
    """A whole self-play config from before these settings existed means plain PPO."""
    is_whole = {field.name for field in dataclasses.fields(Config)} <= table.keys()
    return _PLAIN_PPO | table if is_whole and table["trainer"] == "selfplay" else table


def file_and_class(network: str) -> tuple[str, str]:
    if not (found := _FILE_AND_CLASS.fullmatch(network.strip())):
        raise KoiKoiError(f'network must be written as "file.py:Class", not {shown(network)}')
    return found[1], found[2]


def _is_shipped(path: Path) -> bool:
    return path in toml_files.shipped("train").values()


def _resolve(table: dict[str, Any], folder: Path, is_root: bool) -> Config:
    if is_root:
        return _CONFIGS[table["trainer"]].from_table(table)
    if "base" not in table and "trainer" not in table:
        raise KoiKoiError('name a config to start from, as in base = "selfplay" or base = "sb3"')
    base = table.pop("base") if "base" in table else table["trainer"]
    config = load_config(settings.choice("base config", base, toml_files.shipped("train")))
    # Rules and a network beside the config are found wherever the command is run.
    if isinstance(table.get("rules"), str) and (folder / table["rules"]).is_file():
        table["rules"] = folder / table["rules"]
    if isinstance(table.get("network"), str) and table["network"].strip():
        file, class_name = file_and_class(table["network"])
        if (folder / file).is_file() and not Path(file).is_absolute():
            table["network"] = f"{(folder / file).resolve()}:{class_name}"
    return _changed(config, _as_written(table))


def _changed(config: Config, changes: dict[str, Any]) -> Config:
    changes = dict(changes)
    if settings.normal(changes.pop("trainer", config.trainer)) != config.trainer:
        raise KoiKoiError(f"trainer is {config.trainer} in this config; choose another base")
    if "minutes" in changes:
        changes.setdefault("steps", 0)  # Otherwise the base's fixed length would overrule it.
    table = config.to_dict()
    if isinstance(changes.get("rules"), Mapping) and "base" in changes["rules"]:
        del table["rules"]
    return type(config).from_table(settings.merged(table, changes))


def _texts(key: str, value: object, as_text: Callable[[Any], str]) -> tuple[str, ...]:
    items = [value] if isinstance(value, str | Path) else value
    if not isinstance(items, list | tuple) or not all(isinstance(i, str | Path) for i in items):
        raise KoiKoiError(f"{key} must be a list of text, not {shown(value)}")
    return tuple(as_text(item).strip() for item in items if str(item).strip())
