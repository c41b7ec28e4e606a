import io
import sys

import pytest

from koikoi_app.cli import main
from koikoi_app.table.match import Waiting
from koikoi_app.table.match_maker import MatchMaker
from koikoi_env import CARDS, Rules
from koikoi_env.records import read_records


@pytest.fixture
def play(tmp_path, monkeypatch, capsys):
    def play(lines, *words):
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        for module in "starlette", "uvicorn", "koikoi_app.table.server", "koikoi_app.table.session":
            monkeypatch.setitem(sys.modules, module, None)  # As if the extra were not installed.
        words = "greedy", "--terminal", "--seed", "0", "--out", str(tmp_path / "out"), *words
        return main(["play", *words]), capsys.readouterr()

    return play


@pytest.mark.parametrize(
    "spell", [str, lambda card: CARDS[card].code, lambda card: f" {str(CARDS[card]).upper()}\r"]
)
def test_a_typed_match_is_played_and_saved(play, tmp_path, spell):
    rules = Rules.load(rounds=2)
    match, lines = MatchMaker("greedy", rules, tmp_path, seed=0).deal("greedy", rules), []
    while match.waiting is not Waiting.NOBODY:
        if match.waiting is Waiting.PERSON:
            action = match.view.legal_actions()[-1]
            lines.append("Koi-Koi" if action == 49 else spell(action))
            match.play(action)
        else:
            lines += [""] * (match.waiting is Waiting.NEXT_ROUND)
            match.advance()

    status, output = play(lines, "--set", "rounds=2")
    (path,) = (tmp_path / "out").iterdir()
    (record,) = read_records(path)
    assert status == 0
    assert record.replay().history == match.game.history
    assert f"Saved {path}" in output.out


@pytest.mark.parametrize("ending", [[], ["QUIT"]])
def test_mistakes_are_explained_and_leaving_saves_nothing(play, tmp_path, ending):
    status, output = play(["99", "stop", "yaku", *ending])
    assert status == 0
    assert output.out.count("is not one of your actions") == 2
    assert "three brights" in output.out
    assert "left unfinished" in output.out
    assert not list((tmp_path / "out").iterdir())


def test_the_hint_ranks_every_action(play):
    _, output = play(["hint"])
    ranking = output.out.partition("expects from here:\n")[2].partition("\n>")[0]
    values = [float(line.split()[0]) for line in ranking.splitlines()]
    assert len(values) == 8
    assert values == sorted(values, reverse=True)


def test_an_unwritable_folder_is_refused_before_play(play, tmp_path):
    (tmp_path / "out").write_text("in the way")
    status, output = play([])
    assert (status, output.out) == (2, "")
    assert "cannot save records" in output.err
