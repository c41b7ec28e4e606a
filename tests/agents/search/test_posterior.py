import itertools
import random

import numpy as np
import pytest

from koikoi_agents import load
from koikoi_agents.analysis.advice import advise
from koikoi_agents.exploitability.responder.target import Access, Target
from koikoi_agents.policy import WithSampling
from koikoi_agents.search import Evaluator
from koikoi_agents.search.posterior import Hands, possible_hands
from koikoi_env import Deal, Game
from koikoi_env.game.view import ViewBatch, view_of
from koikoi_env.kernels import at
from koikoi_env.position import view_from_table
from support import positions, random_house_rules


class Rising:
    """Likes a card the more, the higher its id."""

    def policy(self, views):
        weights = views.action_masks() * 1.2 ** np.arange(50)
        return weights / weights.sum(1, keepdims=True)


class Noting:
    def __init__(self):
        self.seen = set()

    def policy(self, views):
        self.seen.update(views)
        return Rising().policy(views)


def as_set(cards):
    return sum(1 << card for card in cards)


def third_turn(agent, seed):
    """A `medium` game in which the dealer, seat 0, is to play again, and the moves so far."""
    game, actions = Game("medium", seed, dealer=0), []
    while not game.over and (game.player or game.view(0).phase != "play" or not actions):
        actions.append(agent.act(game.view(game.player)))
        game.play(actions[-1])
    return game, actions


def by_playing_every_deal(agent, game, actions):
    """The chance of each hand of seat 1's, from whole games."""
    view, deal, weights = game.view(0), game.current_round.deal, {}
    for hand in itertools.combinations(view.unseen, 2):
        stock = [*deal.stock[:2], *set(view.unseen).difference(hand)]
        other = [view.turns[1].played, *hand]
        twin, weight = Game("medium", deals=[Deal(0, (deal.hands[0], other), [], stock)]), 1.0
        for action in actions:
            if twin.player:
                weight *= agent.policy(ViewBatch.of([twin.view(1)]))[0, action]
            twin.play(action)
        if weight:
            weights[as_set(hand)] = weight
    return {hand: weight / sum(weights.values()) for hand, weight in weights.items()}


def shares(hands):
    total = dict.fromkeys(hands.cards.tolist(), 0)
    for cards, weight in zip(*hands, strict=True):
        total[cards] += weight / hands.weights.sum()
    return total


@pytest.mark.parametrize(
    ("agent", "access"),
    [
        (WithSampling(Rising()), Access.POLICY),
        (load("heuristic"), Access.POLICY),
        (load("heuristic"), Access.FIXED_MOVES),
        (WithSampling(Rising()), Access.RANDOM_MOVES),
    ],
)
def test_it_is_the_posterior_that_whole_games_give(agent, access):
    compared = 0
    for seed in range(4):
        game, actions = third_turn(agent, seed)
        if not game.over:
            rng = np.random.default_rng(seed)
            found = Target(agent, access).posterior(game.view(0), 20_000, rng).likely_hands(3000)
            tolerance = 0.03 if access is Access.RANDOM_MOVES else 1e-6
            truth = by_playing_every_deal(agent, game, actions)
            assert shares(found) == pytest.approx(truth, abs=tolerance)
            compared += 1
    assert compared > 1


def test_the_real_hand_among_a_few_others_has_no_bias():
    agent, rng = WithSampling(Rising()), np.random.default_rng(0)
    game, actions = third_turn(agent, 1)
    truth = by_playing_every_deal(agent, game, actions)
    hands = sorted(truth, key=truth.get)
    likelier, found = hands[len(hands) // 2 :], []
    reals = Hands(np.array(hands), np.array(sorted(truth.values()))).draw(400, rng)
    for real in reals:
        around = Target(agent, Access.POLICY).posterior(game.view(0), 1, rng).hands_around(real)
        found.append(sum(shares(around).get(hand, 0) for hand in likelier))
    assert np.mean(found) == pytest.approx(sum(map(truth.get, likelier)), abs=0.03)


@pytest.mark.parametrize("seed", range(12))
def test_under_any_rules_it_asks_about_the_views_that_the_target_had(seed):
    rules, rng = random_house_rules(random.Random(seed)), np.random.default_rng(seed)
    had = []
    for game in positions(Game(rules, seed), seed):
        if game.over:
            break
        view, agent = game.view(game.player), Noting()
        real = as_set(game.view(1 - view.seat).hand)
        posterior = Target(agent, Access.POLICY).posterior(view, 0, rng)
        assert posterior.hands_around(real).cards.tolist() == [real]
        assert agent.seen == {v for v in had if (v.round, 1 - v.seat) == (view.round, view.seat)}
        (world,) = posterior.worlds(np.array([real]))
        assert [view_of(world, rules, seat) for seat in (0, 1)] == [game.view(0), game.view(1)]
        stock = world[len(world) - view.stock_size :].tolist()
        assert as_set(stock) == as_set(view.unseen) - real
        had += [view] * (len(view.legal_actions()) > 1)


def test_moves_that_fit_no_hand_leave_it_something_to_search():
    game, _ = third_turn(load("random"), 1)

    class Contrary:
        def act(self, view):
            return next(card for card in view.legal_actions() if card != played)

    played, rng = game.view(0).turns[1].played, np.random.default_rng(0)
    posterior = Target(Contrary(), Access.FIXED_MOVES).posterior(game.view(0), 100, rng)
    assert len(posterior.likely_hands(10).cards) >= 8


def test_search_weighs_few_hands_by_the_policy():
    agent = load("heuristic")
    game, actions = third_turn(agent, 0)
    worlds = Evaluator(agent, game.rules).worlds(game.view(0), 500, np.array([-1]))
    truth = by_playing_every_deal(agent, game, actions)
    assert len(truth) < 0.8 * possible_hands(game.view(0))
    assert 0.95 < np.isin(worlds[:, at.HAND + 1], list(truth)).mean() < 1


def test_a_typed_position_has_no_history_to_weigh_hands_by():
    table = {"hand": "8.1", "field": "9.1 3.1", "pile": "8.3 8.4", "opponent_pile": "9.3 9.4"}
    view = view_from_table(table | {"rules": "small"})
    assert list(advise(load("greedy"), view, 100).values) == view.legal_actions()
