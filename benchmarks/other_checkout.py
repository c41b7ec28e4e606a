"""Our workloads on the code of another checkout, in a process that takes turns with this one."""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import psutil

from benchmarks.timing import Workload

# The benchmarks come from here and the product from there, so both sides do the same work.
_PROGRAM = """
import sys
sys.path.insert(0, sys.argv[1])
import benchmarks
del sys.path[0]
from benchmarks.other_checkout import serve
serve()
"""
_BURST = 0.05  # seconds of work for each request, beside which the request costs nothing


def variables_for(checkout: Path) -> dict[str, str]:
    """The environment in which Python imports the packages of that checkout."""
    folders = [checkout / name for name in (".", "agents", "training", "app")]
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))}


def command_seconds(
    checkout: Path, arguments: Sequence[str], folder: Path, **variables: str
) -> float:
    """The processor seconds of that checkout's `koikoi` command, run in `folder`."""
    command, before = [sys.executable, "-P", "-m", "koikoi_app", *arguments], _children_seconds()
    variables = variables_for(checkout) | variables
    subprocess.run(command, cwd=folder, env=variables, check=True, capture_output=True)
    return _children_seconds() - before


def _children_seconds() -> float:
    times = psutil.Process().cpu_times()
    return times.children_user + times.children_system


class OtherCheckout:
    def __init__(self, folder: Path) -> None:
        command = [sys.executable, "-P", "-c", _PROGRAM, str(Path(__file__).parents[1])]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            command, env=variables_for(folder), stdin=pipe, stdout=pipe
        )

    def workload(self, make: Callable[[], Workload]) -> Workload | None:
        """The workload that `make` gives there, or None if that checkout refuses its settings."""
        number = self._ask(make)
        return None if number is None else lambda: self._ask(number)

    def close(self) -> None:
        self._process.communicate()

    def _ask(self, request: object) -> Any:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests
        assert replies
        pickle.dump(request, requests)
        requests.flush()
        return pickle.load(replies)


def serve() -> None:
    """Answer a maker with a number for its workload, and a number with the work of one burst."""
    from koikoi_env import KoiKoiError

    replies = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)
    workloads: list[Workload] = []
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        request = pickle.load(sys.stdin.buffer)
        reply: int | None
        if isinstance(request, int):
            reply, end = 0, time.perf_counter() + _BURST
            while time.perf_counter() < end or not reply:
                reply += workloads[request]()
        else:
            try:
                workloads.append(request())
                reply = len(workloads) - 1
            except KoiKoiError:
                reply = None
        pickle.dump(reply, replies)
