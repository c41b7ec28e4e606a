import sys
from pathlib import Path

import pytest

from koikoi_env import Game
from support import positions


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test works in a folder of its own, and leaves none of its modules behind."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    before = set(sys.modules)
    yield
    for name in set(sys.modules) - before:
        if tmp_path.name in str(getattr(sys.modules[name], "__dict__", {}).get("__spec__")):
            del sys.modules[name]


@pytest.fixture
def write():
    def write(files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text, "utf-8")

    return write


@pytest.fixture(scope="session")
def views():
    """The positions of a few rounds, with every phase among them."""
    games = (game for seed in range(2, 5) for game in positions(Game(seed=seed)))
    found = [game.view(game.player) for game in games if not game.over]
    assert {view.phase for view in found} == {"play", "pick", "decide"}
    return found
