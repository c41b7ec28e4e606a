"""`Trajectories`: the decisions of whole matches as columns, each seat with its own rewards."""

import json
from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np

from koikoi_agents.experience.moves import Moves
from koikoi_env import GameBatch, KoiKoiError, Record, Rules, ViewBatch
from koikoi_env.arrays import Floats, Ints
from koikoi_env.config.settings import choice, number
from koikoi_env.envs.observing import whole_states
from koikoi_env.errors import shown
from koikoi_env.game.observations import MOVES, observation_kind
from koikoi_env.game.rewards import REWARDS, earned
from koikoi_env.kernels import at, kernel
from koikoi_env.records.decisions import played_out
from koikoi_env.records.reader import ErrorHandler, Source, read_sources

ARROW_VERSION = 1
_COLUMNS = ("action", "seat", "match", "chance", "next", "reward", "returns")


class Trajectories:
    """What `collect` and `from_records` give: N decisions, match by match, in the order of play.

    `views` is a `ViewBatch` of what the seats saw, and `scores` (matches, 2) has the final points
    by seat. The other columns are (N,). `action`, `seat` and `match` say who did what, and `chance`
    is the policy's probability of that action, or NaN. `next` is the row of the same seat's next
    decision in the match, or -1. `reward` is what the seat is paid until then, and `returns` is
    what it is paid until the end, both in the unit of the `reward` that was asked for.
    """

    def __init__(self, rules: Rules, moves: Moves, scores: Ints, reward: str) -> None:
        self._moves, self._reward = moves, reward
        self.views = ViewBatch(rules, moves.view)
        self.action, self.match, self.chance = moves.action, moves.match, moves.chance
        self.seat: Ints = moves.view[:, at.SEAT].copy()
        self.scores = scores
        self.next: Ints = np.full(len(self), -1)
        for seat in (0, 1):
            rows = np.flatnonzero(self.seat == seat)
            goes_on = self.match[rows[:-1]] == self.match[rows[1:]]
            self.next[rows[:-1][goes_on]] = rows[1:][goes_on]

        final = scores[self.match, self.seat]
        so_far = moves.view[np.arange(len(self)), at.SCORE + self.seat]
        returns = earned(reward == "win", final, so_far, True)
        self.returns: Floats = returns.astype(np.float32)
        self.reward: Floats = (returns - returns[self.next] * (self.next >= 0)).astype(np.float32)

    @classmethod
    def from_records(
        cls,
        path: Source | Iterable[Source],
        reward: str = "points",
        *,
        on_error: ErrorHandler | None = None,
    ) -> Self:
        """Both seats' decisions in `path`: files, folders or records that share their rules.

        Unfinished and forfeited games are left out. `on_error` is as in `read_records`.
        """
        reward = choice("reward", reward, REWARDS)
        rules, pieces, scores = None, [], []
        for match, record in enumerate(played_out(read_sources(path, on_error))):
            rules = rules or record.rules
            if record.rules != rules:
                raise KoiKoiError(
                    f"finished game {match + 1} has other rules than the first "
                    f"({', '.join(record.rules.differences(rules)[:3])}): "
                    "pass the records of one set of rules"
                )
            pieces.append(_recorded_moves(record, match))
            scores.append(record.scores)
        if rules is None:
            raise KoiKoiError(f"there is no finished game in {shown(path)}")
        return cls(rules, Moves.by_match(pieces), np.array(scores, np.int64), reward)

    @cached_property
    def move(self) -> Ints:
        """(N,): the index of each `action` among the legal ones, as "moves" observations need."""
        return MOVES.to_columns(self.views.legal(), self.action)

    def __len__(self) -> int:
        return len(self.action)

    def __repr__(self) -> str:
        matches, name = len(self.scores), self.views.rules.name
        return f"<Trajectories: {len(self):,} decisions in {matches:,} matches of {name}>"

    def advantages(self, values: Any, lam: float = 0.95) -> Floats:
        """(N,): generalised advantage estimates from `values` (N,), with lambda `lam`, gamma 1."""
        lam = number("lam", lam, 0, 1)
        given = np.asarray(values.detach().cpu().double() if hasattr(values, "detach") else values)
        if given.shape not in ((len(self),), (len(self), 1)) or given.dtype.kind not in "iuf":
            raise KoiKoiError(
                f"values must be {len(self)} numbers, one for each row, "
                f"not an array of {given.dtype} and shape {given.shape}"
            )
        estimates = np.empty(len(self))
        _estimate(
            self.next, np.array(self.reward, float), given.astype(float).ravel(), lam, estimates
        )
        return estimates.astype(np.float32)

    @property
    def games(self) -> GameBatch:
        """A new batch of the real game at each row, hidden cards included."""
        return GameBatch(self.views.rules, self._moves.states(slice(None)))

    def state(self, rows: slice | Ints = slice(None)) -> Floats:
        """(N, 1114): the whole game at each of `rows`, as the environments' `state()` gives it.

        It holds the hidden cards: for critics, never for policies.
        """
        return whole_states(self._moves.states(rows), self.views.rules)

    def to_arrow(self, observation: str = "standard") -> Any:
        """A `pyarrow.Table` of the columns, with `observation`, `action_mask` and `scores`.

        `observation` may be "perfect_recall", or "moves", which adds the column `move`. It needs
        the `arrow` extra.
        """
        kind = observation_kind(observation)
        try:
            import pyarrow
        except ImportError:
            raise KoiKoiError("to_arrow needs pyarrow: pip install 'koikoi[arrow]'") from None
        observations, masks = self.views.observe(kind.name)
        wide: dict[str, Any] = {
            "observation": observations,
            "action_mask": masks,
            "scores": self.scores[self.match],
        }
        names = (*_COLUMNS, "move") if kind is MOVES else _COLUMNS
        columns = {name: getattr(self, name) for name in names} | {
            name: pyarrow.FixedSizeListArray.from_arrays(rows.ravel(), rows.shape[1])
            for name, rows in wide.items()
        }
        rules = self.views.rules.to_dict()
        about = {"version": ARROW_VERSION, "reward": self._reward, "rules": rules}
        return pyarrow.table(columns, metadata={"koikoi": json.dumps(about)})


def _recorded_moves(record: Record, match: int) -> Moves:
    steps = list(record.steps())
    states = np.array([game.packed for game, _ in steps], np.int64).reshape(-1, at.STATE_SIZE)
    moves = Moves.due_in(states, np.arange(len(steps)))
    moves.match[:], moves.action[:], moves.chance[:] = match, [a for _, a in steps], np.nan
    return moves


@kernel
def _estimate(following: Ints, rewards: Any, values: Any, lam: float, estimates: Any) -> None:
    for row in range(len(following) - 1, -1, -1):
        estimates[row] = rewards[row] - values[row]
        if following[row] >= 0:
            estimates[row] += values[following[row]] + lam * estimates[following[row]]
