"""A record round by round, for whatever shows it."""

from collections.abc import Iterator
from itertools import islice

from koikoi_env.game.game import Game, Round
from koikoi_env.records.record import Record


def replayed_rounds(record: Record) -> Iterator[tuple[Round, Iterator[tuple[Game, int]]]]:
    """Each round as the engine plays it, an unfinished one included, with its `steps`.

    The steps of all rounds come from one replay, so read them in order or not at all.
    """
    game, steps = record.replay(), record.steps()
    for round in [*game.history, *filter(None, [game.current_round])][: len(record.rounds)]:
        yield round, islice(steps, len(round.actions))
