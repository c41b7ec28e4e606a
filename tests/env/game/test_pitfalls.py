"""Situations that public Koi-Koi programs have got wrong, played from stacked deals."""

import pytest

import oracle
from koikoi_env import KOIKOI, OBSERVATION_LAYOUT, STOP, Game, Rules
from oracle import cards
from support import played_out, positions, stacked_deal

TWO_MONTHS = "1.1 1.2 1.3 1.4 2.1 2.2 2.3 2.4"
FOUR_PAIRS = "3.1 3.2 4.1 4.2 5.1 5.2 6.1 6.2"
NO_YAKU = dict.fromkeys(Rules.load().points, 0)


def play(game, codes):
    for card in cards(codes):
        game.play(card)
    return game


def viewing_deal(dealer=0):
    """Seat 0 can take curtain and cup with 3.3, and then the moon with 8.3, or discard 12.2."""
    return stacked_deal(
        hand="3.3 8.3 12.2",
        other_hand="5.3 6.3",
        field="3.1 9.1 8.1 1.3 1.4 2.3 2.4 4.3",
        stock="9.3 7.3 10.3",
        dealer=dealer,
    )


@pytest.mark.parametrize(
    ("played", "drawn"), [("1.4", "12.2"), ("12.2", "1.4")], ids=["played", "drawn"]
)
def test_a_card_that_meets_three_captures_all_four_once(played, drawn):
    deal = stacked_deal(hand=played, field="1.1 1.2 1.3 2.3 3.3 4.3 5.3 6.3", stock=drawn)
    view = play(Game(deals=[deal]), played).view(0)
    assert view.piles == ((0, 1, 2, 3), ())
    assert (view.player, view.phase) == (1, "play")
    assert sorted(view.hand + view.field + view.piles[0] + view.unseen) == list(range(48))


def test_a_pick_is_asked_even_between_two_chaff():
    game = play(Game(deals=[stacked_deal("1.1", "1.2", field="1.3 1.4")]), "1.1")
    assert (game.player, game.legal_actions(), game.view(1).pending) == (0, [2, 3], 0)


def test_four_brights_are_one_yaku():
    assert Rules.load().score(cards("1.1 3.1 8.1 12.1")).yaku == {"four_brights": 10}


def test_six_animals_are_worth_two():
    assert Rules.load().score(cards("2.1 4.1 5.1 6.1 8.2 11.2")).total == 2


def test_an_eleventh_chaff_after_a_call_asks_again():
    deal = stacked_deal(
        hand="1.3 3.3 5.3 6.1",
        other_hand="7.3 8.3 9.3",
        field="1.4 2.4 3.4 4.4 5.4 6.4 12.2 11.3",
        stock="2.3 10.3 4.3 10.4 11.2 7.4 1.1",
    )
    game = play(Game(deals=[deal]), "1.3 7.3 3.3 8.3 5.3")
    assert (game.view(0).totals, game.legal_actions()) == ((1, 0), [STOP, KOIKOI])
    game.play(KOIKOI)
    play(game, "9.3 6.1")
    assert len(oracle.CHAFF.intersection(game.view(0).piles[0])) == 11
    assert (game.player, game.legal_actions()) == (0, [STOP, KOIKOI])
    game.play(STOP)
    assert game.scores == (4, -4)


@pytest.mark.parametrize("preset", ["standard", "koikoi-japan"])
def test_a_turn_after_a_call_that_adds_nothing_asks_nothing(preset):
    """In `koikoi-japan` the call itself lifts the viewing, which is no rise."""
    game = play(Game(preset, seed=1, deals=[viewing_deal()]), "3.3")
    game.play(KOIKOI)
    play(game, "5.3 12.2")
    assert (game.player, game.view(0).phase, game.view(0).totals) == (1, "play", (3, 0))


def test_a_yaku_made_by_a_last_card_is_paid_with_no_decision():
    rules, made_by = Rules.load(), set()
    for seed in range(300):
        [finished] = played_out(Game(rules, seed), seed).history
        view = finished.view(0)
        last = view.turns[-1]
        if len(view.turns) == 16 and not any(view.calls) and view.totals[last.seat]:
            assert finished.points[last.seat] == view.totals[last.seat]
            assert STOP not in finished.actions
            before_draw = set(view.piles[last.seat]) - {last.drawn, *last.drawn_captures}
            made_by.add("played" if rules.score(before_draw).total else "drawn")
    assert made_by == {"played", "drawn"}


def test_a_yaku_that_is_off_adds_and_prompts_nothing():
    view = play(Game("tournament", deals=[viewing_deal()]), "3.3").view(0)
    assert set(cards("3.1 9.1")) <= set(view.piles[0])
    assert (view.player, view.phase, view.totals) == (1, "play", (0, 0))


@pytest.mark.parametrize(
    ("preset", "paid"), [("standard", 3), ("nintendo", 5), ("koikoi-japan", 1)]
)
def test_nothing_is_doubled_if_nobody_called(preset, paid):
    game = play(Game(preset, seed=1, deals=[viewing_deal()]), "3.3")
    game.play(STOP)
    assert game.scores == (paid, -paid)


def test_nintendo_doubles_a_total_that_the_winning_turn_lifts_to_exactly_seven():
    deal = stacked_deal(
        hand="1.3 8.3",
        other_hand="5.3",
        field="1.1 3.1 8.1 11.1 2.3 2.4 4.3 4.4",
        stock="3.3 7.3 11.4",
    )
    game = play(Game("nintendo", seed=1, deals=[deal]), "1.3 5.3 8.3")
    assert game.view(0).totals == (7, 0)
    game.play(STOP)
    assert game.scores == (14, -14)


def test_after_nintendos_one_call_the_next_rise_stops():
    game = play(Game("nintendo", seed=1, deals=[viewing_deal()]), "3.3")
    game.play(KOIKOI)
    play(game, "5.3 8.3")
    assert game.history[0].points == (20, -20)


@pytest.mark.parametrize(
    ("hands", "points", "next_dealer"),
    [
        ((TWO_MONTHS, FOUR_PAIRS), (0, 0), 1),
        ((TWO_MONTHS, ""), (6, -6), 0),
        (("", FOUR_PAIRS), (-6, 6), 1),
        (("", "1.1 1.2 1.3 1.4"), (-6, 6), 1),
    ],
)
def test_lucky_hands(hands, points, next_dealer):
    rules = Rules.load("nintendo", double_from=1, points={"dealer_privilege": 3})
    game = Game(rules, seed=1, deals=[stacked_deal(*hands)])
    assert [(each.actions, each.points) for each in game.history] == [((), points)]
    assert game.view(0).dealer == next_dealer


def test_the_winner_deals_next():
    game = play(Game("nintendo", seed=1, deals=[viewing_deal()]), "3.3")
    game.play(STOP)
    assert game.view(0).dealer == 0

    deal = stacked_deal("5.3", "3.3", "3.1 9.1 8.1 1.3 1.4 2.3 2.4 4.3", "7.3 9.3")
    game = play(Game("nintendo", seed=1, deals=[deal]), "5.3 3.3")
    game.play(STOP)
    assert (game.view(0).dealer, game.player) == (1, 1)


@pytest.mark.parametrize(
    ("preset", "privilege", "dealers"),
    [("standard", 0, [1, 1, 1]), ("nintendo", 0, [1, 0, 1]), ("nintendo", 6, [1, 1, 1])],
)
def test_the_dealer_after_the_hands_run_out(preset, privilege, dealers):
    points = NO_YAKU | {"dealer_privilege": privilege}
    rules = Rules.load(preset, rounds=3, double_from=1, points=points)
    game = played_out(Game(rules, seed=1, dealer=1))
    assert [each.deal.dealer for each in game.history] == dealers
    assert [each.view(0).stock_size for each in game.history] == [8, 8, 8]
    assert game.scores == (-3 * privilege, 3 * privilege)


def test_the_last_payment_is_not_capped():
    game = play(Game(Rules.load(rounds=5, starting_points=2), deals=[viewing_deal()]), "3.3")
    game.play(STOP)
    assert (game.over, game.scores) == (True, (3, -3))


@pytest.mark.parametrize("seat", [0, 1])
def test_the_opponents_plane_holds_the_opponents_pile(seat):
    for game in positions(Game(seed=3)):
        view = game.view(seat)
        plane = view.observe()[0][OBSERVATION_LAYOUT["opponent_pile"]]
        assert tuple(plane.nonzero()[0]) == view.piles[1 - seat]
    assert all(view.piles)
