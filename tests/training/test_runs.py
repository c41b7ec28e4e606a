import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from PIL import Image

from koikoi_agents import duel, load
from koikoi_agents.network.evaluate import policy_logits
from koikoi_agents.network.weights import Weights
from koikoi_agents.policy import best_actions
from koikoi_app.cli import main
from koikoi_env import BatchEnv, KoiKoiError, Rules
from koikoi_training import exploit, train
from koikoi_training.learner.network import Network
from koikoi_training.runs.folder import RunFolder

TINY = {
    "num_envs": 32, "horizon": 8, "batch_size": 128, "width": 16, "steps": 1024, "threads": 1,
    "evaluations": 1, "evaluation_deals": 4, "evaluate_against": "random", "device": "cpu",
}  # fmt: skip
TRAINERS = pytest.mark.parametrize("trainer", ["selfplay", "sb3"])


def tiny_run(trainer, out, **changes):
    return train(trainer, out, progress=False, **TINY | changes)


def flags(**changes):
    return [f"--option={key}={value}" for key, value in (TINY | changes).items()]


def sha(folder):
    return Weights.load(folder).sha256


def metrics(folder):
    return [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]


@pytest.mark.parametrize(
    ("trainer", "changes"),
    [("selfplay", {}), ("sb3", {}), ("sb3", {"opponent": "self", "snapshot_every": 2})],
)
def test_training_learns_to_beat_random(tmp_path, trainer, changes):
    sizes = {"num_envs": 256, "horizon": 16, "batch_size": 512, "width": 32, "steps": 60_000}
    tiny_run(trainer, tmp_path, learning_rate=0.01, **sizes, **changes)
    assert duel(tmp_path, "random", deals=1000, seed=1, workers=1).points_ci95[0] > 1.5


@TRAINERS
def test_a_seed_repeats_a_run_of_fixed_length(tmp_path, trainer):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        np.random.random(), torch.rand(1)
        tiny_run(trainer, tmp_path / name, seed=seed)
    assert sha(tmp_path / "a") == sha(tmp_path / "b") != sha(tmp_path / "c")


def test_the_command_fills_a_run_folder_and_never_overwrites_it(tmp_path, capsys):
    command = ["train", "sb3", "--out", str(tmp_path), "--rules", "house", "--set", "rounds=2"]
    assert main([*command, *flags(evaluations=2, objective="win")]) == 0
    assert "against random" in capsys.readouterr().out
    weights = Weights.load(tmp_path)
    assert (weights.rules, weights.objective) == (Rules.load("house", rounds=2), "win")
    assert [row["steps"] for row in metrics(tmp_path) if "against" in row] == [0, 512, 1024]
    assert Image.open(tmp_path / "learning_curve.png").size == (1000, 400)
    assert any((tmp_path / "tensorboard").iterdir())

    assert main([*command, *flags()]) == 2
    assert "holds a run already" in capsys.readouterr().err
    assert main(["train", "--resume", str(tmp_path), "--seed", "5"]) == 2
    assert "other settings: seed" in capsys.readouterr().err
    before = metrics(tmp_path)
    assert main(["train", "--resume", str(tmp_path)]) == 0
    assert (sha(tmp_path), metrics(tmp_path)) == (weights.sha256, before)


@pytest.mark.parametrize("key", ["opponent", "evaluate_against", "init", "imitate"])
def test_a_mistake_is_found_before_anything_is_written(tmp_path, key):
    with pytest.raises(KoiKoiError, match="gredy"):
        tiny_run("selfplay", tmp_path / "run", **{key: "gredy"})
    assert not (tmp_path / "run").exists()


@TRAINERS
def test_ctrl_c_saves_and_the_run_carries_on(tmp_path, monkeypatch, trainer):
    def interrupted_once(network):
        monkeypatch.undo()
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Network, "check_finite", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        tiny_run(trainer, tmp_path)
    assert RunFolder(tmp_path).checkpoint().progress.steps == 256
    assert train(out=tmp_path, resume=True, progress=False).steps == 1024
    assert [row["steps"] for row in metrics(tmp_path) if "kl" in row] == [256, 512, 768, 1024]


def test_a_killed_run_resumes_to_the_same_weights(tmp_path):
    changes = {"steps": 256 * 60, "checkpoint_seconds": 0}
    killed = tmp_path / "killed"
    command = [sys.executable, "-m", "koikoi_app", "train", "selfplay", "--out", killed]
    with subprocess.Popen([*command, *flags(**changes)]) as process:
        while not (killed / "metrics.jsonl").exists() or len(metrics(killed)) < 3:
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert RunFolder(killed).checkpoint().progress.steps < changes["steps"]
    train(out=killed, resume=True, progress=False)
    tiny_run("selfplay", tmp_path / "whole", steps=changes["steps"])
    assert sha(killed) == sha(tmp_path / "whole")


@TRAINERS
def test_a_run_that_diverges_stops_and_keeps_its_last_good_checkpoint(tmp_path, trainer):
    with pytest.raises(KoiKoiError, match="diverged"):
        tiny_run(trainer, tmp_path, learning_rate=1000, steps=50_000)
    assert max(np.abs(array).max() for array in Weights.load(tmp_path).arrays.values()) < 10


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_a_bad_checkpoint_is_refused_and_runs_no_code(tmp_path):
    tiny_run("selfplay", tmp_path)
    path = tmp_path / "checkpoint.pt"
    good = path.read_bytes()
    middle = good.index(Weights.load(tmp_path).arrays["trunk_1_weight"].tobytes())
    for spoil, message in (
        (lambda: path.write_bytes(good[:middle]), "damaged"),
        (lambda: path.write_bytes(good[:middle] + b"oops" + good[middle + 4 :]), "damaged"),
        (lambda: torch.save({"version": Trap(str(tmp_path / "ran"))}, path), "damaged"),
        (lambda: torch.save({"version": 2}, path), "newer format"),
    ):
        spoil()
        with pytest.raises(KoiKoiError, match=message):
            train(out=tmp_path, resume=True)
    assert not (tmp_path / "ran").exists()


def test_two_processes_train_one_network(tmp_path):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    loopback = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command = ["-m", "koikoi_app", "train", "selfplay", "--out", tmp_path, *flags()]
    interface = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    done = subprocess.run(
        [*launcher, *loopback, *command],
        env=os.environ | interface, capture_output=True, text=True, timeout=300,
    )  # fmt: skip
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Trained on 1,024 decisions") == 1
    assert [row["steps"] for row in metrics(tmp_path) if "kl" in row] == [512, 1024]
    first, second = RunFolder(tmp_path).checkpoint().trainer["games"]
    assert not torch.equal(first, second)


@TRAINERS
def test_a_run_can_start_from_the_champion(tmp_path, trainer):
    tiny_run(trainer, tmp_path, init="champion", learning_rate=1e-9, steps=256)
    shipped = load("champion").weights(Rules.load()).arrays
    for name, array in Weights.load(tmp_path).arrays.items():
        if trainer == "selfplay" or not name.startswith("critic"):
            np.testing.assert_allclose(array, shipped[name], atol=1e-5)


def test_a_run_can_start_by_imitating_records(tmp_path):
    duel("greedy", "greedy", deals=300, record=tmp_path / "games.jsonl", workers=1)
    run = tiny_run(
        "selfplay", tmp_path / "run", imitate=tmp_path / "games.jsonl", width=64, learning_rate=1e-9
    )
    assert duel(run.folder, "random", deals=500, workers=1).points_ci95[0] > 1.5


def test_numpy_makes_the_decisions_that_torch_does():
    weights = load("champion").weights(Rules.load())
    network, env = Network.from_arrays(weights.arrays), BatchEnv(256, seed=0)
    step = env.reset()
    for _ in range(30):
        actions = best_actions(policy_logits(weights, step.observation))
        assert (actions == best_actions(network(step.observation)[0].detach().numpy())).all()
        step = env.step(actions)


def test_an_exploiter_finds_greedys_weakness(tmp_path):
    found = exploit(
        "greedy",
        tmp_path,
        deals=2000,
        progress=False,
        steps=20_000,
        num_envs=256,
        evaluation_deals=4,
    )
    assert found.result.deals == 2000
    assert 2 < found.lower_bound < found.result.points


def test_without_the_extra_the_command_says_what_to_install():
    script = "import sys; sys.modules['torch'] = None; from koikoi_app.cli import main; "
    done = subprocess.run(
        [sys.executable, "-c", script + "sys.exit(main(['train', 'sb3']))"],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert 'pip install "koikoi[train]"' in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr
