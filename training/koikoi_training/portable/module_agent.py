"""`from_module`: the agent that a plain torch module is while it trains."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

import torch
from torch import Tensor, nn

from koikoi_agents.adapters.scores import ScoringAgent, trial_views
from koikoi_env import Agent, KoiKoiError, Rules
from koikoi_env.arrays import Floats
from koikoi_env.config.settings import choice, number, switch
from koikoi_env.errors import shown
from koikoi_env.game.actions import NUM_ACTIONS

_OBSERVATIONS = ("standard", "perfect_recall")


def from_module(
    module: nn.Module, sample: bool = False, *, epsilon: float = 0, observation: str | None = None
) -> Agent:
    """An agent that plays by a module's weights as they are at each move.

    The module takes observations, and returns logits or action values, alone or with values. The
    agent takes the best legal move, or with `sample` draws from the softmax, and with the chance
    `epsilon` takes any legal move. `observation` is "standard" or "perfect_recall": by default the
    first of them that the module accepts.
    """
    return TorchAgent(module, sample, epsilon, observation)


class TorchAgent(ScoringAgent):
    def __init__(
        self, module: nn.Module, sample: bool, epsilon: float, observation: str | None
    ) -> None:
        if not isinstance(module, nn.Module):
            raise KoiKoiError(f"expected a torch.nn.Module, not {shown(module)}")
        name = type(module).__name__
        super().__init__(name, switch("sample", sample), number("epsilon", epsilon, 0, 1), seed=0)
        self.module = module
        given = observation and choice("observation", observation, _OBSERVATIONS)
        self._settle_on([given] if given else list(_OBSERVATIONS))

    def weights_sha256(self, rules: Rules) -> str:
        return weights_sha256(self.module)

    def tensor(self, observations: Floats) -> Tensor:
        device = next((weight.device for weight in self.module.parameters()), "cpu")
        return torch.from_numpy(observations).to(device)

    def run(self, observations: Floats) -> list[Floats]:
        with torch.no_grad(), evaluating(self.module):
            answer = self.module(self.tensor(observations))
        parts = answer if isinstance(answer, tuple | list) else [answer]
        shapes = [tuple(part.shape) if isinstance(part, Tensor) else shown(part) for part in parts]
        size = len(observations)
        if shapes[:1] != [(size, NUM_ACTIONS)] or shapes[1:] not in ([], [(size,)], [(size, 1)]):
            raise KoiKoiError(
                f"{self.__name__} must return logits of shape {(size, NUM_ACTIONS)}, alone or with "
                f"values of shape {(size,)}, not {' and '.join(map(str, shapes))}"
            )
        logits, *values = (part.detach().float().cpu().numpy() for part in parts)
        return [logits, *(value.reshape(size) for value in values)]

    def _settle_on(self, observations: list[str]) -> None:
        views, refusals = trial_views(Rules.load("standard"), games=3, moves=1), []
        for observation in observations:
            self.recalls = observation == "perfect_recall"
            inputs = self.inputs(views)
            try:
                self.has_values = len(self.run(inputs)) > 1
                return
            except KoiKoiError:
                raise
            except Exception as error:  # The module is the user's, and may raise anything.
                refusals.append((inputs.shape[1], error))
        causes = "; ".join(f"on (N, {size}) it raised {first_line(why)}" for size, why in refusals)
        raise KoiKoiError(f"{self.__name__} takes no observation: {causes}") from refusals[0][1]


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
