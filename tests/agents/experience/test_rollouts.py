"""Games from the posterior, and games played out."""

import itertools
from collections import Counter

import numpy as np
import pytest

from koikoi_agents import SearchAgent, collect, load, play_out, sample_worlds
from koikoi_agents.specs import BUILT_IN
from koikoi_env import Deal, Game, GameBatch, KoiKoiError, Rules, ViewBatch


class Rising:
    def policy(self, views):
        weights = views.action_masks() * 1.15 ** np.arange(50)
        return weights / weights.sum(1, keepdims=True)


def by_counting(agent, game):
    """The probability of each hand of seat 1's, from playing every deal that seat 0 allows."""
    view, so_far, weights = game.view(0), game.current_round, {}
    played = [turn.played for turn in view.turns if turn.seat]
    drawn = [turn.drawn for turn in view.turns if turn.drawn is not None]
    for hand in itertools.combinations(view.unseen, view.hand_sizes[1]):
        hands, stock = (so_far.deal.hands[0], [*played, *hand]), set(view.unseen) - set(hand)
        twin = Game(game.rules, deals=[Deal(1, hands, so_far.deal.field, [*drawn, *stock])])
        weights[hand] = 1.0
        for action in so_far.actions:
            if twin.player:
                weights[hand] *= agent.policy(ViewBatch.of([twin.view(1)]))[0, action]
            twin.play(action)
    return {hand: weight / sum(weights.values()) for hand, weight in weights.items() if weight}


@pytest.mark.parametrize("agent", [load(Rising()), load("heuristic")], ids=["mixed", "sure"])
def test_hands_come_as_often_as_a_count_over_all_of_them_says(agent):
    games = [Game("small", seed, dealer=1) for seed in range(6)]
    for game in games:
        while game.player and not game.over:
            game.play(agent.act(game.view(1)))
    games = [game for game in games if not game.over]
    views = GameBatch.of(games).views()
    worlds = sample_worlds(views, agent, worlds=1000, seed=1)
    assert list(worlds.views()[::1000]) == list(worlds.views()[999::1000]) == list(views)
    assert len(games) > 3
    for row, game in enumerate(games):
        hands = Counter(world.view(1).hand for world in worlds[1000 * row : 1000 * (row + 1)])
        truth = by_counting(agent, game)
        assert hands.keys() <= truth.keys()
        assert {hand: hands[hand] / 1000 for hand in truth} == pytest.approx(truth, abs=0.002)


def test_playing_out_the_real_games_gives_the_real_scores():
    data = collect("heuristic", rules=Rules.load("nintendo", rounds=3), matches=100, seed=0)
    games = data.games
    assert len(games) == len(data) > 4096
    assert (play_out(games, "heuristic") == data.scores[data.match]).all()
    assert (games.views().packed == data.views.packed).all()
    assert (play_out(games.reshuffled(0), "heuristic") != data.scores[data.match]).any()


def test_the_seed_decides_the_agents_draws():
    games = GameBatch.of([Game(seed=0)])[[0] * 50]
    first, again, other = (play_out(games, "random", seed).tolist() for seed in (1, 1, 2))
    assert first == again != other
    assert len(set(map(tuple, first))) > 1


@pytest.mark.filterwarnings("ignore:.*was trained for")
@pytest.mark.parametrize("spec", BUILT_IN)
def test_an_agent_may_be_asked_about_a_batch_in_which_games_are_over(spec):
    games, agent = GameBatch.of(Game("small", seed) for seed in range(8)), load(spec)
    while not games.over.all():
        games.play(agent.act_batch(games.views(), np.arange(8)))
    assert (play_out(games, agent) == games.scores).all()
    with pytest.raises(KoiKoiError, match="the round is over"):
        sample_worlds(games.views(), agent)


def test_a_batch_gets_the_action_values_of_each_view():
    views, search = collect("random", matches=1, seed=0).views[:4], SearchAgent(load("greedy"), 1)
    values = search.action_values(views, 16)
    assert (np.isnan(values) != views.action_masks()).all()
    for view, row in zip(views, values, strict=True):
        assert search.action_values(view, 16) == {a: row[a] for a in view.legal_actions()}
