"""The reader of the other hand, and the advantage head that plays by it."""

import random
from pathlib import Path

import numpy as np
import pytest

from koikoi_agents import advise, collect, load
from koikoi_agents.network.agent import TrainedAgent
from koikoi_agents.network.policy import policy_logits, read_hands
from koikoi_agents.network.weights import Weights
from koikoi_env import Game, Rules, View, ViewBatch, read_position
from koikoi_env.inputs.belief_inputs import held_probabilities, members
from koikoi_env.inputs.choices import past_choices
from koikoi_env.inputs.features import opponent_hands
from koikoi_env.kernels import at, pack
from support import bold_action, random_rules, random_weights

SAMPLES = Path(__file__).parents[2] / "samples"
HEADS = "reader", "advantage"


@pytest.mark.parametrize("seed", range(25))
def test_the_replay_finds_what_the_other_seat_really_saw_and_did(seed):
    rng = random.Random(seed)
    game, made, number = Game(random_rules(rng), seed), [], 0
    while not game.over:
        view = game.view(game.player)
        made, number = made if view.round == number else [], view.round
        for seat in 0, 1:
            found = past_choices(game.view(seat).packed[None], game.rules.packed)
            theirs = [(seen.copy(), action) for seen, action in made if seen[at.SEAT] != seat]
            for seen, _ in theirs:
                seen[at.HAND + 1 - seat] &= ~pack(game.view(1 - seat).hand)
            assert found.views.tolist() == [seen.tolist() for seen, _ in theirs]
            assert found.actions.tolist() == [action for _, action in theirs]
        made.append((view.packed, bold_action(view.legal_actions(), rng)))
        game.play(made[-1][1])


def test_probabilities_add_up_to_the_hand_and_keep_the_ratios_of_the_odds():
    rng = np.random.default_rng(0)
    cards = rng.integers(2**48, size=200)
    sizes = np.minimum(rng.integers(9, size=200), np.bitwise_count(cards))
    logits = rng.normal(50, 2, (200, 48)).astype("f4")
    held = held_probabilities(logits, cards, sizes)
    assert held.sum(1) == pytest.approx(sizes, abs=1e-4)
    assert not held[~members(cards)].any()
    for row in np.flatnonzero(sizes):
        inside = members(cards)[row]
        odds = held[row, inside] / (1 - held[row, inside])
        assert np.ptp(np.log(odds) - logits[row, inside]) < 0.01


def test_a_hand_as_large_as_the_unseen_cards_has_them_all():
    logits = np.resize(np.array([-9, 0, 9], "f4"), (1, 48))
    held = held_probabilities(logits, np.array([0b111]), np.array([3]))
    assert held[0, :4] == pytest.approx([1, 1, 1, 0], abs=1e-4)


@pytest.mark.parametrize("rules", Rules.presets())
def test_a_position_is_scored_alike_alone_and_beside_those_that_share_its_past(rules):
    weights = random_weights(rules=rules, heads=HEADS)
    views = collect("random", rules=rules, matches=40, seed=0).views
    views = views[views.packed[:, at.TOTAL : at.TOTAL + 2].any(1)][:60]
    alone = np.concatenate([policy_logits(weights, views[[row]]) for row in range(len(views))])
    assert (np.isfinite(alone) == views.action_masks()).all()
    np.testing.assert_allclose(policy_logits(weights, views), alone, atol=5e-3)
    assert (alone.argmax(1) != policy_logits(weights, views, reads=False).argmax(1)).any()


def test_twin_cards_get_the_same_logit():
    views = collect("champion-v3", matches=100, seed=0).views
    logits, masks, pairs = load("champion-v4").logits(views), views.action_masks(), 0
    for first, second, *_ in (group for group in views.rules.twins if len(group) > 1):
        both = masks[:, first] & masks[:, second]
        assert logits[both, first] == pytest.approx(logits[both, second], abs=1e-3)
        pairs += both.sum()
    assert pairs > 100


def test_the_reader_is_calibrated_and_better_than_the_belief_head():
    games = collect("champion-v4", matches=150, seed=1).games
    games = games[games.states[:, at.TURN] > 3]
    views, hands = games.views(), opponent_hands(games.states)
    unseen = np.array([pack(view.unseen) for view in views])
    sizes, truth = np.bitwise_count(hands), members(hands)[members(unseen)]
    third, fourth = (load(f"champion-v{number}").weights(views.rules) for number in (3, 4))
    read = read_hands(fourth, views, unseen, sizes)[members(unseen)]
    believed = third.model.belief(views.observe()[0])
    believed = held_probabilities(believed, unseen, sizes)[members(unseen)]

    def log_loss(held):
        return -np.log(np.where(truth, held, 1 - held)).sum() / len(views)

    assert log_loss(read) < log_loss(believed) - 0.3
    for low, high in (0, 0.03), (0.03, 0.15), (0.15, 0.3), (0.3, 1):
        rows = (low <= read) & (read < high)
        assert truth[rows].mean() == pytest.approx(read[rows].mean(), abs=0.02)


def test_it_plays_by_the_order_of_the_moves_and_not_by_the_position_alone():
    champion, views = load("champion-v4"), collect("champion-v4", matches=100, seed=2).views
    forgotten = ViewBatch(views.rules, views.packed.copy())
    forgotten.packed[:, at.TURN_LOG : at.HAND] = 0
    changed = champion.logits(views).argmax(1) != champion.logits(forgotten).argmax(1)
    assert 0.01 < changed.mean() < 0.2


def test_a_typed_position_gets_advice_by_the_belief_head():
    view = read_position(SAMPLES / "position-v1.toml")
    assert isinstance(view, View)
    assert not len(past_choices(view.packed[None], view.rules.packed).actions)
    agent = TrainedAgent(weights := random_weights(rules=view.rules, heads=HEADS))
    cards, sizes = np.array([pack(view.unseen)]), np.array(view.hand_sizes[1:])
    believed = held_probabilities(weights.model.belief(view.observe()[0][None]), cards, sizes)
    assert read_hands(weights, ViewBatch.of([view]), cards, sizes) == pytest.approx(believed)
    assert sorted(advise(agent, view, worlds=100).values) == view.legal_actions()


def test_version_3_of_the_weights_survives_a_file(tmp_path):
    for heads in HEADS, HEADS[:1]:
        weights = random_weights(heads=heads)
        weights.save(tmp_path / "a.safetensors")
        loaded = Weights.load(tmp_path / "a.safetensors")
        assert (loaded.sha256, loaded.heads) == (weights.sha256, set(heads))
