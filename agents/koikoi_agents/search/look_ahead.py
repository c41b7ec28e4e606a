"""`LookAhead`: the one search. It is given a view, and samples the hidden cards."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from koikoi_agents.player import Player
from koikoi_agents.probabilities import Doubles
from koikoi_agents.search.critic import Critic
from koikoi_agents.search.playouts import Playouts
from koikoi_agents.search.posterior import Posterior, has_history
from koikoi_agents.search.race import MARGIN, race
from koikoi_agents.search.seat_model import Access, SeatModel, SoftenedModel
from koikoi_agents.search.worlds import Unseen
from koikoi_env import KoiKoiError, Rules, View
from koikoi_env.arrays import Ints
from koikoi_env.config.settings import whole_number
from koikoi_env.game.actions import checked_action
from koikoi_env.game.view import ViewBatch
from koikoi_env.kernels import at

MAX_WORLDS = 100_000
ACTION_VALUE_WORLDS = 256
_LATE_TURNS = 8
_EQUAL_PRIORS = 1e-3


class Samples(NamedTuple):
    """The return of each action (rows) in each world (columns).

    Worlds with the same number in `families` share a sampled hand, so they are not independent.
    """

    values: Doubles
    families: Ints


class LookAhead:
    """Tries moves in worlds where the seat goes on as `own`, and its opponent plays as `other`."""

    def __init__(self, own: SeatModel, other: SeatModel, critic: Critic) -> None:
        self.own, self.other, self.critic = own, other, critic

    @classmethod
    def of(cls, player: Player, rules: Rules) -> Self:
        """For an agent that does not know its opponent, and takes it to be somewhat like itself."""
        access = Access.POLICY if player.has_policy else Access.RANDOM_MOVES
        model = SoftenedModel(player, access)
        return cls(model, model, Critic(player, rules))

    def best_move(
        self,
        view: View,
        own_move: int,
        worlds: int,
        rng: np.random.Generator,
        hands_a_world: float = 1,
        margin: float = MARGIN,
    ) -> int:
        """The winner of a race among the legal moves, sampling at most `worlds` worlds."""
        if len(view.legal_actions()) == 1:
            return own_move
        prior = self.own.prior(view, own_move)
        actions = _distinct_moves(view, own_move, prior)
        sample = self._world_sampler(view, rng, hands_a_world)

        def evaluate(running: Ints, count: int) -> Doubles:
            states, _ = sample(count)
            return self.values(view, actions[running], states)

        # Drop moves sooner early in a round, when worlds cost most and a move can gain least.
        haste = max(sum(view.hand_sizes) / _LATE_TURNS, 1) ** 2
        return int(actions[race(evaluate, prior[actions], worlds, haste, margin)])

    def samples(self, view: View, actions: list[int], worlds: int) -> Samples:
        """Some legal actions, each tried in the same worlds, which depend on the view alone."""
        legal = sum(1 << action for action in moves_to_make(view))
        tried = np.array([checked_action(action, legal) for action in actions], np.int64)
        sample = self._world_sampler(view, np.random.default_rng(0))
        states, families = sample(whole_number("worlds", worlds, 1, MAX_WORLDS))
        return Samples(self.values(view, tried, states), families)

    def action_values(self, view: View, worlds: int) -> dict[int, float]:
        actions = moves_to_make(view)
        means = self.samples(view, actions, worlds).values.mean(1)
        return dict(zip(actions, means.tolist(), strict=True))

    def values(self, view: View, actions: Ints, worlds: Ints) -> Doubles:
        """The return of each action (rows) in each of these worlds (columns)."""
        games = Playouts(view.rules, worlds, actions)
        games.play_on(partial(self._moves, view.seat), self.critic.turns(view))
        return self.critic.results(games, view)

    def _world_sampler(
        self, view: View, rng: np.random.Generator, hands_a_world: float = 1
    ) -> Callable[[int], tuple[Ints, Ints]]:
        """A function that samples n new worlds, and returns them with their `Samples.families`."""
        if has_history(view):
            return partial(Posterior(view, self.other, rng).worlds, hands_a_world=hands_a_world)
        unseen, odds = Unseen(view, rng), self.critic.hand_odds(view)
        return lambda n: (unseen.worlds(np.resize(unseen.hands(n, odds), n)), np.arange(n))

    def _moves(self, seat: int, views: ViewBatch, streams: Ints) -> Ints:
        if self.own is self.other:
            return self.own.actions(views, streams)
        actions, ours = np.empty(len(views), np.int64), views.packed[:, at.SEAT] == seat
        for model, mask in ((self.own, ours), (self.other, ~ours)):
            if len(rows := np.flatnonzero(mask)):
                own_streams = streams[rows]
                actions[rows] = model.actions(views[rows], own_streams)
                streams[rows] = own_streams
        return actions


def moves_to_make(view: View) -> list[int]:
    if not (actions := view.legal_actions()):
        raise KoiKoiError(f"seat {view.seat} has no move to make")
    return actions


def _distinct_moves(view: View, own_move: int, prior: Doubles) -> Ints:
    """The agent's own move and then the others. Twin cards with equal priors are one move."""
    actions = [own_move]
    for action in view.legal_actions():
        twins = next((group for group in view.rules.twins if action in group), ())
        gaps = (abs(prior[action] - prior[twin]) for twin in twins if twin in actions)
        if action != own_move and all(gap >= _EQUAL_PRIORS * prior[action] for gap in gaps):
            actions.append(action)
    return np.array(actions, np.int64)
