import logging
import warnings

import pytest

from koikoi_app.cli import main
from record_games import SAMPLE, human_games, played


@pytest.fixture
def replay(capsys, monkeypatch):
    # The command sets these for its process: have them put back.
    monkeypatch.setattr(logging.getLogger("koikoi"), "handlers", [])
    monkeypatch.setattr(warnings, "formatwarning", warnings.formatwarning)
    return lambda *words: (main(["replay", *map(str, words)]), *capsys.readouterr())


def test_good_games_are_counted(replay):
    summary = f"{SAMPLE}: 3 games ok (1 finished, 1 unfinished, 1 forfeited), 4 rounds\n"
    assert replay(SAMPLE) == (0, summary, "")


def test_human_games_replay(replay):
    status, out, _ = replay(human_games())
    assert status == 0
    assert "201.json: 1 game ok (1 unfinished)" in out
    assert "151 games ok (150 finished, 1 unfinished)" in out


def test_a_bad_game_or_file_fails_the_command_but_the_rest_are_checked(replay, tmp_path):
    line = played(1).record().to_json()
    (tmp_path / "cut.jsonl").write_text(f"{line[:-40]}\n{line}\n")
    (tmp_path / "empty.jsonl").touch()
    status, out, err = replay(tmp_path, tmp_path / "absent.jsonl", SAMPLE)
    assert status == 2
    cut, empty, absent = err.splitlines()
    assert "cut.jsonl, line 1, round 1, move" in cut
    assert "empty.jsonl: it holds no games" in empty
    assert "absent.jsonl: cannot read" in absent
    assert "4 games ok" in out
    assert out.endswith("; 3 errors\n")


def test_a_game_is_shown_turn_by_turn_or_move_by_move(replay, tmp_path):
    game = played(1, rounds=2)
    game.save(tmp_path / "game.jsonl", ("\x1b[2Ja", "b"))
    _, out, _ = replay(tmp_path, "--show")
    assert out.count(" played ") == sum(len(round.view(0).turns) for round in game.history)
    assert f"Finished: \\x1b[2Ja [0] {game.scores[0]:+}, b [1] {game.scores[1]:+}." in out
    assert "\x1b" not in out
    _, out, _ = replay(tmp_path, "--table")
    assert out.count("Legal actions") == sum(len(round.actions) for round in game.history)


def test_one_game_can_be_chosen(replay):
    _, out, _ = replay(SAMPLE, "--game", 3)
    assert (out.count(", game "), out.count("Forfeited by")) == (1, 1)
    status, _, err = replay(SAMPLE, "--game", 4)
    assert (status, "there is no game 4, only 3" in err) == (2, True)


def test_a_saved_match_gives_its_score_by_round_and_in_all(replay, tmp_path):
    game = played(1, rounds=3)
    game.save(tmp_path / "game.jsonl", ("you", "champion"))
    rounds = ", ".join(f"{round.points[0]:+}".replace("+0", "0") for round in game.history)
    line = f"Score for you [0]: {game.scores[0]:+} in all; by round {rounds}\n"
    for words in [], ["--show"], ["--game", 1]:
        assert replay(tmp_path / "game.jsonl", *words)[1].count(line) == 1
    assert "unfinished\n" in replay(SAMPLE, "--game", 2)[1].partition("by round")[2]
