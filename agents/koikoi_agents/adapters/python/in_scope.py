"""`InScope`: a player from a user's file, which is asked and pickled inside that file's scope."""

import pickle
from collections.abc import Iterator
from typing import Any

import cloudpickle

from koikoi_agents.adapters.python.scopes import Scope
from koikoi_agents.identity import Files, joined
from koikoi_agents.player import Answer, Player
from koikoi_agents.probabilities import Doubles
from koikoi_agents.wrappers import Transparent, Wrapper
from koikoi_env import Rules, View, ViewBatch
from koikoi_env.arrays import Ints


class InScope(Transparent, Wrapper):
    def __init__(self, agent: Player, scope: Scope, files: Files) -> None:
        super().__init__(agent)
        self._scope, self._sources = scope, files
        self.has_policy = agent.has_policy
        self.takes_seed = True  # A user's constructor may also draw on the global generators.

    def __reduce__(self) -> tuple[Any, ...]:
        with self._scope:
            pickled = cloudpickle.dumps(self.agent)
        return _unpickled, (pickled, self._scope, self._sources)

    def act(self, view: View) -> int:
        with self._scope:
            return self.agent.act(view)

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        with self._scope:
            return self.agent.act_batch(views, streams)

    def answers(self, views: ViewBatch, streams: Ints, singly: bool = False) -> Iterator[Answer]:
        with self._scope:
            yield from self.agent.answers(views, streams, singly)

    def close(self) -> None:
        with self._scope:
            self.agent.close()

    def policy(self, views: ViewBatch) -> Doubles:
        with self._scope:
            return self.agent.policy(views)

    def soft_policy(self, views: ViewBatch) -> Doubles:
        with self._scope:
            return self.agent.soft_policy(views)

    def value(self, views: ViewBatch) -> Doubles:
        with self._scope:
            return self.agent.value(views)

    def _act_alone(self, view: View, stream: Ints) -> Any:
        with self._scope:
            return self.agent._act_alone(view, stream)

    def files(self, rules: Rules) -> Files:
        return joined(self._sources, self.agent.files(rules))

    def random_sources(self) -> list[object]:
        return [*self.agent.random_sources(), *self._scope.globals()]


def _unpickled(pickled: bytes, scope: Scope, files: Files) -> InScope:
    with scope:
        return InScope(pickle.loads(pickled), scope, files)
