"""`from_policy`: an agent made of a function of the arrays that an environment gives."""

import warnings
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from koikoi_agents.logits import trial_views
from koikoi_agents.player import Player, ViewByViewPlayer
from koikoi_agents.probabilities import Doubles, checked_numbers, checked_probabilities, one_hot
from koikoi_agents.user_player import globals_of
from koikoi_env import KoiKoiError, Rules, View, ViewBatch
from koikoi_env.arrays import Floats, Masks
from koikoi_env.errors import shown
from koikoi_env.game.actions import NUM_ACTIONS
from koikoi_env.game.agent import checked_views
from koikoi_env.game.observations import ObservationKind, observation_kind

Function = Callable[[Floats, Masks], Any]

_TRIAL_POSITIONS, _TRIAL_REPEATS = 8, 4


def from_policy(
    policy: Function, value: Function | None = None, *, observation: str = "standard"
) -> Player:
    """An agent that asks `policy(observation, mask)`, with the arrays an environment would give.

    That function returns an action as the environment takes one, or a probability for each entry of
    the mask. `value`, if given, takes the same arrays and returns the points that the seat expects
    from here on. `observation` is "standard", "perfect_recall" or "moves", as in the environments.

    >>> agent = from_policy(lambda observation, mask: mask / mask.sum())
    >>> agent.policy(GameBatch.of([Game(seed=7)]).views()).shape
    (1, 50)
    """
    for name, function in ("policy", policy), ("value", policy if value is None else value):
        if not callable(function):
            raise KoiKoiError(
                f"a {name} is a function of (observation, mask), not {shown(function)}"
            )
    return PolicyAgent(policy, value, observation_kind(observation))


class PolicyAgent(ViewByViewPlayer):
    def __init__(self, policy: Function, value: Function | None, kind: ObservationKind) -> None:
        super().__init__()
        self._policy, self._value, self._kind = policy, value, kind
        self.has_value, self._random = value is not None, np.random.default_rng(0)

    @cached_property
    def has_policy(self) -> bool:  # type: ignore[override]
        """False for a function that draws an action itself, so that its policy cannot be known."""
        try:
            for view in trial_views(Rules.load(), _TRIAL_POSITIONS, moves=1):
                answers = [self._ask(self._policy, view) for _ in range(_TRIAL_REPEATS)]
                if not self._is_probabilities(answers[0]) and len(set(answers)) > 1:
                    return False
        except Exception:  # It may know only the positions of another deck.
            return False
        return True

    def act(self, view: View) -> int:
        answer = self._ask(self._policy, view)
        if self._is_probabilities(answer):
            policy = self._by_action([answer], ViewBatch.of([view]))
            return int(self._random.choice(NUM_ACTIONS, p=policy[0]))
        return self._kind.to_action(view.packed, answer)  # type: ignore[no-any-return]

    def policy(self, views: ViewBatch) -> Doubles:
        if not self.has_policy:
            return super().policy(views)
        answers = [self._ask(self._policy, view) for view in checked_views(views)]
        if all(map(self._is_probabilities, answers)):
            return self._by_action(answers, views)
        if answers != [self._ask(self._policy, view) for view in views]:
            warnings.warn(
                "the function given to from_policy draws its actions at random, so its policy is "
                f"only a sample: have it return its {self._kind.num_actions} probabilities",
                stacklevel=1,
            )
        legal = views.legal()
        return one_hot(self._kind.to_actions(legal, self._kind.checked_columns(legal, answers)))

    def value(self, views: ViewBatch) -> Doubles:
        if self._value is None:
            return super().value(views)
        answers = [self._ask(self._value, view) for view in checked_views(views)]
        return checked_numbers(answers, (len(views),), "from_policy: the value function")

    def random_sources(self) -> list[object]:
        return [self._policy, self._random, self._value, globals_of(self._policy)]

    def _ask(self, function: Function, view: View) -> Any:
        """Its answer as a number or as a list, if it is an array or a tensor that holds one."""
        answer, size = function(*view.observe(self._kind.name)), self._kind.num_actions
        shape = tuple(getattr(answer, "shape", [0]))
        if shape in ((), (1,)):
            return answer.item()
        return answer.reshape(-1).tolist() if shape in ((size,), (1, size)) else answer

    def _is_probabilities(self, answer: object) -> bool:
        return isinstance(answer, list | tuple) and len(answer) == self._kind.num_actions

    def _by_action(self, answers: list[Any], views: ViewBatch) -> Doubles:
        legal, source = views.legal(), "from_policy: the function"
        columns = self._kind.legal_columns(legal)
        rows = np.reshape(answers, (len(views), self._kind.num_actions))
        return self._kind.by_action(
            legal, checked_probabilities(rows, columns, source, rows.shape[1]), 0
        )
