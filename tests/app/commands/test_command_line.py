"""What every command owes a user who makes a mistake."""

import io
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
