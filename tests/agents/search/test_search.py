import numpy as np
import pytest

from koikoi_agents import advise, duel, load
from koikoi_agents.search import SearchAgent
from koikoi_agents.search.critic import Critic
from koikoi_agents.search.look_ahead import LookAhead
from koikoi_agents.search.race import race
from koikoi_agents.wrappers import StopRule
from koikoi_env import KOIKOI, STOP, Deal, Game, KoiKoiError, Rules
from koikoi_env.game.batch import GameBatch
from support import game_in_phase


class Uniform:
    def policy(self, views):
        masks = views.action_masks()
        return masks / masks.sum(1, keepdims=True)


class Lowest:
    def __init__(self):
        self.seen = []

    def act(self, view):
        self.seen.append(view)
        return view.legal_actions()[0]


class Optimist(Lowest):
    """Expects `hope` for seat 0, whoever is asked."""

    def __init__(self, hope, objective="points"):
        super().__init__()
        self.hope, self.objective = hope, objective

    def value(self, views):
        return [self.hope * (1 - 2 * view.seat) for view in views]


def test_search_turns_a_uniform_policy_into_a_player():
    result = duel(SearchAgent(Uniform(), 32), "random", deals=25, chunk=25, workers=1)
    assert result.points > 2
    assert result.points_ci95[0] > 0


def test_with_act_alone_it_plays_to_the_end_of_the_round():
    game = game_in_phase("decide", Rules.load(rounds=3))
    view, agent = game.view(game.player), Lowest()
    assert Critic(load(agent), game.rules).unit == "round_points"
    assert SearchAgent(agent, 1).action_values(view, 8)[STOP] == view.stakes[view.seat]
    assert {seen.round for seen in agent.seen} == {view.round}


def test_a_value_ends_the_look_ahead_after_three_turns():
    game, agent = Game(seed=2, dealer=1), Optimist(100)
    values = SearchAgent(agent, 1).action_values(game.view(1), 16)
    assert min(values.values()) == -100
    assert max(len(seen.turns) for seen in agent.seen) <= 3


@pytest.mark.parametrize(("rounds", "objective"), [(1, "points"), (9, "points"), (1, "win")])
def test_a_value_counts_for_the_rounds_to_come(rounds, objective):
    game = game_in_phase("decide", Rules.load(rounds=rounds))
    view = game.view(game.player)
    stop = SearchAgent(Optimist(0.5, objective), 1).action_values(view, 8)[STOP]
    later = 0.5 * (1 - 2 * view.seat) * (rounds > 1)
    assert stop == (1 if objective == "win" else view.stakes[view.seat] + later)


@pytest.mark.parametrize("objective", ["points", "win"])
def test_a_value_for_one_round_leaves_out_the_rounds_to_come(objective):
    game, agent = game_in_phase("decide", Rules.load(rounds=9)), Optimist(0.5, objective)
    agent.value_spans_rounds = lambda rules: False
    view, searching = game.view(game.player), SearchAgent(StopRule(load(agent), 3), 1)
    assert Critic(searching.agent, game.rules).unit == f"round_{objective}"
    stop = searching.action_values(view, 8)[STOP]
    assert stop == (1 if objective == "win" else view.stakes[view.seat])


def test_weights_of_single_rounds_value_a_stop_alike_inside_a_wrapper():
    game = game_in_phase("decide", Rules.load(rounds=9))
    view, wrapped = game.view(game.player), load("champion:stop=3")
    assert SearchAgent(wrapped, 1).action_values(view, 4)[STOP] == view.stakes[view.seat]


def test_an_agent_inside_sees_one_hand_at_a_time_and_never_the_real_other_one():
    deal = Game(seed=1, dealer=0).current_round.deal
    other = Deal(0, (deal.hands[0], deal.stock[:8]), deal.field, deal.stock[8:] + deal.hands[1])
    agents = Optimist(0), Optimist(0)
    for agent, dealt in zip(agents, (deal, other), strict=True):
        SearchAgent(agent, 4).act(Game(deals=[dealt]).view(0))
    assert agents[0].seen == agents[1].seen
    assert {view.seat for view in agents[0].seen} == {0, 1}
    for view in agents[0].seen:
        assert view.packed.base is None
        assert view.sample(0).view(view.seat) == view  # which has the other hand blanked


def noisy(truth, rng, tried):
    """A trial of moves whose true values are known. A world varies by six, and by four a move."""

    def trial(running, worlds):
        tried.append(len(running) * worlds)
        noise = rng.normal(0, 4, (len(running), worlds)) + rng.normal(0, 4.5, worlds)
        return truth[running, None] + noise

    return trial


@pytest.mark.parametrize("worlds", [1, 2, 4, 16, 64, 256])
@pytest.mark.parametrize("rivals_prior", [0, np.exp(-4)])
def test_no_number_of_worlds_loses_to_the_noise(worlds, rivals_prior):
    """Rivals are a point worse on average, and one in six is better."""
    rng, prior = np.random.default_rng(worlds), np.array([1] + [rivals_prior] * 4)
    truths = rng.normal(-1, 1, (2000, 5)) * (prior < 1)
    gains = [truth[race(noisy(truth, rng, []), prior, worlds)] for truth in truths]
    assert np.mean(gains) > (0.1 if worlds >= 64 else -0.005)


def test_the_race_spends_its_worlds_where_moves_are_close():
    rng, close, clear = np.random.default_rng(0), [], []
    for _ in range(20):
        assert race(noisy(np.array([0, 0.1, 9, 0.2]), rng, clear), np.eye(4)[0], 512) == 2
        race(noisy(np.array([0, 0.1, 0.1, 0.2]), rng, close), np.eye(4)[0], 512)
    assert sum(clear) < 0.1 * sum(close)


def test_search_overrules_a_policy_that_throws_a_payment_away():
    champion, agent = load("champion-v2"), load("champion-v2:stop=never")
    search, eager, overruled = (
        LookAhead.of(champion, Rules.load()),
        np.zeros(max(STOP, KOIKOI) + 1),
        0,
    )
    eager[[KOIKOI, STOP]] = 1, np.exp(-3)
    search.own.prior = lambda view, own_move: eager
    for seed in range(20):
        game = Game(seed=seed)
        while not game.over:
            view = game.view(game.player)
            if (
                view.phase == "decide"
                and SearchAgent(champion, 1).action_values(view, 64)[KOIKOI] < -2
            ):
                assert search.best_move(view, KOIKOI, 64, np.random.default_rng(seed)) == STOP
                overruled += 1
            game.play(agent.act(view))
    assert overruled > 3


def test_search_overrules_a_rule_never_to_stop():
    eager, overruled = load("champion-v2:stop=never"), 0
    for seed in range(8, 11):
        game, searching = Game(seed=seed), SearchAgent(eager, 64, seed)
        while not game.over:
            view = game.view(game.player)
            if view.phase == "decide":
                values = searching.action_values(view, 128)
                if values[STOP] > values[KOIKOI] + 20:
                    assert searching.act(view) == STOP
                    overruled += 1
            game.play(eager.act(view))
    assert overruled > 2


def test_search_over_a_network_does_not_sample():
    views = GameBatch.dealt(Rules.load(), np.arange(8)).views_in(np.arange(8))
    plain, sampling = (SearchAgent(load(f"champion:sample={s}"), 8) for s in ("false", "true"))
    assert plain.action_values(views[0], 8) == sampling.action_values(views[0], 8)
    assert (plain.act_batch(views, np.arange(8)) == sampling.act_batch(views, np.arange(8))).all()


def test_a_move_does_not_depend_on_the_rest_of_its_batch():
    agent = SearchAgent(Uniform(), 16)
    views = GameBatch.dealt(Rules.load(), np.arange(6)).views_in(np.arange(6))
    alone = [agent.act_batch(views[[row]], np.array([row])).item() for row in range(6)]
    assert agent.act_batch(views, np.arange(6)).tolist() == alone


def test_advice_takes_a_spec_or_any_agent():
    view = Game("small", seed=0, dealer=0).view(0)
    assert advise("random", view, 100).values == advise(Uniform(), view, 100).values


def test_bad_requests_are_refused():
    game = Game(seed=0, dealer=0)
    for no_agent in "greedy", Lowest:
        with pytest.raises(KoiKoiError, match="is not an agent"):
            SearchAgent(no_agent, 8)
    with pytest.raises(KoiKoiError, match="expected a View"):
        advise("greedy", game)
    with pytest.raises(KoiKoiError, match=r"search must be .* from 1"):
        SearchAgent(Lowest(), 0)
    with pytest.raises(KoiKoiError, match="seat 1 has no move"):
        SearchAgent(Lowest(), 1).action_values(game.view(1))
    with pytest.raises(KoiKoiError, match=r"stop. is not legal now"):
        LookAhead.of(load(Lowest()), game.rules).samples(game.view(0), [STOP], 4)
    with pytest.raises(KoiKoiError, match=r"Optimist: value.*nan"):
        SearchAgent(Optimist(np.nan), 2).act(game.view(0))
