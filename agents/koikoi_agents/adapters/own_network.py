"""The run of a user's own torch module as an agent. It holds that module's code."""

import dataclasses
import os
import pkgutil

from koikoi_agents.kind import Factory, Kind, Spec, saved_path, sharing
from koikoi_agents.run_sets import RUN_MODULE
from koikoi_env import KoiKoiError
from koikoi_env.config.files import user_path
from koikoi_env.config.settings import Settings, setting


@dataclasses.dataclass(frozen=True)
class _Options(Settings):
    allow_code: bool = setting(False)


def _matches(target: str) -> bool:
    path = user_path(target)
    return path.name == RUN_MODULE or os.path.isfile(path / RUN_MODULE)  # noqa: PTH113


def _load(spec: Spec) -> Factory:
    try:  # By name, since only the training package may import torch.
        make = pkgutil.resolve_name("koikoi_training.own_network.agent:ModuleAgent")
    except (ImportError, AttributeError):
        raise KoiKoiError(f"{spec.target} needs torch: pip install 'koikoi[train]'") from None
    path = saved_path(spec.target)
    return sharing(make(path if path.is_dir() else path.parent))


KIND = Kind(
    _matches,
    _load,
    _Options,
    runs_code=True,
    consent="allow_code",
    danger="a network's own code, which can do anything",
    is_certain=True,
)
