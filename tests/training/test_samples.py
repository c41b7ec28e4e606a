import json
import shutil
from pathlib import Path

import pytest

from koikoi_agents import collect, duel, exact_exploitability, load
from koikoi_agents.network.weights import Weights
from koikoi_agents.run_sets import RunSet, RunStatus, read_metrics
from koikoi_env import Rules
from koikoi_training import train, train_seeds
from koikoi_training.launch.configs import load_config
from koikoi_training.own_network.stored import StoredModule
from tiny_runs import tiny_run

SAMPLES = Path(__file__).parent.parent / "samples"


@pytest.mark.parametrize("sample", ["selfplay-v1", "sb3-v1", "selfplay-v2"])
def test_a_stored_run_opens_whole_and_trains_on(tmp_path, sample, caplog):
    folder = shutil.copytree(SAMPLES / f"run-{sample}", tmp_path / "run")
    stored, metrics = Weights.load(folder), (folder / "metrics.jsonl").read_text().splitlines()
    config = folder / "config.toml"
    config.write_text(config.read_text().replace("steps = 16", "steps = 24"))

    assert train(out=folder, resume=True, progress=False).steps == 24
    assert Weights.load(folder).sha256 != stored.sha256
    assert ("carries on with today's learner" in caplog.text) == (sample == "selfplay-v1")
    kept = (folder / "metrics.jsonl").read_text().splitlines()[: len(metrics)]
    assert list(map(json.loads, kept)) == list(map(json.loads, metrics))


def test_a_whole_config_of_the_first_release_still_means_plain_ppo():
    config = load_config(SAMPLES / "run-selfplay-v1" / "config.toml")
    assert (config.draws, config.entropy_kept, config.kl_weight) == (1, 0, 0)


def test_a_version_1_set_of_a_users_own_network_opens_plays_and_gains_a_run(tmp_path):
    folder = shutil.copytree(SAMPLES / "set-own-network-v1", tmp_path / "set")
    (run,) = RunSet.read(folder).finished_runs()
    stored = StoredModule.load(run).sha256()
    assert duel(f"{run}:allow_code=true", "random", deals=2, workers=1).deals == 2

    train_seeds(out=folder, seeds=2, resume=True, allow_code=True, progress=False)
    first, second = map(StoredModule.load, RunSet.read(folder).finished_runs())
    assert first.sha256() == stored != second.sha256()
    assert second.blueprint.code.value_scale == 6


def test_a_module_that_gave_its_values_over_reward_scale_keeps_that_meaning(tmp_path):
    old = shutil.copytree(SAMPLES / "set-own-network-v1" / "seed-0", tmp_path / "old")
    new = tiny_run("selfplay", tmp_path / "new", network=f"{old}/code/net.py:Net", init=old).folder
    views = collect("random", matches=2, seed=0).views
    for run in old, new:
        weights = StoredModule.load(run).tensors
        raw = (
            views.observe()[0][:, :48] @ weights["weight"][50].numpy() + weights["bias"][50].item()
        )
        assert load(f"{run}:allow_code=true").value(views) == pytest.approx(6 * raw, abs=1e-4)


def test_a_version_3_module_reads_the_list_of_moves(tmp_path):
    folder = shutil.copytree(SAMPLES / "module-v3", tmp_path / "module")
    assert StoredModule.load(folder).blueprint.observation == "moves"
    assert duel(f"{folder}:allow_code=true", "random", deals=2, workers=1).deals == 2


def test_a_run_of_ones_own_loop_opens_and_plays_as_it_was_measured():
    folder = SAMPLES / "run-writer-v1"
    status = RunStatus.read(folder)
    assert (status.finished, status.rules, status.config) == (
        True,
        Rules.load("tiny"),
        {"lr": 3e-4},
    )
    found = exact_exploitability(folder, rules="tiny", merge_twins=True)
    assert found.points == pytest.approx(read_metrics(folder)[-1]["exploitability"], abs=1e-5)


def test_an_imitator_with_perfect_recall_opens_and_trains_on(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = shutil.copytree(SAMPLES / "run-imitation-v1", tmp_path / "run")
    stored, config = StoredModule.load(folder), folder / "config.toml"
    assert stored.blueprint.observation == "perfect_recall"
    duel(f"{folder}:allow_code=true", "random", deals=2, workers=1, record="games.jsonl")
    config.write_text(config.read_text().replace("imitation_epochs = 1", "imitation_epochs = 2"))
    train(out=folder, resume=True, allow_code=True, progress=False)
    assert StoredModule.load(folder).sha256() != stored.sha256()
