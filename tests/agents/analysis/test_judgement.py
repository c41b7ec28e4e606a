"""Positions with one right move, and the parts of the search."""

import numpy as np
import pytest

from koikoi_agents import load
from koikoi_agents.baselines import ismcts, ismcts_tree
from koikoi_agents.baselines.heuristic import heuristic_action
from koikoi_env import KOIKOI, STOP, Game, Rules
from koikoi_env.core import state as at
from koikoi_env.core.cardsets import pack, unpack
from koikoi_env.core.turns import legal_actions
from koikoi_env.core.worlds import sample_world
from koikoi_env.game.view import View
from oracle import cards
from support import positions

JUDGES = ["heuristic", "ismcts"]


def table(hand, field, pile="", other_pile="", rules=None, deciding=False):
    """Seat 0's view as dealer, late in a round. Only the cards that matter are in the piles."""
    rules = rules or Rules.load()
    packed = np.zeros(at.VIEW_SIZE, np.int64)
    packed[[at.ROUND, at.MONTH, at.PENDING]] = 1, 1, at.NO_CARD
    packed[[at.HAND, at.FIELD]] = pack(cards(hand)), pack(cards(field))
    turns = at.MAX_HAND - len(cards(hand))
    packed[at.TURN] = 2 * turns - 2 * deciding
    packed[at.PHASE] = at.DECIDING if deciding else at.PLAYING
    for seat, captured in enumerate(map(cards, (pile, other_pile))):
        packed[at.PILE + seat] = pack(captured)
        packed[at.TOTAL + seat] = rules.score(captured).total
        packed[at.PLAYED + seat] = pack(range(turns - seat * deciding))  # Only its size is read.
    return View(rules, packed)


@pytest.mark.parametrize("spec", JUDGES)
def test_completes_a_yaku_rather_than_take_face_value(spec):
    view = table("2.3 12.2", "2.2 12.1", pile="1.2 3.2", other_pile="1.1")
    assert [load("greedy").act(view), load(spec).act(view)] == cards("12.2") + cards("2.3")


@pytest.mark.parametrize("spec", JUDGES)
def test_blocks_the_opponents_yaku(spec):
    view = table("5.3 10.3", "5.1 10.2", other_pile="6.2 9.2")
    assert [load("greedy").act(view), load(spec).act(view)] == cards("5.3") + cards("10.3")


@pytest.mark.parametrize("spec", JUDGES)
@pytest.mark.parametrize(("off", "best"), [("red_ribbons", "4.3"), ("birds", "1.3")])
def test_plays_for_the_yaku_that_the_rules_pay(spec, off, best):
    rules = Rules.load(points={"birds": 6} | {off: 0})
    view = table("1.3 4.3", "1.2 4.1", pile="2.1 8.2 2.2 3.2", rules=rules)
    assert [load(spec).act(view)] == cards(best)


@pytest.mark.parametrize("spec", JUDGES)
def test_calls_when_it_is_safe_and_stops_when_it_is_not(spec):
    chaff = "1.3 1.4 2.3 2.4 3.3 3.4 4.3 4.4 5.3 5.4"
    assert load(spec).act(table("7.3 12.2", "7.4 12.3", chaff, deciding=True)) == KOIKOI
    threatened = table("4.3", "10.2 10.1", "1.1 3.1 8.1 12.1", "6.2 9.2 6.1 7.1", deciding=True)
    assert load(spec).act(threatened) == STOP


def test_rollouts_read_no_hidden_card():
    rules, worth, heuristic = Rules.load(), np.empty(48, np.float32), load("heuristic")
    for seed in range(30):
        for game in positions(Game(rules, seed), seed):
            if not game.over:
                action = heuristic_action(game.packed, rules.packed, worth)
                assert action == heuristic.act(game.view(game.player))


def test_an_information_set_is_what_the_player_knows():
    keys = []
    for seed in range(10):
        for game in positions(Game(seed=seed), seed):
            if not game.over:
                twin = game.view(game.player).sample(seed)
                keys.append(ismcts_tree.information_set(game.packed, 0))
                assert ismcts_tree.information_set(twin.packed, 0) == keys[-1]
    assert len(set(keys)) == len(keys)


def test_a_node_learns_to_overrule_bad_advice():
    node, legal = ismcts_tree.new_tree(1)[0], pack([3, 9, 20])
    ismcts_tree.open_node(node, 1, 3)
    chosen = [3]
    for _ in range(200):
        place = ismcts_tree.place_of(chosen[-1], legal)
        ismcts_tree.back_up(node, place, {3: -2, 9: -5, 20: 4}[chosen[-1]])
        chosen.append(ismcts_tree.select(node, legal))
    assert chosen[1] == 3
    assert chosen[-50:].count(20) > 45


def test_heeding_discards_leaves_worlds_that_agree_with_the_view():
    rules, streams = Rules.load(), np.array([1])
    before = after = 0
    for seed in range(20):
        for game in positions(Game(rules, seed), seed):
            if not legal_actions(game.packed):
                continue
            view, world = game.view(game.player), np.zeros(at.STATE_SIZE, np.int64)
            hand_slot = at.HAND + 1 - view.seat
            declined = {card // 4 for card in unpack(view.packed.item(at.DECLINED + 1 - view.seat))}
            sample_world(view.packed, rules.packed, streams, 0, world)
            before += sum(card // 4 in declined for card in unpack(world.item(hand_slot)))
            ismcts._heed_discards(view.packed, rules.packed, streams, 0, world)
            hand = unpack(world.item(hand_slot))
            after += sum(card // 4 in declined for card in hand)
            assert len(hand) == view.hand_sizes[1 - view.seat]
            assert tuple(sorted([*hand, *world[-view.stock_size :]])) == view.unseen
    assert after < 0.8 * before
