import shlex
from functools import partial

import pytest

import koikoi_agents
from koikoi_app.cli import main


@pytest.fixture
def koikoi(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder, and gives its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(shlex.split(line)), *capsys.readouterr())


@pytest.fixture(autouse=True)
def pictures(request, monkeypatch):
    """Drawing takes longer than a tiny run, so only a test that names this fixture draws."""
    if "pictures" not in request.function.__code__.co_varnames:
        monkeypatch.setattr("koikoi_training.runs.writer.learning_curve", lambda *_: b"")
        monkeypatch.setattr("koikoi_training.launch.seeds.curves_picture", lambda *_: b"")


@pytest.fixture(autouse=True)
def no_workers(monkeypatch):
    """Starting workers takes longer than an exploiter's duel in these tests."""
    monkeypatch.setattr(koikoi_agents, "duel", partial(koikoi_agents.duel, workers=1))
