"""What every command owes a user who makes a mistake."""

import io
import json
import sys

import pytest

from koikoi_app.cli import main
from koikoi_env import Game
from support import played_out


@pytest.mark.parametrize(
    "command",
    [
        "play mine.py:Agent --terminal --seed 1 --out .",
        "review game.jsonl --agreement --agent mine.py:Agent",
    ],
)
@pytest.mark.parametrize(
    ("move", "cause"),
    [
        ("return 1 / 0", "raised ZeroDivisionError (mine.py, line 2): division by zero"),
        ("raise SystemExit(0)", "raised SystemExit (mine.py, line 2)"),
        ("return 99", "moved illegally: action 99"),
    ],
)
def test_an_agent_that_fails_is_named(tmp_path, monkeypatch, capsys, command, move, cause):
    monkeypatch.chdir(tmp_path)
    every_action = "".join(f"{action}\n" for action in range(48))
    monkeypatch.setattr(sys, "stdin", io.StringIO(every_action * 2))
    (tmp_path / "mine.py").write_text(f"class Agent:\n    def act(self, view): {move}\n")
    played_out(Game("standard", seed=0)).save("game.jsonl")
    assert main(command.split()) == 2
    assert f"error: mine.py:Agent {cause}" in capsys.readouterr().err.splitlines()[-1]


def test_set_stands_for_any_flag_and_for_any_rule(capsys):
    outputs = []
    for words in (
        "--deals 6 --json --workers 1 --rules house --set rounds=2",
        "--set deals=6 --set json=yes --set workers=1 --set rules=house --set rules.rounds=2 "
        "--set correct-luck=false",
    ):
        assert main(["duel", "greedy", "random", *words.split()]) == 0
        outputs.append(json.loads(capsys.readouterr().out))
    assert outputs[0]["points"] == outputs[1]["points"]
    assert outputs[0]["settings"] == outputs[1]["settings"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("duel greedy random --deals 6 --set deals=8", "deals is given twice"),
        ("duel greedy random --seed 0 --set seed=3", "seed is given twice"),
        ("duel greedy random --set json=maybe", "json must be true or false"),
        ("benchmark greedy --set suit=small-v1", "did you mean 'suite'"),
        ("replay games.jsonl --set rounds=2", "unknown option 'rounds'"),
    ],
)
def test_a_mistake_in_set_is_named(capsys, command, cause):
    assert main(command.split()) == 2
    assert cause in capsys.readouterr().err
