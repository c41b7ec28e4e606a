import io
import sys

import pytest

from koikoi_app.cli import main
from koikoi_app.table.match import Waiting
from koikoi_app.table.match_maker import MatchMaker
from koikoi_app.table.record_folder import RecordFolder
from koikoi_env import CARDS, KoiKoiError, Rules
from koikoi_env.display import scoring
from koikoi_env.records import read_records
from table_page import (
    PLAIN_HAND,
    WHOLE_MONTH,
    choice,
    is_deciding,
    lucky_match,
    match_where,
    play_until,
)


@pytest.fixture
def play(tmp_path, monkeypatch, capsys):
    def play(lines, *words):
        typed = "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape")
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed), "utf-8"))
        for module in "starlette", "uvicorn", "koikoi_app.table.server", "koikoi_app.table.session":
            monkeypatch.setitem(sys.modules, module, None)  # As if the extra were not installed.
        words = "greedy", "--terminal", "--seed", "0", "--out", str(tmp_path / "out"), *words
        return main(["play", *words]), capsys.readouterr()

    return play


@pytest.mark.parametrize(
    "spell", [str, lambda card: CARDS[card].code, lambda card: f" {str(CARDS[card]).upper()}\r"]
)
def test_a_typed_match_is_played_and_saved(play, maker, tmp_path, spell):
    rules = Rules.load(rounds=2)
    match, lines = maker.deal("greedy", rules), []
    while match.waiting is not Waiting.NOBODY:
        if match.waiting is Waiting.PERSON:
            action = match.view.legal_actions()[-1]
            lines.append("Koi-Koi" if action == 49 else spell(action))
            match.play(action)
        else:
            lines += [""] * (match.waiting is Waiting.NEXT_ROUND)
            match.advance()

    status, output = play(lines, "--set", "rounds=2")
    (path,) = (tmp_path / "out").glob("*.jsonl")
    (record,) = read_records(path)
    assert status == 0
    assert record.replay().history == match.game.history
    assert f"Saved {path}" in output.out


@pytest.mark.parametrize("ending", [[], ["QUIT"]])
def test_mistakes_are_explained_and_leaving_saves_no_record(play, tmp_path, ending):
    status, output = play(["99", "stop", "\udce6\udc9c", "yaku", *ending])
    assert status == 0
    assert output.out.count("the legal actions are") == 3
    assert "three brights" in output.out
    assert "left unfinished" in output.out
    assert not list((tmp_path / "out").glob("*.jsonl"))


def typed_match(maker, rules):
    """The first match of a series, played to its end, and the lines that play it."""
    match, lines = maker.deal("greedy", rules), []

    def note(match):
        if match.waiting in (Waiting.PERSON, Waiting.NEXT_ROUND):
            lines.append(choice(match.view) if match.waiting is Waiting.PERSON else "")

    play_until(match, note)
    return match, lines


def test_a_match_is_carried_on_by_a_command_that_agrees_with_it(play, maker, tmp_path):
    match, lines = typed_match(maker, Rules.load("medium", rounds=2))
    words = "--rules", "medium", "--set", "rounds=2"
    for number, line in enumerate(lines):
        assert ("Carrying on" in play([line], *words)[1].out) == (number > 0)
        if number == 1:
            _, other = play([], "--rules", "house")
            assert "Rules: house" in other.out
            assert "is unfinished" in other.err
    assert list(read_records(tmp_path / "out")) == [match.record]
    assert "Carrying on" not in play([], *words)[1].out


def test_new_discards_the_match(play):
    _, first = play([])
    _, second = play(["new"])
    _, third = play([])
    tables = [output.out.rpartition("Round 1 of 1")[2] for output in (first, second, third)]
    assert tables[0] != tables[1] == tables[2]


def test_the_choice_names_the_dealers_privilege(play, make_maker):
    rules = Rules.load("medium", points={"dealer_privilege": 6})
    seed = next(n for n in range(99) if 49 in typed_match(make_maker(seed=n), rules)[1])
    match, lines = typed_match(make_maker(seed=seed), rules)
    words = "--rules", "medium", "--set", "points.dealer_privilege=6", "--seed", str(seed)
    dealer = ("you", "your opponent")[match.view.dealer]
    assert f"the dealer's privilege pays {dealer} 6." in play(lines, *words)[1].out


def test_a_call_allows_for_the_rain_man_and_his_spoiling_is_told(play, monkeypatch):
    deal = MatchMaker.deal
    monkeypatch.setattr(MatchMaker, "deal", lambda self, _, rules: deal(self, "heuristic", rules))
    _, output = play([1, 3, 0, 49, 13, 20, 37, 18, 46], "--rules", "house", "--seed", "53598")
    assert "your opponent can stop for 3 or more" in output.out
    *during, result = output.out.partition("heuristic is paid 3 points")
    for part in during[0], result:
        assert "heuristic: 11.1 rain man has spoiled moon viewing." in part


def test_a_call_names_the_card_that_would_spoil_a_yaku(play, maker, monkeypatch):
    def at_risk(match):
        return is_deciding(match) and "moon_viewing" in scoring.spoilers(match.view, 0)

    match = match_where(maker, Rules.load("house"), at_risk)
    monkeypatch.setattr(MatchMaker, "deal", lambda *_: match)
    assert "Capturing 11.1 rain man would spoil moon viewing." in play([])[1].out


def test_a_lucky_hand_is_shown(play, monkeypatch):
    match = lucky_match(PLAIN_HAND, WHOLE_MONTH)
    monkeypatch.setattr(MatchMaker, "deal", lambda *_: match)
    cards = ", ".join(str(card) for card in CARDS[:4])
    assert f"greedy shows {cards}.\n" in play([])[1].out


@pytest.mark.parametrize("adviser", ["champion", "greedy"])
def test_the_hint_ranks_every_action_and_advises_the_first(play, adviser):
    _, output = play(["hint"], "--agent", adviser)
    advised, *ranking = (
        output.out.partition(f"{adviser} advises ")[2].partition("\n>")[0].splitlines()
    )
    values = [float(line.split()[0]) for line in ranking]
    assert advised.startswith(ranking[0].split(maxsplit=1)[1])
    assert len(values) == 8
    assert values == sorted(values, reverse=True)


@pytest.mark.parametrize("gives_up", [False, True])
def test_a_match_that_cannot_be_saved_is_not_lost(play, maker, tmp_path, monkeypatch, gives_up):
    (match, lines), save = typed_match(maker, Rules.load("tiny")), RecordFolder.save

    def save_elsewhere(folder, record):
        if folder.path.name == "out":
            raise KoiKoiError("the disk is full")
        return save(folder, record)

    monkeypatch.setattr(RecordFolder, "save", save_elsewhere)
    status, output = play(
        [*lines, "", "quit" if gives_up else tmp_path / "other"], "--rules", "tiny"
    )
    assert output.out.count("the disk is full") == 2
    if gives_up:
        assert (status, output.out.splitlines()[-1]) == (2, match.record.to_json())
    else:
        assert (status, list(read_records(tmp_path / "other"))) == (0, [match.record])


def test_an_unwritable_folder_is_refused_before_play(play, tmp_path):
    (tmp_path / "out").write_text("in the way")
    status, output = play([])
    assert (status, output.out) == (2, "")
    assert "cannot save records" in output.err
