"""install.py on imitated machines. No command is really run, and nothing is fetched."""

import importlib.util
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
spec = importlib.util.spec_from_file_location("install", ROOT / "install.py")
install = importlib.util.module_from_spec(spec)
spec.loader.exec_module(install)


class Machine:
    """Notes each command, and fails those for which `fails` says so."""

    def __init__(self, venv):
        self.venv, self.gpus, self.fails = venv, None, lambda line: False

    def run(self, command, **_):
        line = " ".join(command)
        self.commands.append(line)
        if command[0] == "nvidia-smi":
            if self.gpus is None:
                raise FileNotFoundError
            return subprocess.CompletedProcess(command, 0, self.gpus)
        if "-m venv" in line:
            (self.venv / "pyvenv.cfg").touch()
        elif not (self.venv / "pyvenv.cfg").exists():
            raise FileNotFoundError
        return subprocess.CompletedProcess(command, "version('torch')" in line or self.fails(line))

    def install(self, *words):
        self.commands = []
        return install.main([*words, "--venv", str(self.venv)])

    def ran(self, part):
        return sum(part in line for line in self.commands)


@pytest.fixture
def machine(tmp_path, monkeypatch):
    machine = Machine(tmp_path / "my venv")
    monkeypatch.setattr(install.platform, "system", lambda: "Linux")
    monkeypatch.setattr(install.platform, "machine", lambda: "x86_64")
    monkeypatch.setattr(install.subprocess, "run", machine.run)
    return machine


@pytest.mark.parametrize(
    ("gpus", "words", "cpu_build"),
    [
        (None, [], True),
        ("NVIDIA-SMI has failed\n", [], True),
        ("535.183.01, 8.6\n", [], True),
        ("580.65.06, 6.1\n", [], True),
        ("580.65.06, 6.1\n580.65.06, 8.9\n", [], False),
        ("580.65.06, 8.9\n", ["--torch", "cpu"], True),
        (None, ["--torch", "pypi"], False),
    ],
)
def test_cuda_is_fetched_only_where_it_can_be_used(machine, capsys, gpus, words, cpu_build):
    machine.gpus = gpus
    assert machine.install("train", *words) == 0
    assert machine.ran("+cpu") == cpu_build
    assert not machine.ran(install.CPU_INDEX)
    assert ("CPU build" if cpu_build else "several GB") in capsys.readouterr().err


@pytest.mark.parametrize("reachable", [True, False])
def test_torchs_own_index_is_tried_next_and_may_be_out_of_reach(machine, capsys, reachable):
    machine.fails = lambda line: "+cpu" in line and not (reachable and install.CPU_INDEX in line)
    assert machine.install("train") == 0
    assert machine.ran(install.CPU_INDEX) == machine.ran("--editable") == 1
    assert ("usual build" not in capsys.readouterr().err) == reachable


@pytest.mark.parametrize(("system", "extra"), [("Linux", "play"), ("Windows", "train")])
def test_torch_is_left_to_pip_where_there_is_no_choice(machine, monkeypatch, system, extra):
    monkeypatch.setattr(install.platform, "system", lambda: system)
    assert machine.install(extra) == 0
    assert not machine.ran("+cpu")
    assert ("Scripts" in machine.commands[-1]) == (system == "Windows")


@pytest.mark.parametrize("step", ["-m venv", "--editable"])
def test_a_failed_environment_is_replaced_and_a_good_one_kept(machine, step):
    machine.fails = lambda line: step in line
    assert machine.install() == 2
    (machine.venv / "half").touch()
    machine.fails = lambda line: False
    assert (machine.install(), machine.ran("-m venv")) == (0, 1)
    assert not (machine.venv / "half").exists()
    assert (machine.install("play"), machine.ran("-m venv")) == (0, 0)


@pytest.mark.parametrize("name", ["thesis", "unfinished", "pyvenv.cfg"])
def test_a_folder_that_the_user_chose_is_left_alone(machine, name):
    machine.venv.mkdir()
    (machine.venv / name).write_text("mine")
    machine.fails = lambda line: "version_info" in line
    assert machine.install() == 2
    assert (machine.venv / name).read_text() == "mine"


def test_the_checkouts_broken_environment_is_set_aside_whole(machine, tmp_path, monkeypatch):
    for name in "pyproject.toml", "constraints.txt":
        shutil.copy(ROOT / name, tmp_path)
    monkeypatch.setattr(install, "ROOT", tmp_path)
    machine.venv, machine.fails = tmp_path / ".venv", lambda line: "version_info" in line
    machine.venv.mkdir()
    for number in 1, 2:
        (machine.venv / "patched.py").write_text(str(number))
        assert (machine.install(), machine.ran("-m venv")) == (0, 1)
    kept = [path.read_text() for path in sorted(tmp_path.glob("*/patched.py"))]
    assert kept == ["1", "2"]


@pytest.mark.parametrize(
    ("version", "system", "cause"),
    [((3, 10), "Linux", "not 3.10"), ((3, 15), "Linux", "not 3.15"), ((3, 12), "Darwin", "Intel")],
)
def test_an_unsupported_machine_gets_one_line(machine, capsys, version, system, cause):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "version_info", version)
        patch.setattr(install.platform, "system", lambda: system)
        assert machine.install("train") == 2
    [line] = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not machine.commands


def test_the_limits_agree_with_pyproject(machine):
    oldest, newest = install.OLDEST_PYTHON[1], install.NEWEST_PYTHON[1]
    assert PROJECT["requires-python"] == f">=3.{oldest},<3.{newest + 1}"
    assert machine.install("dev", "--lowest") == 0
    pins = (machine.venv / "lowest.txt").read_text().split()
    for line in PROJECT["dependencies"]:
        assert line.partition(",")[0].replace(">=", "==") in pins
