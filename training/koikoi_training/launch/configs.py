"""A trainer's settings, from a shipped name, a file, a mapping or a stopped run."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from koikoi_agents.run_sets import RUN_CONFIG, is_run_set
from koikoi_env import KoiKoiError
from koikoi_env.config import settings, toml_files
from koikoi_env.config.files import PathLike, check_version
from koikoi_training.learner.card_scoring import TYPICAL_POINTS
from koikoi_training.learner.settings import LearnerConfig, file_and_class
from koikoi_training.runs.folder import RunFolder
from koikoi_training.trainers import TRAINERS

ConfigLike = PathLike | Mapping[str, Any] | LearnerConfig


def load_config(source: ConfigLike, /, **overrides: Any) -> LearnerConfig:
    """A mapping is read as a file's contents are. `rules` may be given whole, or as changes."""
    if isinstance(source, LearnerConfig):
        config = source
    elif isinstance(source, Mapping):
        table = settings.normal_keys(_plain(source))
        check_version("the config", table.pop("version", 1), toml_files.FILE_VERSION)
        config = _from_base(table)
    else:
        path = toml_files.find_config("train", source, "config")
        table = toml_files.read_toml(path)
        try:
            config = _from_file(table, path)
        except KoiKoiError as error:
            raise KoiKoiError(f"{path}: {error}") from None
    return _changed(config, settings.normal_keys(_plain(overrides)))


def config_of_run(folder: RunFolder) -> LearnerConfig:
    if is_run_set(folder.path):
        raise KoiKoiError(f"{folder.path} holds a set of runs, not a single one")
    if not folder.holds_a_run:
        raise KoiKoiError(f"there is no run to resume in {folder.path}")
    if not (folder.path / RUN_CONFIG).is_file():
        raise KoiKoiError(f"{folder.path} was not made by koikoi train, which cannot resume it")
    return load_config(folder.path / RUN_CONFIG)


def check_same_settings(folder: Path, stored: LearnerConfig, asked: LearnerConfig) -> None:
    before, now = stored.to_dict(), asked.to_dict()
    if changed := [key for key in before if before[key] != now.get(key)]:
        raise KoiKoiError(
            f"{folder} was started with other settings: {', '.join(changed)}. "
            "Resume it by its folder alone, or start a new run with that folder as init"
        )


def _plain(value: Any) -> Any:
    """Dicts and lists in place of other mappings and sequences, such as Hydra's."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    is_list = isinstance(value, Sequence) and not isinstance(value, str | bytes | tuple)
    return [_plain(item) for item in value] if is_list else value


def _from_file(table: dict[str, Any], path: Path) -> LearnerConfig:
    if path.stem in TRAINERS and path in toml_files.shipped("train").values():
        return TRAINERS[path.stem].settings.from_table(table)
    # Rules and a network beside the config are found wherever the command is run.
    if isinstance(table.get("rules"), str) and (path.parent / table["rules"]).is_file():
        table["rules"] = path.parent / table["rules"]
    if isinstance(table.get("network"), str) and table["network"].strip():
        file, class_name = file_and_class(table["network"])
        if (path.parent / file).is_file() and not Path(file).is_absolute():
            table["network"] = f"{(path.parent / file).resolve()}:{class_name}"
    return _from_base(table)


def _from_base(table: dict[str, Any]) -> LearnerConfig:
    if "base" not in table and "trainer" not in table:
        raise KoiKoiError('name a config to start from, as in base = "selfplay" or base = "sb3"')
    base = table.pop("base") if "base" in table else table["trainer"]
    config = load_config(settings.choice("base config", base, toml_files.shipped("train")))
    return _changed(config, config.as_written(table))


def _changed(config: LearnerConfig, changes: dict[str, Any]) -> LearnerConfig:
    changes = dict(changes)
    if settings.normal(changes.pop("trainer", config.trainer)) != config.trainer:
        raise KoiKoiError(f"trainer is {config.trainer} in this config; choose another base")
    if "minutes" in changes:
        changes.setdefault("steps", 0)  # Otherwise the base's fixed length would overrule it.
    if (
        objective := settings.normal(changes.get("objective", config.objective))
    ) != config.objective:
        changes.setdefault("reward_scale", 1 if objective == "win" else TYPICAL_POINTS)
    table = config.to_dict()
    if isinstance(changes.get("rules"), Mapping) and "base" in changes["rules"]:
        del table["rules"]
    return type(config).from_table(settings.merged(table, changes))
