"""Playing at the page, and what it explains."""

import re

import pytest

from koikoi_app.table.match import Waiting
from koikoi_env import CARDS, KOIKOI, STOP, Rules
from koikoi_env.display import scoring
from koikoi_env.records import read_records
from table_page import (
    CHINESE,
    PHONE,
    cards,
    choice,
    deal,
    in_sight,
    is_over,
    match_where,
    play_until,
    press,
    settled,
    type_in,
    words,
)

MARKUP = "<img src=x onerror=boom()> {count}"
HOME_MADE = {
    "base": "small",
    "yaku": {"mine": {"name": MARKUP, "cards": "chaff", "needed": 2, "each_more": 2}},
    "points": {"mine": 4},
}


def eventful_seed(make_maker, rules):
    """A seed whose match asks `choice` for a pick, a call and a stop, and that match."""
    for seed in range(1000):
        match, asked = make_maker(seed=seed).deal("greedy", rules), set()

        def note(match, asked=asked):
            if match.waiting is Waiting.PERSON:
                asked |= {match.view.phase, choice(match.view)}

        play_until(match, note)
        if asked >= {"pick", KOIKOI, STOP}:
            return seed, match.game
    raise AssertionError("no seed gives such a match")


def test_a_whole_match_through_a_pick_and_a_call(serve, open_page, make_maker):
    rules = Rules.load("house", rounds=2, points={"birds": 7})
    seed, expected = eventful_seed(make_maker, rules)
    client = serve(make_maker("random", seed=seed))
    page = open_page(client)
    page.check("[name=opponent][value=greedy]")
    type_in(page, "rounds", "2")
    page.select_option("#preset", "house")
    page.click("summary")
    type_in(page, "points.birds", "7")
    deal(page)

    match = client.session.match
    while match.waiting is not Waiting.NOBODY:
        view = match.view
        shown = [tuple(sorted(cards(page, place))) for place in ("#hand", "#field", "#seat-1")]
        assert shown == [view.hand, view.field, view.piles[1]]
        if match.waiting is Waiting.NEXT_ROUND:
            press(page, "#carry-on")
            continue
        if view.phase == "pick":
            assert page.locator("#field .lit[data-action]").count() == 2
        if view.phase == "decide":
            page.reload()
            assert f"take {view.stakes[0]} point" in words(settled(page), "#buttons")
            assert "go unpaid" in page.inner_text("#aside")
        multiplier = f"×{sum(view.calls) + 1} for whoever stops" if any(view.calls) else ""
        assert page.text_content("#multiplier") == multiplier
        press(page, f"[data-action='{choice(view)}']")

    (record,) = read_records(page.inner_text("#result code"))
    assert (record.rules, record.replay().history) == (rules, expected.history)
    assert f"by {abs(expected.scores[0])} point" in words(page, "#result-title")


def test_keyboard_hint_and_a_stale_tab(serve, maker, open_page):
    client = serve(maker)
    page = deal(open_page(client, reduced_motion="no-preference"))
    match = client.session.match
    view, advice = match.view, maker.hint(match)

    page.keyboard.press("h")
    assert page.get_attribute(".advised", "data-card") == str(advice.action)
    worths = [
        float(text.replace("−", "-")) for text in page.locator("#hand .worth").all_inner_texts()
    ]
    assert worths[view.hand.index(advice.action)] == max(worths)
    close = page.eval_on_selector_all(".card.close", "all => all.map(e => +e.dataset.card)")
    assert close == sorted(advice.close)

    for card in view.hand:
        page.keyboard.press("ArrowRight")
        lit = page.eval_on_selector_all(".lit", "all => all.map(e => +e.dataset.card)")
        assert sorted(lit) == [other for other in view.field if other // 4 == card // 4]
    page.keyboard.press("3")
    page.keyboard.press("Enter")
    settled(page)
    assert set(view.hand) - set(match.view.hand) == {view.hand[2]}
    assert page.evaluate("'action' in document.activeElement.dataset")

    page.evaluate("void Object.defineProperty(document, 'hidden', { value: true })")
    client.post("new", opponent="random", rules={})  # As another tab would, before this one knows.
    page.keyboard.press("1")
    page.keyboard.press("Enter")
    assert "another tab" in settled(page).inner_text("#notice")
    assert cards(page, "#hand") == list(client.session.match.view.hand)
    assert len(cards(page, "#hand")) == 8


def test_a_phone_in_chinese_needs_two_taps_and_no_sideways_scrolling(serve, maker, open_page):
    page = deal(open_page(serve(maker), **PHONE, **CHINESE))
    sources = "all => all.map(e => e.src.endsWith('?language=zh'))"
    assert "輪到你" in page.inner_text("#ask")
    assert set(page.eval_on_selector_all("main .face", sources)) == {True}
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    widest = "e => Object.assign(e, { textContent: '+88.8' }).offsetWidth"
    pitch = page.eval_on_selector_all("#hand .slot", "([a, b]) => b.offsetLeft - a.offsetLeft")
    assert page.eval_on_selector("#hand .worth", widest) < pitch
    if page.context.browser.browser_type.name == "firefox":
        pytest.skip("Playwright cannot tap in Firefox")
    for cards_left in 8, 7:
        page.tap("#hand .card")
        assert len(cards(settled(page), "#hand")) == cards_left

    page.tap("#language")
    assert set(page.eval_on_selector_all("main .face", sources)) == {False}
    page.reload()
    assert settled(page).inner_text("#new-match") == "New match"


def test_a_phone_on_its_side_shows_field_choices_and_hand_at_once(serve, maker, open_page):
    rules = Rules.load(pay_held_yaku=True)
    match = match_where(maker, rules, lambda match: STOP in match.view.legal_actions())
    page = open_page(serve(maker, match=match))
    assert "these yaku still pay you" in page.inner_text("#aside")
    places = [f"[data-card='{card}']" for card in (*match.view.hand, *match.view.field)]
    for width, height in (844, 390), (667, 320):
        page.set_viewport_size({"width": width, "height": height})
        for place in *places, "[data-action='48']", "[data-action='49']", "#hint":
            assert in_sight(page, place), (width, place)
    assert in_sight(press(page, "#new-match"), "#preset")


def test_each_factor_is_named_and_so_are_bankruptcy_and_a_wild_cup(serve, maker, open_page):
    def doubled_twice_with_the_cup(match):
        view = match.view
        wild = scoring.wild_card(view, 0) is not None
        return is_over(match) and wild and view.calls[1] and view.scores[0] >= 28 and view.hand

    rules = Rules.load("nintendo", sake_cup="wild", starting_points=20, rounds=1)
    match = match_where(maker, rules, doubled_twice_with_the_cup, "random")
    page = open_page(serve(maker, match=match))
    assert words(page, ".factor >> nth=0") == (
        "The loser had called koi-koi Calls: 0 by you, 1 by Random. "
        "The rules pay the total, doubled if the opponent called. ×2"
    )
    assert words(page, ".factor >> nth=1") == "A total of 7 or more ×2"
    assert "these rules allow 1 in a round" in words(page, "#result")
    *yaku, _, _, payment = page.locator(".reasons li > b").all_inner_texts()
    assert 4 * sum(map(int, yaku)) == int(payment) == match.rounds[-1].points[0]
    assert "Random has lost all 20 starting points" in page.inner_text("#result")
    stands_for = f"stands for the {CARDS[scoring.wild_card(match.view, 0)].name.en}"
    assert stands_for in page.inner_text("#result")
    assert stands_for in page.get_attribute("#seat-0 .ghost", "alt")


def won_with_further_cards(match):
    return match.view.scores[0] > 0 and scoring.paid_yaku(match.view, 0).get("mine", 0) > 4


@pytest.mark.parametrize("language", [{}, CHINESE])
def test_chart_help_and_result_read_a_home_made_yaku(serve, make_maker, open_page, language):
    rules = Rules.load(HOME_MADE)
    maker = make_maker(rules=rules)
    match = match_where(maker, rules, won_with_further_cards)
    client = serve(maker, match=match)
    page = open_page(client, **language)
    assert MARKUP in page.inner_text("#result")
    press(page, "#result [data-close]")
    assert page.locator("#yaku tbody tr").count() == len(scoring.yaku_in_play(rules))
    assert "+2" in page.inner_text("#yaku tbody tr:last-child small")

    press(page, "#open-help")
    assert page.locator("#deck .face").count() == 12
    assert MARKUP in page.inner_text("#yaku-list li:last-child")
    paid = page.locator("#payments td:last-child").all_inner_texts()
    assert paid == ["5", "10", "10", "15"]
    text = page.text_content("body").replace(MARKUP, "")
    assert not re.search(r"undefined|null|NaN|[{}]|\b[a-z]+\.[a-z_]+\b(?<!\.jsonl)", text)
    if language:
        assert not re.search("[A-Za-z]{2}", page.inner_text("#yaku-list").replace(MARKUP, ""))
    press(page, "#help [data-close]")

    press(page, "#new-match")
    assert page.input_value("#preset") == "given"
    page.select_option("#preset", "house")
    page.select_option("#preset", "given")
    deal(page)
    assert client.session.match is not match
    assert client.session.match.game.rules == rules
