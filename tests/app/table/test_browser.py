"""The page itself, in headless Chromium."""

import shutil

import pytest

from koikoi_app.table.match import Waiting
from koikoi_app.table.match_maker import MatchMaker
from koikoi_env import KOIKOI, STOP, Rules
from koikoi_env.records import read_records

playwright = pytest.importorskip("playwright.sync_api", reason="browser tests need playwright")

OFFLINE_FLAGS = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip
NO_PAUSES = "const later = setTimeout; setTimeout = (f, ms) => later(f, ms < 5000 ? 0 : 1e6)"
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "locale": "zh-TW"}
PATIENCE = 120_000


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("browser tests need chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=OFFLINE_FLAGS)


@pytest.fixture
def open_page(browser):
    """Open a table's page. A script's error, or a request to anywhere else, fails the test."""
    faults, pages = [], []

    def open_page(client, **options):
        page = browser.new_page(**{"locale": "en-GB", "reduced_motion": "reduce"} | options)
        pages.append(page)
        page.set_default_timeout(PATIENCE)
        page.add_init_script(NO_PAUSES)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda r: r.url.startswith(client.url) or faults.append(r.url))
        page.goto(client.url)
        return settled(page)

    yield open_page
    for page in pages:
        page.close()
    assert not faults


def settled(page):
    page.wait_for_selector("main[aria-busy=false]", state="attached")
    return page


def deal(page):
    page.click("#deal")
    page.wait_for_selector("#setup", state="hidden")
    settled(page)


def cards(page, place):
    return page.eval_on_selector_all(f"{place} .card", "all => all.map(e => +e.dataset.card)")


def choice(view):
    """Call once in a round, and otherwise take the first action."""
    legal = view.legal_actions()
    return KOIKOI if KOIKOI in legal and not view.calls[0] else legal[0]


def eventful_seed(rules, folder):
    """A seed whose match asks `choice` for a pick, a call and a stop, and that match."""
    for seed in range(1000):
        match, asked = MatchMaker("greedy", rules, folder, seed).deal("greedy", rules), set()
        while match.waiting is not Waiting.NOBODY:
            if match.waiting is Waiting.PERSON:
                asked |= {match.view.phase, choice(match.view)}
                match.play(choice(match.view))
            else:
                match.advance()
        if asked >= {"pick", KOIKOI, STOP}:
            return seed, match.game
    raise AssertionError("no seed gives such a match")


def test_a_whole_match_through_a_pick_and_a_call(serve, open_page, tmp_path):
    rules = Rules.load("house", rounds=2, points={"birds": 7})
    seed, expected = eventful_seed(rules, tmp_path)
    client = serve(MatchMaker("random", Rules.load(), tmp_path, seed))
    page = open_page(client)
    page.check("[name=opponent][value=greedy]")
    page.select_option("#preset", "house")
    page.fill("[name=rounds]", "2")
    page.click("summary")
    page.fill("[name='points.birds']", "7")
    deal(page)

    match = client.session.match
    while match.waiting is not Waiting.NOBODY:
        view = match.view
        shown = [tuple(sorted(cards(page, place))) for place in ("#hand", "#field", "#seat-1")]
        assert shown == [view.hand, view.field, view.piles[1]]
        if match.waiting is Waiting.NEXT_ROUND:
            page.click("#carry-on")
        else:
            if view.phase == "pick":
                assert page.locator("#field .lit[data-action]").count() == 2
            if view.phase == "decide":
                page.reload()
                assert f"take {view.stakes[0]} point" in settled(page).inner_text("#buttons")
            page.click(f"[data-action='{choice(view)}']")
        settled(page)

    (record,) = read_records(page.inner_text("#result code"))
    assert (record.rules, record.replay().history) == (rules, expected.history)
    assert f"by {abs(expected.scores[0])} point" in page.inner_text("#result-title")


def test_keyboard_hint_and_a_stale_tab(serve, host, open_page):
    client = serve(host)
    page = open_page(client, reduced_motion="no-preference")
    deal(page)
    match = client.session.match
    view = match.view

    page.keyboard.press("h")
    assert page.get_attribute(".advised", "data-card") == str(host.hint(match).action)
    assert page.locator(".worth:not(:empty)").count() == 8

    for card in view.hand:
        page.keyboard.press("ArrowRight")
        lit = page.eval_on_selector_all(".lit", "all => all.map(e => +e.dataset.card)")
        assert sorted(lit) == [other for other in view.field if other // 4 == card // 4]
    page.keyboard.press("3")
    page.keyboard.press("Enter")
    settled(page)
    assert set(view.hand) - set(match.view.hand) == {view.hand[2]}
    assert page.evaluate("'action' in document.activeElement.dataset")

    client.post("new", opponent="random", rules={})  # As another tab would.
    page.keyboard.press("Enter")
    assert "another tab" in settled(page).inner_text("#notice")
    assert cards(page, "#hand") == list(client.session.match.view.hand)
    assert len(cards(page, "#hand")) == 8


def test_a_phone_in_chinese_needs_two_taps_and_no_sideways_scrolling(serve, host, open_page):
    client = serve(host)
    page = open_page(client, **PHONE)
    deal(page)
    assert "輪到你" in page.inner_text("#ask")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    for cards_left in 8, 7:
        page.tap("#hand .card")
        assert len(cards(settled(page), "#hand")) == cards_left

    page.tap("#language")
    page.reload()
    assert settled(page).inner_text("#new-match") == "New match"
