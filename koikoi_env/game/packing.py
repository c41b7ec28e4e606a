"""Rules as the one array that kernels read. `core.options` has its layout."""

from collections.abc import Iterable, Sequence

import numpy as np

from koikoi_env.arrays import Ints
from koikoi_env.core import options as opt
from koikoi_env.core import state as at
from koikoi_env.core.cardsets import NUM_CARDS, pack
from koikoi_env.game.options import OPTIONS, Options
from koikoi_env.game.yaku import Yaku


def packed_rules(options: Options, deck: Sequence[int], table: Sequence[Yaku]) -> Ints:
    packed = np.zeros(opt.SIZE, np.int64)
    for name, field in OPTIONS.items():
        if hasattr(opt, name.upper()):  # The other options only change rows of the table.
            value, choices = getattr(options, name), field.metadata["choices"]
            packed[getattr(opt, name.upper())] = choices.index(value) if choices else value
    packed[opt.DECK] = pack(deck)
    packed[opt.DECK_START] = at.STATE_SIZE - len(deck)
    packed[opt.STOCK_START] = packed[opt.DECK_START] + 2 * options.hand_size + options.field_size
    _pack_yaku(table, packed)
    packed.flags.writeable = False
    return packed


def _pack_yaku(table: Sequence[Yaku], packed: Ints) -> None:
    keys = [yaku.key for yaku in table]

    def yaku_set(members: Iterable[str]) -> int:
        return pack(map(keys.index, members))

    packed[opt.NEEDED : opt.NEEDED + opt.COLUMN] = NUM_CARDS + 1  # Rows that are off: never.
    cards_by_month = packed[opt.CARDS :].reshape(12, opt.COLUMN)
    months = 0b1111 << np.arange(0, NUM_CARDS, 4)
    for row, yaku in enumerate(table):
        packed[opt.POINTS + row] = yaku.points
        if not (yaku.points and yaku.cards):
            continue
        packed[opt.ROWS] = row + 1
        packed[opt.NEEDS_ANOTHER] |= int(yaku.needs_another) << row
        cards_by_month[:, row] = pack(yaku.cards) & (months if yaku.month_only else -1)
        for column, value in {
            opt.NEEDED: yaku.needed,
            opt.REQUIRES: pack(yaku.requires),
            opt.SPOILED_BY: pack(yaku.spoiled_by),
            opt.REPLACES: yaku_set(yaku.replaces),
            opt.POINTS_AFTER_CALL: yaku.points_after_call or yaku.points,
            opt.EACH_MORE: yaku.each_more,
            opt.MORE_FROM: pack(yaku.more_from),
            opt.GROWS_WITH: yaku_set([yaku.key, *yaku.grows_with]),
        }.items():
            packed[column + row] = value
