"""OpenSpiel's players in our tools and ours in OpenSpiel's, whose answers must agree."""

import pickle
import random
import runpy
from pathlib import Path

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy, rl_agent
from open_spiel.python.algorithms import exploitability, ismcts, mcts
from open_spiel.python.bots.policy import PolicyBot
from open_spiel.python.bots.uniform_random import UniformRandomBot

from koikoi_agents import duel, exact_exploitability, load, solve
from koikoi_env import Game, KoiKoiError, Rules, ViewBatch
from koikoi_env.openspiel import AgentPolicy, load_game

# OpenSpiel takes seconds for each walk of `tiny`. Here the only choices are picks.
RULES = Rules.load("tiny", deck=[28, 29, 30, 32, 33, 34, 35], hand_size=1, field_size=3)
GAME, SMALL = load_game(RULES), load_game("small")
EXAMPLE = Path(__file__).parents[3] / "examples" / "openspiel_learners.py"


def views_of(rules, games=10):
    rng = random.Random(0)
    for seed in range(games):
        game = Game(rules, seed, dealer=seed % 2)
        while not game.over:
            yield game.view(game.player)
            game.play(rng.choice(game.legal_actions()))


@pytest.fixture(scope="module")
def cached():
    return pyspiel.convert_to_cached_tree(GAME)


def test_both_find_the_same_exploitability(cached):
    table = policy.TabularPolicy(GAME).copy_with_noise(1, 2, np.random.RandomState(0))
    compiled = policy.python_policy_to_pyspiel_policy(table)
    theirs = pyspiel.exploitability(cached, compiled)
    assert theirs > 0.01
    for player in (table, compiled):
        agent = pickle.loads(pickle.dumps(load(player)))
        assert exact_exploitability(agent, rules=RULES).points == pytest.approx(theirs, abs=1e-6)


def test_both_solve_to_the_same_value(cached):
    solver, solution = pyspiel.CFRPlusSolver(cached), solve(RULES)
    for _ in range(50):
        solver.evaluate_and_update_policy()
    average = solver.average_policy()
    value = pyspiel.expected_returns(cached.new_initial_state(), average, -1, True)[0]
    assert value == pytest.approx(solution.dealer_value, abs=0.003)
    assert exact_exploitability(average, rules=RULES).points < 0.001
    theirs = exploitability.exploitability(GAME, AgentPolicy(GAME, solution))
    assert theirs == pytest.approx(solution.exploitability, abs=1e-6)


@pytest.mark.parametrize("rules", ["tiny", "standard", Rules.load("small", rounds=3)])
def test_a_sampled_state_shows_the_view_and_no_more(rules):
    game, differs = load_game(rules), 0
    for view in views_of(rules, 4):
        state, player = game.sample_state(view, 0), view.seat ^ view.dealer * (view.round == 1)
        assert state.current_player() == player
        assert np.array_equal(state.view(player).information_tensor(), view.information_tensor())
        again = state.resample_from_infostate(player, lambda: 0.5)
        assert again.information_state_string() == state.information_state_string()
        differs += str(game.sample_state(view, 1)) != str(state)
    assert differs > 4


class Highest(policy.Policy):
    """The dealer takes its highest action, and the other its lowest."""

    def action_probabilities(self, state, player_id=None):
        player_id = state.current_player() if player_id is None else player_id
        deals = state.information_state_string(player_id).startswith("seat 0; dealer 0;")
        return {(max if deals else min)(state.legal_actions(player_id)): 1.0}


class HighestLearner(rl_agent.AbstractAgent):
    def __init__(self, player_id):
        self.player_id = player_id

    def step(self, time_step, is_evaluation=False):
        action = (max, min)[self.player_id](time_step.observations["legal_actions"][self.player_id])
        return rl_agent.StepOutput(action, np.eye(50)[action])


@pytest.mark.parametrize(
    "make",
    [
        lambda: Highest(SMALL, [0, 1]),
        lambda: [HighestLearner(0), HighestLearner(1)],
        lambda: {0: HighestLearner(0), 1: HighestLearner(1)},
        lambda: PolicyBot(0, np.random.RandomState(), Highest(SMALL, [0, 1])),
        lambda: PolicyBot(1, np.random.RandomState(), Highest(SMALL, [0, 1])),
    ],
)
def test_the_dealer_is_player_0_in_either_seat(make):
    agent = pickle.loads(pickle.dumps(load(make())))
    for view in views_of("small"):
        assert agent.act(view) == (max if view.seat == view.dealer else min)(view.legal_actions())


def rollouts():
    return mcts.RandomRolloutEvaluator(1, np.random.RandomState(0))


@pytest.mark.filterwarnings("ignore:.*cannot be pickled")
@pytest.mark.parametrize(
    "make",
    [
        lambda: ismcts.ISMCTSBot(SMALL, rollouts(), 2.0, 6),
        lambda: mcts.MCTSBot(SMALL, 2.0, 6, rollouts(), solve=False),
        lambda: pyspiel.MCTSBot(
            SMALL, pyspiel.RandomRolloutEvaluator(1, 0), 2, 6, 9, False, 0, False
        ),
        lambda: UniformRandomBot(1, np.random.RandomState(0)),
        lambda: pyspiel.make_uniform_random_bot(0, 1),
        lambda: pyspiel.make_stateful_random_bot(SMALL, 1, 1),
        pyspiel.UniformPolicy,
    ],
)
def test_openspiels_players_take_a_seat(make):
    result = duel(make(), "random", rules="small", deals=4, workers=1)
    assert result.to_dict()["deals"] == 4


@pytest.mark.parametrize(
    "make",
    [
        lambda: ismcts.ISMCTSBot(SMALL, rollouts(), 2.0, 4, random_state=np.random.RandomState(1)),
        lambda: ismcts.ISMCTSBot(SMALL, mcts.RandomRolloutEvaluator(), 2.0, 4, 2),
        lambda: mcts.MCTSBot(SMALL, 2.0, 4, mcts.RandomRolloutEvaluator(), solve=False),
    ],
)
def test_a_searching_bot_gives_one_result_for_one_seed(make):
    results = [duel(make(), "random", rules="small", deals=12, workers=1) for _ in range(3)]
    assert len({result.points for result in results}) == 1


class Lowest(policy.Policy):
    def action_probabilities(self, state, player_id=None):
        return {min(state.legal_actions()): 1.0}


def test_a_policy_bot_plays_card_0():
    game = load_game("standard")
    bot = PolicyBot(0, np.random.RandomState(0), Lowest(game, [0, 1]))
    views = [view for view in views_of("standard", 20) if 0 in view.legal_actions()]
    assert {load(bot).act(view) for view in views} == {0}
    rules = Rules.load("tiny", deck=list(range(8)), hand_size=1)
    last_card = next(view for view in views_of(rules, 40) if view.hand == (0,))
    uniform = policy.UniformRandomPolicy(load_game(last_card.rules))
    assert last_card.legal_actions() == [0]
    assert load(PolicyBot(0, np.random.RandomState(0), uniform)).act(last_card) == 0


def test_deep_cfrs_chances_count_in_proportion():
    deep_cfr = pytest.importorskip("open_spiel.python.pytorch.deep_cfr")
    solver = deep_cfr.DeepCFRSolver(SMALL, (8,), (8,))
    view = next(views_of("small"))
    theirs = solver.action_probabilities(SMALL.sample_state(view, 0))
    assert sum(theirs.values()) < 0.9
    [ours] = load(solver).policy(ViewBatch.of([view]))
    assert ours[list(theirs)] == pytest.approx(np.array([*theirs.values()]) / sum(theirs.values()))


class Thirds:
    def policy(self, views):
        weights = views.action_masks() * np.arange(1, 51, dtype=np.float32)
        return weights / weights.sum(1, keepdims=True)


def test_an_agents_chances_sum_to_1_in_doubles():
    ours = AgentPolicy(SMALL, Thirds())
    for view in views_of("small"):
        chances = ours.action_probabilities(SMALL.sample_state(view, 0))
        assert sum(chances.values()) == pytest.approx(1, abs=1e-14)


def test_an_agent_is_a_policy_on_the_cached_tree(cached):
    ours = exact_exploitability(Thirds(), rules=RULES).points
    for game in (cached, GAME):
        theirs = exploitability.exploitability(cached, AgentPolicy(game, Thirds()))
        assert theirs == pytest.approx(ours, abs=1e-6)


def test_a_bot_plays_the_same_in_a_worker():
    bot = ismcts.ISMCTSBot(SMALL, mcts.RandomRolloutEvaluator(), 2.0, 3)
    here, there = (duel(bot, "random", rules="small", deals=20, workers=1, time_limit=limit)
                   for limit in (None, 600))  # fmt: skip
    assert here.points == there.points


def test_a_policy_is_told_that_it_misses_earlier_rounds():
    rules = Rules.load("tiny", rounds=2)
    with pytest.warns(UserWarning, match="the current round alone"):
        load(policy.UniformRandomPolicy(load_game(rules))).act(next(views_of(rules)))


@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (lambda: policy.UniformRandomPolicy(SMALL), "for the rules small, but these are tiny"),
        (lambda: ismcts.ISMCTSBot(SMALL, rollouts(), 2.0, 6), "for the rules small, but"),
        (lambda: policy.UniformRandomPolicy(pyspiel.load_game("kuhn_poker")), "game kuhn_poker"),
        (lambda: PolicyBot(0, None, Highest(SMALL, [0, 1])), "for the rules small, but"),
        (lambda: pyspiel.TabularPolicy({}), "has no entry for 'seat 0"),
        (lambda: HighestLearner(0), "one for each"),
        (lambda: [HighestLearner(1), HighestLearner(0)], "player 0's learner first"),
        (lambda: [HighestLearner(0), UniformRandomBot(1, None)], "not one of each"),
        (lambda: pyspiel.ISMCTSBot(0, pyspiel.RandomRolloutEvaluator(1, 0), 2, 6), "ismcts.ISMCTS"),
    ],
)
def test_mistakes_get_one_line(make, problem):
    with pytest.raises(KoiKoiError, match=problem):
        load(make()).act(next(views_of("tiny")))


def test_the_examples_table_is_the_policy_that_was_learned(tmp_path):
    example = runpy.run_path(str(EXAMPLE))
    example["train"]("mccfr", RULES, 600, 1, tmp_path / "policy.npz")
    spec = f"{EXAMPLE}:Learned:path={tmp_path / 'policy.npz'}"
    learned, uniform = (exact_exploitability(one, rules=RULES).points for one in (spec, "random"))
    assert learned < 0.7 * uniform
    with pytest.raises(KoiKoiError, match="not small"):
        load(spec).act(next(views_of("small")))


def test_the_examples_networks_are_those_that_were_learned(tmp_path, monkeypatch):
    nfsp, learners = pytest.importorskip("open_spiel.python.pytorch.nfsp"), []
    make = nfsp.NFSP

    def noting(*arguments, **options):
        learners.append(make(*arguments, **options))
        return learners[-1]

    monkeypatch.setattr(nfsp, "NFSP", noting)
    runpy.run_path(str(EXAMPLE))["main"](["nfsp", "--steps", "3", "--out", str(tmp_path)])
    views = ViewBatch.of(views_of("small"))
    stored = load(f"{EXAMPLE}:Learned:path={tmp_path / 'policy.npz'}").policy(views)
    assert np.allclose(stored, load(learners).policy(views), atol=1e-6)
