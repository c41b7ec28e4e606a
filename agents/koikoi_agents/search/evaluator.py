"""`Evaluator`: all that search asks of an agent. This one asks `act`, `policy` and `value`."""

from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from koikoi_agents import policy
from koikoi_agents.policy import Doubles, WithSampling
from koikoi_agents.search.playouts import WHOLE_ROUND, Playouts, uniform_worlds
from koikoi_agents.search.posterior import Posterior, has_history, possible_hands
from koikoi_env import KoiKoiError, Rules, View
from koikoi_env.arrays import Ints
from koikoi_env.config.settings import whole_number
from koikoi_env.game.actions import checked_action
from koikoi_env.game.agent import BatchAgent, checked_batch
from koikoi_env.game.view import ViewBatch

MAX_WORLDS = 100_000
ACTION_VALUE_WORLDS = 256
TURNS = 3  # before a value is asked for. Fewer lean too much on it, and more only add noise.
LOGIT_GAP = 7  # Moves further than this below a model's choice are not tried.
_UNRANKED_GAP = 4  # for the moves that an agent without a model passes over
_MOST_HANDS = 128  # that are weighed one by one: any in the small presets, or late in a full round
_STRAYING = 0.01  # The real opponent may make a move that the policy never would.


class Unit(StrEnum):
    """What a look-ahead's values measure."""

    POINTS = "points"  # from here to the end of the match
    ROUND_POINTS = "round_points"
    WIN = "win"  # the result of the match, from -1 to 1
    ROUND_WIN = "round_win"

    @classmethod
    def of(cls, objective: str, rules: Rules, sees_later_rounds: bool) -> "Unit":
        return cls(objective if sees_later_rounds or rules.rounds == 1 else f"round_{objective}")

    @property
    def objective(self) -> str:
        return self.removeprefix("round_")


class Candidates(NamedTuple):
    """The agent's own move and then its rivals, with how many logits less it likes each."""

    actions: Ints
    gaps: Doubles


class Evaluator:
    """An agent that knows better overrides the steps, and has `search_evaluator(rules)`."""

    def __init__(self, agent: Any, rules: Rules, name: str | None = None) -> None:
        self.agent, self.rules = agent, rules
        self.name = name or policy.agent_name(agent)
        self._has_policy, has_value = policy.has_policy(agent), policy.has_value(agent)
        self.turns = TURNS if has_value else WHOLE_ROUND
        self._sees_later_rounds = policy.sees_later_rounds(agent, rules)
        objective = policy.objective_of(agent) if has_value else "points"
        self.unit = Unit.of(objective, rules, self._sees_later_rounds)

    def worlds(self, view: View, count: int, stream: Ints) -> Ints:
        """States that agree with the view. Where hands are few, a policy weighs them."""
        if not (self._has_policy and possible_hands(view) <= _MOST_HANDS and has_history(view)):
            return uniform_worlds(view, count, stream)
        rng = np.random.default_rng(int(stream[0]) % 2**64)
        stream[0] = rng.integers(2**63)
        posterior = Posterior(view, self._likelihoods, _MOST_HANDS, rng)
        return posterior.worlds(posterior.likely_hands(_MOST_HANDS).draw(count, rng))

    def _likelihoods(self, views: ViewBatch, action: int, streams: Ints) -> Doubles:
        return policy.checked_soft_policy(self.agent, views, self.name)[:, action] + _STRAYING

    def candidates(self, views: ViewBatch, streams: Ints) -> list[Candidates]:
        """The moves that are worth trying in each view."""
        own_moves = checked_batch(self.agent, views, streams)
        chances = policy.one_hot(own_moves)
        if self._has_policy:
            chances = policy.checked_soft_policy(self.agent, views, self.name)
        return list(map(_candidates, views, own_moves.tolist(), chances))

    def actions(self, views: ViewBatch, streams: Ints) -> Ints:
        """How both seats play on in the sampled worlds."""
        if self._has_policy and not isinstance(self.agent, BatchAgent):
            chances = policy.checked_policy(self.agent, views, self.name)
            return policy.sampled_actions(chances, streams)
        return checked_batch(self.agent, views, streams)

    def results(self, games: Playouts, view: View) -> Doubles:
        """What each game, played for `turns` turns, is worth to the view's seat."""
        if self.turns == WHOLE_ROUND:
            return games.points(view).astype(np.float64)
        if self._sees_later_rounds:
            games.deal_next_rounds()
        results: Doubles = games.points(view).astype(np.float64).ravel()
        if self.unit is Unit.WIN:
            results = np.sign(results + view.scores[view.seat]) * games.over
        elif self.unit is Unit.ROUND_WIN:
            results = np.sign(results)
        live = games.live
        values = policy.checked_value(self.agent, games.views(live), self.name)
        ours = np.isin(live, games.waiting(np.full(len(results), view.seat)))
        results[live] += np.where(ours, values, -values)
        return results.reshape(games.shape)

    def scale(self, values: Doubles) -> float:
        """The size of a typical result, given those of one look-ahead."""
        return float(np.sqrt(np.square(values).mean()))

    def look_ahead(self, view: View, actions: Ints, worlds: int, stream: Ints) -> Doubles:
        """What each legal action (rows) brings the view's seat in each world (columns)."""
        games = Playouts(self.rules, self.worlds(view, worlds, stream), actions)
        games.play_on(self.actions, self.turns)
        return self.results(games, view)

    def sampled_values(self, view: View, actions: list[int], worlds: int) -> Doubles:
        """The same with its arguments checked, in worlds that depend on the view alone."""
        legal = sum(1 << action for action in moves_to_make(view))
        tried = np.array([checked_action(action, legal) for action in actions], np.int64)
        worlds = whole_number("worlds", worlds, 1, MAX_WORLDS)
        return self.look_ahead(view, tried, worlds, stream=np.zeros(1, np.int64))

    def action_values(self, view: View, worlds: int) -> dict[int, float]:
        actions = moves_to_make(view)
        means = self.sampled_values(view, actions, worlds).mean(1)
        return dict(zip(actions, means.tolist(), strict=True))


def evaluator_of(agent: Any, rules: Rules, name: str | None = None) -> Evaluator:
    """The agent's own evaluator if it has one, whether or not it samples its moves."""
    owner = agent.agent if isinstance(agent, WithSampling) else agent
    if hasattr(owner, "search_evaluator"):
        evaluator: Evaluator = owner.search_evaluator(rules)
        return evaluator
    return Evaluator(agent, rules, name)


def moves_to_make(view: View) -> list[int]:
    if not (actions := view.legal_actions()):
        raise KoiKoiError(f"seat {view.seat} has no move to make")
    return actions


def _candidates(view: View, own: int, chances: Doubles) -> Candidates:
    rivals = [action for action in view.legal_actions() if action != own]
    if chances.max() == 1 or not chances[own]:
        return Candidates(np.array([own, *rivals]), np.array([0.0] + [_UNRANKED_GAP] * len(rivals)))
    least = chances.max() * np.exp(-LOGIT_GAP)
    actions = np.array([own, *(action for action in rivals if chances[action] > least)])
    return Candidates(actions, np.log(chances[own] / chances[actions]).clip(0))
