"""The page says all that decides a payment, and keeps it in sight."""

import pytest

from koikoi_env import STOP, Rules
from koikoi_env.display import scoring
from table_page import (
    CHINESE,
    FOUR_PAIRS,
    PLAIN_HAND,
    WHOLE_MONTH,
    faces,
    in_sight,
    is_deciding,
    is_over,
    lucky_match,
    match_where,
    press,
    words,
)

SPLIT_AMOUNTS = r"document.body.innerText.match(/\d (points?\b|分)/g)"


@pytest.mark.parametrize(
    ("preset", "dealer", "paid"),
    [("house", 1, "Greedy 6 points"), ("koikoi-japan", 0, "you 1 point")],
)
def test_the_choice_names_the_dealers_privilege(serve, maker, open_page, preset, dealer, paid):
    rules = Rules.load(preset, rounds=1)
    match = match_where(maker, rules, lambda m: is_deciding(m) and m.view.dealer == dealer)
    page = open_page(serve(maker, match=match))
    assert f"the dealer's privilege pays {paid}." in words(page, "#aside")
    assert f"pays the dealer {paid.split(maxsplit=1)[1]}." in words(
        press(page, "#open-help"), "#help"
    )
    assert page.evaluate(SPLIT_AMOUNTS) is None


def test_the_chart_shows_every_card_and_term_of_a_home_made_yaku(serve, maker, open_page):
    eight = [0, 4, 8, 12, 16, 20, 24, 28]
    rows = {
        "a_wide": {"cards": eight, "needed": 3},
        "b_strict": {"cards": eight[:4], "needed": 2, "requires": [0], "spoiled_by": [40]},
    }
    rules = Rules.load(yaku=rows, points=dict.fromkeys(rows, 4))
    page = open_page(serve(maker, match=maker.deal("greedy", rules)))
    wide, strict = "#yaku tr:nth-last-child(2)", "#yaku tbody tr:last-child"
    assert faces(page, wide) == eight
    assert words(page, f"{wide} small") == "any 3 of 8: 4 points"
    assert words(page, f"{strict} small") == (
        "any 2 of 4: 4 points; with crane; spoiled by rain man"
    )


def test_a_result_says_who_stopped_and_whose_calls_multiplied_it(serve, maker, open_page):
    def lost_after_a_call(match):
        stopped = is_over(match) and match.rounds[-1].actions[-1] == STOP
        return stopped and match.view.calls == (1, 0) and match.view.scores[0] < 0

    page = open_page(serve(maker, match=match_where(maker, Rules.load(), lost_after_a_call)))
    assert "Greedy chose to stop." in words(page, "#result")
    assert "Calls: 1 by you, 0 by Greedy." in words(page, ".factor")


@pytest.mark.parametrize(
    ("language", "calls"), [({}, "by the winner: 0; by the loser: 1"), (CHINESE, "輸家")]
)
def test_a_result_counts_each_seats_calls_where_they_pay_differently(
    serve, maker, open_page, language, calls
):
    def lost_after_a_call(match):
        return is_over(match) and match.view.calls == (1, 0) and match.view.scores[0] < 0

    rules = Rules.load(koikoi_bonus="own_plus_one_opponent_doubles")
    page = open_page(serve(maker, match=match_where(maker, rules, lost_after_a_call)), **language)
    assert calls in words(page, ".factor")
    assert words(page, ".factor").endswith("×2")


def test_a_result_says_why_no_call_was_offered(serve, maker, open_page):
    def ends_with_the_last_card(match):
        return is_over(match) and match.view.scores[0] > 0 and not match.view.hand

    match = match_where(maker, Rules.load("small"), ends_with_the_last_card)
    assert "the last card in the hand" in words(open_page(serve(maker, match=match)), "#result")


@pytest.mark.parametrize(("hand", "shown"), [(PLAIN_HAND, []), (FOUR_PAIRS, FOUR_PAIRS)])
def test_a_lucky_hand_is_turned_up(serve, maker, open_page, hand, shown):
    page = open_page(serve(maker, match=lucky_match(hand, WHOLE_MONTH)))
    assert faces(page, "#result") == [*shown, 0, 1, 2, 3]
    assert faces(page, "#other-hand") == [0, 1, 2, 3]


def test_the_payment_is_in_sight_however_many_yaku_make_it(serve, maker, open_page):
    rows = {f"own_{number}": {"cards": "chaff", "needed": 3} for number in range(20)}
    rules = Rules.load(yaku=rows, points=dict.fromkeys(rows, 1))
    match = match_where(maker, rules, lambda m: is_over(m) and scoring.ending(m.view) == "stop")
    page = open_page(serve(maker, match=match))
    for width, height in (1280, 800), (360, 640), (667, 340):
        page.set_viewport_size({"width": width, "height": height})
        assert in_sight(page, ".reasons .sum"), width
        assert in_sight(page, "#carry-on"), width


@pytest.mark.filterwarnings("ignore:champion was trained for")
@pytest.mark.parametrize("language", [{}, CHINESE])
def test_the_longest_words_leave_the_hand_in_sight_on_a_phones_side(
    serve, maker, open_page, language
):
    rules = Rules.load("house", rounds=3, double_from=1)
    match = match_where(maker, rules, is_deciding)
    page = open_page(serve(maker, match=match), viewport={"width": 667, "height": 340}, **language)
    for _ in "the choice", "its hint":
        for place in "#ask", "#aside", "[data-action='49']", "#hand .slot":
            assert in_sight(page, place), place
        assert page.eval_on_selector("#words", "e => e.scrollHeight <= e.parentNode.clientHeight")
        press(page, "#hint").wait_for_selector(".advised")
