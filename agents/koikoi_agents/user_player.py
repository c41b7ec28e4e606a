"""`UserPlayer`: a user's object with `act` or `policy`, looked over once and then checked."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from koikoi_agents.identity import Files, code_files, file_sha256
from koikoi_agents.player import Answer, Player, ViewByViewPlayer, answer_of
from koikoi_agents.probabilities import (
    Doubles,
    checked_numbers,
    checked_probabilities,
    sampled_actions,
)
from koikoi_agents.wrappers import Transparent, Wrapper
from koikoi_env import BatchAgent, IllegalMoveError, KoiKoiError, Rules, View, ViewBatch
from koikoi_env.arrays import Ints
from koikoi_env.game.actions import NUM_ACTIONS, checked_action, checked_actions
from koikoi_env.game.agent import OUR_PACKAGES, act_on_batch, checked_views


def can_play(thing: object) -> bool:
    return _has_act(thing) or _takes_views(thing, "policy")


def player_of(agent: Any, seed: int = 0, name: str = "", files: Files | None = None) -> Player:
    """For what `can_play`. One without `act` draws from its policy. `files` default to its own."""
    if isinstance(agent, BatchAgent) and _is_never_asked_to_act(agent):
        raise KoiKoiError(
            f"{type(agent).__name__} overrides act(view), but plays by the act_batch that it "
            "inherits: override that, or hold the other agent as an attribute"
        )
    if isinstance(agent, Player):
        return agent
    player = UserPlayer(agent, _file_of_class(agent) if files is None else files)
    return player if _has_act(agent) else _PolicyPlayer(player, seed, name)


def name_of(thing: object) -> str:
    """What to call an agent whose spec is not at hand."""
    if isinstance(thing, Player):
        return thing.name
    return str(getattr(thing, "__name__", type(thing).__name__))


def globals_of(thing: object) -> object:
    """What is at the top of the file of a function, or of an object's class, as attributes."""
    functions = filter(inspect.isfunction, [thing, *vars(type(thing)).values()])
    return SimpleNamespace(**next((each.__globals__ for each in functions), {}))


def signature(function: Callable[..., Any]) -> inspect.Signature:
    """Of a user's function, whose annotations may name what only a type checker imports."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.FORWARDREF)
    return inspect.signature(function)


class UserPlayer(Transparent, Player):
    def __init__(self, agent: Any, files: Files) -> None:
        super().__init__(name=name_of(agent))
        self.agent, self._files = agent, files
        self.is_batched = isinstance(agent, BatchAgent)
        self.has_policy, self.has_value, self._has_soft_policy = (
            _takes_views(agent, method) for method in ("policy", "value", "soft_policy")
        )
        self.objective = "win" if str(getattr(agent, "objective", None)) == "win" else "points"

    def act(self, view: View) -> int:
        return self.agent.act(view)  # type: ignore[no-any-return]  # Whoever plays it checks it.

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        legal = views.legal()  # before the agent can change its views
        return checked_actions(act_on_batch(self.agent, views, streams), legal)

    def answers(self, views: ViewBatch, streams: Ints, singly: bool = False) -> Iterator[Answer]:
        if singly or not self.is_batched:
            yield from super().answers(views, streams, singly)
            return
        legal, actions = views.legal(), self.agent.act_batch(views, streams)
        try:
            yield checked_actions(actions, legal)
        except IllegalMoveError:
            if getattr(actions, "shape", None) != legal.shape:  # It is unclear which are wrong.
                raise
            for action, allowed in zip(np.asarray(actions).tolist(), legal.tolist(), strict=True):
                yield answer_of(checked_action, action, allowed)

    def close(self) -> None:
        if callable(close := getattr(self.agent, "close", None)):
            close()

    def policy(self, views: ViewBatch) -> Doubles:
        return self._ask("policy", views) if self.has_policy else super().policy(views)

    def soft_policy(self, views: ViewBatch) -> Doubles:
        return self._ask("soft_policy", views) if self._has_soft_policy else self.policy(views)

    def value(self, views: ViewBatch) -> Doubles:
        if not self.has_value:
            return super().value(views)
        answer = self.agent.value(views) if len(checked_views(views)) else []
        return checked_numbers(answer, (len(views),), f"{self.name}: value(views)")

    def value_spans_rounds(self, rules: Rules) -> bool:
        answer = getattr(self.agent, "value_spans_rounds", None)
        return answer is None or bool(answer(rules))

    def random_sources(self) -> list[object]:
        return [self.agent, globals_of(self.agent)]

    def _act_alone(self, view: View, stream: Ints) -> Any:
        return self.agent._act_alone(view, stream) if self.is_batched else self.agent.act(view)

    def _ask(self, method: str, views: ViewBatch) -> Doubles:
        if not len(checked_views(views)):
            return np.zeros((0, NUM_ACTIONS))
        legal, answer = views.legal(), getattr(self.agent, method)(views)
        return checked_probabilities(answer, legal, f"{self.name}: {method}(views)")


class _PolicyPlayer(Transparent, Wrapper):
    """Draws from the policy of an agent that has no `act`. Unlike `Sampling`, it hides no name."""

    def __init__(self, agent: Player, seed: int, name: str) -> None:
        super().__init__(agent, seed, name)
        self.has_policy = self.is_batched = True

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        return sampled_actions(self.policy(views), streams)

    def policy(self, views: ViewBatch) -> Doubles:
        return self.agent.soft_policy(views)


def _is_never_asked_to_act(agent: BatchAgent) -> bool:
    """Whether a user's subclass has a new `act` over an `act_batch` that does not call it."""
    kind = next(each for each in type(agent).__mro__ if vars(each).keys() & {"act", "act_batch"})
    is_users = kind.__module__.partition(".")[0] not in OUR_PACKAGES
    return is_users and "act_batch" not in vars(kind) and not isinstance(agent, ViewByViewPlayer)


def _has_act(thing: object) -> bool:
    return callable(getattr(thing, "act", None))


def _takes_views(agent: object, name: str) -> bool:
    """Many agents keep a network as `self.policy`, so only a function of one argument counts."""
    method: Any = getattr(agent, name, None)
    if not (inspect.isroutine(method) or isinstance(method, functools.partial)):
        return False
    if isinstance(owner := getattr(method, "__self__", None), Player):  # It is passed on from one.
        return owner.has_value if name == "value" else owner.has_policy
    try:
        signature(method).bind("views")
    except (TypeError, ValueError):
        return False
    return True


def _file_of_class(agent: object) -> Files:
    with suppress(TypeError, OSError):  # It was typed in, and has no file.
        file = Path(inspect.getfile(type(agent))).resolve()
        return code_files({file: file_sha256(file)})
    return {}
