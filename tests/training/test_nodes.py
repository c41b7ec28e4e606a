"""Two machines, imitated on loopback: each has its own `torchrun` and its own folder."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest
import torch

from koikoi_training.runs.folder import RunFolder
from tiny_runs import flags, metrics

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
    sys.exit(main(sys.argv[1:]))
"""
NETWORK = """\
import torch
class Net(torch.nn.Linear):
    def __init__(self): super().__init__(48, 51)
    def forward(self, x): return super().forward(x[:, :48]).split(50, 1)
"""


def kill(process):
    with suppress(psutil.NoSuchProcess):
        for each in [*psutil.Process(process.pid).children(recursive=True), process]:
            each.kill()
    process.wait()


@contextmanager
def nodes(folders, *words):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nnodes=2", "--nproc-per-node=1"]
    launcher += ["--master-addr=127.0.0.1", "--local-addr=127.0.0.1", f"--master-port={port}"]
    variables = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    started = []
    try:
        for rank, folder in enumerate(folders):
            (folder / "worker.py").write_text(WORKER)
            with (folder / "log").open("w") as log:
                command = [*launcher, f"--node-rank={rank}", "worker.py", "train", *words]
                started.append(
                    subprocess.Popen(command, cwd=folder, env=variables, stdout=log, stderr=log)
                )
        yield started
    finally:
        for process in started:
            if process.poll() is None:
                kill(process)


@pytest.mark.skipif(sys.platform == "win32", reason="the loopback interface has no fixed name")
def test_losing_a_node_stops_the_other_and_the_run_resumes(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    first.mkdir(), second.mkdir()
    (first / "net.py").write_text(NETWORK)
    (second / "die").touch()
    settings = flags(steps=2048, checkpoint_seconds=0, network="net.py:Net", evaluate_against="")
    with nodes([first, second], "selfplay", "--out", "run", *settings) as (survivor, lost):
        while not (second / "dying").exists():
            assert survivor.poll() is lost.poll() is None, (first / "log").read_text()
            time.sleep(0.05)
        kill(lost)
        assert survivor.wait(300) != 0
    log = (first / "log").read_text()
    assert "error: lost contact with another training process" in log
    assert "start every node again with --resume run" in log
    assert RunFolder(first / "run").checkpoint().progress.steps == 512

    # The machine that has the folder comes back as the second.
    with nodes([second, first], "--resume", "run", "--allow-code") as both:
        assert [node.wait(300) for node in both] == [0, 0], (second / "log").read_text()
    assert "Trained on 2,048 decisions" in (first / "log").read_text()
    assert "Trained on" not in (second / "log").read_text()
    assert not (second / "run").exists()
    assert [row["steps"] for row in metrics(first / "run")] == [512, 1024, 1536, 2048]
    # They play different games, and yet keep the same weights.
    assert not torch.equal(*RunFolder(first / "run").checkpoint().trainer["games"])
    sums = [json.loads((folder / "sums").read_text()) for folder in (first, second)]
    assert sums[0] == sums[1]
    assert len(set(sums[0])) == 3
