"""Replacing an agent's stop decision with a plain rule, to compare strategies part by part."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from koikoi_agents import policy as optional
from koikoi_agents.hosting.answering import AnsweringAgent
from koikoi_agents.hosting.closing import close_agent
from koikoi_agents.hosting.services import ServedAgent
from koikoi_agents.policy import Doubles
from koikoi_env import KOIKOI, STOP, Agent, IllegalMoveError, KoiKoiError, View
from koikoi_env.arrays import Flags, Ints
from koikoi_env.config.settings import normal, whole_number
from koikoi_env.errors import shown
from koikoi_env.game.agent import BatchAgent, checked_batch
from koikoi_env.game.view import Phase, ViewBatch
from koikoi_env.kernels import at, kernel, stake

_THRESHOLDS = {"always": 0, "never": math.inf}

Policy = Callable[[ViewBatch], Doubles]


class WithStopPolicy(optional.SharedValue, BatchAgent):
    """Plays cards as `agent` does, and stops "always", "never", or from a payment of `stop` up."""

    def __init__(self, agent: Agent, stop: str | int, name: str | None = None) -> None:
        super().__init__()
        self.agent: Agent = agent
        self.threshold = _threshold(stop)
        self._name = name

    def act(self, view: View) -> int:
        if view.phase is Phase.DECIDE:
            return super().act(view)
        return self.agent.act(view)

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        actions, with_cards = self._decisions(views)
        if with_cards.any():
            own_streams = streams[with_cards]
            actions[with_cards] = checked_batch(self.agent, views[with_cards], own_streams)
            streams[with_cards] = own_streams
        return actions

    @property
    def policy(self) -> Policy | None:
        has_one = optional.has_policy(self.agent)
        return partial(self._chances, optional.checked_policy) if has_one else None

    @property
    def soft_policy(self) -> Policy | None:
        has_one = optional.has_soft_policy(self.agent)
        return partial(self._chances, optional.checked_soft_policy) if has_one else None

    def close(self) -> None:
        close_agent(self.agent)

    def _chances(self, ask: Callable[..., Doubles], views: ViewBatch) -> Doubles:
        actions, with_cards = self._decisions(views)
        chances = optional.one_hot(actions)
        chances[with_cards] = ask(self.agent, views[with_cards], self._name)
        return chances

    def _decisions(self, views: ViewBatch) -> tuple[Ints, Flags]:
        """The rule's action for each view, and the views in which a card is asked for instead."""
        payments = np.empty(len(views), np.int64)
        _payments(views.packed, views.rules.packed, payments)
        actions = np.where(payments >= self.threshold, STOP, KOIKOI).astype(np.int64)
        return actions, views.packed[:, at.PHASE] != at.DECIDING


class ServedWithStopPolicy(WithStopPolicy, AnsweringAgent):
    """Passes each reply on by itself, so that a bad one does not cost the others again."""

    agent: ServedAgent

    def answers(self, views: ViewBatch, streams: Ints) -> Iterator[int | IllegalMoveError]:
        actions, with_cards = self._decisions(views)
        replies = self.agent.answers(views[with_cards], streams[with_cards])
        for action, is_asked in zip(actions.tolist(), with_cards, strict=True):
            yield next(replies) if is_asked else action


def _threshold(stop: str | int) -> float:
    if normal(stop) in _THRESHOLDS:
        return _THRESHOLDS[normal(stop)]
    try:
        return whole_number("stop", stop, 0, 10**9)
    except KoiKoiError:
        raise KoiKoiError(
            f"stop must be always, never or a whole number of points, not {shown(stop)}"
        ) from None


@kernel
def _payments(views: Ints, rules: Ints, payments: Ints) -> None:
    for i in range(len(views)):
        payments[i] = stake(views[i], rules, views[i, at.SEAT])
