import json
import runpy
from pathlib import Path

import pytest

from koikoi_agents import load
from koikoi_env import Game, chat_messages

EXAMPLE = Path(__file__).parents[2] / "examples" / "fine_tuning_data.py"


def test_it_writes_the_champions_choices_and_overwrites_nothing(tmp_path, monkeypatch):
    out = tmp_path / "moves.jsonl"
    monkeypatch.setattr("sys.argv", [EXAMPLE.name, str(out), "--games", "2"])
    runpy.run_path(EXAMPLE, run_name="__main__")
    with pytest.raises(SystemExit, match="2"):
        runpy.run_path(EXAMPLE, run_name="__main__")
    first, *others = (json.loads(line) for line in out.read_text().splitlines())
    game = Game(seed=0)
    view = game.view(game.player)
    answer = {"role": "assistant", "content": f"<answer>{load('champion').act(view)}</answer>"}
    assert first == {"prompt": chat_messages(view), "completion": [answer]}
    assert len(others) > 4


def test_openenvs_client_plays_a_round(capsys):
    pytest.importorskip("openenv")
    runpy.run_path(EXAMPLE.with_name("openenv_server.py"), run_name="__main__")
    assert "The round is over." in capsys.readouterr().out
