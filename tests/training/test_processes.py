import queue
import threading
from concurrent.futures import ThreadPoolExecutor

import torch

from koikoi_training.learner.processes import Processes


def test_the_others_keep_hearing_from_a_leader_that_works_long(monkeypatch):
    """torch times out each wait on its own, so no single one may last the whole evaluation."""
    wire, heard = queue.Queue(), threading.Semaphore(0)

    def broadcast(held, source):
        if threading.current_thread().name.startswith("follower"):
            held[:] = wire.get(timeout=60)
            heard.release()
        else:
            wire.put(list(held))

    monkeypatch.setattr(torch.distributed, "broadcast_object_list", broadcast)
    monkeypatch.setattr("koikoi_training.learner.processes._SECONDS_A_BEAT", 0.001)
    leader, follower = Processes(), Processes()
    leader.size = follower.size = 2
    follower.rank = 1
    with ThreadPoolExecutor(1, "follower") as thread:
        told = thread.submit(follower.from_leader, None)
        assert leader.from_leader(lambda: [heard.acquire(timeout=60) for _ in range(3)]) == [1] * 3
    assert told.result() == [True] * 3
    assert wire.empty()
