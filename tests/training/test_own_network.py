import pickle
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
import torch

from koikoi_agents import collect, duel, load
from koikoi_agents.identity import fingerprint
from koikoi_env import BatchEnv, KoiKoiError, Rules
from koikoi_training import CardScoringNetwork, from_module
from koikoi_training.launch.configs import load_config
from koikoi_training.launch.start import starting_network
from koikoi_training.learner.learner import Positions
from koikoi_training.own_network.code import Code
from koikoi_training.own_network.stored import StoredModule
from tiny_runs import after_iteration, metrics, options, printed_command, tiny_run

EXAMPLE = Path(__file__).parents[2] / "examples" / "own_network.toml"
NETWORK = """\
import pathlib
from torch import nn
from sizes import HIDDEN
pathlib.Path("ran").touch()
class Net(nn.Sequential):
    def __init__(self):
        layers = nn.LazyLinear(HIDDEN), nn.BatchNorm1d(HIDDEN), nn.Dropout(), nn.Linear(HIDDEN, 51)
        super().__init__(*layers)
    def forward(self, observations):
        return super().forward(observations).split(50, 1)
class Narrow(Net):
    def forward(self, observations): return observations[:, :48], observations[:, 0]
class Raises(Net):
    def forward(self, observations): return 1 / 0
class Plain: pass
import torch
class Mixes(Net):
    def __init__(self):
        super().__init__()
        self.mix = torch.randn(48, 48)
    def forward(self, observations): return super().forward(observations[:, :48] @ self.mix)
class MixesPiles(Mixes):
    def forward(self, observations): return super().forward(observations[:, 96:])
class Shares(Net):
    mix = torch.randn(48, 48)
    def forward(self, observations): return super().forward(observations[:, :48] @ self.mix)
class Listed(Net):
    def __init__(self):
        super().__init__()
        self.more = [nn.Linear(48, 48)]
    def forward(self, observations): return super().forward(self.more[0](observations[:, :48]))
class Drifts(Net):
    mean = 0
    def forward(self, observations):
        if self.training: self.mean = observations.mean(0)
        return super().forward(observations - self.mean)
class Noisy(Net):
    def forward(self, observations): return super().forward(torch.randn_like(observations))
class Recalls(Net):
    def __init__(self):
        super().__init__()
        self[0] = nn.Linear(len(koikoi_env.Game().view(0).information_tensor()), HIDDEN)
import koikoi_env
from koikoi_training import CardScoringNetwork
class Constant(Net):
    def forward(self, observations):
        logits, values = super().forward(observations)
        return logits, 0 * values + 3
"""
TRAIN = f"train selfplay {options(network='net.py:Net')}"


@pytest.fixture
def mine(koikoi):
    Path("net.py").write_text(NETWORK)
    Path("sizes.py").write_text("HIDDEN = 8")


def test_the_example_learns_and_then_plays_searches_and_reviews(koikoi):
    run = tiny_run(EXAMPLE, "run", rules="tiny", steps=12_800, learning_rate=0.01)
    first, last = (row["exploitability"] for row in metrics(run.folder) if "exploitability" in row)
    assert last < first - 0.1
    duel(f"{run.spec},search=2", "random", rules="tiny", deals=2, workers=1, record="games.jsonl")
    assert koikoi(f"review games.jsonl --agent {run.spec} --game 1 --worlds 100")[0] == 0

    env = BatchEnv(5, "tiny", seed=0)
    masks, views, agent = env.reset().action_mask, env.views(), load(run.spec)
    assert (agent.policy(views).max(1) == 1).all()
    assert not agent.value_spans_rounds(Rules.load("tiny", rounds=3))
    assert ((load(f"{run.spec},sample=true").policy(views) > 0) == masks).all()
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(agent)).value(views), agent.value(views)
    )


def test_a_stopped_run_runs_its_own_copy_of_the_code_and_only_when_asked(koikoi, mine, monkeypatch):
    assert "Try: koikoi duel whole:allow_code=true" in koikoi(f"{TRAIN} --out whole")[1]
    after_iteration(monkeypatch, 2, lambda: signal.raise_signal(signal.SIGINT))
    carry_on = printed_command(koikoi(f"{TRAIN} --out stopped")[2])
    assert carry_on == "train --resume stopped --allow-code"
    shutil.move("stopped", "moved")
    Path("sizes.py").write_text("HIDDEN = 9")
    assert "has changed since the run started" in koikoi(f"{TRAIN} --out moved --resume")[2]

    Path("ran").unlink()
    for line in ("train --resume moved", "duel moved random", "train sb3 --init moved"):
        status, _, err = koikoi(line)
        assert (status, Path("ran").exists()) == (2, False), err
    assert koikoi("train --resume moved --allow-code")[0] == 0
    assert StoredModule.load(Path("moved")).sha256() == StoredModule.load(Path("whole")).sha256()


def test_its_code_and_weights_identify_it_and_start_another_run(koikoi, mine):
    koikoi(f"{TRAIN} --out run")
    assert koikoi(f"{TRAIN} --init run:allow_code=true --out more")[0] == 0
    assert "init must be a run of it" in koikoi(f"{TRAIN} --init champion")[2]
    before = fingerprint(load("run:allow_code=true").files(Rules.load()))
    Path("run/code/sizes.py").write_text("HIDDEN = 4 + 4")
    assert fingerprint(load("run:allow_code=true").files(Rules.load())) != before
    Path("run/code/sizes.py").write_text("HIDDEN = 5")
    with pytest.raises(KoiKoiError, match="do not fit the network Net"):
        load("run:allow_code=true")
    file = Path("more/module.safetensors")
    file.write_bytes(file.read_bytes().replace(b"1.0", b"9.0", 1))
    with pytest.raises(KoiKoiError, match="damaged or edited"):
        load("more:allow_code=true")


def test_numbers_that_training_leaves_outside_the_weights_stop_the_run(koikoi, mine):
    for name in "Drifts", "Shares":
        status, _, err = koikoi(f"{TRAIN.replace(':Net', f':{name}')} --out {name}")
        assert (status, "register_buffer" in err.splitlines()[-1]) == (2, True)
    assert koikoi(f"{TRAIN.replace(':Net', ':Noisy')} --out noisy")[0] == 0


def test_a_stored_network_that_lost_some_of_its_numbers_warns(koikoi, mine):
    koikoi(f"{TRAIN} --out run")
    with Path("run/code/net.py").open("a") as file:
        file.write(
            "class Net(Net):\n"
            "    def __init__(self):\n"
            "        super().__init__()\n"
            "        self.gain = torch.rand(1)\n"
            "    def forward(self, x): return super().forward(x * self.gain)\n"
        )
    with pytest.warns(UserWarning, match="run is not as trained: .* register_buffer"):
        load("run:allow_code=true")


@pytest.mark.parametrize(
    "changes",
    [
        {"network": "net.py:Recalls"},
        {"network": "net.py:Net", "observation": "perfect_recall", "opponent": "greedy"},
    ],
)
def test_it_learns_and_plays_with_perfect_recall(mine, changes):
    duel("greedy", "random", deals=2, workers=1, record="games.jsonl")
    run = tiny_run("selfplay", "run", imitate="games.jsonl", imitation_epochs=1, **changes)
    stored, env = StoredModule.load(run.folder), BatchEnv(20, seed=0)
    step = env.reset()
    for _ in range(6):
        step = env.step(step.action_mask.argmax(1))
    module = stored.blueprint.code.network_class()().eval()
    module.load_state_dict(stored.tensors)
    values = module(torch.from_numpy(env.views().information_tensors()))[1].detach()[:, 0]
    np.testing.assert_allclose(load(run.spec).value(env.views()), values, atol=1e-4)
    with pytest.raises(KoiKoiError, match="only a network of your own"):
        tiny_run("selfplay", "other", observation="perfect_recall")


def test_it_learns_from_the_list_of_moves_and_each_kept_model_plays(mine):
    sizes = {"num_envs": 128, "horizon": 16, "batch_size": 256, "steps": 20_000}
    run = tiny_run(
        "selfplay", "run", network="net.py:CardScoringNetwork", keep_models=True, **sizes
    )
    assert duel(run.spec, "random", deals=500, seed=1, workers=1).points_ci95[0] > 1.5
    module, views = CardScoringNetwork(16), collect("random", matches=5, seed=0).views
    module.load_state_dict(StoredModule.load(run.folder).tensors)
    first, last = (load(f"{path}:allow_code=true") for path in sorted(Path("run/models").iterdir()))
    np.testing.assert_array_equal(last.value(views), from_module(module).value(views))
    assert not np.array_equal(first.value(views), last.value(views))


def test_training_reads_its_value_in_points(mine):
    config = load_config("selfplay", network="net.py:Constant", reward_scale=12)
    network = starting_network(config, Code.named(config.network), torch.device("cpu"))
    positions = Positions(collect("random", matches=1, seed=0).views)
    assert set(network.values(positions).tolist()) == {3 / 12}
    assert set(network.agent(config.aim, "it").value(positions.views)) == {3}


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("Narrow", "must return logits of shape (3, 50) and values of shape (3,)"),
        ("Raises", "the network Raises raised ZeroDivisionError (net.py, line 14)"),
        ("Plain", "not a subclass of torch.nn.Module"),
        ("Mixes", "keep tensors with register_buffer"),
        ("MixesPiles", "keep tensors with register_buffer"),
        ("Listed", "lists of layers as nn.ModuleList"),
        ("Nett", "unknown class 'Nett'"),
    ],
)
def test_a_mistake_in_it_gets_one_line_and_no_run(koikoi, mine, name, cause):
    status, _, err = koikoi(f"{TRAIN.replace(':Net', f':{name}')} --out run")
    assert (status, Path("run").exists()) == (2, False)
    assert cause in err.splitlines()[-1]
