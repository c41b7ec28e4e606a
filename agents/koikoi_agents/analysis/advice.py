"""Any agent's advice in one position. The move and its numbers come from the same look-ahead."""

import math
import os
from contextlib import ExitStack
from typing import Any, NamedTuple

from koikoi_agents.hosting.closing import close_agent
from koikoi_agents.network.evaluator import NetworkEvaluator
from koikoi_agents.policy import Doubles
from koikoi_agents.search.evaluator import MAX_WORLDS, Unit, evaluator_of, moves_to_make
from koikoi_agents.specs import load
from koikoi_env import Agent, KoiKoiError, View
from koikoi_env.config.settings import whole_number
from koikoi_env.errors import shown

WORLDS = 512
UNITS = {
    Unit.POINTS: "points expected from here on",
    Unit.ROUND_POINTS: "points expected in the round",
    Unit.WIN: "the expected result of the match, from -1 to 1",
    Unit.ROUND_WIN: "the expected result of the round, from -1 to 1",
}
_FEWEST_WORLDS = 100  # Fewer miss the rare big payments, and so understate the error.
_STANDARD_ERRORS = 3  # A game has dozens of moves, so two would often mark noise.
_SMALLEST_LOSS = {"points": 0.1, "win": 0.02}


class Loss(NamedTuple):
    """How much less one move brings than another. It is `clear` if neither noise nor trifling."""

    value: float
    error: float
    clear: bool


class Choice(NamedTuple):
    """A legal action, what it is expected to bring, and its loss against the best."""

    action: int
    value: float
    loss: Loss


class Advice(NamedTuple):
    """The legal actions, best first. `trained` is False for a network made for other rules."""

    choices: list[Choice]
    unit: Unit
    trained: bool

    @property
    def action(self) -> int:
        return self.choices[0].action

    @property
    def close(self) -> list[int]:
        """The other actions that are too close to call against the advised one."""
        return [choice.action for choice in self.choices[1:] if not choice.loss.clear]

    @property
    def values(self) -> dict[int, float]:
        return {choice.action: choice.value for choice in self.choices}


def advise(agent: Any, view: View, worlds: int = WORLDS) -> Advice:
    """A spec's or an agent's values for every legal action, from the view alone."""
    if not isinstance(view, View):
        raise KoiKoiError(f"expected a View, such as game.view(game.player), not {shown(view)}")
    with ExitStack() as stack:
        judge = load(agent)
        if isinstance(agent, str | os.PathLike):
            stack.callback(close_agent, judge)
        return _advice(judge, view, checked_worlds(worlds))


def _advice(agent: Agent, view: View, worlds: int) -> Advice:
    actions = moves_to_make(view)
    evaluator = evaluator_of(agent, view.rules)
    values = evaluator.sampled_values(view, actions, worlds)
    means = values.mean(1).tolist()
    ranks = sorted(range(len(actions)), key=lambda row: -means[row])
    best, objective = values[ranks[0]], evaluator.unit.objective
    choices = [
        Choice(actions[row], means[row], paired_loss(best, values[row], objective)) for row in ranks
    ]
    is_network = isinstance(evaluator, NetworkEvaluator)
    return Advice(
        choices, evaluator.unit, not is_network or evaluator.agent.trained_for(view.rules)
    )


def checked_worlds(worlds: object) -> int:
    return whole_number("worlds", worlds, _FEWEST_WORLDS, MAX_WORLDS)


def paired_loss(better: Doubles, worse: Doubles, objective: str) -> Loss:
    """Compare two moves world by world, so that the luck they share cancels."""
    gaps = better - worse
    value, error = float(gaps.mean()), float(gaps.std(ddof=1)) / math.sqrt(len(gaps))
    return Loss(value, error, is_clear(value, error, objective))


def is_clear(gap: float, error: float, objective: str) -> bool:
    return gap > max(_STANDARD_ERRORS * error, _SMALLEST_LOSS[objective])
