"""The page keeps the match and the person's choices: across tabs, restarts and stray keys."""

import pytest

from koikoi_app.table.match import Waiting
from koikoi_env import Rules
from table_page import (
    CHINESE,
    cards,
    choice,
    deal,
    in_sight,
    press,
    settled,
    type_in,
    until,
    words,
)

BROKEN_CARDS = "[...document.querySelectorAll('main .face')].filter(e => !e.naturalWidth).length"


def shows_hand(page, match):
    hand = "[...document.querySelectorAll('#hand [data-action]')].map(e => +e.dataset.card)"
    until(page, f"String({hand}) === String({list(match.view.hand)})")
    return settled(page)


def take_a_turn(page, match):
    """Play on until the person has the next card to play, or the round is over."""
    while True:
        press(page, f"[data-action='{choice(match.view)}']")
        if match.waiting is not Waiting.PERSON or match.view.phase == "play":
            return


def restart(serve, client, maker, page):
    client.stop()
    page.wait_for_selector("body.away", state="attached")
    client = serve(maker, port=client.port)
    page.wait_for_selector("body:not(.away)", state="attached")
    settled(page)
    return client


def test_a_second_tab_follows_the_deal_and_each_move(serve, maker, open_page):
    client = serve(maker)
    first, second = open_page(client), open_page(client)
    deal(first)
    match = client.session.match
    second.wait_for_selector("#setup", state="hidden")
    for player, watcher in (first, second), (second, first):
        take_a_turn(shows_hand(player, match), match)
        assert sorted(cards(shows_hand(watcher, match), "#field")) == list(match.view.field)
        assert player.is_hidden("#notice")

    press(second, "#new-match")
    take_a_turn(first, match)
    assert shows_hand(second, match).is_visible("#setup-cancel")
    assert second.is_visible("#setup-warning")


def test_a_deal_does_not_replace_a_match_that_the_tab_has_not_seen(serve, maker, open_page):
    client = serve(maker)
    page = open_page(client)
    page.evaluate("void Object.defineProperty(document, 'hidden', { value: true })")
    client.post("new", opponent="random", rules={})
    match = client.session.match
    shows_hand(deal(page), match)
    assert client.session.match is match


def test_a_restart_says_what_the_match_passes_over_and_offers_it(serve, make_maker, open_page):
    client = serve(make_maker())
    page = deal(open_page(client))
    rules = Rules.load("house", points={"birds": 9})
    client = restart(serve, client, make_maker("random", rules), page)
    for _ in range(2):
        assert "does not use the opponent or the rules on your" in words(page, "#notice")
        page.reload()
        settled(page)
    press(page, "#new-match")
    assert words(page, "#preset-note") == "House, changed: Birds: 9."
    deal(page)
    assert client.session.match.setup[:2] == ("random", rules)
    assert page.is_hidden("#notice")


def test_a_match_is_not_called_unfinished_once_it_is_over(serve, make_maker, open_page):
    client = serve(make_maker())
    client.post("new", opponent="greedy", rules={"base": "tiny"})
    client.stop()
    client = serve(make_maker("random"))
    page = open_page(client)
    assert "unfinished" in words(page, "#notice")
    while (match := client.session.match).waiting is not Waiting.NOBODY:
        take_a_turn(page, match)
    page.reload()
    assert settled(page).is_hidden("#notice")


def test_the_final_result_outlives_a_server_that_had_any_port(serve, make_maker, open_page):
    client = serve(make_maker(rules=Rules.load("tiny")))
    page = deal(open_page(client))
    while (match := client.session.match).waiting is not Waiting.NOBODY:
        take_a_turn(page, match)
    result = words(page, "#result-body")
    assert f"--port {client.port}," in page.text_content("#result .while-away")
    restart(serve, client, make_maker(), page)
    assert page.is_visible("#result")
    assert words(page, "#result-body") == result
    assert "--port" not in page.text_content("#result .while-away")


def test_cards_that_did_not_arrive_are_fetched_when_the_server_is_back(
    serve, make_maker, open_page
):
    client = serve(make_maker())
    page = deal(open_page(client))
    until(page, f"!{BROKEN_CARDS}")
    client.stop()
    press(page, "#language")
    until(page, BROKEN_CARDS)
    serve(make_maker(), port=client.port)
    until(page, f"!{BROKEN_CARDS}")


@pytest.fixture
def dialog(serve, maker, open_page):
    page = open_page(serve(maker))
    page.select_option("#preset", "small")
    return page


def test_edits_outlast_the_arrow_keys_escape_and_a_reload(dialog):
    dialog.check("[name=opponent][value=random]")
    dialog.select_option("#preset", "custom")
    assert "Geese and sake cup" in words(dialog, "#points")  # Custom starts from Small's own yaku.
    type_in(dialog, "points.curtain_and_moon", "7")

    def arrows():
        dialog.press("#preset", "ArrowUp")
        assert dialog.input_value("#preset") == "tournament"
        dialog.press("#preset", "ArrowDown")

    def escape():
        dialog.keyboard.press("Escape")
        dialog.wait_for_selector("#setup")

    for mishap in arrows, escape, dialog.reload:
        mishap()
        assert settled(dialog).input_value("[name='points.curtain_and_moon']") == "7"
        assert dialog.input_value("[name=opponent]:checked") == "random"
        assert words(dialog, "#preset-note") == "Small, changed: Curtain and moon: 7."
    assert "Curtain and moon 7 points" in words(deal(dialog), "#yaku")


def test_custom_starts_from_the_preset_on_show_once_edits_are_undone(dialog):
    dialog.select_option("#preset", "standard")
    dialog.click("summary")
    type_in(dialog, "points.chaff", "1")  # Emptied, and then as it was.
    dialog.select_option("#preset", "small")
    dialog.select_option("#preset", "custom")
    assert "Curtain and moon 2 points" in words(deal(dialog), "#yaku")


def test_how_to_play_shows_the_chosen_rules_or_what_is_wrong_with_them(dialog):
    dialog.click("summary")
    for name, text, problem in (
        ("points.chaff", "", "“Chaff” needs"),
        ("hand_size", "8", "The deck"),
    ):
        type_in(dialog, name, text)
        assert problem in words(press(dialog, "#setup-help"), "#setup-problem:not(:empty)")
        assert dialog.is_hidden("#help")
        type_in(dialog, name, "2")
    press(dialog, "#setup-help").wait_for_selector("#help")
    assert "Chaff · 2 points" in words(dialog, "#yaku-list")


def test_nothing_in_the_dialog_lies_over_its_footer_or_behind_it(dialog):
    dialog.click("summary")
    covered = """() => {
      const footer = document.querySelector("#setup footer");
      const { top, height } = footer.querySelector("#deal").getBoundingClientRect();
      return [...document.querySelectorAll("[name=deck]")].filter((box) => {
        for (const scroller of document.querySelectorAll("#setup, #setup .body"))
          scroller.scrollTop += box.getBoundingClientRect().top - top - height / 2;
        const { x, y } = box.getBoundingClientRect();
        return y >= top && document.elementFromPoint(x + 5, y + 5) === box;
      }).length;
    }"""
    assert dialog.evaluate(covered) == 0
    dialog.focus("summary")
    for _ in range(24):
        dialog.keyboard.press("Tab")
        assert in_sight(dialog, ":focus")


def test_the_dialog_in_chinese_has_no_keys_of_settings(serve, make_maker, open_page):
    rules = Rules.load("small", sake_cup="wild", call_limit=1, points={"birds": 2})
    page = open_page(serve(make_maker(rules=Rules.load(rules, deck=rules.deck[1:]))), **CHINESE)
    assert words(page, "#preset-note") == (
        "以「小型」為準，改為：牌組 11 張；小鳥遊：2；每局可喊來來的次數（0：不限）：1；"
        "菊上盃視為：種，並可當作一張最有利的牌。"
    )


def test_a_refusal_in_chinese_names_the_yaku(serve, make_maker, open_page):
    rules = Rules.load(yaku={"three_brights": {"needed": 5}})
    page = open_page(serve(make_maker(rules=rules)), **CHINESE)
    page.click("summary")
    page.uncheck("[name=rain_man_in_three_brights]")
    problem = words(press(page, "#deal"), "#setup-problem:not(:empty)")
    assert problem == "「三光」這個役需要 5 張，但只有 4 張牌可用"
