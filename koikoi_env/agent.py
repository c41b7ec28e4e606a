"""What an agent is, and the random one that environments fall back on."""

from abc import ABC, abstractmethod
from typing import Protocol

import numpy as np

from koikoi_env.actions import checked_action
from koikoi_env.core.batch import random_actions
from koikoi_env.core.jit import Ints
from koikoi_env.core.worlds import seat_actions
from koikoi_env.errors import KoiKoiError
from koikoi_env.seeds import spawn_seeds
from koikoi_env.view import View, ViewBatch


class Agent(Protocol):
    """Anything with this one method can play."""

    def act(self, view: View) -> int:
        """Choose one of `view.legal_actions()`."""


class BatchAgent(ABC):
    """An agent that decides for many games in one call."""

    def __init__(self, seed: int | None = 0) -> None:
        self._stream = spawn_seeds(seed, 1)

    @abstractmethod
    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        """Choose an action for each view.

        `streams` holds a random state for each view, which the agent advances in place. Taking
        all chance from there makes a game's moves independent of how games are batched.
        """

    def act(self, view: View) -> int:
        """Choose one of `view.legal_actions()`."""
        if not seat_actions(view.packed, view.seat):
            raise KoiKoiError(f"seat {view.seat} has no move to make")
        return int(self.act_batch(ViewBatch(view.rules, view.packed[None]), self._stream)[0])


class RandomAgent(BatchAgent):
    """Takes any legal action with equal chance."""

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        actions = np.empty(len(views), np.int64)
        random_actions(views.packed, streams, actions)
        return actions


def act_on_batch(agent: Agent, views: ViewBatch, streams: Ints) -> Ints:
    """Any agent's actions for a batch: in one call if it can, and view by view if not."""
    if isinstance(agent, BatchAgent):
        return agent.act_batch(views, streams)
    actions = []
    for view in views:
        legal = seat_actions(view.packed, view.seat)
        actions.append(checked_action(agent.act(view), legal))
    return np.array(actions, np.int64)
