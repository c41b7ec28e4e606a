"""What identifies an agent, file by file."""

import hashlib
import importlib
import sys
from pathlib import Path

import pytest

from koikoi_agents import from_policy, load
from koikoi_agents.adapters import file_hashes as hashing
from koikoi_agents.identity import changed_file, file_hashes, fingerprint
from koikoi_env import Rules
from support import random_weights

RULES = Rules.load()
AGENT = """
from functools import cache
from pathlib import Path

@cache
def read(path):
    return Path(path).read_text()

class A:
    def __init__(self, path=None, later=None, diary=None, **others):
        self.weights = path and read(path)
        if diary:
            open(diary, "a").close()

    def act(self, view):
        import tables

    def load(self, path="default.npy"):
        self.net.save("trace.npy")

class Slotted:
    __slots__ = ()

    def __init__(self, path): ...

    def act(self, view): ...
"""
FILES = {
    "a/agent.py": AGENT,
    "a/tables.py": "import deeper",
    "a/deeper.py": "",
    "a/unused.py": "",
    "a/plugin.py": "",
    "a/beside.txt": "",
    "w.pt": "1",
    "notes.txt": "",
    "a/default.npy": "",
    "trace.npy": "",
    "ppo.zip": "",
    "model/part.bin": "",
}


@pytest.fixture(autouse=True)
def files(folder, write):
    write(FILES)


def sha256(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


@pytest.mark.parametrize(
    ("spec", "file", "name"),
    [
        ("a/agent.py:A", "a/agent.py", "agent.py"),
        ("a/agent.py:A", "a/deeper.py", "deeper.py"),
        ("a/agent.py:A:path=w.pt", "w.pt", "w.pt"),
        ("a/agent.py:A:path=w.pt,stop=7", "w.pt", "w.pt"),
        ("a/agent.py:Slotted:path=w.pt", "w.pt", "w.pt"),
        ("a/agent.py:A:later=notes.txt", "notes.txt", "notes.txt"),
        ("a/agent.py:A:later=beside.txt", "a/beside.txt", "beside.txt"),
        ("a/agent.py:A:later=model", "model/part.bin", "model/part.bin"),
        ("a/agent.py:A:later=plugin", "a/plugin.py", "plugin.py"),
        ("a/agent.py:A:later='notes.txt, w.pt'", "w.pt", "w.pt"),
        ("a/agent.py:A:later=model/*.bin", "model/part.bin", str(Path("model/part.bin"))),
        ("a/agent.py:A:later=ppo", "ppo.zip", "ppo.zip"),
        ("a/agent.py:A", "a/default.npy", "default.npy"),
        (f"cmd:'{sys.executable}' a/agent.py", "a/default.npy", "default.npy"),
        ("a.agent:A:path=w.pt", "w.pt", "w.pt"),
        ("a.agent:A", "a/tables.py", "tables.py"),
        (f"cmd:'{sys.executable}' a/agent.py", "a/agent.py", "a/agent.py"),
        (f"cmd:'{sys.executable}' a/agent.py", "a/deeper.py", "deeper.py"),
        (f"cmd:'{sys.executable}' a/agent.py --weights=w.pt", "w.pt", "w.pt"),
    ],
)
def test_a_changed_file_is_named(spec, file, name):
    first = load(spec)
    before, whole = file_hashes(first, RULES), fingerprint(first, RULES)
    Path("a/unused.py").write_text("# edited")
    assert changed_file(before, load(spec), RULES) is None
    Path(file).write_text(FILES[file] + "\n# edited")
    assert changed_file(before, load(spec), RULES) == f"{name} has changed"
    assert fingerprint(load(spec), RULES) != whole == fingerprint(first, RULES)


def test_a_bots_script_is_watched_in_play_and_its_output_is_not():
    spec = f"cmd:'{sys.executable}' -u a/agent.py notes.txt"
    before = file_hashes(load(spec), RULES)
    Path("notes.txt").write_text("a move")
    assert changed_file(before, load(spec), RULES, in_play=True) is None
    Path("a/agent.py").write_text("")
    assert changed_file(before, load(spec), RULES, in_play=True) == "a/agent.py has changed"


def test_weights_that_the_code_has_cached_are_read_again():
    before = file_hashes(load("a/agent.py:A:path=w.pt"), RULES)
    Path("w.pt").write_text("2")
    agent = load("a/agent.py:A:path=w.pt")
    assert agent.weights == "2"
    assert changed_file(before, agent, RULES, in_play=True) == "w.pt has changed"


def test_weights_that_a_file_reads_as_it_is_run_are_read_again():
    Path("eager.py").write_text(
        "import pathlib\nclass A:\n    w = pathlib.Path('w.pt').read_text()\n    act = print"
    )
    assert load("eager.py:A").w == "1"
    Path("w.pt").write_text("2")
    assert load("eager.py:A").w == "2"


def test_a_checkpoint_that_comes_or_goes_is_named():
    spec = "a/agent.py:A:later=model"
    before = file_hashes(load(spec), RULES)
    Path("model/newest.pt").touch()
    assert changed_file(before, load(spec), RULES) == "model/newest.pt is new"
    Path("model/part.bin").unlink()
    assert changed_file(before, load(spec), RULES) == "model/part.bin is gone"


@pytest.mark.parametrize(
    ("option", "file", "in_play"),
    [
        ("diary=notes.txt", "notes.txt", False),
        ("log_file=notes.txt", "notes.txt", False),
        ("later=new.txt", "new.txt", False),
        ("later=1", "trace.npy", False),
        ("later=1", "a/default.npy", True),
        ("later=model", "model/new.txt", False),
        ("later=notes.txt", "notes.txt", True),
    ],
)
def test_what_an_agent_writes_does_not_make_it_another(option, file, in_play):
    spec = f"a/agent.py:A:{option}"
    before = file_hashes(load(spec), RULES)
    Path(file).write_text("a move")
    assert changed_file(before, load(spec), RULES, in_play) is None


def test_a_huge_folder_is_left_out_with_a_warning(monkeypatch):
    monkeypatch.setattr(hashing, "FOLDER_LIMIT", 2)
    with pytest.warns(UserWarning, match="a holds over 2 files"):
        agent = load("a/agent.py:A:later=a,slash=/")
    assert list(file_hashes(agent, RULES)) == ["agent.py", "deeper.py", "tables.py", "default.npy"]


def test_simple_agents_have_the_fingerprints_that_results_hold():
    Path("one.py").write_text("import numpy\nclass A:\n    def act(self, view): ...")
    weights = random_weights()
    weights.save("run/weights.safetensors")
    sys.path.append(str(Path.cwd()))
    expected = {
        "one.py:A:stop=always": sha256("one.py"),
        "one:A": sha256("one.py"),
        importlib.import_module("one").A(): sha256("one.py"),
        "run": weights.sha256,
        "run:stop=3,sample=true": weights.sha256,
        "greedy:stop=3": None,
        from_policy(lambda observation, mask: 0): None,
    }
    assert {spec: fingerprint(load(spec), RULES) for spec in expected} == expected


def test_an_agent_may_report_its_own_weights():
    agent = load("a/agent.py:A")
    before = fingerprint(agent, RULES)
    agent.weights_sha256 = lambda rules: rules.name
    assert file_hashes(agent, RULES)["the weights file"] == "standard"
    assert fingerprint(agent, RULES) != before
