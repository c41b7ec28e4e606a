"""Any agent's advice in one position. The move and its numbers come from the same look-ahead."""

import math
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from koikoi_agents.player import Player
from koikoi_agents.search.agent import look_ahead_of
from koikoi_agents.search.critic import Unit
from koikoi_agents.search.look_ahead import MAX_WORLDS, Samples, moves_to_make
from koikoi_agents.specs import loaded
from koikoi_env import KoiKoiError, View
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
    """How much less one move is worth than another: a `value`, and its standard `error`.

    It is `clear` if it exceeds three standard errors and 0.1 points, or 0.02 in the unit of wins.
    """

    value: float
    error: float
    clear: bool

    def to_dict(self) -> dict[str, Any]:
        return {"loss": self.value, "error": self.error, "clear": self.clear}


class Choice(NamedTuple):
    """A legal `action`, its expected `value` in the advice's unit, and its `loss` to the best."""

    action: int
    value: float
    loss: Loss


class Advice(NamedTuple):
    """The `choices`, best first. `trained` is False for a network that was made for other rules.

    `unit` is "points", or "win" from -1 to 1, to the end of the match; "round_points" and
    "round_win" stop at the end of the round.
    """

    choices: list[Choice]
    unit: Unit
    trained: bool

    @property
    def action(self) -> int:
        """The best action."""
        return self.choices[0].action

    @property
    def close(self) -> list[int]:
        """The runners-up that are too close to call, down to the first that is clearly worse.

        A still worse move may be too noisy to tell from the best, but a mark would recommend it.
        """
        return [c.action for c in takewhile(lambda c: not c.loss.clear, self.choices[1:])]

    @property
    def values(self) -> dict[int, float]:
        """The expected value of each legal action."""
        return {choice.action: choice.value for choice in self.choices}


def advise(agent: Any, view: View, worlds: int = WORLDS) -> Advice:
    """Rank the legal actions in `view` by rollouts of `agent` in `worlds` determinizations.

    >>> view = Game(seed=7, dealer=0).view(0)
    >>> sorted(advise("champion", view, worlds=100).values) == view.legal_actions()
    True
    """
    if not isinstance(view, View):
        raise KoiKoiError(f"expected a View, such as game.view(game.player), not {shown(view)}")
    with loaded(agent) as judge:
        return _advice(judge, view, checked_worlds(worlds))


def _advice(agent: Player, view: View, worlds: int) -> Advice:
    actions = moves_to_make(view)
    search = look_ahead_of(agent, view.rules)
    samples, unit = search.samples(view, actions, worlds), search.critic.unit
    means = samples.values.mean(1).tolist()
    ranks = sorted(range(len(actions)), key=lambda row: -means[row])
    choices = [
        Choice(actions[row], means[row], paired_loss(samples, ranks[0], row, unit.objective))
        for row in ranks
    ]
    return Advice(choices, unit, search.critic.is_trained)


def checked_worlds(worlds: object) -> int:
    return whole_number("worlds", worlds, _FEWEST_WORLDS, MAX_WORLDS)


def paired_loss(samples: Samples, better: int, worse: int, objective: str) -> Loss:
    """Compare two rows world by world, so that the luck they share cancels.

    Worlds that share a sampled hand err together, so they count as one draw in the error.
    """
    gaps = samples.values[better] - samples.values[worse]
    value = float(gaps.mean())
    error = math.hypot(*np.bincount(samples.families, gaps - value)) / (len(gaps) - 1)
    return Loss(value, error, is_clear(value, error, objective))


def is_clear(gap: float, error: float, objective: str) -> bool:
    return gap > max(_STANDARD_ERRORS * error, _SMALLEST_LOSS[objective])
