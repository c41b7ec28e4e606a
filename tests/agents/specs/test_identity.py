"""What identifies an agent, file by file."""

import hashlib
import importlib
import sys
from pathlib import Path

import pytest

from koikoi_agents import duel, from_policy, identity, load
from koikoi_agents.arena.matches.entrants import enter
from koikoi_agents.identity import change_in_play, fingerprint, hashes_of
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
    def __init__(self, path=None, later=None, plugin=None, **others):
        self.weights = path and read(path)
        if plugin:
            __import__(plugin)

    def act(self, view):
        import tables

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
    "w.pt": "\0",
    "notes.txt": "",
    "model/part.bin": "",
}


@pytest.fixture(autouse=True)
def files(folder, write):
    write(FILES)


def changed_file(before, agent, rules, in_play=False):
    if in_play:
        return change_in_play(before, agent.files(rules))
    return enter(agent, rules).change_since(before)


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
        ("a/agent.py:A:plugin=plugin", "a/plugin.py", "plugin.py"),
        ("a.agent:A:path=w.pt", "w.pt", "w.pt"),
        ("a.agent:A:plugin=a.plugin", "a/plugin.py", "plugin.py"),
        (f"cmd:'{sys.executable}' a/agent.py", "a/agent.py", "a/agent.py"),
        (f"cmd:'{sys.executable}' a/agent.py", "a/deeper.py", "deeper.py"),
        (f"cmd:'{sys.executable}' a/agent.py --weights=w.pt", "w.pt", "w.pt"),
    ],
)
def test_a_changed_file_is_named(spec, file, name):
    first = load(spec)
    before, whole = hashes_of(first.files(RULES)), fingerprint(first.files(RULES))
    Path("a/unused.py").write_text("# edited")
    assert changed_file(before, load(spec), RULES) is None
    Path(file).write_text(FILES[file] + "\n# edited")
    assert changed_file(before, load(spec), RULES) == f"{name} has changed"
    assert fingerprint(load(spec).files(RULES)) != whole == fingerprint(first.files(RULES))


def test_a_bots_script_is_watched_in_play_and_its_output_is_not():
    spec = f"cmd:'{sys.executable}' -u a/agent.py notes.txt"
    before = hashes_of(load(spec).files(RULES))
    Path("notes.txt").write_text("a move")
    with pytest.warns(UserWarning, match="notes.txt is not as it was"):
        assert changed_file(before, load(spec), RULES, in_play=True) is None
    Path("a/agent.py").write_text("")
    assert changed_file(before, load(spec), RULES, in_play=True) == "a/agent.py has changed"


def test_weights_that_the_code_has_cached_are_read_again():
    before = hashes_of(load("a/agent.py:A:path=w.pt").files(RULES))
    Path("w.pt").write_text("\0\2")
    agent = load("a/agent.py:A:path=w.pt")
    assert agent.weights == "\0\2"
    assert changed_file(before, agent, RULES, in_play=True) == "w.pt has changed"


def test_a_checkpoint_that_goes_during_play_is_named():
    spec = "a/agent.py:A:later=model"
    before = hashes_of(load(spec).files(RULES))
    Path("model/part.bin").unlink()
    assert changed_file(before, load(spec), RULES, in_play=True) == "model/part.bin is gone"


@pytest.mark.parametrize(
    ("option", "file"), [("later=old.log", "old.log"), ("later=x", "x"), ("later=model", "model/x")]
)
def test_a_log_or_a_new_text_does_not_make_it_another(option, file):
    Path("old.log").touch()
    spec = f"a/agent.py:A:{option}"
    before = hashes_of(load(spec).files(RULES))
    Path(file).write_text("a move")
    assert changed_file(before, load(spec), RULES) is None


def test_a_text_that_changes_in_play_is_named_in_the_result(write):
    source = """
class A:
    def __init__(self, diary): self.diary = diary
    def act(self, view):
        with open(self.diary, "a") as file: file.write("a move")
        return view.legal_actions()[0]
"""
    write({"diarist.py": source})
    result = duel("diarist.py:A:diary=notes.txt", "random", deals=2, workers=1)
    assert any("notes.txt is not as it was" in warning for warning in result.warnings)


def test_a_program_that_cannot_be_opened_is_left_out(monkeypatch):
    def opened(path, *arguments, real=Path.open):
        if path == Path(sys.executable):  # as Windows answers for a program from its Store
            raise OSError(22, "Invalid argument")
        return real(path, *arguments)

    identity._read_once.cache_clear()
    monkeypatch.setattr(Path, "open", opened)
    assert list(hashes_of(load(f"cmd:'{sys.executable}' w.pt").files(RULES))) == ["w.pt"]


def test_a_huge_folder_is_left_out_with_a_warning(monkeypatch):
    monkeypatch.setattr(identity, "FOLDER_LIMIT", 2)
    with pytest.warns(UserWarning, match="a holds over 2 files"):
        agent = load("a/agent.py:A:later=a,slash=/")
    assert list(hashes_of(agent.files(RULES))) == ["agent.py", "deeper.py", "tables.py"]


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
    assert {spec: fingerprint(load(spec).files(RULES)) for spec in expected} == expected
