"""Replacing an agent's stop decision with a plain rule, to compare strategies part by part."""

import math

import numpy as np

from koikoi_env import KOIKOI, STOP, Agent, KoiKoiError, View
from koikoi_env.arrays import Ints
from koikoi_env.config.settings import normal, whole_number
from koikoi_env.errors import shown
from koikoi_env.game.agent import BatchAgent, checked_batch
from koikoi_env.game.view import Phase, ViewBatch
from koikoi_env.kernels import at, kernel, stake

_THRESHOLDS = {"always": 0, "never": math.inf}


class WithStopPolicy(BatchAgent):
    """Plays cards as `agent` does, and stops "always", "never", or from a payment of `stop` up."""

    def __init__(self, agent: Agent, stop: str | int) -> None:
        super().__init__()
        self.agent = agent
        self.threshold = _threshold(stop)

    def act(self, view: View) -> int:
        if view.phase is Phase.DECIDE:
            return super().act(view)
        return self.agent.act(view)

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        payments = np.empty(len(views), np.int64)
        _payments(views.packed, views.rules.packed, payments)
        actions: Ints = np.where(payments >= self.threshold, STOP, KOIKOI).astype(np.int64)
        rows = np.flatnonzero(views.packed[:, at.PHASE] != at.DECIDING)
        if len(rows):
            others, own_streams = ViewBatch(views.rules, views.packed[rows]), streams[rows]
            actions[rows] = checked_batch(self.agent, others, own_streams)
            streams[rows] = own_streams
        return actions


def _threshold(stop: str | int) -> float:
    if normal(stop) in _THRESHOLDS:
        return _THRESHOLDS[normal(stop)]
    try:
        return whole_number("stop", stop, 0, 10**9)
    except KoiKoiError:
        raise KoiKoiError(
            f"stop must be always, never or a whole number of points, not {shown(stop)}"
        ) from None


@kernel
def _payments(views: Ints, rules: Ints, payments: Ints) -> None:
    for i in range(len(views)):
        payments[i] = stake(views[i], rules, views[i, at.SEAT])
