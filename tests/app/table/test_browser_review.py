"""The review page: as a file of its own, and at the table."""

import json
from types import SimpleNamespace

import pytest

from koikoi_agents import load
from koikoi_agents.analysis.reasons import reasons
from koikoi_agents.analysis.verdicts import verdicts
from koikoi_app.cli import main
from koikoi_app.commands import review as command
from koikoi_env import STOP, Game, RecordWriter, Rules
from support import played_out
from table_page import CHINESE, PHONE, cards, deal, faces, is_over, match_where, press, words

NAME = "</script><img src=x onerror=boom()> {count}"
OPTIONS = "--agent", "heuristic", "--worlds", "100", "--workers", "1", "--player", NAME


def loaded(page):
    page.wait_for_selector("#summary article")
    return page


@pytest.fixture(scope="module")
def records():
    return [played_out(Game(seed=seed), seed).record(["other", NAME]) for seed in range(13)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, records):
    folder = tmp_path_factory.mktemp("review")
    with RecordWriter(folder / "games.jsonl") as writer:
        for record in records:
            writer.write(record)
        writer.write(Game(seed=0).record(["other", NAME]))
    assert main(["review", str(folder), *OPTIONS, "--html", str(folder / "page.html")]) == 0
    return folder


@pytest.fixture
def open_file(open_page, folder):
    file = SimpleNamespace(url=(folder / "page.html").as_uri())
    return lambda **options: open_page(file, ready=loaded, **options)


def test_the_page_shows_the_commands_figures_and_the_players_view(
    open_file, folder, records, capsys
):
    assert main(["review", str(folder), *OPTIONS, "--json"]) == 0
    player = json.loads(capsys.readouterr().out)["players"][NAME]
    page, worst = open_file(), player["worst_moves"][0]
    assert f"In all {player['loss_per_round']['value']:.2f} [" in words(page, "#summary")
    assert "the 12 games that lost most, of the 14" in words(page, "#summary")
    assert "the means leave out: 1." in words(page, "#summary")

    page.click("#summary button")
    game, _ = list(records[worst["index"]].steps())[worst["move"] - 1]
    view = game.view(1)
    assert f"lost {worst['loss']:.2f} ± {worst['error']:.2f}" in words(page, "#aside")
    assert (cards(page, "#hand"), faces(page, "#other-hand")) == (list(view.hand), [])
    assert sorted(cards(page, "#seat-0 .pile")) == list(view.piles[1])
    assert page.locator(".values tr").count() == len(view.legal_actions())
    assert words(page, "#seat-0 .name") == words(page, "#summary h2") == NAME
    page.check("#open-hand")
    assert faces(page, "#other-hand") == list(game.view(0).hand)


@pytest.mark.parametrize("options", [{}, PHONE | CHINESE])
def test_keys_reach_every_step_and_every_mistake(open_file, options):
    page = open_file(**options)
    mistakes, last = 0, int(page.get_attribute("#place", "max"))
    for place in range(last + 1):
        assert page.input_value("#place") == str(place)
        text = page.inner_text("body").replace(NAME, "")
        assert not any(slip in text for slip in ("undefined", "NaN", "false", "{", "review."))
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        page.keyboard.press("ArrowRight")
    while page.is_enabled("#last-mistake"):
        page.click("#last-mistake")
        mistakes += 1
    assert mistakes == page.locator("#graph circle").count() > 0
    for _ in range(mistakes):
        page.keyboard.press("m")
    assert page.eval_on_selector("#game", "e => e.selectedIndex") == 1


def test_an_existing_file_is_refused(folder, capsys):
    assert main(["review", str(folder), "--html", str(folder / "page.html")]) == 2
    assert "already exists" in capsys.readouterr().err


def test_a_file_that_appears_during_the_review_is_kept(folder, tmp_path, monkeypatch):
    path = tmp_path / "page.html"
    monkeypatch.setattr(command, "whole_page", lambda _: str(path.write_text("mine")))
    assert main(["review", str(folder), *OPTIONS, "--game", "1", "--html", str(path)]) == 2
    assert path.read_text() == "mine"


def test_a_page_that_cannot_be_written_is_refused_before_the_review(folder, capsys):
    assert main(["review", str(folder), *OPTIONS, "--html", f"{folder}/page.html/inner"]) == 2
    assert not capsys.readouterr().out


def test_a_reason_is_certain_where_the_answer_is_known(records):
    judge = load("heuristic")
    found = [verdict for record in records for verdict in verdicts(judge, record, worlds=100)]
    stop = next(v for v in found if v.action == STOP and v.view.seat == 1)
    (reason,), view = reasons(judge, [stop], 100), stop.view
    own, other = reason.prospects[STOP]
    made = dict.fromkeys(view.rules.score(view.piles[1]).yaku, 1)
    assert (own, other.paid, reason.values[STOP]) == ((1, view.stakes[1], made), 0, view.stakes[1])
    last_card = next(v for v in found if v.view.hand_sizes[1 - v.view.seat] == 1)
    (reason,) = reasons(judge, [last_card], 100)
    assert sum(reason.months.values()) == pytest.approx(1)
    possible = {card // 4 + 1 for card in last_card.view.unseen}
    assert {month for month, share in reason.months.items() if share} <= possible


def test_nothing_of_an_unfinished_match_is_reviewed(serve, maker, open_page):
    match = match_where(maker, Rules.load(rounds=2), lambda match: match.finished_round)
    client = serve(maker, match=match)
    assert open_page(client).is_hidden("#review")
    assert client.post("review", match=client.state()["match"]["id"])[0] == 400


def test_a_mistake_is_tried_again_while_the_next_match_goes_on(serve, make_maker, open_page):
    maker = make_maker(adviser="heuristic")

    def badly_played(match):
        found = is_over(match) and verdicts(load("heuristic"), match.record, [0])
        return found and any(verdict.loss.clear for verdict in found)

    match = match_where(maker, Rules.load(), badly_played)
    mistake = next(v for v in verdicts(load("heuristic"), match.record, [0]) if v.loss.clear)
    client = serve(maker, match=match)
    table = open_page(client)
    with table.context.expect_page() as opened:
        press(table, "#review")
    page = loaded(opened.value)
    deal(press(table, "#carry-on"))
    assert client.session.match is not match
    page.reload()

    loaded(page).keyboard.press("m" if mistake.move > 1 else "p")
    assert "Try again" in words(page, "#aside")
    assert page.locator(".advised, .values, .worth:not(:empty)").count() == 0
    page.click(f"[data-action='{mistake.preferred}']")
    assert "Well found" in words(page, "#aside")
    assert page.is_visible(".values")
