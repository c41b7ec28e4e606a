import random
from types import SimpleNamespace

import pytest

from koikoi_env import KOIKOI, STOP, Game, Rules
from koikoi_env.display.scoring import (
    call_stakes,
    ending,
    exact_ending,
    paid_yaku,
    run_out_after_call,
    yaku_progress,
)

CRANE, CURTAIN, BOAR, MOON, CUP, DEER, RAIN_MAN, PHOENIX = 0, 8, 24, 28, 32, 36, 40, 44
WILD = {"sake_cup": "wild"}


def progress(rules, pile, other_pile=()):
    view = SimpleNamespace(rules=Rules.load(rules), piles=(pile, other_pile), month=1, calls=(0, 0))
    return {row.key: row[2:] for row in yaku_progress(view, 0)}


@pytest.mark.parametrize(
    ("rules", "pile", "other_pile", "key", "have_needed_possible_points"),
    [
        ("standard", [CRANE, RAIN_MAN], [], "three_brights", (2, 3, True, 0)),
        ("nintendo", [CRANE, RAIN_MAN], [], "three_brights", (1, 3, True, 0)),
        ("nintendo", [CRANE], [MOON, CURTAIN], "three_brights", (1, 3, False, 0)),
        ("standard", [CRANE, CURTAIN, MOON, PHOENIX], [], "four_brights", (4, 4, True, 10)),
        ("standard", [CRANE, CURTAIN, MOON, PHOENIX], [], "three_brights", (3, 3, True, 0)),
        ("standard", [CRANE, CURTAIN, MOON, PHOENIX], [], "rainy_four_brights", (3, 4, True, 0)),
        ("standard", [CRANE], [RAIN_MAN], "rainy_four_brights", (1, 4, False, 0)),
        ("standard", [CUP], [], "chaff", (0, 10, True, 0)),
        ("house", [CUP], [], "chaff", (1, 10, True, 0)),
        ("house", [CUP, RAIN_MAN], [], "moon_viewing", (1, 2, False, 0)),
        ("house", [0, 1, 2], [], "month_cards", (3, 4, True, 0)),
        (WILD, [BOAR], [DEER], "boar_deer_butterfly", (1, 3, True, 0)),
        (WILD, [BOAR], [DEER, CUP], "boar_deer_butterfly", (1, 3, False, 0)),
        (WILD, [BOAR, DEER, CUP], [], "boar_deer_butterfly", (3, 3, True, 5)),
    ],
)
def test_progress_follows_the_rules(rules, pile, other_pile, key, have_needed_possible_points):
    assert progress(rules, pile, other_pile)[key] == have_needed_possible_points


def test_only_yaku_that_are_on_and_made_of_cards_are_listed():
    assert set(progress("house", [])) - set(progress("standard", [])) == {"birds", "month_cards"}
    assert "moon_viewing" not in progress("tournament", [])


@pytest.mark.parametrize("rules", [*Rules.presets(), WILD])
def test_progress_and_stakes_agree_with_what_is_paid(rules):
    game, chance = Game(Rules.load(rules, rounds=40, starting_points=0), 0), random.Random(0)
    ruled_out, promised, checked = set(), {}, 0
    while not game.over:
        view, seat = game.view(game.player), game.player
        for row in yaku_progress(view, seat):
            key = view.round, seat, row.key
            assert not row.points or (row.have >= row.needed and key not in ruled_out)
            ruled_out |= set() if row.possible else {key}
        action = chance.choice(view.legal_actions())
        if action == KOIKOI:
            stakes = call_stakes(view)
            promised[view.round] = {seat: stakes.own_after_call, 1 - seat: stakes.other_after_call}
        game.play(action)
        if action == STOP:
            finished = game.history[view.round - 1]
            assert finished.points[seat] == call_stakes(view).stop
            assert sum(paid_yaku(finished.view(0), seat).values()) == view.totals[seat]
            if view.round in promised:
                assert finished.points[seat] >= promised[view.round][seat]
                checked += 1
    assert checked or game.rules.call_limit or game.rules.hand_size == 2  # Few calls are made.


@pytest.mark.parametrize(
    ("rules", "totals", "stakes"),
    [
        ("standard", (3, 0), (3, 8, 2)),
        ("nintendo", (5, 0), (5, 6, 2)),
        ("koikoi-japan", (1, 0), (1, 5, 1)),
    ],
)
def test_the_stakes_of_calling_on_a_moon_viewing(rules, totals, stakes):
    view = SimpleNamespace(
        rules=Rules.load(rules),
        piles=([MOON, CUP], []),
        totals=totals,
        stakes=totals,
        calls=(0, 0),
        month=1,
        player=0,
    )
    assert call_stakes(view) == stakes


def test_the_forecast_holds_although_a_yaku_is_spoiled():
    frail = {"cards": "animals", "needed": 1, "spoiled_by": "brights"}
    yaku = {"frail": frail, "chaff": {"needed": 4}}
    rules, fell = Rules.load(yaku=yaku, points={"frail": 5}), 0
    for seed in range(1000):
        game, rng, promised = Game(rules, seed), random.Random(seed), {}
        while not game.over:
            view, action = game.view(game.player), rng.choice(game.legal_actions())
            if action == KOIKOI:
                other = 1 - view.seat
                promised[other] = call_stakes(view).other_after_call, view.totals[other]
            game.play(action)
        for seat, (least, total) in promised.items():
            if game.scores[seat] > 0 and ending(game.view(0)) == "stop":
                assert game.scores[seat] >= least
                fell += game.view(0).totals[seat] <= total
    assert fell


@pytest.mark.parametrize(
    ("options", "endings"),
    [
        ({}, {"draw"}),
        ({"points": {"dealer_privilege": 6}}, {"dealer_privilege"}),
        ({"points": {"dealer_privilege": 6}, "privilege_needs_no_yaku": True}, {"draw"}),
        ({"points": {"dealer_privilege": 6}, "pay_held_yaku": True}, {"held_yaku"}),
        ({"pay_held_yaku": True, "viewing_after_call": 9, "double_from": 7}, {"held_yaku"}),
    ],
)
def test_a_round_that_runs_out_after_a_call_pays_what_was_foretold(options, endings):
    rules, seen = Rules.load(**options), set()
    for seed in range(100):
        game, foretold = Game(rules, seed), None
        while not game.over:
            if (action := game.legal_actions()[-1]) == KOIKOI:
                foretold = run_out_after_call(game.view(game.player))
            game.play(action)
        view, paid = game.view(0), max(game.scores)
        if foretold and ending(view) != "stop":
            assert foretold == (ending(view), game.scores.index(paid) if paid else None, paid)
            seen.add(foretold.ending)
    assert seen == endings


def test_the_exact_ending_tells_a_chosen_stop_from_a_forced_one():
    options = {"call_limit": 1, "privilege_needs_no_yaku": True, "points": {"dealer_privilege": 6}}
    game, chance = Game(Rules.load(rounds=200, **options), 0), random.Random(0)
    while not game.over:
        game.play(chance.choice(game.legal_actions()))
    endings = [exact_ending(round.view(0)) for round in game.history]
    assert [why == "stop" for why in endings] == [STOP in round.actions for round in game.history]
    assert {"last_card", "call_limit", "privilege_forfeited"} <= set(endings)
