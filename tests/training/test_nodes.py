"""Two machines, imitated on loopback: each has its own `torchrun` and its own folder.

This file runs itself as a program, which imports torch once and forks the eight processes.
"""

import json
import multiprocessing
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
import torch
import torch.distributed.run

import tiny_runs
from koikoi_training.runs.checkpoints import Checkpoint

START = "fork" if sys.platform == "linux" else "spawn"
# The command, after a check of the averaging. It waits to be killed at the iteration in `die`.
WORKER = """\
import json, os, pathlib, sys, time, torch
from koikoi_app.cli import main
from koikoi_training.learner.learner import Learner
from koikoi_training.learner.processes import Processes

sums = []
def check_finite(network):
    sums.append(sum(weight.sum().item() for weight in network.parameters()))
    pathlib.Path("sums").write_text(json.dumps(sums))
    if len(sums) == 2 and os.path.exists("die"):
        pathlib.Path("die").rename("dying")
        time.sleep(600)
Learner.check_finite = check_finite

with Processes() as processes:
    weight = torch.zeros(2, requires_grad=True)
    weight.grad = torch.tensor([1.0, 10.0]) * (1 + 2 * processes.rank)
    processes.average_gradients([weight])
    assert weight.grad.tolist() == [2, 20]
    if status := main(sys.argv[1:]):
        sys.exit(status)
"""
NETWORK = """\
import torch
class Net(torch.nn.Linear):
    def __init__(self): super().__init__(48, 51)
    def forward(self, x): return super().forward(x[:, :48]).split(50, 1)
"""


def kill(node):
    with suppress(psutil.NoSuchProcess):
        for each in [*psutil.Process(node.pid).children(recursive=True), node]:
            each.kill()


def torchrun(folder, words):
    os.chdir(folder)
    Path("worker.py").write_text(WORKER)
    with Path("log").open("w") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    torch.distributed.run.main(words)


@contextmanager
def nodes(folders, *words):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--nnodes=2", "--nproc-per-node=1", f"--start-method={START}", "--run-path"]
    options += ["--master-addr=127.0.0.1", "--local-addr=127.0.0.1", f"--master-port={port}"]
    started = []
    try:
        for rank, folder in enumerate(folders):
            command = [*options, f"--node-rank={rank}", "worker.py", "train", *words]
            node = multiprocessing.get_context(START).Process(
                None, torchrun, args=(folder, command)
            )
            node.start()
            started.append(node)
        yield started
    finally:
        for node in filter(lambda node: node.is_alive(), started):
            kill(node)


def status(node):
    node.join(300)
    return node.exitcode


def lose_a_node_and_resume(first, second):
    (first / "net.py").write_text(NETWORK)
    (second / "die").touch()
    settings = {"steps": 2048, "checkpoint_seconds": 0, "evaluate_against": ""}
    words = "selfplay", "--out", "run", *tiny_runs.flags(network="net.py:Net", **settings)
    with nodes([first, second], *words) as (survivor, lost):
        while not (second / "dying").exists():
            assert survivor.exitcode is lost.exitcode is None
            time.sleep(0.05)
        kill(lost)
        assert status(survivor) not in (0, None)
    log = (first / "log").read_text()
    assert "error: lost contact with another training process" in log
    assert "start every node again with --resume run" in log
    assert Checkpoint.load(first / "run").progress.steps == 512

    # The machine that has the folder comes back as the second.
    with nodes([second, first], "--resume", "run", "--allow-code") as both:
        assert list(map(status, both)) == [0, 0]


@pytest.mark.skipif(sys.platform == "win32", reason="the loopback interface has no fixed name")
def test_losing_a_node_stops_the_other_and_the_run_resumes(tmp_path):
    folders = first, second = tmp_path / "first", tmp_path / "second"
    first.mkdir(), second.mkdir()
    variables = os.environ | {
        "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
        "OMP_NUM_THREADS": "1",  # OpenMP's threads do not survive a fork.
        "PYTHONPATH": os.pathsep.join([str(Path(tiny_runs.__file__).parent), *sys.path]),
    }
    done = subprocess.run([sys.executable, __file__, *folders], env=variables)
    assert done.returncode == 0, "".join(log.read_text() for log in tmp_path.glob("*/log"))

    assert "Trained on 2,048 decisions" in (first / "log").read_text()
    assert "Trained on" not in (second / "log").read_text()
    assert not (second / "run").exists()
    assert [row["steps"] for row in tiny_runs.metrics(first / "run")] == [512, 1024, 1536, 2048]
    # They play different games, and yet keep the same weights.
    assert not torch.equal(*Checkpoint.load(first / "run").trainer["games"])
    sums = [json.loads((folder / "sums").read_text()) for folder in folders]
    assert sums[0] == sums[1]
    assert len(set(sums[0])) == 3


if __name__ == "__main__":
    torch.optim.Adam([torch.zeros(1)])  # The first optimiser imports as much again.
    lose_a_node_and_resume(*map(Path, sys.argv[1:]))
