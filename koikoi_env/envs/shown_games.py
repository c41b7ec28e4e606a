"""`ShownGames`: the games of a `BatchEnv`, as its users are handed them."""

from typing import Any, NoReturn

import numpy as np

from koikoi_env.arrays import Ints
from koikoi_env.errors import KoiKoiError, shown
from koikoi_env.game.batch import GameBatch
from koikoi_env.game.view import ViewBatch


class ShownGames(GameBatch):
    """Shares the states of `games`, checks the rows that it is given, and moves nothing."""

    def __init__(self, games: GameBatch) -> None:
        self.rules, self.states = games.rules, games.states

    def waiting(self, seats: Ints) -> Ints:
        seats = _integers_below("seats", seats, 2)
        if len(seats) != len(self.states):
            raise KoiKoiError(f"expected {len(self.states)} seats, not {len(seats)}")
        return super().waiting(seats)

    def legal(self, rows: Ints) -> Ints:
        return super().legal(_integers_below("rows", rows, len(self.states)))

    def views(self, rows: Ints) -> ViewBatch:
        return super().views(_integers_below("rows", rows, len(self.states)))

    def advance(self, *_: Any, **__: Any) -> NoReturn:
        raise KoiKoiError("step and reset the BatchEnv itself, or its masks and rewards go stale")

    restart = play = advance


def _integers_below(name: str, given: Any, limit: int) -> Ints:
    array = np.asarray(given)
    if array.ndim != 1 or (
        array.size and (array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= limit)
    ):
        raise KoiKoiError(f"{name} must list integers from 0 to {limit - 1}, not {shown(given)}")
    return array.astype(np.int64)
