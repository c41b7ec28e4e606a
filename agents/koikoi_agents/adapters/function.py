"""`from_policy`: an agent made of a function of the arrays that an environment gives."""

import warnings
from collections.abc import Callable
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np

from koikoi_agents.policy import Doubles, checked_policy, one_hot
from koikoi_env import Agent, Game, KoiKoiError, View
from koikoi_env.arrays import Floats, Masks
from koikoi_env.errors import shown
from koikoi_env.game.actions import NUM_ACTIONS, checked_actions
from koikoi_env.game.view import INFORMATION_SIZE, ViewBatch, observation_size

Function = Callable[[Floats, Masks], Any]

_TRIAL_POSITIONS, _TRIAL_REPEATS = 8, 4


def from_policy(
    policy: Function, value: Function | None = None, *, observation: str = "standard"
) -> Agent:
    """An agent that asks `policy(observation, mask)`, with the arrays an environment would give.

    It returns an action, or 50 chances to draw one from. `value`, if given, takes the same arrays
    and returns the points that the seat expects from here on. `observation` is "standard" or
    "perfect_recall", as in the environments.
    """
    for name, function in ("policy", policy), ("value", policy if value is None else value):
        if not callable(function):
            raise KoiKoiError(
                f"a {name} is a function of (observation, mask), not {shown(function)}"
            )
    return PolicyAgent(policy, value, observation_size(observation) == INFORMATION_SIZE)


class PolicyAgent:
    def __init__(self, function: Function, value_function: Function | None, recalls: bool) -> None:
        self.function, self.value_function = function, value_function
        self._recalls = recalls
        self.random = np.random.default_rng(0)  # The arena seeds the generators that it finds.

    def act(self, view: View) -> int:
        answer = self._ask(self.function, view)
        if _is_chances(answer):
            given = SimpleNamespace(policy=lambda views: [answer])
            chances = checked_policy(given, ViewBatch.of([view]), "from_policy")[0]
            return int(self.random.choice(NUM_ACTIONS, p=chances))
        return answer  # type: ignore[no-any-return]  # Whoever plays the action checks it.

    @property
    def policy(self) -> Callable[[ViewBatch], Doubles] | None:
        """None for a function that draws an action itself, whose chances cannot be known."""
        return self._chances if self._shows_its_chances else None

    @property
    def value(self) -> Callable[[ViewBatch], list[Any]] | None:
        return None if self.value_function is None else self._values

    @cached_property
    def _shows_its_chances(self) -> bool:
        """On trial, it returns chances, or the same action each time."""
        games = [Game(seed=seed) for seed in range(_TRIAL_POSITIONS)]
        try:
            for view in (game.view(game.player) for game in games):
                answers = [self._ask(self.function, view) for _ in range(_TRIAL_REPEATS)]
                if not _is_chances(answers[0]) and len(set(answers)) > 1:
                    return False
        except Exception:  # It may know only the positions of another deck.
            return False
        return True

    def _chances(self, views: ViewBatch) -> Doubles:
        answers = [self._ask(self.function, view) for view in views]
        if all(map(_is_chances, answers)):
            return np.reshape(answers, (len(views), NUM_ACTIONS))
        if answers != [self._ask(self.function, view) for view in views]:
            warnings.warn(
                "the function given to from_policy draws its actions at random, so its policy is "
                f"only a sample: have it return its {NUM_ACTIONS} chances",
                stacklevel=1,
            )
        legal = views.action_masks() @ (1 << np.arange(NUM_ACTIONS, dtype=np.int64))
        return one_hot(checked_actions(answers, legal))

    def _values(self, views: ViewBatch) -> list[Any]:
        assert self.value_function is not None
        return [self._ask(self.value_function, view) for view in views]

    def _ask(self, function: Function, view: View) -> Any:
        observation, mask = view.observe()
        return _plain(function(view.information_tensor() if self._recalls else observation, mask))


def _plain(answer: Any) -> Any:
    """An array or a tensor of one element as a number, and one of 50 as a list."""
    shape = tuple(getattr(answer, "shape", [0]))
    if shape in ((), (1,)) and hasattr(answer, "item"):
        return answer.item()
    return answer.reshape(-1).tolist() if shape in ((NUM_ACTIONS,), (1, NUM_ACTIONS)) else answer


def _is_chances(answer: object) -> bool:
    return isinstance(answer, list | tuple) and len(answer) == NUM_ACTIONS
