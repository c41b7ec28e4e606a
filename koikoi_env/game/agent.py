"""What an agent is, and the random one that environments fall back on."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, Protocol

import numpy as np

from koikoi_env.arrays import Ints
from koikoi_env.config.seeds import match_seed, spawn_seeds
from koikoi_env.config.settings import whole_number
from koikoi_env.core import state as at
from koikoi_env.core.batch import random_actions
from koikoi_env.core.jit import kernel
from koikoi_env.core.worlds import seat_actions
from koikoi_env.errors import KoiKoiError, shown
from koikoi_env.game.actions import checked_action
from koikoi_env.game.view import View, ViewBatch

OUR_PACKAGES = ("koikoi_env", "koikoi_agents", "koikoi_training", "koikoi_app")


class Agent(Protocol):
    """Anything with this one method can play."""

    def act(self, view: View) -> int:
        """Choose one of `view.legal_actions()`."""


def checked_views(views: object) -> ViewBatch:
    if not isinstance(views, ViewBatch):
        raise KoiKoiError(f"expected a ViewBatch, such as ViewBatch.of(views), not {shown(views)}")
    return views


def _checking_arguments(act_batch: Callable[..., Ints]) -> Any:
    @wraps(act_batch)
    def checking(agent: object, views: ViewBatch, streams: Ints) -> Ints:
        size = len(checked_views(views))
        fits = isinstance(streams, np.ndarray) and streams.shape == (size,)
        if not (fits and streams.dtype == np.int64 and streams.flags.writeable):
            raise KoiKoiError(f"streams must be an int64 array of {size}, not {shown(streams)}")
        if not _any_is_over(views.packed):
            return act_batch(agent, views, streams)
        # A game that is over ignores its action, and a kernel may never return from one.
        live = views.legal() != 0
        actions, own_streams = np.full(len(views), at.STOP), streams[live]
        actions[live], streams[live] = act_batch(agent, views[live], own_streams), own_streams
        return actions

    return checking


@kernel
def _any_is_over(views: Ints) -> bool:
    latest = 0
    for row in range(len(views)):
        latest = max(latest, views[row, at.PHASE])
    return latest >= at.ROUND_OVER


class BatchAgent(ABC):
    """An agent that decides for many games in one call. `seed` fixes the random draws of `act`."""

    _seed_of_stream = 0  # for a subclass whose constructor does not call this one's

    def __init__(self, seed: int | None = 0) -> None:
        self._seed_of_stream = match_seed(None) if seed is None else whole_number("seed", seed)

    def __init_subclass__(cls) -> None:
        """Our own agents hand their arguments to kernels, so each checks them first."""
        package = cls.__module__.partition(".")[0]
        if package in OUR_PACKAGES and "act_batch" in vars(cls):
            cls.act_batch = _checking_arguments(cls.act_batch)  # type: ignore[method-assign]

    @cached_property
    def _stream(self) -> Ints:
        """Made when first needed: the arena makes many agents, and brings its own streams."""
        return spawn_seeds(self._seed_of_stream, 1)

    @abstractmethod
    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        """(N,): a legal action for each of the N `views`.

        `streams` is an int64 array with a random state for each view. An agent that draws on one
        leaves a new one in its place, and its moves then do not depend on how games are batched.
        """

    def act(self, view: View) -> int:
        """Choose one of `view.legal_actions()`."""
        return act_on_view(self, view, self._stream)

    def _act_alone(self, view: View, stream: Ints) -> Any:
        """Its answer about one view, unchecked."""
        answers = np.asarray(self.act_batch(ViewBatch(view.rules, view.packed[None]), stream))
        return answers.item() if answers.shape == (1,) else answers


class RandomAgent(BatchAgent):
    """Takes any legal action with equal probability."""

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        actions = np.empty(len(views), np.int64)
        random_actions(views.packed, streams, actions)
        return actions


def act_on_view(agent: Agent, view: View, stream: Ints) -> int:
    """Any agent's action, checked. A `BatchAgent` takes its random numbers from `stream`."""
    if not (legal := seat_actions(view.packed, view.seat)):
        raise KoiKoiError(f"seat {view.seat} has no move to make")
    answer = agent._act_alone(view, stream) if isinstance(agent, BatchAgent) else agent.act(view)
    return checked_action(answer, legal)


def act_on_batch(agent: Agent, views: ViewBatch, streams: Ints) -> Ints:
    """Any agent's actions for a batch: in one call if it can, and view by view if not.

    The caller checks them. No agent is asked about an empty batch.
    """
    if isinstance(agent, BatchAgent) and len(views):
        return agent.act_batch(views, streams)
    return np.array([act_on_view(agent, view, streams) for view in views], np.int64)
