"""Records as arrays, for imitation and offline learning."""

import logging
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from koikoi_env.arrays import Floats, Ints, Masks
from koikoi_env.config.settings import choice, whole_number
from koikoi_env.core.turns import legal_actions
from koikoi_env.game.observations import ObservationKind, observation_kind
from koikoi_env.game.rewards import REWARDS, earned
from koikoi_env.records.errors import RecordError
from koikoi_env.records.reader import ErrorHandler, Source, read_sources
from koikoi_env.records.record import Record

_Row = tuple[Floats, Masks, int, int]


class Decisions(NamedTuple):
    """A batch of N decisions, each from the side of the seat that moved.

    `observation` is (N, size), `action_mask` is (N, actions), and `action` and `returns` are (N,).
    """

    observation: Floats
    action_mask: Masks
    action: Ints
    returns: Floats


def read_decisions(
    paths: Source | Iterable[Source],
    batch_size: int = 1024,
    reward: str = "points",
    *,
    observation: str = "standard",
    on_error: ErrorHandler | None = None,
) -> Iterator[Decisions]:
    """Stream the decisions in `paths` (files, folders or records), `batch_size` at a time.

    A return is the undiscounted sum of the mover's rewards from there to the end of the match.
    Unfinished and forfeited games have none, and are left out. `reward` and `observation` are as in
    the environments, so under "moves" an action is an index into the list. `on_error` is as in
    `read_records`. The last batch may be short.
    """
    batch_size = whole_number("batch_size", batch_size, 1)
    for_wins = choice("reward", reward, REWARDS) == "win"
    kind = observation_kind(observation)
    records = played_out(read_sources(paths, on_error))
    return _batches(_rows(records, for_wins, kind), batch_size)


def played_out(records: Iterable[Record]) -> Iterator[Record]:
    left_out = 0
    for record in records:
        if record.finished and record.forfeit is None:
            yield record
        else:
            left_out += 1
    if left_out:
        logging.getLogger("koikoi").warning("unfinished or forfeited games left out: %d", left_out)


def _rows(records: Iterable[Record], for_wins: bool, kind: ObservationKind) -> Iterator[_Row]:
    for record in records:
        for game, action in record.steps():
            seat = game.player
            outcome = earned(for_wins, record.scores[seat], game.scores[seat], True)
            seen, mask = kind.observe_one(game.packed, game.rules, seat)
            yield seen, mask, int(kind.to_columns(legal_actions(game.packed), action)), outcome


def _batches(rows: Iterator[_Row], size: int) -> Iterator[Decisions]:
    batch: list[_Row] = []
    try:
        for row in rows:
            batch.append(row)
            if len(batch) == size:
                yield _stacked(batch)
                batch = []
    except RecordError:
        if batch:  # The good games before a bad one are still delivered.
            yield _stacked(batch)
        raise
    if batch:
        yield _stacked(batch)


def _stacked(rows: list[_Row]) -> Decisions:
    observations, masks, actions, returns = zip(*rows, strict=True)
    return Decisions(
        np.array(observations),
        np.array(masks),
        np.array(actions, np.int64),
        np.array(returns, np.float32),
    )
