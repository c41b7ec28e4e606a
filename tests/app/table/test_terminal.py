import io
import sys

import pytest

from koikoi_app.cli import main
from koikoi_app.table.match import Waiting
from koikoi_app.table.record_folder import RecordFolder
from koikoi_env import CARDS, KoiKoiError, Rules
from koikoi_env.records import read_records
from table_page import choice, play_until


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
    (path,) = (tmp_path / "out").iterdir()
    (record,) = read_records(path)
    assert status == 0
    assert record.replay().history == match.game.history
    assert f"Saved {path}" in output.out


@pytest.mark.parametrize("ending", [[], ["QUIT"]])
def test_mistakes_are_explained_and_leaving_saves_nothing(play, tmp_path, ending):
    status, output = play(["99", "stop", "\udce6\udc9c", "yaku", *ending])
    assert status == 0
    assert output.out.count("the legal actions are") == 3
    assert "three brights" in output.out
    assert "left unfinished" in output.out
    assert not list((tmp_path / "out").iterdir())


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
    match, lines, save = maker.deal("greedy", Rules.load("tiny")), [], RecordFolder.save
    play_until(match, lambda m: m.waiting is Waiting.PERSON and lines.append(choice(m.view)))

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
