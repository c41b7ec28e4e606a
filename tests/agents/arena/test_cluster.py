"""Ray can probe cloud metadata addresses as it starts, even with usage statistics off.

So the test runs this file as a script, in a network namespace that has nothing but loopback.
"""

import importlib.util
import json
import os
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import pytest

from koikoi_agents import benchmark, tournament
from koikoi_app.cli import main
from koikoi_env import KoiKoiError

# With a process namespace of its own too, nothing that Ray starts can outlive the script.
ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]
OPTIONS = {"deals": 12, "chunk": 4}
SUITE = 'chunk = 4\nopponents = [{ spec = "random", deals = 12 }]'
CLIENT_PORT = 10001


def test_a_ray_cluster_gives_the_same_result_and_names_a_crash(user, tmp_path):
    if not importlib.util.find_spec("ray"):
        pytest.skip("Ray is not installed")
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("cannot make a network namespace, and Ray must not reach a real network")

    agents = ["random", user("Wayward"), user("Faulty:fault=crash")]
    with tempfile.TemporaryDirectory() as short_path:  # Socket paths have a length limit.
        environment = os.environ | {
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # keeps Ray on 127.0.0.1
            "RAY_TMPDIR": short_path,
            # Ray's proxy forks a server for each client, and gRPC's fork handlers race with that.
            "GRPC_ENABLE_FORK_SUPPORT": "0",
        }
        script = [*ISOLATED, sys.executable, __file__, *agents]
        subprocess.run(script, env=environment, cwd=tmp_path, check=True, timeout=600)

    on_cluster = json.loads((tmp_path / "cup" / "results.json").read_text())
    here = tournament(agents[:2], workers=1, **OPTIONS).to_dict()
    assert on_cluster["standings"] == here["standings"]
    assert on_cluster["pairings"] == here["pairings"]
    assert [(each["agent"], each["problem"]) for each in on_cluster["failures"]] == [
        (agents[2], "killed its worker (exit status 7)")
    ] * 2
    scores = json.loads((tmp_path / "scores" / "results.json").read_text())
    assert scores == benchmark("greedy", suite=tmp_path / "suite.toml", workers=1).to_dict()


def test_the_extra_installs_what_a_client_address_needs():
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text("utf-8"))
    assert project["project"]["optional-dependencies"]["ray"][0].startswith("ray[client]")


def bring_up_loopback_alone():
    import fcntl  # not on Windows

    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    if routes or [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("this is not an empty network namespace")
    set_interface_flags, up = 0x8914, 1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_interface_flags, struct.pack("16sH22x", b"lo", up))


def play_on_a_new_cluster(agents):
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 2, "num_gpus": 0, "include_dashboard": False}
    node["ray_client_server_port"] = CLIENT_PORT
    cluster = Cluster(initialize_head=True, head_node_args=node)
    try:
        check_that_another_version_is_refused(cluster.address)
        tournament(agents, ray=cluster.address, out="cup", **OPTIONS)
        host = cluster.address.rpartition(":")[0]
        Path("suite.toml").write_text(SUITE)
        words = f"greedy --suite suite.toml --out scores --ray ray://{host}:{CLIENT_PORT}"
        assert main(["benchmark", *words.split()]) == 0
    finally:
        cluster.shutdown()


def check_that_another_version_is_refused(address):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ray.__version__", "2.0.0")
        with pytest.raises(KoiKoiError, match=r"cannot use the Ray cluster.*mismatch.*2\.0\.0"):
            tournament(["random", "greedy"], ray=address)


def check_that_a_wrong_address_is_refused():
    for address, cause in (("127.0.0.1:6379", "cannot reach"), ("127.0.0.1", "HOST:PORT")):
        with pytest.raises(KoiKoiError, match=cause):
            tournament(["random", "greedy"], ray=address)


if __name__ == "__main__":
    bring_up_loopback_alone()
    check_that_a_wrong_address_is_refused()
    play_on_a_new_cluster(sys.argv[1:])
