"""What a new player meets: stray keys, other rules, long names, and a table that is stopped."""

import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest

from koikoi_env import KOIKOI, Rules
from koikoi_env.display import scoring
from table_page import (
    CHINESE,
    PATIENCE,
    PHONE,
    cards,
    deal,
    in_sight,
    is_deciding,
    is_over,
    match_where,
    press,
    type_in,
    words,
)

RAIN_MAN = 40
ENDLESS = """
import threading
class Thinker:
    def act(self, view):
        print("thinking", flush=True)
        threading.Event().wait()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it sends SIGINT")
def test_ctrl_c_does_not_wait_for_a_hint(serve, make_maker, open_page, tmp_path):
    (tmp_path / "endless.py").write_text(ENDLESS)
    options = f"greedy --port 0 --no-browser --agent {tmp_path}/endless.py:Thinker --out"
    command = [sys.executable, "-m", "koikoi_app", "play", *options.split(), tmp_path / "records"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as server:
        try:
            url = next(line for line in server.stdout if "table is at" in line).split()[4]
            page = deal(open_page(SimpleNamespace(url=url)))
            hand = cards(press(page, "#hint"), "#hand")
            assert "thinking\n" in server.stdout
            server.send_signal(signal.SIGINT)
            assert server.wait(PATIENCE / 1000) == 0
            assert "Traceback" not in server.stdout.read()
        finally:
            server.kill()
    assert cards(open_page(serve(make_maker())), "#hand") == hand


def test_the_page_says_when_a_match_waits_for_its_agent(serve, make_maker, open_page):
    client = serve(make_maker("montecarlo:worlds=2"))
    client.post("new", opponent="montecarlo:worlds=2", rules={})
    client.stop()
    page = open_page(serve(make_maker()))
    assert "match against montecarlo:worlds=2 is waiting" in words(page, "#setup")
    assert "montecarlo:worlds=2" in words(deal(page), "body > .waiting:visible")


def test_a_call_allows_for_the_rain_man(serve, maker, open_page):
    def both_have_a_yaku(match):
        view = match.view
        only_viewings = scoring.scored_yaku(view, 1).keys() == scoring.spoilers(view, 1).keys()
        return is_deciding(match) and view.totals[1] and only_viewings

    rules = Rules.load("house", rounds=12)
    match = match_where(maker, rules, both_have_a_yaku, "random")
    page = open_page(serve(maker, match=match))
    least = rules.payment(1, match.view.calls[1], match.view.calls[0] + 1)
    assert f"lose {least} or more" in words(page, f"[data-action='{KOIKOI}']")

    match = match_where(maker, rules, lambda m: is_deciding(m) and scoring.spoilers(m.view, 0))
    page = open_page(serve(maker, match=match))
    assert "Capturing the rain man would spoil" in words(page, "#aside")


@pytest.mark.parametrize(("language", "told"), [({}, "has spoiled Moon"), (CHINESE, "月見")])
def test_a_yaku_that_is_spoiled_is_explained(serve, maker, open_page, language, told):
    def spoiled(match):
        return is_over(match) and {RAIN_MAN, 28, 32} <= set(match.view.piles[1])

    match = match_where(maker, Rules.load("house", rounds=1), spoiled, "random")
    page = open_page(serve(maker, match=match), **language)
    assert told in words(page, "#result-body")
    assert told in words(page, "#spoiled")


def test_the_score_sheet_shows_every_number_on_a_phone(serve, maker, open_page):
    match = match_where(maker, Rules.load("small", rounds=12), is_over)
    match.setup = match.setup._replace(opponent="runs/" + "a-long-folder/" * 6)
    page = open_page(serve(maker, match=match), **PHONE)
    assert page.locator(".sheet li").count() == 13
    page.eval_on_selector("#result-body", "body => body.scrollTop = body.scrollHeight")
    for place in range(1, 14):
        assert in_sight(page, f".sheet li:nth-child({place})"), place
    assert words(page, ".sheet .sum").replace("−", "-") == f"Net {match.view.scores[0]:+}"


@pytest.mark.parametrize("preset", ["nintendo", "koikoi-japan"])
def test_a_preset_brings_its_own_number_of_rounds(serve, maker, open_page, preset):
    client = serve(maker)
    page = open_page(client)
    page.select_option("#preset", preset)
    press(deal(page), "#hint").wait_for_selector(".advised")
    assert client.session.match.game.rules == Rules.load(preset)
    assert "not trained" not in words(page, "#advice")


def test_custom_rules_outlast_another_match_and_the_tab(serve, maker, open_page):
    page = open_page(serve(maker))
    page.select_option("#preset", "custom")
    type_in(page, "points.birds", "7")
    press(deal(page), "#new-match").select_option("#preset", "tournament")
    press(deal(page), "#new-match").select_option("#preset", "custom")
    assert page.input_value("[name='points.birds']") == "7"
    page.evaluate("sessionStorage.clear()")
    page.reload()
    page.wait_for_selector("#hint")
    press(page, "#new-match").select_option("#preset", "custom")
    assert page.input_value("[name='points.birds']") == "7"


def test_a_yaku_that_the_deck_cannot_make_is_named(serve, maker, open_page):
    page = open_page(serve(maker))
    page.click("summary")
    page.uncheck("[name=deck][value='24']")
    unmade = "This deck cannot make: Boar, deer, butterfly."
    assert words(page, "#unmade:not(:empty)") == unmade
    assert unmade in words(deal(page), "#yaku")


def test_a_refusal_is_in_the_dialogs_words_and_marks_its_fields(serve, maker, open_page):
    page = open_page(serve(maker))
    page.select_option("#preset", "small")
    page.click("summary")
    labels = page.locator("#options label > span").all_inner_texts()
    assert max(map(len, labels)) < 50
    type_in(page, "hand_size", "8")
    assert "hands of 8" in words(press(page, "#deal"), "#setup-problem:not(:empty)")
    marked = page.eval_on_selector_all("[aria-invalid]", "all => all.map(e => e.name)")
    assert marked == ["hand_size", "field_size"]
    assert in_sight(page, "[name=hand_size]")


def test_enter_deals_nothing_and_escape_leaves_no_empty_page(serve, maker, open_page):
    client = serve(maker)
    page = open_page(client)
    for _ in range(3):  # A browser lets a page refuse only the first.
        page.keyboard.press("Escape")
        page.wait_for_selector("#setup")
    press(deal(page), "#new-match")
    match = client.session.match
    type_in(page, "rounds", "3")
    page.keyboard.press("Enter")
    press(page, "#setup-cancel")
    assert client.session.match is match


def test_a_hint_covers_nothing_and_outlasts_pace_and_language(serve, maker, open_page):
    page = open_page(serve(maker, match=match_where(maker, Rules.load(), is_deciding)))
    press(page, "#hint").wait_for_selector(".advised")
    assert "go unpaid" in words(page, "#aside")
    assert "Champion advises" in words(press(page, "#pace"), "#advice")
    assert "冠軍建議" in words(press(page, "#language"), "#advice")
    assert page.locator(".advised").count() == 1
