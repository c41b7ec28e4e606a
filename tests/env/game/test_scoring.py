"""Totals and payments, against figures worked out from the rules."""

import itertools
import random

import pytest

import oracle
from koikoi_env import CARDS, KoiKoiError, Rules
from koikoi_env.core.yaku import payment
from oracle import cards
from support import PRESETS, YAKU_KEYS, random_rules

COLUMNS = [*map(Rules.load, PRESETS), Rules.load(sake_cup="wild")]
WORKED_TOTALS = {
    "1.1 3.1 11.1": (6, 6, 6, 0, 0, 6),
    "1.1 3.1 8.1 11.1": (8, 8, 8, 7, 7, 8),
    "3.1 8.1 9.1": (6, 0, 6, 10, 2, 12),
    "3.1 9.1 11.1": (3, 0, 0, 5, 1, 12),
    "1.2 2.2 3.2 6.2 9.2 10.2": (14, 14, 14, 10, 22, 14),
    "1.2 2.2 3.2 4.2": (6, 6, 6, 6, 5, 6),
    "7.1 10.1 6.1 2.1 4.1 8.2": (7, 7, 12, 8, 7, 7),
    "7.1 10.1 9.1": (0, 0, 0, 0, 0, 5),
    "1.1 1.2 1.3 1.4": (0, 0, 4, 0, 0, 0),
}
NINE_CHAFF = "1.3 1.4 2.3 2.4 3.3 3.4 4.3 4.4 5.3"
ALL_BRIGHTS = "1.1 3.1 8.1 11.1 12.1"


def test_the_deck():
    kinds = {
        "bright": (oracle.BRIGHTS, 5, 20),
        "animal": (oracle.ANIMALS, 9, 10),
        "ribbon": (oracle.RIBBONS, 10, 5),
        "chaff": (oracle.CHAFF, 24, 1),
    }
    assert [card.id for card in CARDS] == list(range(48))
    for card in CARDS:
        members, size, face_value = kinds[card.kind]
        assert card.id in members
        assert (len(members), card.face_value) == (size, face_value)
        assert (cards(card.code), card.month) == ([card.id], oracle.month_of(card.id))
        assert all(card.name)
        assert all(card.plant)
    assert CARDS[28].name == ("moon", "芒上月", "芒に月")


@pytest.mark.parametrize(("pile", "totals"), WORKED_TOTALS.items())
def test_worked_totals(pile, totals):
    assert tuple(rules.score(cards(pile)).total for rules in COLUMNS) == totals
    assert tuple(oracle.total(rules.to_dict(), cards(pile), 1, 0) for rules in COLUMNS) == totals


@pytest.mark.parametrize(
    ("pile", "options", "yaku"),
    [
        ("1.1 3.1 8.1 12.1", {}, {"four_brights": 10}),
        (ALL_BRIGHTS, {}, {"five_brights": 15}),
        (ALL_BRIGHTS, {"points.five_brights": 0}, {"four_brights": 10}),
        (ALL_BRIGHTS, {"points.three_brights": 20}, {"three_brights": 20}),
        ("1.1 3.1 8.1 12.1", {"points.four_brights": 0}, {"three_brights": 6}),
        ("2.1 4.1 5.1 6.1 8.2 11.2", {}, {"animals": 2}),
        ("2.1 4.1 5.1 6.1 8.2 11.2", {"points.animals": 0}, {}),
        (f"{NINE_CHAFF} 9.1", {}, {}),
        (f"{NINE_CHAFF} 9.1", {"sake_cup": "chaff"}, {"chaff": 1}),
        (f"{NINE_CHAFF} 9.1", {"sake_cup": "wild"}, {"flower_viewing": 3}),
        ("3.1 8.1 9.1", {}, {"drinking_party": 6}),
        ("3.1 8.1 9.1", {"points.drinking_party": 0}, {"flower_viewing": 3, "moon_viewing": 3}),
        ("3.1 8.1 9.1 11.1", {"rain_voids_viewing": True}, {"three_brights": 6}),
        (
            "1.1 3.1 8.1 12.1 9.1",
            {"sake_cup": "wild", "rain_voids_viewing": True},
            {"five_brights": 15, "drinking_party": 6},
        ),
        (
            "6.1 7.1 10.1 2.1 4.1",
            {"animal_set_grows": True, "points.boar_deer_butterfly": 0},
            {"animals": 1},
        ),
        (
            "1.2 2.2 3.2 6.2 9.2 10.2 4.2",
            {"ribbon_sets_grow": True},
            {"red_ribbons": 7, "blue_ribbons": 6},
        ),
    ],
)
def test_which_yaku_count(pile, options, yaku):
    assert Rules.load(**options).score(cards(pile)) == (sum(yaku.values()), yaku)


def test_a_call_changes_only_viewings_that_are_on():
    rules = Rules.load(viewing_after_call=9, points={"moon_viewing": 0})
    assert rules.score(cards("3.1 9.1")).total == 3
    assert rules.score(cards("3.1 9.1"), calls=1).total == 9
    assert rules.score(cards("8.1 9.1"), calls=1).total == 0
    assert rules.score(cards("3.1 8.1 9.1"), calls=1).total == 6


def test_month_cards_follow_the_month():
    june = cards("6.1 6.2 6.3 6.4")
    assert Rules.load("house").score(june, month=6).total == 4
    assert Rules.load("house").score(june).total == 0
    assert Rules.load("house", first_month=6).score(june).total == 4


@pytest.mark.parametrize(
    ("bonus", "payments"),
    [
        ("calls_plus_one", [5, 10, 10, 20, 20, 25, 30]),
        ("calls", [5, 5, 5, 15, 15, 20, 25]),
        ("opponent_doubles", [5, 5, 10, 10, 5, 5, 5]),
        ("own_calls", [5, 6, 5, 6, 8, 10, 15]),
        ("own_plus_one_opponent_doubles", [5, 10, 10, 20, 20, 25, 30]),
    ],
)
def test_payments_for_a_total_of_five(bonus, payments):
    calls = [(0, 0), (1, 0), (0, 1), (1, 2), (3, 0), (4, 0), (5, 0)]
    for double_from, factor in [(0, 1), (5, 2), (6, 1)]:
        rules = Rules.load(koikoi_bonus=bonus, double_from=double_from)
        expected = [factor * paid for paid in payments]
        assert [payment(rules.packed, 5, *pair) for pair in calls] == expected
        assert [oracle.payment(rules.to_dict(), 5, *pair) for pair in calls] == expected


def test_max_payment_bounds_the_richest_piles_after_any_calls():
    rng = random.Random(4)
    richest = Rules.load(points=dict.fromkeys(YAKU_KEYS, 1000), viewing_after_call=1000)
    piles = [oracle.DECK, oracle.DECK - {oracle.RAIN_MAN}, oracle.DECK - {oracle.MOON}]
    for rules in [*COLUMNS, richest, *(random_rules(rng) for _ in range(60))]:
        table = rules.to_dict()
        most = max(oracle.total(table, pile, 1, calls) for pile in piles for calls in (0, 1))
        for own, other in itertools.product(range(8), repeat=2):
            if own + other <= (rules.call_limit or 14):
                assert oracle.payment(table, most, own, other) <= rules.max_payment
        assert rules.points["lucky_hand"] <= rules.max_payment
        assert rules.points["dealer_privilege"] <= rules.max_payment


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (([48],), "card"),
        (([-1],), "card"),
        ((7,), "pile"),
        (([], 13), "month"),
        (([], 1, -1), "calls"),
    ],
)
def test_scoring_refuses_what_cannot_be(arguments, named):
    with pytest.raises(KoiKoiError, match=named):
        Rules.load().score(*arguments)
