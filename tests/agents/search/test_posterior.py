import itertools
import random

import numpy as np
import pytest

from koikoi_agents import load
from koikoi_agents.analysis.advice import advise
from koikoi_agents.network.agent import TrainedAgent
from koikoi_agents.search import posterior as posterior_module
from koikoi_agents.search.look_ahead import LookAhead
from koikoi_agents.search.posterior import Hands, Posterior
from koikoi_agents.search.seat_model import Access, SeatModel, SoftenedModel
from koikoi_agents.search.worlds import Unseen
from koikoi_env import Deal, Game
from koikoi_env.game.view import ViewBatch, view_of
from koikoi_env.kernels import at
from koikoi_env.position import view_from_table
from support import positions, random_house_rules, random_weights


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
        (load(Rising()), Access.POLICY),
        (load("heuristic"), Access.POLICY),
        (load("heuristic"), Access.FIXED_MOVES),
        (load(Rising()), Access.RANDOM_MOVES),
    ],
)
@pytest.mark.parametrize("is_listed", [True, False])
def test_it_is_the_posterior_that_whole_games_give(agent, access, is_listed, monkeypatch):
    monkeypatch.setattr(posterior_module, "_MOST_LISTED", 1000 * is_listed)
    compared = 0
    for seed in range(4):
        game, actions = third_turn(agent, seed)
        if not game.over:
            rng = np.random.default_rng(seed)
            found = Posterior(game.view(0), SeatModel(agent, access), rng).likely_hands(3000)
            tolerance = 1e-6 if is_listed and access is not Access.RANDOM_MOVES else 0.03
            truth = by_playing_every_deal(agent, game, actions)
            assert shares(found) == pytest.approx(truth, abs=tolerance)
            compared += 1
    assert compared > 1


def test_the_real_hand_among_a_few_others_has_no_bias(monkeypatch):
    monkeypatch.setattr(posterior_module, "_MOST_LISTED", 0)
    agent, rng = load(Rising()), np.random.default_rng(0)
    game, actions = third_turn(agent, 1)
    truth = by_playing_every_deal(agent, game, actions)
    hands = sorted(truth, key=truth.get)
    likelier, found = hands[len(hands) // 2 :], []
    for place in Hands(np.array(hands), np.array(sorted(truth.values()))).draw(400, rng):
        posterior = Posterior(game.view(0), SeatModel(agent, Access.POLICY), rng)
        around = posterior.hands_around(hands[place], 1)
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
        posterior = Posterior(view, SeatModel(agent, Access.POLICY), rng)
        assert posterior._weighed(Hands(np.array([real]), np.ones(1))).cards.tolist() == [real]
        assert agent.seen == {v for v in had if (v.round, 1 - v.seat) == (view.round, view.seat)}
        assert real in posterior.hands_around(real, 1).cards
        (world,) = Unseen(view, rng).worlds(np.array([real]))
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
    for access in Access.FIXED_MOVES, Access.RANDOM_MOVES:
        posterior = Posterior(game.view(0), SeatModel(load(Contrary()), access), rng)
        assert len(posterior.likely_hands(10).cards) >= 8


def test_rare_evidence_is_heeded_however_few_hands_are_wanted():
    game, rng = Game(seed=0, dealer=0), np.random.default_rng(0)
    played = game.legal_actions()[0]
    game.play(played)
    while game.player == 0:
        game.play(game.legal_actions()[0])
    view = game.view(1)
    needed = as_set(view.unseen[:3])  # about one hand in 130 holds them

    class Telling:
        def act(self, view):
            is_moved = as_set(view.hand) & needed == needed and played in view.hand
            return played if is_moved else max(view.legal_actions())

    hands = Posterior(view, SeatModel(load(Telling()), Access.FIXED_MOVES), rng).likely_hands(1)
    assert (hands.cards & needed == needed).all()


def test_a_softened_model_favours_the_hands_that_fit_and_rules_out_none():
    agent, rng = load("heuristic"), np.random.default_rng(0)
    game, actions = third_turn(agent, 0)
    view, truth = game.view(0), by_playing_every_deal(agent, game, actions)
    found = shares(Posterior(view, SoftenedModel(agent, Access.POLICY), rng).likely_hands(1))
    assert len(truth) < 0.8 * len(found) == 0.8 * Unseen(view, rng).possible_hands
    assert 0.95 < sum(map(found.get, truth)) < 1


def test_proposing_hands_by_their_odds_finds_more_that_fit():
    agent, game, rng = load("greedy"), Game(seed=4, dealer=0), np.random.default_rng(0)
    while len(game.view(0).turns) < 6:
        game.play(agent.act(game.view(game.player)))
    view = game.view(game.player)
    posterior = Posterior(view, SeatModel(agent, Access.POLICY), rng)
    dealt = Unseen(view, rng).hands(4000)
    blind = posterior._weighed(Hands(dealt, np.ones(len(dealt))))
    assert posterior._weighed(posterior._proposed(4000)).effective_size > 1.5 * len(blind.cards)


def test_every_card_comes_up_about_equally_often_at_each_draw():
    view, rng = Game(seed=0, dealer=0).view(0), np.random.default_rng(0)
    unseen = Unseen(view, rng)
    worlds = unseen.worlds(unseen.hands(1).repeat(32 * 100))
    for draw in worlds[:, -view.stock_size :].T[:3]:
        cards, counts = np.unique(draw, return_counts=True)
        assert len(cards) == view.stock_size
        assert counts.std() < 0.75 * np.sqrt(counts.mean())  # as independent shuffles would vary


def test_in_a_typed_position_a_network_guesses_the_hand(monkeypatch):
    table = {"hand": "8.1", "field": "9.1 3.1", "pile": "8.3 8.4", "opponent_pile": "9.3 9.4"}
    view = view_from_table(table | {"rules": "small"})
    search, dealt = LookAhead.of(TrainedAgent(random_weights(rules=view.rules)), view.rules), []
    odds = np.where(np.arange(len(view.unseen)), 1e-9, 1)
    monkeypatch.setattr(
        "koikoi_agents.network.critic.NetworkCritic.hand_odds", lambda critic, view: odds
    )
    search.values = lambda view, actions, worlds: dealt.extend(worlds[:, at.HAND + 1 - view.seat])
    search.samples(view, view.legal_actions(), 20)
    assert [hand >> view.unseen[0] & 1 for hand in dealt] == [1] * 20


def test_a_typed_position_has_no_history_to_weigh_hands_by():
    table = {"hand": "8.1", "field": "9.1 3.1", "pile": "8.3 8.4", "opponent_pile": "9.3 9.4"}
    view = view_from_table(table | {"rules": "small"})
    assert list(advise(load("greedy"), view, 100).values) == view.legal_actions()
