"""A user's module, made and called with every answer checked."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from koikoi_agents.hosting.faults import naming_faults
from koikoi_agents.logits import trial_views
from koikoi_agents.user_player import signature
from koikoi_env import KoiKoiError, Rules, ViewBatch
from koikoi_training.own_network.code import Code
from koikoi_training.portable.module_agent import (
    answers_of,
    checked_answers,
    device_of,
    fitting_observation,
    tensor_for,
)


class Blueprint(NamedTuple):
    """All that makes a user's module, but its weights."""

    code: Code
    width: int
    rules: Rules
    observation: str  # a kind's name, or "auto" for the first that fits


class CheckedModule(nn.Module):
    """Takes views. Its `blueprint` has the observation settled."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.blueprint, self.name = blueprint, f"the network {blueprint.code.class_name}"
        kind = blueprint.code.network_class()
        if not (isinstance(kind, type) and issubclass(kind, nn.Module)):
            raise KoiKoiError(f"{self.name} is not a subclass of torch.nn.Module")
        wanted = signature(kind).parameters
        offered: dict[str, Any] = {"width": blueprint.width, "rules": blueprint.rules}
        with naming_faults(self.name):
            self.module = kind(**{key: offered[key] for key in offered if key in wanted})
        self.eval()
        if blueprint.observation == "auto":
            observation = "standard"
            with suppress(KoiKoiError):  # If it takes none, the next call names the line at fault.
                observation = fitting_observation(self.module, None, self.name).name
            self.blueprint = blueprint._replace(observation=observation)
        self._answer_to(_trial_views()[:3])  # This also gives lazy layers their sizes.
        if not any(weight.requires_grad for weight in self.parameters()):
            raise KoiKoiError(f"{self.name} has no weights to train")

    def forward(self, views: ViewBatch) -> tuple[Tensor, Tensor]:
        observations, masks = views.observe(self.blueprint.observation)
        inputs = tensor_for(self, observations)
        with naming_faults(self.name):
            parts = answers_of(self.module, inputs)
        logits, values = checked_answers(parts, masks, self.name, needs_values=True)
        return logits, values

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

    def unsaved_state(self) -> str | None:
        """A sentence, if a copy that is made anew from its weights answers differently."""
        with torch.random.fork_rng(devices=[]):
            copy = CheckedModule(self.blueprint)
        copy.load_tensors(self.tensors())
        modules = self, self, copy.to(device_of(self))
        ours, again, theirs = (each._answer_to(_trial_views()) for each in modules)
        if _alike(ours, theirs) or not _alike(ours, again):  # Other noise leaves no way to tell.
            return None
        return (
            f"{self.name} answers differently once it is saved and loaded, so it holds numbers "
            "that its state_dict lacks: keep tensors with register_buffer or as nn.Parameter, and "
            "lists of layers as nn.ModuleList"
        )

    @torch.no_grad()
    def _answer_to(self, views: ViewBatch) -> Tensor:
        """As it plays, and with the same numbers each time if it draws noise from torch."""
        was_training, on_gpu = self.training, device_of(self).type == "cuda"
        with torch.random.fork_rng(devices=[device_of(self)] * on_gpu):
            (torch.cuda if on_gpu else torch.default_generator).manual_seed(0)
            answer = torch.column_stack(self.eval()(views))
        self.train(was_training)
        return answer


@cache
def _trial_views() -> ViewBatch:
    """From all through a round, where fewer inputs are zero than at its start."""
    return trial_views(Rules.load(), games=7, moves=24)[::2]


def _alike(first: Tensor, second: Tensor) -> bool:
    return torch.allclose(first, second, rtol=1e-4, atol=1e-6, equal_nan=True)
