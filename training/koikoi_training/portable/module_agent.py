"""`from_module`: the agent that a plain torch module is while it trains."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn

from koikoi_agents.identity import Files, weights_file
from koikoi_agents.logits import ObservingPlayer, trial_views
from koikoi_agents.wrappers import Sampling
from koikoi_env import KoiKoiError, Rules, ViewBatch
from koikoi_env.arrays import Floats, Masks
from koikoi_env.config.settings import number, switch
from koikoi_env.errors import shown
from koikoi_env.game.observations import KINDS, ObservationKind, observation_kind
from koikoi_training.learner.card_scoring import CardScoringNetwork


def from_module(
    module: nn.Module, sample: bool = False, *, epsilon: float = 0, observation: str | None = None
) -> "ModulePlayer":
    """An agent that plays by a torch module's weights as they are at each move.

    The module takes observations (N, size), and returns logits or action values (N, actions),
    alone or with values (N,). The agent takes the best legal move, or with `sample` draws from the
    softmax, and with the probability `epsilon` takes any legal move. `observation` is "standard",
    "perfect_recall" or "moves": by default the first of them that fits the module.

    >>> duel(from_module(torch.nn.Linear(533, 50)), "random", deals=10, workers=1).deals
    10
    """
    options = switch("sample", sample), number("epsilon", epsilon, 0, 1)
    return ModulePlayer(TorchPlayer(module, observation), *options)


class TorchPlayer(ObservingPlayer):
    def __init__(self, module: nn.Module, observation: str | None, name: str = "") -> None:
        if not isinstance(module, nn.Module):
            raise KoiKoiError(f"expected a torch.nn.Module, not {shown(module)}")
        super().__init__(name=name or type(module).__name__)
        self.module = module
        self.observation = fitting_observation(module, observation, self.name)
        _, *values = self.outputs(_trial())
        # Search must not trust the zeros of a critic that `load` left behind.
        is_ours = isinstance(module, CardScoringNetwork)
        self.has_value = bool(values) and not (is_ours and not values[0].any())

    def files(self, rules: Rules) -> Files:
        return weights_file(self.name, weights_sha256(self.module))

    def random_sources(self) -> list[object]:
        return [self.module]

    def run(self, observations: Floats, masks: Masks, with_values: bool) -> list[Floats]:
        with torch.no_grad(), evaluating(self.module):
            parts = answers_of(self.module, tensor_for(self.module, observations))
        return [part.detach().cpu().numpy() for part in checked_answers(parts, masks, self.name)]


class ModulePlayer(Sampling):
    """What `from_module` returns."""

    agent: TorchPlayer


def fitting_observation(module: nn.Module, name: str | None, whose: str) -> ObservationKind:
    """The kind of that name, or without one the first that the module answers with its logits."""
    taken, refusals = [], {}
    for kind in [observation_kind(name)] if name else KINDS.values():
        observations, masks = _trial().observe(kind.name)
        try:
            with torch.no_grad(), evaluating(module):
                logits, *_ = answers_of(module, tensor_for(module, observations))
        except Exception as error:  # The module is the user's, and may raise anything.
            refusals[kind.size] = error
            continue
        if getattr(logits, "shape", None) == masks.shape:
            return kind
        taken.append(kind)
    if taken:  # `checked_answers` will say what is wrong.
        return taken[0]
    causes = (f"on (N, {size}) it raised {first_line(why)}" for size, why in refusals.items())
    message = f"{whose} takes no observation: {'; '.join(causes)}"
    raise KoiKoiError(message) from next(iter(refusals.values()))


def checked_answers(
    parts: list[Any], masks: Masks, whose: str, needs_values: bool = False
) -> list[Tensor]:
    """Logits shaped as `masks`, and then any values (N,), in float32."""
    shapes = [tuple(part.shape) if isinstance(part, Tensor) else shown(part) for part in parts]
    size = len(masks)
    allowed = [[(size,)], [(size, 1)], *([] if needs_values else [[]])]
    if shapes[:1] != [masks.shape] or shapes[1:] not in allowed:
        beside = " and" if needs_values else ", alone or with"
        raise KoiKoiError(
            f"{whose} must return logits of shape {masks.shape}{beside} values of shape "
            f"{(size,)}, not {' and '.join(map(str, shapes))}"
        )
    return [parts[0].float(), *(values.float().reshape(size) for values in parts[1:])]


@cache
def _trial() -> ViewBatch:
    return trial_views(Rules.load(), games=3, moves=1)


def device_of(module: nn.Module) -> torch.device:
    return next((weight.device for weight in module.parameters()), torch.device("cpu"))


def tensor_for(module: nn.Module, observations: Floats) -> Tensor:
    return torch.from_numpy(observations).to(device_of(module))


def answers_of(module: nn.Module, observations: Tensor) -> list[Any]:
    """What a module returns for observations in the precision of its first weights.

    A None at the end is left out, since Tianshou's modules return one as their hidden state.
    """
    dtype = next((each.dtype for each in module.parameters() if each.is_floating_point()), None)
    answer = module(observations if dtype in (None, torch.float32) else observations.to(dtype))
    parts = list(answer) if isinstance(answer, tuple | list) else [answer]
    return parts[:-1] if len(parts) > 1 and parts[-1] is None else parts


def weights_sha256(module: nn.Module) -> str:
    digest = hashlib.sha256()
    for tensor in chain(module.parameters(), module.buffers()):
        digest.update(tensor.detach().cpu().double().numpy().tobytes())
    return digest.hexdigest()


def first_line(error: Exception) -> str:
    return f"{type(error).__name__}: " + str(error).strip().partition("\n")[0][:200]


@contextmanager
def evaluating(module: nn.Module) -> Iterator[None]:
    """Switch off dropout and the like, and then leave each part as it was."""
    modes = [(part, part.training) for part in module.modules()]
    module.eval()
    try:
        yield
    finally:
        for part, training in modes:
            part.training = training
