"""Specs, and users' agents from files and modules."""

import copy
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from koikoi_agents import load
from koikoi_agents.identity import fingerprint
from koikoi_agents.specs import BUILT_IN, runs_code, runs_foreign_code, spec_of
from koikoi_env import Game, KoiKoiError, Rules
from support import random_weights

EXAMPLE = Path(__file__).parents[3] / "agents" / "example_agent.py"
SOURCE = """
from dataclasses import dataclass

@dataclass
class Memory:
    moves: int = 0

class Last:
    def __init__(self, seed, depth=1, label=""):
        self.seed, self.depth, self.label, self.memory = seed, depth, label, Memory()

    def act(self, view):
        self.memory.moves += 1
        return view.legal_actions()[-1]
"""


@pytest.fixture(autouse=True)
def mine(folder):
    Path("mine.py").write_text(SOURCE)


def first_view():
    return Game(seed=3, dealer=0).view(0)


@pytest.mark.parametrize(
    "spec",
    [
        "montecarlo:worlds=50",
        " Monte-Carlo : Worlds = 50 ",
        "MONTE_CARLO:worlds='50',",
        "montecarlo：worlds＝５０",
        "montecarlo,worlds=5e1",
    ],
)
def test_a_spec_reads_as_people_type_it(spec):
    assert load(spec).options.worlds == 50


def test_defaults_and_several_options():
    assert load("montecarlo").options.worlds == 200
    agent = load("montecarlo:stop=7,worlds=3")
    assert (agent._threshold, agent.agent.options.worlds) == (7, 3)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("gredy", "did you mean 'greedy'"),
        ("", "unknown agent"),
        ("montecarlo:world=3", "did you mean 'worlds'"),
        ("montecarlo:worlds=0", "worlds must be a whole number from 1 to"),
        ("montecarlo:200", "key=value"),
        ("montecarlo:worlds", "key=value"),
        ("montecarlo:worlds=1,fast", "key=value"),
        ("montecarlo:worlds=1,worlds=2", "given twice"),
        ("greedy:worlds=3", "unknown key 'worlds'"),
        ("greedy:stop=soon", "always, never or a whole number"),
        ("runs/none", "no such file or folder"),
        ("none.safetensors", "none.safetensors"),
        ("none.py:Agent", "cannot read none.py"),
        ("mine.py", "as in mine.py:Last"),
        ("mine.py:Lasts", "did you mean 'Last'"),
        ("mine.py:Memory", "has no act"),
        ("mine.py:Last:width=2", "unexpected keyword argument 'width'"),
        ("no_such_module:Agent", "cannot import no_such_module"),
        ("model.zip", "model.zip:allow_pickle=true"),
        pytest.param("x" * 5000, "not an agent spec", id="huge"),
        pytest.param("x" * 500, "unknown agent", id="long"),
        (None, "not a spec"),
        (len, "from_policy"),
        (dict, "pass an instance"),
    ],
)
def test_a_bad_spec_gets_one_line(spec, message):
    with pytest.raises(KoiKoiError, match=message) as caught:
        load(spec)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def broken(:", r"SyntaxError: .*line 1"),
        ("\nimport not_installed", r"ModuleNotFoundError: .*not_installed.* \(line 2\)"),
        ("raise RuntimeError('two\\nlines')", "RuntimeError: two lines"),
        ("raise SystemExit(3)", "SystemExit: 3"),
        ("", "has no class Agent"),
    ],
)
def test_a_broken_file_gets_one_line(source, message):
    Path("broken.py").write_text(source)
    with pytest.raises(KoiKoiError, match=message):
        load("broken.py:Agent")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_users_class_gets_its_seed_and_options(encoding):
    Path("mine.py").write_text(SOURCE, encoding, newline="\r\n")
    agent = load("mine.py:Last:depth=3,label=deep", seed=9)
    assert (agent.seed, agent.depth, agent.label) == (9, 3, "deep")
    assert agent.act(first_view()) == first_view().hand[-1]
    assert load(agent) is agent


def test_modules_and_files_import_their_neighbours():
    Path("lr=3").mkdir()
    Path("lr=3/koikoi_neighbour.py").write_text(SOURCE)
    Path("lr=3/agent.py").write_text("from koikoi_neighbour import Last")
    Path("koikoi_local.py").write_text(SOURCE)
    Path("lr=3").rename("lr=3,gamma=1")
    assert load("lr=3,gamma=1/agent.py:Last:depth=2").depth == 2
    assert load("koikoi_local:Last:depth=4").depth == 4


def test_a_files_agent_is_unpickled_by_a_fresh_process():
    agent = load("mine.py:Last:depth=5,stop=never")
    agent.act(first_view())
    script = (
        "import pickle, sys; agent = pickle.load(sys.stdin.buffer).agent;"
        "print(agent.depth, agent.memory, 'torch' in sys.modules)"
    )
    command = [sys.executable, "-c", script]
    output = subprocess.check_output(command, input=pickle.dumps(agent), cwd=EXAMPLE.parent)
    assert output.split() == [b"5", b"Memory(moves=1)", b"False"]
    assert copy.deepcopy(agent).agent.memory == agent.agent.memory


@pytest.mark.parametrize(
    "name", ["greedy", "Monte-Carlo", "cmd:ls", "os:getcwd", "run ", "a=1,b=2"]
)
def test_a_path_is_a_path_and_its_name_loads_it_again(name):
    with pytest.raises(KoiKoiError, match=r"no such file|unknown agent"):
        load(Path(name))
    weights = random_weights()
    weights.save(Path(name, "weights.safetensors"))
    for spec in Path(name), spec_of(Path(name)):
        assert fingerprint(load(spec).files(Rules.load())) == weights.sha256
    assert fingerprint(load("greedy").files(Rules.load())) is None


def test_a_path_may_end_in_a_class_and_options():
    assert load(Path("mine.py:Last:depth=2")).depth == 2


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        *[
            (spec, True)
            for spec in ("trap.py:A", "trap:A", " CMD：x", "cmd:'", "m.zip:allow_pickle=1")
        ],
        *[(spec, False) for spec in ("greedy:stop=3", "m.zip", ".", "none", Path("cmd:ls"))],
    ],
)
def test_whether_a_spec_runs_code_is_known_without_running_it(spec, expected):
    Path("trap.py").write_text("open('ran', 'w').close()")
    assert runs_code(spec) is expected
    assert not Path("ran").exists()


@pytest.mark.parametrize("target", ["run", "run/module.safetensors", "run:allow_code=false"])
def test_a_run_with_its_own_network_needs_consent(target, write):
    write({"run/module.safetensors": ""})
    with pytest.raises(KoiKoiError, match=r"if you trust it, write run.*:allow_code=true"):
        load(target)


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        *[(spec, True) for spec in ("run/a.py:A", "run.a:A", "run/m.zip:allow_pickle=true")],
        *[
            (spec, True)
            for spec in ("mine.py:Last:label=run/m.zip", "psutil:Popen:args=x", "cmd:x")
        ],
        *[(spec, False) for spec in ("mine.py:Last:depth=2", "mine:Last:depth=2", "run", "self")],
    ],
)
def test_code_that_may_have_come_with_a_folder_is_told_from_the_users_own(spec, expected, write):
    write({"run/a.py": "1/0", "run/m.zip": ""})
    assert runs_foreign_code(spec, Path("run")) is expected


@pytest.mark.parametrize("options", ["", ":allow_code=true", ":sample=true"])
def test_a_run_without_weights_is_called_that(options, write):
    write({"run/config.toml": "", "run/code/net.py": ""})
    with pytest.raises(KoiKoiError, match="the folder run holds no weights"):
        load(f"run{options}")


def test_a_function_of_the_standard_library_is_not_called():
    with pytest.raises(KoiKoiError, match="standard library"):
        load("os:mkdir:path=made")
    assert not Path("made").exists()


def test_the_example_plays_a_match():
    agent, game = load(f"{EXAMPLE}:BrightHunter"), Game("nintendo", seed=1)
    while not game.over:
        game.play(agent.act(game.view(game.player)))
    assert len(game.history) == 12


@pytest.mark.parametrize("typed", ["first_card", "First-Card", "firstcard"])
def test_a_new_built_in_agent_may_have_two_words(monkeypatch, typed):
    monkeypatch.setitem(BUILT_IN, "first_card", BUILT_IN["greedy"])
    assert type(load(typed)) is type(load("greedy"))
