"""`RunWriter`, as a user's own loop uses it."""

import copy
import errno
import os
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams import metadata

from koikoi_agents import collect, duel, exact_exploitability, load
from koikoi_agents.run_sets import RunStatus, read_metrics
from koikoi_env import BatchEnv, KoiKoiError, Rules
from koikoi_env.config.files import atomic_write
from koikoi_training import RunWriter, from_module
from koikoi_training.runs.checkpoints import Checkpoint
from tiny_runs import after_iteration, metrics, options, tiny_run

SIZE = BatchEnv(2).reset().observation.shape[1]


def module(seed=0):
    torch.manual_seed(seed)
    return torch.nn.Sequential(torch.nn.Dropout(), torch.nn.Linear(SIZE, 50))


def board(folder):
    return EventAccumulator(str(folder / "tensorboard")).Reload()


def hyperparameters(folder):
    (content,) = board(folder).PluginTagToContent("hparams").values()
    found = metadata.parse_session_start_info_plugin_data(content).hparams
    return {key: getattr(value, value.WhichOneof("kind")) for key, value in found.items()}


def test_a_run_can_keep_each_model_as_it_was_evaluated(tmp_path):
    views, agents = collect("random", matches=2, seed=0).views, [module(0), module(1)]
    with RunWriter(tmp_path / "run", keep_models=True) as run:
        run.evaluate(9, agents[0], deals=2)
        run.evaluate(10, agents[1], deals=2, sample=True)
        with pytest.raises(KoiKoiError, match="with keep_models, evaluate a torch module"):
            run.evaluate(11, "greedy", deals=2)
    kept = sorted((run.folder / "models").iterdir())
    for path, agent, sample in zip(kept, agents, (False, True), strict=True):
        expected = from_module(agent, sample).policy(views)
        np.testing.assert_allclose(load(path).policy(views), expected, atol=1e-5)

    (tmp_path / "mine" / "models").mkdir(parents=True)
    RunWriter(tmp_path / "mine")
    with pytest.raises(KoiKoiError, match="holds models"):
        RunWriter(tmp_path / "mine", keep_models=True)


def test_a_run_is_logged_evaluated_and_saved_as_the_agent_that_was_measured(tmp_path, pictures):
    config = {"lr": np.float32(0.5), "net": {"sizes": (1, 2), "norm": True}, "out": Path("a")}
    network = module()
    with RunWriter(tmp_path, rules="tiny", config=config) as run:
        run.log(np.int64(10), loss=network[1].bias.sum() * 0 + 2, games=3, kl=float("nan"))
        assert metrics(tmp_path)[0]["loss"] == 2
        found = run.evaluate(10, network, against=["greedy", load("random")], deals=9, sample=True)
        run.save(network, sample=True)
        assert not RunStatus.read(tmp_path).finished
    assert network.training
    status = RunStatus.read(tmp_path)
    assert (status.finished, status.rules) == (True, Rules.load("tiny"))

    logged, greedy, _, exact = metrics(tmp_path)
    assert (logged["steps"], logged["games"], logged["kl"]) == (10, 3, None)
    assert (greedy["against"], greedy["points"]) == ("greedy", found.results["greedy"].points)
    saved = exact_exploitability(tmp_path, rules="tiny", merge_twins=True).points
    assert exact["exploitability"] == found.exploitability == pytest.approx(saved, abs=1e-5)
    assert [(each.step, each.value) for each in board(tmp_path).Scalars("train/loss")] == [(10, 2)]
    assert hyperparameters(tmp_path) == {
        "lr": 0.5, "net.sizes": "[1, 2]", "net.norm": True, "out": "a"
    }  # fmt: skip
    assert Image.open(tmp_path / "learning_curve.png").size == (1500, 400)


def test_our_own_runs_show_their_settings_too(tmp_path):
    tiny_run("selfplay", tmp_path, steps=256)
    assert hyperparameters(tmp_path).items() >= {"width": 16, "rules.rounds": 1}.items()


def test_a_module_a_spec_and_an_agent_are_all_evaluated(tmp_path):
    with RunWriter(tmp_path) as run:
        run.save(module())
        found = [
            run.evaluate(0, agent, "random", deals=20)
            for agent in (module(), tmp_path, from_module(module()))
        ]
        with pytest.raises(KoiKoiError, match="sample is for a torch module"):
            run.evaluate(0, "greedy", sample=True)
    assert len({each.results["random"].points for each in found}) == 1
    assert found[0].exploitability is None


def test_evaluating_and_saving_leave_the_learners_chance_alone(tmp_path):
    draws = []
    for is_watched in (False, True):
        network, agent = module(), from_module(module(), sample=True)
        np.random.seed(0)
        with RunWriter(tmp_path / str(is_watched), "tiny") as run:
            if is_watched:
                run.evaluate(0, agent, deals=4)
                run.save(network)
        env = BatchEnv(50, "tiny", seed=0)
        env.reset()
        draws.append((torch.rand(1).item(), np.random.random(), list(map(agent.act, env.views()))))
    assert draws[0] == draws[1]


def test_an_agent_without_an_exact_figure_is_still_duelled(tmp_path, caplog):
    class Whimsical:
        def act(self, view):
            return np.random.choice(view.legal_actions())

    with RunWriter(tmp_path, "tiny") as run:
        found = [run.evaluate(steps, Whimsical(), deals=2) for steps in (0, 1)]
    assert [(each.exploitability, list(each.results)) for each in found] == [(None, ["greedy"])] * 2
    assert caplog.text.count("has no exploitability") == 1


def test_a_run_that_fails_is_unfinished_and_keeps_its_last_whole_model(tmp_path, monkeypatch):
    def killed(*_):
        raise KeyboardInterrupt

    def train():
        with RunWriter(tmp_path) as run:
            run.log(1, loss=1)
            run.save(module(0))
            monkeypatch.setattr(os, "fsync", killed)
            run.save(module(1))

    with pytest.raises(KeyboardInterrupt):
        train()
    assert not RunStatus.read(tmp_path).finished
    assert duel(tmp_path, from_module(module(0)), deals=20, workers=1).points == 0
    with (tmp_path / "metrics.jsonl").open("a") as file:
        file.write('{"version": 1, "ste')
    assert len(read_metrics(tmp_path)) == 1


def test_nothing_is_overwritten(koikoi):
    with RunWriter("run") as run:
        run.log(1, loss=1)
    with pytest.raises(KoiKoiError, match="run holds a run already: choose another"):
        RunWriter("run")
    with pytest.raises(KoiKoiError, match="holds a run already"), run:
        pass
    with pytest.raises(KoiKoiError, match="holds run, which"):
        RunWriter(".")
    assert "holds a run already" in koikoi("train sb3 --out run")[2]
    assert "not made by koikoi train" in koikoi("train --resume run")[2]
    assert len(read_metrics(Path("run"))) == 1


def test_mistakes_are_named(tmp_path):
    with pytest.raises(KoiKoiError, match="config must be a mapping"):
        RunWriter(tmp_path, config=3)
    with pytest.raises(KoiKoiError, match="inside its block"):
        RunWriter(tmp_path).log(0, loss=1)
    with RunWriter(tmp_path) as run:
        for steps, values, cause in (
            (-1, {}, "steps must be a whole number"),
            (0, {"loss": torch.ones(2)}, "loss must be one number"),
            (0, {"loss": "low"}, "loss must be one number"),
            (0, {"against": 1}, "log it under another"),
        ):
            with pytest.raises(KoiKoiError, match=cause):
                run.log(steps, **values)
    assert metrics(tmp_path) == []


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no device that is always full")
@pytest.mark.parametrize("pattern", ["tensorboard/*", "metrics.jsonl"])
def test_a_full_disk_stops_a_run_with_one_line_and_it_resumes(koikoi, monkeypatch, pattern):
    def fill():
        (file,) = Path("run").glob(pattern)
        file.unlink()
        file.symlink_to("/dev/full")

    after_iteration(monkeypatch, 3, fill)
    status, _, err = koikoi(f"train selfplay --out run {options(checkpoint_seconds=0)}")
    assert status == 2
    assert err.splitlines()[-1].endswith(os.strerror(errno.ENOSPC))
    assert Checkpoint.load(Path("run")).progress.steps == 512
    assert koikoi("train --resume run")[0] == 0
    assert [row["steps"] for row in metrics(Path("run")) if "kl" in row] == [256, 512, 768, 1024]


@pytest.mark.parametrize(
    "order",
    [
        *("evaluate save", "save evaluate", "evaluate learn save", "evaluate copy save"),
        *("evaluate learn copy save", "name evaluate", "plain save"),
    ],
)
def test_by_default_the_saved_agent_plays_as_the_evaluated_one(tmp_path, order):
    network = module()
    with RunWriter(tmp_path, "tiny") as run:
        for step in order.split():
            if step == "evaluate":
                found = run.evaluate(0, from_module(network, sample=True), deals=2)
            elif step == "plain":
                run.evaluate(0, network, deals=2, sample=True)
                found = run.evaluate(0, network, deals=2)
            elif step == "learn":
                network[1].bias.data += 1  # Other weights, and the same policy.
            elif step == "name":
                run.save(network, observation="standard")
            elif step == "copy":
                network = copy.deepcopy(network)
            else:
                run.save(network)
    saved = exact_exploitability(tmp_path, rules="tiny", merge_twins=True).points
    assert saved == pytest.approx(found.exploitability, abs=1e-5)


def test_what_save_is_told_outranks_an_evaluation(tmp_path):
    network = module()
    with RunWriter(tmp_path) as run:
        for _ in range(2):
            run.save(network, sample=False)
            run.evaluate(0, network, deals=2, sample=True)
    assert duel(tmp_path, from_module(network), deals=20, workers=1).points == 0


def test_a_module_that_takes_either_observation_is_saved_with_the_evaluated_one(tmp_path):
    class Tail(torch.nn.Linear):
        def forward(self, observations):
            return super().forward(observations[:, -SIZE:])

    agent = from_module(network := Tail(SIZE, 50), observation="perfect_recall")
    with RunWriter(tmp_path) as run:
        run.evaluate(0, agent, deals=2)
        run.save(network)
    assert duel(tmp_path, agent, deals=20, workers=1).points == 0


def test_the_random_moves_that_were_evaluated_are_saved(tmp_path):
    network = module()
    with RunWriter(tmp_path) as run:
        run.evaluate(0, agent := from_module(network, epsilon=0.1), deals=2)
        run.save(network)
    views = collect("random", matches=4, seed=0).views
    assert (load(tmp_path).policy(views) == agent.policy(views)).all()


def test_a_line_that_a_full_disk_cuts_short_is_taken_back(tmp_path):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with RunWriter(tmp_path) as run:
        run.log(1, loss=1)
        room = (tmp_path / "metrics.jsonl").stat().st_size + 10
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            with pytest.raises(OSError, match=r"metrics\.jsonl"):
                run.log(2, loss=2)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        run.log(3, loss=3)
    assert [row["steps"] for row in read_metrics(tmp_path)] == [1, 3]


def test_a_run_may_share_a_folder_with_files_that_it_does_not_write(koikoi):
    for folder in "ours", "theirs", "taken":
        atomic_write(f"{folder}/.hydra/config.yaml", "lr: 1")
        atomic_write(f"{folder}/train.log", "started")
    with RunWriter("theirs") as run:
        run.save(module())
    assert koikoi(f"train selfplay --out ours {options()}")[0] == 0
    assert Path("ours/train.log").read_text() == Path("theirs/train.log").read_text() == "started"

    written = {path.name for path in Path().glob("*/[!.]*")} - {"train.log"}
    for name in {*written, "code", "module.safetensors"}:
        Path("taken", name).touch()
        with pytest.raises(KoiKoiError, match="choose another"):
            RunWriter("taken")
        Path("taken", name).unlink()
