"""Playing on a Ray cluster. Each task hands its job to a watched worker on its node."""

import logging
import os
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import ray

from koikoi_agents.arena.matches.jobs import AnyOutcome, Job
from koikoi_agents.arena.matches.plan import release
from koikoi_agents.arena.workers.attempts import Submit
from koikoi_agents.arena.workers.supervisor import Worker
from koikoi_env import KoiKoiError
from koikoi_env.errors import shown


@contextmanager
def cluster_workers(
    address: str, workers: int | None, time_limit: float
) -> Iterator[tuple[Submit, int]]:
    remote, lock = ray.remote(num_cpus=1)(_play_on_node), threading.Lock()
    running: set[Any] = set()
    closing = False

    def play(job: Job[Any]) -> AnyOutcome:
        with lock:
            if closing:
                raise KoiKoiError("the pool was closed")
            running.add(task := remote.remote(job, time_limit, Path.cwd(), release()))
        try:
            outcome: AnyOutcome = ray.get(task)
            return outcome
        except ray.exceptions.RayError as error:
            cause = str(getattr(error, "cause", error)).strip().splitlines()
            raise KoiKoiError(f"the Ray cluster failed: {' '.join(cause[-1:])}") from error
        finally:
            with lock:
                running.remove(task)

    with _connection(address):
        size = workers or max(int(ray.cluster_resources().get("CPU", 0)), 1)
        with ThreadPoolExecutor(2 * size if workers is None else size) as threads:
            try:
                yield (lambda job: threads.submit(play, job)), 3 * size
            finally:
                with lock:
                    closing = True
                    for task in running:
                        ray.cancel(task, force=True)


@contextmanager
def _connection(address: str) -> Iterator[None]:
    """Connect for a while, unless the caller already has."""
    if ray.is_initialized():
        yield
        return
    if address != "auto":
        _check_reachable(address)
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        # Ray would print the workers' output on stdout, which is for results.
        ray.init(address, include_dashboard=False, log_to_driver=False, logging_level=logging.ERROR)
    except (ConnectionError, ValueError, RuntimeError) as error:  # the last for other versions
        ray.shutdown()
        cause = " ".join(str(error).split())
        raise KoiKoiError(f"cannot use the Ray cluster at {address}: {cause}") from None
    try:
        yield
    finally:
        ray.shutdown()


def _check_reachable(address: str) -> None:
    """Ray itself retries a mistyped address for many minutes."""
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise KoiKoiError(f"ray must be HOST:PORT or auto, not {shown(address)}")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except (OSError, UnicodeError) as error:
        raise KoiKoiError(f"cannot reach a Ray cluster at {address}: {error}") from None


def _play_on_node(job: Job[Any], time_limit: float, folder: Path, wanted: str) -> AnyOutcome:
    if release() != wanted:
        raise KoiKoiError(f"a node has koikoi {release()}, not {wanted}")
    return _worker(time_limit, folder).play(job)


_worker = cache(Worker)  # It ends when the Ray process that holds it does.
