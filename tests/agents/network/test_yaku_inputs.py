"""The inputs from the yaku table, against the public scoring and against simulation."""

import random

import numpy as np
import pytest

from koikoi_agents.network.agent import TrainedAgent
from koikoi_agents.network.evaluate import inputs_for
from koikoi_env import BatchEnv, Game, Rules
from koikoi_env.game.batch import GameBatch
from koikoi_env.inputs import group_inputs, yaku_inputs
from koikoi_env.inputs.features import Inputs, opponent_hands
from support import random_weights

OWN_YAKU = {"yaku": {"pines": {"cards": [0, 1, 2, 3], "needed": 2}}, "points": {"pines": 7}}
HUGE = {"points": dict.fromkeys(("animals", "ribbons", "chaff", "drinking_party"), 1000)}
PAID = group_inputs.MOVE_SIZE + 13  # the input that says what a move's capture would pay


@pytest.mark.parametrize("rules", ["standard", "house", "koikoi-japan", "medium", OWN_YAKU, HUGE])
def test_a_move_shows_what_its_capture_would_pay(rules):
    rules, rng, paying = Rules.load(rules), random.Random(0), 0
    for seed in range(40):
        game = Game(rules, seed)
        while not game.over and not game.history:
            view = game.view(game.player)
            if view.phase == "play":
                _, moves, _, actions, _ = Inputs.of_games(view.packed[None], rules, True).features()
                own, other = view.calls[view.seat], view.calls[1 - view.seat]
                for move, card in zip(moves, actions.tolist(), strict=True):
                    matches = [lying for lying in view.field if lying // 4 == card // 4]
                    gained = [card, *matches[: 1 if len(matches) == 2 else 3]] if matches else []
                    pile = [*view.piles[view.seat], *gained]
                    total = rules.score(pile, month=view.month, calls=own).total
                    rises = total > view.totals[view.seat]
                    expected = min(rules.payment(total, own, other), 100) if rises else 0
                    assert move[PAID] * 10 == pytest.approx(expected)
                    paying += rises
            game.play(rng.choice(game.legal_actions()))
    assert paying > 10


def test_the_odds_on_two_kinds_of_card_are_those_of_tossing_for_each():
    rng = np.random.default_rng(0)
    taken, but_near, but_far = (
        rng.binomial(near, 48 / 64, 200_000) + rng.binomial(far, 10 / 64, 200_000)
        for near, far in ((3, 7), (2, 7), (3, 6))
    )
    for wanted in range(1, 11):
        events = taken >= wanted, but_near == wanted - 1, but_far == wanted - 1
        found = yaku_inputs._odds(wanted, 3, 48, 7, 10)
        assert found == pytest.approx(np.mean(events, axis=1), abs=0.004)


@pytest.mark.filterwarnings("ignore:the network was trained")
@pytest.mark.parametrize("reads_yaku", [False, True])
def test_an_agent_reads_the_table_in_force_and_not_the_one_that_it_was_trained_on(reads_yaku):
    agent, logits = TrainedAgent(random_weights(reads_yaku=reads_yaku)), []
    for rules in ("standard", OWN_YAKU):
        env = BatchEnv(16, rules, seed=0)
        env.reset()
        logits.append(agent.logits(env.views()))
    assert np.array_equal(*logits) != reads_yaku


def test_the_table_is_read_for_the_real_month_by_weights_that_never_heeded_one():
    rules = Rules.load({"first_month": 5, "points": {"month_cards": 4}})
    states = GameBatch.dealt(rules, np.arange(16)).states
    shown = inputs_for(random_weights(), rules, states).summary()
    real = Inputs.of_games(states, rules, True).summary()
    own = group_inputs.SUMMARY_SIZE
    assert np.array_equal(shown[:, own:], real[:, own:])
    assert not np.array_equal(shown[:, :own], real[:, :own])


def test_numbers_that_are_no_observation_are_described_safely():
    noise = np.random.default_rng(0).normal(0, 3, (200, 533)).astype("f4")
    inputs = Inputs.of_observations(noise, Rules.load())  # CI has the kernels check their indices.
    assert len(inputs.features().summary) == len(inputs.secrets(np.arange(200))) == 200


@pytest.mark.parametrize("rules", ["nintendo", "koikoi-japan", HUGE | {"rounds": 12}])
def test_a_game_its_view_and_its_observation_give_the_same_inputs(rules):
    env = BatchEnv(32, rules, seed=0)
    step = env.reset()
    for _ in range(60):
        expected = Inputs.of_observations(step.observation, env.rules).features()
        for packed in env.games.states, env.views().packed:
            found = Inputs.of_games(packed, env.rules, True).features()
            assert all(map(np.array_equal, found, expected))
        step = env.step(step.action_mask.argmax(1))


def test_the_inputs_never_change():
    """Stored weights depend on them."""
    env, sums = BatchEnv(32, "house", seed=0), 0
    step = env.reset()
    for _ in range(20):
        inputs = Inputs.of_observations(step.observation, env.rules)
        summary, moves, *_ = inputs.features()
        parts = summary, moves, inputs.secrets(opponent_hands(env.games.states))
        sums += np.array([part.sum(0) @ np.cos(np.arange(part.shape[1])) for part in parts])
        step = env.step(step.action_mask.argmax(1))
    assert sums.tolist() == pytest.approx([-4663.285, -4873.180, -493.979], abs=0.02)
