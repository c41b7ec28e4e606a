"""A stopped run carries on with the champion that it began with."""

import json
import shutil
import signal
from pathlib import Path

import pytest

import koikoi_agents
from koikoi_agents import load
from koikoi_agents.network.weights import Weights
from koikoi_env import Rules
from koikoi_training import exploit, train, train_seeds
from tiny_runs import TINY, after_iteration, tiny_run

SAMPLES = Path(__file__).parents[1] / "samples"
CHAMPION = {"opponent": "champion", "evaluate_against": "champion"}


@pytest.fixture
def loaded(monkeypatch):
    """The specs that training loads."""
    specs = []
    monkeypatch.setattr(koikoi_agents, "load", lambda spec: specs.append(spec) or load(spec))
    return specs


def date_to(run, release):
    status = json.loads((run / "run.json").read_text())
    (run / "run.json").write_text(json.dumps(status | {"koikoi": release}))


def stop(monkeypatch, start, *arguments, **options):
    with monkeypatch.context() as patch:
        after_iteration(patch, 1, lambda: signal.raise_signal(signal.SIGINT))
        with pytest.raises(KeyboardInterrupt):
            start(*arguments, **options)


@pytest.mark.parametrize(
    ("sample", "champion"),
    [("selfplay-v1", "champion-v1"), ("sb3-v1", "champion-v1"), ("selfplay-v2", "champion-v2")],
)
def test_a_run_of_an_early_release_however_often_it_stops(
    tmp_path, monkeypatch, caplog, loaded, sample, champion
):
    folder = shutil.copytree(SAMPLES / f"run-{sample}", tmp_path / "run")
    text = (folder / "config.toml").read_text().replace("steps = 16", "steps = 32")
    for name in '"self"', '"greedy"', '"random"':
        text = text.replace(name, '"champion"')
    (folder / "config.toml").write_text(text)
    stop(monkeypatch, train, out=folder, resume=True)
    run = train(out=folder, resume=True)
    assert set(loaded) == {champion}
    assert load(champion).weights(Rules.load()).sha256 in str(run.results["champion"].to_dict())
    assert caplog.text.count(f"carries on with {champion}") == 2


def test_the_same_call_resumes_it(tmp_path, monkeypatch, loaded):
    stop(monkeypatch, tiny_run, "selfplay", tmp_path, **CHAMPION)
    date_to(tmp_path, "0.2.0")
    loaded.clear()
    tiny_run("selfplay", tmp_path, resume=True, **CHAMPION)
    assert set(loaded) == {"champion-v2"}


def test_an_exploiter_is_measured_against_it(tmp_path, monkeypatch):
    stop(monkeypatch, exploit, "champion", tmp_path, init="", **TINY)
    date_to(tmp_path, "0.2.0")
    assert exploit(out=tmp_path, resume=True, deals=2).agent == "champion-v2"


def test_a_set_gains_runs_that_start_from_it(tmp_path):
    train_seeds("selfplay", tmp_path, seeds=1, init="champion", **TINY | {"steps": 256})
    date_to(tmp_path / "seed-0", "0.1.0")
    _, added = train_seeds(out=tmp_path, seeds=2, resume=True)
    assert len(Weights.load(added.folder).arrays["trunk_1_bias"]) == 256  # champion-v1's width
    assert json.loads((added.folder / "run.json").read_text())["koikoi"] == "0.1.0"
