import itertools
import os
import random
import signal
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from PIL import Image

from koikoi_agents import duel, exact_exploitability, load
from koikoi_agents.identity import fingerprint
from koikoi_agents.network.evaluate import expected_results
from koikoi_agents.network.policy import policy_logits
from koikoi_agents.network.weights import Weights
from koikoi_app.cli import main
from koikoi_env import BatchEnv, KoiKoiError, Rules
from koikoi_training import exploit, train
from koikoi_training.launch.configs import load_config
from koikoi_training.launch.start import starting_network
from koikoi_training.learner.opponent import Opponent
from koikoi_training.runs.checkpoints import Checkpoint
from koikoi_training.runs.evaluator import TimedDuels
from support import random_house_rules
from tiny_runs import after_iteration, flags, metrics, tiny_run

TRAINERS = pytest.mark.parametrize("trainer", ["selfplay", "sb3"])


def sha(folder):
    return Weights.load(folder).sha256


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


@TRAINERS
def test_a_run_keeps_each_agent_that_it_evaluated(tmp_path, trainer):
    hashes = []

    def note(_):
        hashes.append(sha(tmp_path))

    tiny_run(trainer, tmp_path, evaluations=2, keep_models=True, callback=note)
    kept = sorted((tmp_path / "models").iterdir())
    assert [path.name for path in kept] == [f"step-{steps:010}" for steps in (0, 512, 1024)]
    assert list(map(sha, kept)) == hashes
    assert len(set(hashes)) == 3


@TRAINERS
def test_every_opponent_in_a_list_plays(tmp_path, monkeypatch, trainer):
    asked, act = Counter(), Opponent.act_batch

    def counting(self, views, streams):
        asked[self._spec] += len(views)
        return act(self, views, streams)

    monkeypatch.setattr(Opponent, "act_batch", counting)
    tiny_run(trainer, tmp_path, opponent=["random", "self", "greedy"], steps=4096)
    assert asked.keys() == {"random", "greedy"}
    assert 0.5 < asked["random"] / asked["greedy"] < 2
    # A third of the matches have no frozen seat. In `sb3`, `steps` are the learner's alone.
    assert asked.total() / 4096 == pytest.approx(1 / 3 if trainer == "selfplay" else 2 / 3, rel=0.2)


def test_the_command_fills_a_run_folder_and_never_overwrites_it(tmp_path, capsys, pictures):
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
    after_iteration(monkeypatch, 1, lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        tiny_run(trainer, tmp_path)
    assert Checkpoint.load(tmp_path).progress.steps == 256
    assert train(out=tmp_path, resume=True, progress=False).steps == 1024
    assert [row["steps"] for row in metrics(tmp_path) if "kl" in row] == [256, 512, 768, 1024]


def test_a_killed_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    after_iteration(monkeypatch, 3, lambda: sys.exit("killed, with no time to save"))
    with pytest.raises(SystemExit):
        tiny_run("selfplay", tmp_path / "killed", checkpoint_seconds=0, skip_below=0.7)
    assert Checkpoint.load(tmp_path / "killed").progress.steps == 512
    train(out=tmp_path / "killed", resume=True, progress=False)
    tiny_run("selfplay", tmp_path / "whole", skip_below=0.7)
    assert sha(tmp_path / "killed") == sha(tmp_path / "whole")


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
        (lambda: torch.save({"version": 3}, path), "newer format"),
    ):
        spoil()
        with pytest.raises(KoiKoiError, match=message):
            train(out=tmp_path, resume=True)
    assert not (tmp_path / "ran").exists()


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


def test_records_are_imitated_under_their_own_yaku_table(tmp_path):
    duel("greedy", "random", rules="nintendo", deals=2, record=tmp_path / "games.jsonl", workers=1)
    config = load_config("selfplay", imitate=tmp_path / "games.jsonl", width=16)
    first, second = (
        starting_network(load_config(config, rules=rules), None, torch.device("cpu"))
        for rules in ("standard", "nintendo")
    )
    assert first.rules == config.rules
    assert (
        fingerprint(first.agent(config.aim, "").files(None))
        == config.aim.weights(second.arrays()).sha256
    )


def test_an_exploiter_finds_greedys_weakness(tmp_path):
    found = exploit(
        "greedy",
        tmp_path,
        deals=500,
        progress=False,
        steps=20_000,
        num_envs=256,
        evaluation_deals=4,
        evaluations=1,
        threads=1,
    )
    assert found.result.deals == 500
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


@pytest.mark.parametrize("start", ["sb3", "imitation"])
def test_a_critic_that_loses_the_other_hand_is_not_left_expecting_it(tmp_path, start):
    changes = {"init": "champion", "learning_rate": 1e-9, "steps": 256}
    if start == "imitation":
        duel("champion", "greedy", deals=2, record=tmp_path / "games.jsonl", workers=1)
        changes |= {"imitate": tmp_path / "games.jsonl", "imitation_epochs": 1}
    run = tiny_run("sb3" if start == "sb3" else "selfplay", tmp_path / "run", **changes)
    weights = Weights.load(run.folder)
    assert weights.critic_sees_hands == (start != "sb3")
    assert np.abs(weights.arrays["critic_secret_weight"]).max() < 1e-6
    if start == "sb3":
        champion, env = load("champion").weights(Rules.load()), BatchEnv(1000, seed=5)
        step = env.reset()
        for _ in range(8):
            step = env.step(policy_logits(champion, env.views()).argmax(1))
        ours, merely_blind, truth = (
            expected_results(each, env.rules, env.games.states) * (1 - 2 * step.player)
            for each in (weights, replace(champion, critic_sees_hands=False), champion)
        )
        assert abs((ours - truth).mean()) < abs((merely_blind - truth).mean()) / 2


def test_a_run_with_a_long_list_of_records_resumes(tmp_path):
    duel("greedy", "random", deals=2, record=tmp_path / "games.v1.jsonl", workers=1)
    tiny_run("selfplay", tmp_path / "run", imitate=[tmp_path / "games.v1.jsonl"], steps=256)
    file = tmp_path / "run" / "config.toml"
    longer = load_config(file, imitate=[f"games/{n:030}.jsonl" for n in range(5000)])
    file.write_text(longer.to_toml())
    assert train(out=file.parent, resume=True, progress=False).steps == 256


def test_evaluations_of_long_matches_keep_to_their_time(monkeypatch):
    """On a clock that ticks once a move, so that the machine's load has no say."""
    moves = itertools.count()
    clock = SimpleNamespace(perf_counter=lambda: next(moves))
    monkeypatch.setattr("koikoi_training.runs.evaluator.time", clock)
    evaluation = TimedDuels(Rules.load(rounds=1000), "random", lambda: False)
    assert evaluation.play(load("greedy"), 1000, 0, seconds=50) is None
    assert next(moves) < 60
    evaluation = TimedDuels(Rules.load(), "random", lambda: False)
    assert evaluation.play(load("greedy"), 1000, 0, seconds=5, at_all_costs=True).deals == 8
    assert evaluation.play(load("greedy"), 1000, 0, seconds=1e6).deals == 1000


def test_sigterm_stops_an_evaluation_at_once(tmp_path):
    (tmp_path / "kill.py").write_text(
        "import signal\n"
        "class Killer:\n"
        "    moves = 0\n"
        "    def act(self, view):\n"
        "        Killer.moves += 1\n"
        "        assert Killer.moves < 200\n"
        "        if Killer.moves == 5: signal.raise_signal(signal.SIGTERM)\n"
        "        return view.legal_actions()[0]\n"
    )
    changes = {"evaluate_against": f"{tmp_path}/kill.py:Killer", "rules.rounds": 1000}
    with pytest.raises(KeyboardInterrupt):
        tiny_run("selfplay", tmp_path / "run", **changes)
    assert Checkpoint.load(tmp_path / "run").progress.steps == 0


def test_a_run_on_a_small_deck_keeps_its_exact_exploitability(tmp_path, pictures):
    run = tiny_run("selfplay", tmp_path, rules="tiny", steps=12_800, learning_rate=0.02)
    first, last = (row["exploitability"] for row in metrics(tmp_path) if "exploitability" in row)
    assert last < first
    assert last == pytest.approx(exact_exploitability(run.folder, rules="tiny").points, abs=0.02)
    assert Image.open(tmp_path / "learning_curve.png").size == (1500, 400)


@TRAINERS
def test_training_works_under_home_made_rules(tmp_path, trainer, monkeypatch):
    monkeypatch.setattr("koikoi_training.runs.exploitability._LARGEST_HAND", 0)
    for seed in range(3):
        rules, folder = random_house_rules(random.Random(seed)), tmp_path / str(seed)
        tiny_run(trainer, folder, rules=rules, steps=256, evaluation_deals=2)
        assert load_config(folder / "config.toml").rules == Weights.load(folder).rules == rules
