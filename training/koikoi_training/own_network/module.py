"""A user's module, made and called with every answer checked."""

import inspect
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from koikoi_agents.hosting.faults import naming_faults
from koikoi_env import BatchEnv, KoiKoiError, Rules
from koikoi_env.errors import shown
from koikoi_env.game.actions import NUM_ACTIONS
from koikoi_training.own_network.code import Code


class CheckedModule(nn.Module):
    def __init__(self, code: Code, width: int, rules: Rules) -> None:
        super().__init__()
        self.name = f"the network {code.class_name}"
        kind = code.network_class()
        if not (isinstance(kind, type) and issubclass(kind, nn.Module)):
            raise KoiKoiError(f"{self.name} is not a subclass of torch.nn.Module")
        wanted = inspect.signature(kind).parameters
        offered: dict[str, Any] = {"width": width, "rules": rules}
        with naming_faults(self.name):
            self.module = kind(**{key: offered[key] for key in offered if key in wanted})
        with torch.no_grad():  # This also gives lazy layers their sizes.
            self.eval()(torch.tensor(BatchEnv(3, rules, seed=0).reset().observation))
        if not any(weight.requires_grad for weight in self.parameters()):
            raise KoiKoiError(f"{self.name} has no weights to train")

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        with naming_faults(self.name):
            answer = self.module(observations)
        parts = answer if isinstance(answer, tuple | list) else [answer]
        shapes = [tuple(part.shape) if isinstance(part, Tensor) else shown(part) for part in parts]
        size = len(observations)
        if shapes not in ([(size, NUM_ACTIONS), (size,)], [(size, NUM_ACTIONS), (size, 1)]):
            raise KoiKoiError(
                f"{self.name} must return logits of shape {(size, NUM_ACTIONS)} and values of "
                f"shape {(size,)} for {size} observations, not {' and '.join(map(str, shapes))}"
            )
        return answer[0].float(), answer[1].float().flatten()

    def tensors(self) -> dict[str, Tensor]:
        state = self.module.state_dict()
        if others := [name for name, value in state.items() if not isinstance(value, Tensor)]:
            raise KoiKoiError(f"{self.name} can save only tensors, and {others[0]} is not one")
        return {name: value.detach().cpu().contiguous().clone() for name, value in state.items()}

    def load_tensors(self, tensors: Mapping[str, Tensor]) -> None:
        try:
            self.module.load_state_dict(tensors)
        except RuntimeError as error:
            cause = " ".join(str(error).split("\n")[1].split())[:300]
            raise KoiKoiError(f"the saved weights do not fit {self.name}: {cause}") from None
