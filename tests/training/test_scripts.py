"""The one-file learners. How well they learn is measured by the benchmark, not here."""

import functools
import importlib.util
import itertools
import signal
import sys
from pathlib import Path

import onnx
import pytest
import torch
from threadpoolctl import threadpool_limits

from koikoi_agents import duel, exact_exploitability, load
from koikoi_agents.wrappers import Sampling
from koikoi_training import RunWriter

SCRIPTS = Path(__file__).parents[2] / "training" / "scripts"


@pytest.fixture
def run_script(monkeypatch, tmp_path):
    def run(name, *flags):
        spec = importlib.util.spec_from_file_location(name, SCRIPTS / f"{name}.py")
        script = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(script)
        monkeypatch.setattr(sys, "argv", [spec.origin, "--out", str(tmp_path / "run"), *flags])
        script.main()
        return tmp_path / "run"

    return run


@pytest.fixture(params=["dmc", "mmd", "nfsp"])
def run(request, run_script):
    return functools.partial(run_script, request.param)


def test_rollouts_improve_the_agent_that_they_are_given(run_script, monkeypatch):
    readings = itertools.count(step=3)
    monkeypatch.setattr(RunWriter, "seconds", property(lambda _: next(readings)))
    folder = run_script("rollouts", "random", "--rules", "small", "--minutes", "1")
    assert duel(folder, "random", rules="small", deals=500, workers=1).points_ci95[0] > 0


@pytest.mark.parametrize("flags", ["greedy --temperature 0", "greedy --rules smal", "gredy"])
def test_a_mistake_with_rollouts_gets_one_line_and_no_folder(run_script, flags, capsys, tmp_path):
    with pytest.raises(SystemExit, match="2"):
        run_script("rollouts", *flags.split())
    assert len(capsys.readouterr().err.splitlines()) == 1
    assert not list(tmp_path.iterdir())


def test_a_script_learns_and_leaves_an_agent(run, monkeypatch, capsys, request):
    # A clock that moves on with each reading makes the run the same on any machine.
    readings = itertools.count()
    monkeypatch.setattr(RunWriter, "seconds", property(lambda _: next(readings)))
    fewer = ["--samples", "4096"] if "nfsp" in request.node.name else []
    folder = run("--rules", "tiny", "--minutes", "1", "--evaluations", "2", *fewer)
    learnt, at_random = (exact_exploitability(each, rules="tiny") for each in (folder, "random"))
    assert learnt.points < 0.7 * at_random.points
    assert isinstance(load(folder), Sampling) == ("dmc" not in request.node.name)
    out, err = capsys.readouterr()
    assert (out, err.count("against greedy; exploitability")) == ("", 2)


@pytest.mark.parametrize(("flags", "size"), [("", 1280), ("--observation standard", 533)])
def test_one_flag_chooses_the_observation(run, flags, size):
    folder = run("--minutes", "1e-6", "--rounds", "16", *flags.split())
    assert (
        onnx.load(folder / "model.onnx").graph.input[0].type.tensor_type.shape.dim[1].dim_value
        == size
    )


@pytest.mark.parametrize("flags", ["--minutes 0", "--minutes nan", "--seed -1", "--rules smal"])
def test_a_mistake_gets_one_line_and_no_folder(run, flags, capsys, tmp_path):
    with pytest.raises(SystemExit, match="2"):
        run(*flags.split())
    assert len(capsys.readouterr().err.splitlines()) == 1
    assert not list(tmp_path.iterdir())


def test_ctrl_c_saves_the_agent_and_prints_one_line(run, monkeypatch, capsys, tmp_path, request):
    threads = []

    def interrupt(*_, **__):
        threads.append(torch.get_num_threads())
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(RunWriter, "log", interrupt)
    with threadpool_limits(3), pytest.raises((SystemExit, KeyboardInterrupt), match="130"):
        run("--rules", "tiny", "--rounds", "16")
    assert threads == [1]  # More would wait for one another on a busy machine.
    assert len(capsys.readouterr().err.splitlines()) == 1
    with pytest.warns(UserWarning, match="unfinished"):
        assert isinstance(load(tmp_path / "run"), Sampling) == ("dmc" not in request.node.name)
