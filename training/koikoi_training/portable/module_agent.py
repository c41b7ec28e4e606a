"""`from_module`: the agent that a plain torch module is while it trains."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn

from koikoi_agents.identity import Files, weights_file
from koikoi_agents.logits import ObservingPlayer, trial_views
from koikoi_agents.wrappers import Sampling
from koikoi_env import KoiKoiError, Rules
from koikoi_env.arrays import Floats, Masks
from koikoi_env.config.settings import number, switch
from koikoi_env.errors import shown
from koikoi_env.game.observations import KINDS, ObservationKind, observation_kind
from koikoi_training.learner.card_scoring import CardScoringNetwork


def from_module(
    module: nn.Module, sample: bool = False, *, epsilon: float = 0, observation: str | None = None
) -> "ModulePlayer":
    """An agent that plays by a module's weights as they are at each move.

    The module takes observations, and returns logits or action values, alone or with values. The
    agent takes the best legal move, or with `sample` draws from the softmax, and with the
    probability `epsilon` takes any legal move. `observation` is "standard", "perfect_recall" or
    "moves": by default the first of them that fits the module.
    """
    options = switch("sample", sample), number("epsilon", epsilon, 0, 1)
    return ModulePlayer(TorchPlayer(module, observation), *options)


class TorchPlayer(ObservingPlayer):
    def __init__(self, module: nn.Module, observation: str | None, name: str = "") -> None:
        if not isinstance(module, nn.Module):
            raise KoiKoiError(f"expected a torch.nn.Module, not {shown(module)}")
        super().__init__(name=name or type(module).__name__)
        self.module = module
        self._settle_on([observation_kind(observation)] if observation else list(KINDS.values()))

    def files(self, rules: Rules) -> Files:
        return weights_file(self.name, weights_sha256(self.module))

    def random_sources(self) -> list[object]:
        return [self.module]

    def tensor(self, observations: Floats) -> Tensor:
        """On the device of the module's weights."""
        device = next((weight.device for weight in self.module.parameters()), "cpu")
        return torch.from_numpy(observations).to(device)

    def run(self, observations: Floats, masks: Masks, with_values: bool) -> list[Floats]:
        with torch.no_grad(), evaluating(self.module):
            parts = answers_of(self.module, self.tensor(observations))
        shapes = [tuple(part.shape) if isinstance(part, Tensor) else shown(part) for part in parts]
        size = len(observations)
        if shapes[:1] != [masks.shape] or shapes[1:] not in ([], [(size,)], [(size, 1)]):
            raise KoiKoiError(
                f"{self.name} must return logits of shape {masks.shape}, alone or with "
                f"values of shape {(size,)}, not {' and '.join(map(str, shapes))}"
            )
        logits, *values = (part.detach().float().cpu().numpy() for part in parts)
        return [logits, *(value.reshape(size) for value in values)]

    def _settle_on(self, kinds: list[ObservationKind]) -> None:
        views, refusals = trial_views(Rules.load("standard"), games=3, moves=1), {}
        for kind in kinds:
            self.observation = kind
            try:
                _, *values = self.outputs(views)
            except Exception as error:  # The module is the user's, and may raise anything.
                refusals[kind.size] = error
            else:  # Search must not trust the zeros of a critic that `load` left behind.
                is_ours = isinstance(self.module, CardScoringNetwork)
                self.has_value = bool(values) and not (is_ours and not values[0].any())
                return
        for refusal in refusals.values():
            if isinstance(refusal, KoiKoiError):  # It took that observation, and answered wrongly.
                raise refusal
        causes = (f"on (N, {size}) it raised {first_line(why)}" for size, why in refusals.items())
        message = f"{self.name} takes no observation: {'; '.join(causes)}"
        raise KoiKoiError(message) from next(iter(refusals.values()))


class ModulePlayer(Sampling):
    """What `from_module` returns."""

    agent: TorchPlayer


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
