"""An agent's optional methods: `policy(views)`, the chances that it plays by, and `value(views)`.

An agent that takes its model's best move has a one-hot `policy`. It may also offer the model's own
chances as `soft_policy(views)`, which `sample=true` plays and search takes its candidates from.
"""

import functools
import inspect
import sys
from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koikoi_env import KoiKoiError, Rules
from koikoi_env.arrays import Ints
from koikoi_env.errors import shown
from koikoi_env.game.actions import NUM_ACTIONS, action_name
from koikoi_env.game.agent import BatchAgent, checked_views
from koikoi_env.game.view import ViewBatch
from koikoi_env.kernels import kernel, legal_actions, random_below

Doubles = NDArray[np.float64]

OUR_PACKAGES = ("koikoi_env", "koikoi_agents", "koikoi_training", "koikoi_app")
_SUM_TOLERANCE = 1e-2  # bfloat16 rounds this much
_NEGLIGIBLE = 1e-6  # what masking with a large negative logit may leave on an illegal action
_ROUNDING = 1e-4
_CHANCE_STEPS = 2**30


def has_policy(agent: object) -> bool:
    return _has_method(agent, "policy")


def has_soft_policy(agent: object) -> bool:
    return _has_method(agent, "soft_policy")


def has_value(agent: object) -> bool:
    return _has_method(agent, "value")


def _has_method(agent: object, name: str) -> bool:
    """Many agents keep a network as `self.policy`, so only a function of one argument counts."""
    method: Any = getattr(agent, name, None)
    if not (inspect.isroutine(method) or isinstance(method, functools.partial)):
        return False
    try:
        signature(method).bind("views")
    except (TypeError, ValueError):
        return False
    return True


def signature(function: Callable[..., Any]) -> inspect.Signature:
    """Of a user's function, whose annotations may name what only a type checker imports."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.FORWARDREF)
    return inspect.signature(function)


def is_ours(kind: type) -> bool:
    return str(kind.__module__).partition(".")[0] in OUR_PACKAGES


def layers(agent: Any) -> Iterator[Any]:
    """An agent, and whatever our wrappers hold."""
    if is_ours(type(agent)):
        agent = inspect.unwrap(agent)  # It may only stand in for the real one.
    yield agent
    if is_ours(type(agent)) and hasattr(agent, "agent"):
        yield from layers(agent.agent)


def objective_of(agent: object) -> str:
    """The unit of `value`: "points", unless the agent has `objective = "win"`, from -1 to 1."""
    return "win" if str(getattr(agent, "objective", None)) == "win" else "points"


def sees_later_rounds(agent: object, rules: Rules) -> bool:
    """Whether `value` reaches to the match's end. That of a network of single rounds does not."""
    answer = getattr(agent, "value_spans_rounds", None)
    return has_value(agent) and (answer is None or bool(answer(rules)))


def agent_name(agent: object) -> str:
    """What to call an agent whose spec is not at hand."""
    return str(getattr(agent, "__name__", type(agent).__name__))


def checked_policy(agent: Any, views: ViewBatch, name: str | None = None) -> Doubles:
    """A new (N, 50) array whose rows sum to 1, with exact zeros on illegal actions."""
    return _checked_chances(agent, "policy", views, name)


def checked_soft_policy(agent: Any, views: ViewBatch, name: str | None = None) -> Doubles:
    """The same for `soft_policy`, or for `policy` if the agent has none."""
    method = "soft_policy" if has_soft_policy(agent) else "policy"
    return _checked_chances(agent, method, views, name)


def checked_value(agent: Any, views: ViewBatch, name: str | None = None) -> Doubles:
    """What the seat to move expects from here on, as a new (N,) array."""
    return _answer(agent, "value", views, (len(views),), name)


def _checked_chances(agent: Any, method: str, views: ViewBatch, name: str | None) -> Doubles:
    chances = _answer(agent, method, views, (len(views), NUM_ACTIONS), name)
    row, action = divmod(_normalise(views.packed, chances), NUM_ACTIONS + 1)
    if row < 0:
        return chances
    if action == NUM_ACTIONS:
        problem = f"chances that sum to {chances[row].sum():.6g}, not to 1"
    else:
        flaw = "but no chance is negative" if chances[row, action] < 0 else "which is not legal"
        problem = f"{chances[row, action]:.6g} for action {action} ({action_name(action)}), {flaw}"
    raise KoiKoiError(f"{name or agent_name(agent)}: {method}(views) returned {problem}")


def _answer(
    agent: Any, method: str, views: ViewBatch, shape: tuple[int, ...], name: str | None
) -> Doubles:
    if not len(checked_views(views)):
        return np.zeros(shape)
    who = f"{name or agent_name(agent)}: {method}(views) returned"
    answer = getattr(agent, method)(views)
    if hasattr(answer, "detach"):  # a torch tensor
        answer = answer.detach().cpu().double()
    try:
        array = np.asarray(answer)
    except ValueError:  # ragged
        array = np.asarray(None)
    if array.dtype.kind not in "biuf":
        raise KoiKoiError(f"{who} {shown(answer)}, not an array of numbers")
    if array.shape != shape:
        raise KoiKoiError(f"{who} an array of shape {array.shape}, not {shape}")
    if not np.isfinite(array).all():
        raise KoiKoiError(f"{who} {array[~np.isfinite(array)][0]}, which is not a finite number")
    return np.array(array, np.float64, order="C")


@kernel
def _normalise(views: Ints, chances: Doubles) -> int:
    """Mend rounding. Returns -1, or row * 51 + the first bad action (50 for a bad sum)."""
    for row in range(len(views)):
        legal, total = legal_actions(views[row]), 0.0
        for action in range(NUM_ACTIONS):
            chance = chances[row, action]
            if chance < 0 or not legal >> action & 1:
                if abs(chance) > _NEGLIGIBLE:
                    return row * (NUM_ACTIONS + 1) + action
                chances[row, action] = 0
            total += chances[row, action]
        if abs(total - 1) > _SUM_TOLERANCE:
            return row * (NUM_ACTIONS + 1) + NUM_ACTIONS
        for action in range(NUM_ACTIONS):
            chances[row, action] /= total
    return -1


def one_hot(actions: Ints) -> Doubles:
    """The policy of an agent that is sure to take these actions."""
    chances = np.zeros((len(actions), NUM_ACTIONS))
    chances[np.arange(len(actions)), actions] = 1
    return chances


def softmax(logits: NDArray[Any]) -> Doubles:
    """Chances from rows of logits, in which an illegal action has minus infinity."""
    weights: Doubles = np.exp(logits - logits.max(1, keepdims=True), dtype=np.float64)
    weights /= weights.sum(1, keepdims=True)
    return weights


def best_actions(logits: NDArray[Any]) -> Ints:
    """The highest logit's action. Twin chaff cards differ by rounding alone; the lower id wins."""
    actions: Ints = (logits >= logits.max(1, keepdims=True) - _ROUNDING).argmax(1)
    return actions


def sampled_actions(chances: Doubles, streams: Ints) -> Ints:
    """An action from each row of checked chances, drawn from that row's stream."""
    if chances.shape != (len(streams), NUM_ACTIONS):
        raise KoiKoiError(f"{len(streams)} streams cannot draw from chances of {chances.shape}")
    actions = np.empty(len(chances), np.int64)
    _sample(chances, streams, actions)
    return actions


@kernel
def _sample(chances: Doubles, streams: Ints, actions: Ints) -> None:
    for row in range(len(chances)):
        left = (random_below(streams, row, _CHANCE_STEPS) + 0.5) / _CHANCE_STEPS
        for action in range(NUM_ACTIONS):
            if chances[row, action] > 0 and left > 0:
                actions[row] = action
                left -= chances[row, action]


class LogitAgent(BatchAgent):
    """Takes the move that its model scores highest."""

    @abstractmethod
    def logits(self, views: ViewBatch) -> NDArray[Any]:
        """A row of 50 for each view, with minus infinity for an illegal action."""

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        return best_actions(self.logits(views))

    def policy(self, views: ViewBatch) -> Doubles:
        return one_hot(best_actions(self.logits(views)))

    def soft_policy(self, views: ViewBatch) -> Doubles:
        return softmax(self.logits(views))


class Wrapper(BatchAgent):
    """Plays by way of another `agent`, and closes it."""

    def __init__(self, agent: Any, seed: int | None, name: str | None) -> None:
        super().__init__(seed)
        self.agent = agent
        self.__name__ = name or agent_name(agent)

    def close(self) -> None:
        if callable(close := getattr(self.agent, "close", None)):
            close()


class SharedValue:
    """For a wrapper that offers the `value` of its `agent` as its own."""

    agent: Any

    @property
    def value(self) -> Any:
        """The agent's `value` method, or None."""
        return self.agent.value if has_value(self.agent) else None

    @property
    def objective(self) -> str:
        return objective_of(self.agent)

    def value_spans_rounds(self, rules: Rules) -> bool:
        return sees_later_rounds(self.agent, rules)


class WithSampling(SharedValue, Wrapper):
    """Plays from the policy of `agent`, which needs no `act`: at random, or its likeliest move."""

    def __init__(
        self, agent: Any, sample: bool = True, seed: int | None = 0, name: str | None = None
    ) -> None:
        super().__init__(agent, seed, name)
        self.sample = sample
        if not has_policy(agent):
            raise KoiKoiError(f"{self.__name__} has no policy(views) method, which sample needs")

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        chances = self.policy(views)
        return sampled_actions(chances, streams) if self.sample else chances.argmax(1)

    def policy(self, views: ViewBatch) -> Doubles:
        if self.sample:
            return self.soft_policy(views)
        return one_hot(checked_policy(self.agent, views, self.__name__).argmax(1))

    def soft_policy(self, views: ViewBatch) -> Doubles:
        return checked_soft_policy(self.agent, views, self.__name__)
