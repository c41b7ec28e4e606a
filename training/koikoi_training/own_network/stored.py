"""`module.safetensors`: a user's network's weights, and what is needed to make it again."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from koikoi_agents.run_sets import RUN_MODULE
from koikoi_agents.spec_text import split
from koikoi_env import KoiKoiError
from koikoi_env.config.files import atomic_write, check_version, user_path
from koikoi_env.errors import refusing_damage
from koikoi_env.game.rules import stored_rules
from koikoi_env.kernels import obs
from koikoi_training.own_network.code import RUN_CODE, Code
from koikoi_training.own_network.module import Blueprint

_VERSIONS = {"standard": 1, "perfect_recall": 2, "moves": 3}  # the first to know each observation


@dataclass(frozen=True, eq=False)
class StoredModule:
    """Reading one runs no code."""

    tensors: dict[str, Tensor]
    blueprint: Blueprint
    objective: str

    def sha256(self) -> str:
        """Identifies the agent: its weights, its settings and its code."""
        sources = (
            hashlib.sha256(source).hexdigest() for source in self.blueprint.code.files.values()
        )
        return _checksum(self._about() | {"sources": list(sources)}, self.tensors)

    def save(self, folder: Path) -> None:
        if self.blueprint.code.root != folder / RUN_CODE:
            self.blueprint.code.copied_to(folder / RUN_CODE)
        about = self._about()
        about["sha256"] = _checksum(about, self.tensors)
        data = safetensors.torch.save(self.tensors, {"koikoi": json.dumps(about)})
        atomic_write(folder / RUN_MODULE, data)

    @classmethod
    def load(cls, folder: Path) -> "StoredModule":
        path = folder / RUN_MODULE
        with refusing_damage(f"{path} is missing or damaged", safetensors.SafetensorError, OSError):
            with safetensors.safe_open(path, "pt") as file:
                about = json.loads(file.metadata()["koikoi"])
                tensors = {name: file.get_tensor(name).clone() for name in list(file.keys())}
            check_version(path, about["version"], max(_VERSIONS.values()))
            if about.pop("sha256") != _checksum(about, tensors):
                raise KoiKoiError(f"{path} is damaged or edited: it does not match its checksum")
            if about["observation_version"] != obs.VERSION:
                raise KoiKoiError(f"{path} was trained on another version of the observation")
            code = Code.read(
                folder / RUN_CODE, about["files"], about["class"], about["reward_scale"]
            )
            observation = about.get("observation", "standard")
            blueprint = Blueprint(code, about["width"], stored_rules(about["rules"]), observation)
            return cls(tensors, blueprint, about["objective"])

    @classmethod
    def of_init(cls, init: str) -> "StoredModule":
        folder = user_path(split(init)[0])  # It may come with `allow_code=true`.
        if not (folder / RUN_MODULE).is_file():
            raise KoiKoiError(f"with a network of your own, init must be a run of it, not {init}")
        return cls.load(folder)

    def _about(self) -> dict[str, Any]:
        about = {
            "version": _VERSIONS[self.blueprint.observation],
            "observation_version": obs.VERSION,
            "files": list(self.blueprint.code.files),
            "class": self.blueprint.code.class_name,
            "width": self.blueprint.width,
            "rules": self.blueprint.rules.to_dict(),
            "objective": self.objective,
            "reward_scale": self.blueprint.code.value_scale,
        }
        if self.blueprint.observation != "standard":
            about["observation"] = self.blueprint.observation
        return about


def _checksum(about: dict[str, Any], tensors: dict[str, Tensor]) -> str:
    digest = hashlib.sha256(json.dumps(about, sort_keys=True).encode())
    for name in sorted(tensors):
        digest.update(name.encode() + tensors[name].flatten().view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()
