"""The report in headless Chromium."""

import shutil

import pytest

from koikoi_agents import tournament

playwright = pytest.importorskip("playwright.sync_api", reason="browser tests need playwright")

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--no-first-run"]
CUT_OFF = """[...document.querySelectorAll("body *")]
    .filter(each => each.checkVisibility() && each.getBoundingClientRect().right > innerWidth)
    .map(each => each.textContent)"""


def test_the_heading_tells_changed_rules_in_words(tmp_path):
    rules = {"base": "small", "pay_held_yaku": True, "points": {"curtain_and_moon": 5}}
    tournament(["greedy", "random"], rules=rules, deals=2, workers=1, out=tmp_path)
    heading = (tmp_path / "report.html").read_text("utf-8").split("</h1>")[1].split("</ul>")[0]
    assert "small rules with changes" in heading
    assert "“curtain and moon”: 5 points" in heading
    assert "_" not in heading


def test_a_rating_is_what_the_report_says_it_is(tmp_path):
    result = tournament(["random", "greedy", "heuristic"], deals=20, workers=1, out=tmp_path)
    said = "mean of the points that an agent wins in a match from each entrant, with 0 against"
    assert said in (tmp_path / "report.html").read_text("utf-8")
    duels = result.to_dict()["pairings"]
    for row in result.standings:
        won = sum(d["points"] * ((d["a"] == row.name) - (d["b"] == row.name)) for d in duels)
        assert row.rating.value == pytest.approx(won / 3)


def test_nothing_is_cut_off_in_a_window_of_any_width(tmp_path):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("browser tests need chromium on PATH")
    names = ["花札の名人", "runs/" + "long_" * 20, *"abcde"]
    agents = {name: f"greedy:stop={stop}" for stop, name in enumerate(names)}
    tournament(agents, deals=2, chunk=2, workers=1, out=tmp_path)
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium, args=OFFLINE).new_page(offline=True)
        page.set_content((tmp_path / "report.html").read_text("utf-8"), timeout=120_000)
        for width in (320, 600, 810, 1120):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate(CUT_OFF) == []
