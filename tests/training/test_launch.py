"""`train` as a program calls it: a mapping, a callback, and imitation alone."""

import signal
from collections import UserDict, UserList

import pytest

from koikoi_agents import duel
from koikoi_agents.network.weights import Weights
from koikoi_agents.run_sets import is_unfinished
from koikoi_env import KoiKoiError, Rules
from koikoi_training import train
from koikoi_training.launch.configs import load_config
from koikoi_training.runs.checkpoints import Checkpoint
from tiny_runs import TINY, after_iteration, metrics, tiny_run


def test_a_mapping_reads_as_a_file_does():
    rules = UserDict({"base": "house", "rounds": 2})  # Hydra's are no dicts or lists either.
    table = {"Base": "sb3", "rules": rules, "evaluate_against": UserList(["greedy"]), "version": 1}
    expected = load_config("sb3", rules=Rules.load("house", rounds=2), evaluate_against="greedy")
    assert load_config(UserDict(table)) == load_config(expected.to_dict()) == expected
    assert table["Base"] == "sb3"
    with pytest.raises(KoiKoiError, match="base ="):
        train({"minutes": 1})
    with pytest.raises(KoiKoiError, match="did you mean 'width'"):
        train({"base": "sb3", "widht": 16})


def test_a_callback_sees_every_evaluation(tmp_path):
    seen, config = [], {"base": "selfplay", **TINY, "evaluations": 2, "rules": "tiny"}
    run = train(config, tmp_path, callback=lambda each: seen.append(each) or 7, progress=False)
    rows = [row for row in metrics(tmp_path) if "against" in row]
    assert [row["steps"] for row in rows] == [each.steps for each in seen] == [0, 512, 1024]
    assert [row["points"] for row in rows] == [each.results["random"].points for each in seen]
    assert run.exploitability == seen[-1].exploitability > 0


@pytest.mark.parametrize("steps", [0, 512])
def test_a_callback_ends_the_run_with_the_weights_that_it_saw(tmp_path, steps):
    seen = []
    run = tiny_run(
        "selfplay", tmp_path, evaluations=4, callback=lambda e: seen.append(e) or e.steps == steps
    )
    assert run.steps == seen[-1].steps == Checkpoint.load(tmp_path).progress.steps == steps
    assert Weights.load(tmp_path).sha256 in str(run.results["random"].to_dict())
    assert not is_unfinished(tmp_path)


def test_a_callback_that_raises_is_heard_by_the_caller(tmp_path):
    with pytest.raises(ZeroDivisionError):
        tiny_run("selfplay", tmp_path, callback=lambda evaluation: 0 / (1024 - evaluation.steps))
    assert is_unfinished(tmp_path)
    with pytest.raises(KoiKoiError, match="callback must be a function"):
        tiny_run("selfplay", tmp_path / "other", callback="print")


def test_imitation_alone_is_a_run_that_learns_and_resumes(tmp_path, monkeypatch):
    games = tmp_path / "games.jsonl"
    duel("greedy", "greedy", deals=150, record=games, workers=1)
    config = {key: TINY[key] for key in ("threads", "device", "evaluations", "evaluate_against")}
    config |= {"base": "imitation", "imitate": games, "imitation_epochs": 3, "width": 32}
    config |= {"evaluation_deals": 60, "learning_rate": 0.01, "steps": 10**9}
    whole = train(config, tmp_path / "whole", progress=False)
    assert whole.results["random"].points_ci95[0] > 0
    first, _, last = (row for row in metrics(whole.folder) if "agreement" in row)
    assert whole.steps == last["steps"] == 3 * first["steps"]
    assert first["agreement"] < last["agreement"]
    assert Weights.load(whole.folder).critic_sees_hands is False

    after_iteration(monkeypatch, 1, lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        train(config, tmp_path / "stopped", progress=False)
    stopped = train(out=tmp_path / "stopped", resume=True, progress=False)
    assert Weights.load(stopped.folder).sha256 == Weights.load(whole.folder).sha256


def test_inside_a_callback_the_folder_is_the_run_that_was_evaluated(tmp_path):
    def copy(seen):
        assert Weights.load(tmp_path).sha256 in str(seen.results["random"].to_dict())
        copies.append(Checkpoint.load(tmp_path).progress.steps)

    copies = []
    tiny_run("selfplay", tmp_path, evaluations=4, callback=copy)
    assert copies == [0, 256, 512, 768, 1024]
