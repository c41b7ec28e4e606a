"""No figure passes off a run that was stopped as one that ended."""

import shutil
import signal
from contextlib import suppress
from pathlib import Path

import pytest
import torch

from koikoi_agents import benchmark, duel, exact_exploitability, load
from koikoi_agents.run_sets import is_unfinished
from koikoi_env import OBSERVATION_LAYOUT, KoiKoiError
from koikoi_training import RunWriter, train
from koikoi_training.runs.read_curves import curves_picture
from tiny_runs import after_iteration, tiny_run

SAMPLES = Path(__file__).parents[1] / "samples"
SIZE = max(part.stop for part in OBSERVATION_LAYOUT.values())
SUITE = {"rules": "standard", "seed": 1, "opponents": [{"spec": "random", "deals": 4}]}


def ours(folder, finished, monkeypatch):
    after_iteration(monkeypatch, 1, lambda: finished or signal.raise_signal(signal.SIGINT))
    with suppress(KeyboardInterrupt):
        tiny_run("selfplay", folder, steps=512)


def own_loop(folder, finished, _):
    with suppress(ZeroDivisionError), RunWriter(folder) as run:
        run.evaluate(0, "random", deals=2)
        run.save(torch.nn.Linear(SIZE, 50))
        run.log(1, loss=1 / finished)


def released(length):
    def make(folder, finished, _):
        config = shutil.copytree(SAMPLES / "run-selfplay-v1", Path(folder)) / "config.toml"
        text = config.read_text().replace("steps = 16\n", "").replace("minutes = 5.0\n", "")
        config.write_text(text + length[finished])

    return make


KINDS = pytest.mark.parametrize(
    "make",
    [
        ours,
        own_loop,
        released(["minutes = 0.01\nsteps = 24", "minutes = 5\nsteps = 16"]),
        released(["minutes = 0.02\nsteps = 0", "minutes = 0.01\nsteps = 0"]),
    ],
)


def entry(agents):
    return benchmark(agents, suite=SUITE, workers=1).entries[0]


@KINDS
def test_an_unfinished_run_is_refused_in_a_folder_and_named_elsewhere(koikoi, monkeypatch, make):
    make("runs/whole", True, monkeypatch)
    make("runs/killed", False, monkeypatch)
    with pytest.raises(KoiKoiError, match="killed is an unfinished run"):
        entry("runs")
    (file,) = (str(f) for f in Path("runs/killed").iterdir() if f.stem in ("weights", "model"))
    for agents in ("runs/killed", file, {"listed": ["runs/whole", "runs/killed"]}):
        (warning,) = (each for each in entry(agents).warnings if "unfinished" in each)
        assert "killed" in warning

    monkeypatch.setattr("koikoi_training.runs.read_curves.compared_curves", lambda series: series)
    assert curves_picture(["runs"])[0].label(2) == "runs (2 runs, 1 unfinished)"
    assert curves_picture(["runs/killed"])[0].label(1) == "runs/killed (unfinished)"

    shutil.rmtree("runs/killed")
    assert not any("finished" in warning for warning in entry("runs").warnings)


def test_whatever_loads_an_unfinished_run_says_so(koikoi):
    for folder, finished in ("whole", True), ("killed", False):
        own_loop(folder, finished, None)
    with pytest.warns(UserWarning, match="killed is from an unfinished run"):
        load("killed:sample=true")
    for result in (
        duel("killed", "whole", deals=2, workers=1),
        exact_exploitability("killed", rules="tiny"),
    ):
        (warning,) = (each for each in result.warnings if "unfinished" in each)
        assert warning.startswith("killed ")


def test_a_run_that_failed_before_saving_is_not_left_out_of_the_mean(koikoi):
    own_loop("runs/whole", True, None)
    with suppress(ZeroDivisionError), RunWriter("runs/diverged"):
        raise ZeroDivisionError
    with pytest.raises(KoiKoiError, match="diverged is an unfinished run"):
        entry("runs")


def test_resuming_finishes_a_run(tmp_path, monkeypatch):
    ours(tmp_path, False, monkeypatch)
    assert is_unfinished(tmp_path)
    train(out=tmp_path, resume=True, progress=False)
    assert not is_unfinished(tmp_path)


def test_another_programs_files_of_the_same_name_cost_no_score(koikoi):
    own_loop("run", True, None)
    Path("run/run.json").write_text('{"status": "COMPLETED"}')
    found = entry("run")
    assert found.score is not None
    assert any("may be from a run that has not finished" in each for each in found.warnings)
