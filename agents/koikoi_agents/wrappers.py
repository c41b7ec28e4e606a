"""Players that play by way of another: by drawing from its policy, or with a plain stop rule."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from koikoi_agents.identity import Files
from koikoi_agents.player import Answer, GameCritic, Player
from koikoi_agents.probabilities import Doubles, one_hot, sampled_actions, uniform
from koikoi_env import KOIKOI, STOP, KoiKoiError, Phase, Rules, View, ViewBatch
from koikoi_env.arrays import Flags, Ints
from koikoi_env.config.settings import normal, whole_number
from koikoi_env.errors import shown
from koikoi_env.kernels import at, kernel, stake

_THRESHOLDS = {"always": 0, "never": math.inf}


class Transparent:
    """Lets users read and set their own agent's attributes on the player that `load` returns."""

    def __getattr__(self, name: str) -> Any:
        if not self._passes_on(name):
            raise AttributeError(name)
        return getattr(vars(self)["agent"], name)

    def __setattr__(self, name: str, value: object) -> None:
        if self._passes_on(name):
            setattr(vars(self)["agent"], name, value)
        else:
            super().__setattr__(name, value)

    def _passes_on(self, name: str) -> bool:
        is_own = name.startswith("_") or name in vars(self) or name in vars(Player)
        return "agent" in vars(self) and not is_own


class Wrapper(Player):
    """Is who its `agent` is, and offers the same value. A subclass says how it plays."""

    def __init__(self, agent: Player, seed: int | None = 0, name: str = "") -> None:
        super().__init__(seed, name or agent.name)
        self.agent = agent
        self.has_value, self.objective = agent.has_value, agent.objective
        self.takes_seed, self.is_batched = agent.takes_seed, agent.is_batched
        self.extra_seconds = agent.extra_seconds
        self.concurrency, self.usage = agent.concurrency, agent.usage

    def close(self) -> None:
        self.agent.close()

    def value(self, views: ViewBatch) -> Doubles:
        return self.agent.value(views)

    def value_spans_rounds(self, rules: Rules) -> bool:
        return self.agent.value_spans_rounds(rules)

    def game_critic(self, rules: Rules) -> GameCritic | None:
        return self.agent.game_critic(rules)

    def files(self, rules: Rules) -> Files:
        return self.agent.files(rules)

    def trained_rules(self, rules: Rules) -> Rules | None:
        return self.agent.trained_rules(rules)

    def is_trained_for(self, rules: Rules) -> bool:
        return self.agent.is_trained_for(rules)

    def random_sources(self) -> list[object]:
        return self.agent.random_sources()


class Sampling(Transparent, Wrapper):
    """Draws its move from the agent's `soft_policy`, or without `sample` takes the likeliest.

    With the probability `epsilon` it takes any legal move instead.
    """

    has_policy = True

    def __init__(
        self,
        agent: Player,
        sample: bool = True,
        epsilon: float = 0,
        seed: int | None = 0,
        name: str = "",
    ) -> None:
        self.sample, self.epsilon = sample, epsilon  # Once there is an agent, new names are its.
        super().__init__(agent, seed, name)
        self.is_batched = True
        if not agent.has_policy:
            raise KoiKoiError(f"{self.name} has no policy(views) method, which sample needs")

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        policy = self.policy(views)
        return sampled_actions(policy, streams) if self.sample or self.epsilon else policy.argmax(1)

    def policy(self, views: ViewBatch) -> Doubles:
        agent = self.agent
        policy = agent.soft_policy(views) if self.sample else one_hot(agent.policy(views).argmax(1))
        return policy + self.epsilon * (uniform(views) - policy) if self.epsilon else policy

    def soft_policy(self, views: ViewBatch) -> Doubles:
        return self.agent.soft_policy(views)


class StopRule(Transparent, Wrapper):
    """Plays cards as `agent` does, and stops "always", "never", or from a payment of `stop` up."""

    def __init__(self, agent: Player, stop: str | int, name: str = "") -> None:
        super().__init__(agent, name=name)
        self.has_policy, self._threshold = agent.has_policy, _threshold(stop)

    def act(self, view: View) -> int:
        return super().act(view) if view.phase is Phase.DECIDE else self.agent.act(view)

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        actions, with_cards = self._decisions(views)
        if with_cards.any():
            own_streams = streams[with_cards]
            actions[with_cards] = self.agent.act_batch(views[with_cards], own_streams)
            streams[with_cards] = own_streams
        return actions

    def answers(self, views: ViewBatch, streams: Ints, singly: bool = False) -> Iterator[Answer]:
        if self.is_batched:
            yield from super().answers(views, streams, singly)
            return
        # The agent still gets its views together, so that a server is asked about many at once.
        actions, with_cards = self._decisions(views)
        own_streams = streams[with_cards]
        replies = self.agent.answers(views[with_cards], own_streams)
        for action, is_asked in zip(actions.tolist(), with_cards, strict=True):
            yield next(replies) if is_asked else action
        streams[with_cards] = own_streams

    def policy(self, views: ViewBatch) -> Doubles:
        return self._overruled(self.agent.policy, views)

    def soft_policy(self, views: ViewBatch) -> Doubles:
        return self._overruled(self.agent.soft_policy, views)

    def _overruled(self, policy: Callable[[ViewBatch], Doubles], views: ViewBatch) -> Doubles:
        actions, with_cards = self._decisions(views)
        probabilities = one_hot(actions)
        probabilities[with_cards] = policy(views[with_cards])
        return probabilities

    def _decisions(self, views: ViewBatch) -> tuple[Ints, Flags]:
        """The rule's action for each view, and the views in which a card is asked for instead."""
        payments = np.empty(len(views), np.int64)
        _payments(views.packed, views.rules.packed, payments)
        actions = np.where(payments >= self._threshold, STOP, KOIKOI).astype(np.int64)
        return actions, views.packed[:, at.PHASE] != at.DECIDING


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
