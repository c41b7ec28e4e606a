"""The page when things go wrong: restarts, double presses, full disks and bad settings."""

import shutil
import threading

import pytest

from koikoi_app.table.match import Waiting
from koikoi_env import Rules
from koikoi_env.records import read_records
from table_page import (
    CHINESE,
    PHONE,
    cards,
    deal,
    downloaded,
    in_sight,
    is_over,
    match_where,
    press,
    settled,
    type_in,
)


def test_the_page_says_that_the_server_is_away_and_then_carries_on(serve, make_maker, open_page):
    client = serve(make_maker())
    page = open_page(client)
    page.check("[name=opponent][value=random]")
    page.select_option("#preset", "nintendo")
    press(deal(page), "#hand .card")
    hand = cards(page, "#hand")

    client.stop()
    page.wait_for_selector("body > .while-away")
    assert "Try again" in press(page, "[data-action]").inner_text("#buttons")
    client = serve(make_maker(None, seed=None), port=client.port)
    page.wait_for_selector("body > .while-away", state="hidden")
    assert cards(settled(page), "#hand") == hand
    assert page.is_hidden("#retry")

    before = client.state()["revision"]
    press(page, "[data-action]")
    assert client.state()["revision"] != before
    assert page.is_hidden("#notice")
    press(page, "#new-match")
    assert page.input_value("[name=opponent]:checked") == "random"
    assert page.input_value("#preset") == "nintendo"


def test_a_second_press_does_not_fall_on_what_the_first_brought(serve, maker, open_page):
    def own_deal_next(match):
        return match.waiting is Waiting.NEXT_ROUND and match.game.player == 0

    match = match_where(maker, Rules.load(rounds=2), own_deal_next)
    client = serve(maker, match=match)
    page = open_page(client)
    page.keyboard.press("Enter")
    page.wait_for_selector("#hand [data-action]")
    settled(page).keyboard.press("Enter")
    assert len(settled(page).query_selector_all("#hand .card")) == len(match.view.hand) == 8

    # A card is put where "Deal" was. The clock stands still, so a slow machine is no matter.
    page.evaluate("void Object.defineProperty(Event.prototype, 'timeStamp', { get: () => 0 })")
    press(page, "#new-match")
    box = page.locator("#deal").bounding_box()
    spot = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.keyboard.press("Shift")
    page.mouse.click(*spot)
    page.wait_for_selector("#setup", state="hidden")
    settled(page)
    revision = client.state()["revision"]
    page.eval_on_selector(
        "#hand .slot",
        "(slot, [x, y]) => slot.style = `position: fixed; left: ${x - 9}px; top: ${y - 9}px`",
        spot,
    )
    page.mouse.click(*spot)
    settled(page)
    assert client.state()["revision"] == revision
    page.keyboard.press("Shift")
    page.mouse.click(*spot)
    settled(page)
    assert client.state()["revision"] != revision


def test_a_new_match_starts_while_the_opponent_is_moving(serve, maker, open_page):
    client = serve(maker)
    page = deal(open_page(client))
    old, thinking, go_on = client.session.match, threading.Event(), threading.Event()
    act = old.opponent.act
    old.opponent.act = lambda view: thinking.set() or (go_on.wait() and act(view))
    field_months = {card // 4 for card in old.view.field}
    discard = next(card for card in old.view.hand if card // 4 not in field_months)

    page.evaluate("window.holding = true")
    try:
        page.keyboard.press("Shift")
        page.click(f"[data-action='{discard}']")
        assert thinking.wait(120)
        page.click("#new-match")
        page.evaluate("window.holding = false")
        page.click("#deal")
    finally:
        go_on.set()
    page.wait_for_selector("#setup:not([open]), #setup-problem:not(:empty)", state="attached")
    assert page.text_content("#setup-problem") == ""
    assert client.session.match is not old
    assert cards(settled(page), "#hand") == list(client.session.match.view.hand)
    assert page.is_hidden("#notice")


def test_an_unsaved_match_can_be_downloaded_and_saved_again(serve, maker, open_page, tmp_path):
    match = match_where(maker, Rules.load(), is_over)
    client = serve(maker, match=match)
    shutil.rmtree(maker.folder.path)
    maker.folder.path.write_text("in the way")
    client.post("save")
    page = open_page(client, **PHONE, **CHINESE)
    assert f"無法寫入 {maker.folder.path}：已有同名的檔案" in page.inner_text("#save-problem")
    assert in_sight(page, "#save-problem")

    (tmp_path / "mine.jsonl").write_text(downloaded(page, "#download-record"))
    assert list(read_records(tmp_path / "mine.jsonl")) == [match.record]
    assert press(page, "#save-again").is_visible("#save-problem")
    maker.folder.path.unlink()
    press(page, "#save-again")
    assert list(read_records(page.inner_text("#result code"))) == [match.record]
    assert page.is_hidden("#unsaved")


@pytest.fixture
def dialog(serve, maker, open_page):
    return open_page(serve(maker), **PHONE)


def test_the_dialog_keeps_what_was_typed_and_shows_what_is_wrong(dialog):
    type_in(dialog, "rounds", "3")
    dialog.select_option("#preset", "nintendo")
    assert dialog.input_value("[name=rounds]") == "3"
    assert "Usually 12 rounds" in dialog.inner_text("#preset-note")

    dialog.click("summary")
    type_in(dialog, "points.chaff", "")
    dialog.click("summary")
    press(dialog, "#setup-language")
    assert dialog.input_value("[name='points.chaff']") == ""
    press(dialog, "#deal")
    assert dialog.inner_text("#setup-problem") == "「粕」須為 0 到 1000 的整數。"
    assert in_sight(dialog, "#setup-problem")
    assert in_sight(dialog, "[name='points.chaff']")

    dialog.select_option("#preset", "tiny")
    type_in(dialog, "hand_size", "3")
    press(dialog, "#deal")
    assert dialog.inner_text("#setup-problem:not(:empty)").startswith("牌組只有 8 張")
    assert in_sight(dialog, "#setup-problem")


def test_custom_rules_are_offered_as_a_file(dialog, tmp_path):
    dialog.select_option("#preset", "tiny")
    dialog.click("summary")
    dialog.check("[name=pay_held_yaku]")
    press(dialog, "#deck-choice figure:first-child button")
    dialog.uncheck("[name=deck][value='3']")
    assert dialog.input_value("#preset") == "custom"
    (tmp_path / "mine.toml").write_text(downloaded(dialog, "#save-rules"), encoding="utf-8")
    deck = [0, 1, 2, *Rules.load("tiny").deck]
    assert Rules.load(tmp_path / "mine.toml") == Rules.load("tiny", deck=deck, pay_held_yaku=True)
