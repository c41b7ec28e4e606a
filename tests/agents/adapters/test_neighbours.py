"""Each agent gets its own neighbours, however it imports them."""

import importlib
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from koikoi_agents import duel, load
from koikoi_agents.adapters.python.user_code import class_from_file, source_files
from koikoi_agents.identity import file_hashes
from koikoi_env import KoiKoiError, Rules

SHARED = {
    "helper.py": "from config import WHO",
    "pack/__init__.py": "",
    "pack/deep.py": "from .inner import WHO",
    "bare/deep.py": "import config\nWHO = config.WHO",
}
# What stands at the top of the file, and an expression for `act` after any statements.
WAYS = {
    "at the top": ("import config", "config.WHO"),
    "inside act": ("", "import config; config.WHO"),
    "with a star": ("from config import *", "WHO"),
    "through another": ("", "import helper; helper.WHO"),
    "a package": ("import pack.deep", "pack.deep.WHO"),
    "under another name": ("", "import pack.deep as deep; deep.WHO"),
    "no __init__": ("", "from bare import deep; deep.WHO"),
    "relative": ("from . import config", "config.WHO"),
    "importlib": ("import importlib", "importlib.import_module('config').WHO"),
    "__import__": ("", "__import__('config').WHO"),
    "a pickle": ("import pickle", r"pickle.loads(b'cconfig\nWHO\n.')"),
    "a pickle of a package": ("import pickle", r"pickle.loads(b'cpack.inner\nWHO\n.')"),
    "its own folder on sys.path": (
        "import os, sys; sys.path.insert(0, os.path.dirname(__file__))",
        "import config; config.WHO",
    ),
    "another folder on sys.path": (
        "import os, sys; sys.path.append(os.path.dirname(__file__) + '/src')",
        "import far; far.WHO",
    ),
}


def two_agents(write, top, body):
    *statements, answer = body.split("; ")
    act = "; ".join([*statements, f"return {answer}"])
    for who in ("new", "old"):
        files = SHARED | dict.fromkeys(
            ["config.py", "pack/inner.py", "src/far.py"], f"WHO = {who!r}"
        )
        files["agent.py"] = f"{top}\nclass A:\n    def act(self, view):\n        {act}\n"
        write({f"{who}/{name}": text for name, text in files.items()})
    return load("new/agent.py:A"), load("old/agent.py:A")


@pytest.mark.parametrize("way", WAYS)
def test_two_agents_each_get_their_own(write, way):
    path = sys.path.copy()
    new, old = two_agents(write, *WAYS[way])
    assert [agent.act(None) for agent in (old, new, old, new)] == ["old", "new"] * 2
    assert sys.path == path
    if "pickle" not in way:
        assert file_hashes(new, Rules.load()) != file_hashes(old, Rules.load())


@pytest.mark.parametrize("way", ["inside act", "importlib"])
def test_the_callers_module_of_the_same_name_is_not_the_agents(write, way):
    write({"mine/config.py": "WHO = 'caller'"})
    sys.path.insert(0, "mine")
    importlib.invalidate_caches()
    config = importlib.import_module("config")
    assert [agent.act(None) for agent in two_agents(write, *WAYS[way])] == ["new", "old"]
    assert sys.modules["config"] is config


def test_a_caller_that_imports_the_very_file_shares_it(write):
    source = "import notes\nclass A:\n    def act(self, view): notes.SEEN.append(view)"
    write({"a/agent.py": source, "a/notes.py": "SEEN = []", "b/agent.py": source})
    sys.path.insert(0, str(Path("a").resolve()))
    notes = importlib.import_module("notes")
    load("a/agent.py:A").act("one")
    assert notes.SEEN == ["one"]


def test_a_caller_can_import_a_loaded_agents_neighbour(write):
    two_agents(write, *WAYS["at the top"])
    assert importlib.import_module("config").WHO == "old"


def test_a_stray_file_hides_no_library(write):
    source = (
        "import random, numpy\nclass A:\n    def act(self, view): return random.Random, numpy.pi"
    )
    write({"a/agent.py": source, "a/random.py": "1 / 0", "a/numpy.py": "1 / 0"})
    agent = load("a/agent.py:A")
    assert agent.act(None)[1] == pytest.approx(3.1416, abs=1e-4)
    assert list(file_hashes(agent, Rules.load())) == ["agent.py"]


def test_an_edit_reaches_new_agents_and_not_those_already_loaded(write):
    before, _ = two_agents(write, *WAYS["inside act"])
    write({"new/config.py": "WHO = 'now'"})
    assert (load("new/agent.py:A").act(None), before.act(None)) == ("now", "new")


def test_a_fresh_process_unpickles_each_with_its_own(write):
    agents = two_agents(write, *WAYS["through another"])
    for agent in agents:
        agent.act(None)
    script = (
        "import pickle, sys, pathlib; first, stale = pickle.load(sys.stdin.buffer)\n"
        "print(*[agent.act(None) for agent in pickle.loads(first)])\n"
        "pickle.loads(stale)"
    )
    write({"third/agent.py": Path("old/agent.py").read_text(), "third/helper.py": "WHO = 1"})
    stale = pickle.dumps(load("third/agent.py:A"))
    write({"third/helper.py": "WHO = 2"})
    given = pickle.dumps((pickle.dumps(agents), stale))
    done = subprocess.run([sys.executable, "-c", script], input=given, capture_output=True)
    assert done.stdout.split() == [b"new", b"old"]
    assert b"helper.py has changed since" in done.stderr


def test_a_duel_in_a_worker_tells_two_versions_apart(write):
    act = "    def act(self, view):\n        {}\n        return view.legal_actions()[END]\n"
    source = "class A:\n" + act.format("from config import END")
    write({"new/agent.py": source, "new/config.py": "END = 0"})
    write({"old/agent.py": source, "old/config.py": "END = -1"})
    write({"both.py": f"class A:\n{act.format('END = 0')}class B:\n{act.format('END = -1')}"})
    expected = duel("both.py:A", "both.py:B", deals=20, workers=1).points
    found = duel("new/agent.py:A", "old/agent.py:A", deals=20, workers=1, time_limit=60)
    assert found.points == expected != 0


def test_an_agents_own_processes_find_its_neighbours(write):
    source = """
import multiprocessing, helper
class A:
    def act(self, view):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            return pool.apply_async(helper.who).get(120)
"""
    write({"a/agent.py": source, "a/helper.py": "def who(): return 'a'"})
    assert load("a/agent.py:A").act(None) == "a"


def test_a_missing_name_is_reported_as_the_user_wrote_it(write):
    write({"agent.py": "from config import NOTHING", "config.py": ""})
    with pytest.raises(KoiKoiError, match="cannot import name 'NOTHING' from 'config'"):
        load("agent.py:A")


def test_any_class_comes_with_its_files(write):
    write(
        {"net.py": "from layers import WIDTH\nclass Net: width = WIDTH", "layers.py": "WIDTH = 3"}
    )
    kind = class_from_file(Path("net.py"), "Net")
    assert (kind.width, [file.name for file in source_files(kind)]) == (3, ["net.py", "layers.py"])
    with pytest.raises(KoiKoiError, match=r"unknown class 'Nets'.*Net"):
        class_from_file(Path("net.py"), "Nets")


def test_a_file_may_declare_its_encoding():
    source = "# coding: shift_jis\nclass A:\n    def act(self, view): return '花見'"
    Path("agent.py").write_text(source, "shift_jis")
    assert load("agent.py:A").act(None) == "花見"
