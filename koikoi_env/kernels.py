"""The one way into the core, for those who write kernels. Other code uses `Game` and `View`.

Nothing here checks its arguments. docs/architecture.md says how to write a kernel.
"""

from koikoi_env.core import cardsets as sets
from koikoi_env.core import match, turns
from koikoi_env.core import observation as obs
from koikoi_env.core import options as opt
from koikoi_env.core import state as at
from koikoi_env.core.batch import advance_all, find_legal
from koikoi_env.core.cardsets import (
    NUM_CARDS,
    count,
    lowest,
    month_of,
    months_of,
    pack,
    unpack,
    whole_month,
)
from koikoi_env.core.jit import kernel
from koikoi_env.core.match import BY_LOT, deal_on, is_played_on, new_match
from koikoi_env.core.random_numbers import derive, random_action, random_below
from koikoi_env.core.state import NUM_ACTIONS, TURNS_PER_ROUND
from koikoi_env.core.turns import DEALER_PRIVILEGE, draw, legal_actions, place_card, play, stake
from koikoi_env.core.worlds import copy_state, hand_size, sample_world, unseen_cards
from koikoi_env.core.yaku import (
    DRINKING_PARTY,
    GROWS,
    NEEDED,
    NUM_YAKU,
    VIEWINGS,
    best_stand_in,
    payment,
    scoring_yaku,
    yaku_cards,
)
from koikoi_env.core.yaku_table import YAKU, Yaku, row_of

__all__ = [
    "BY_LOT",
    "DEALER_PRIVILEGE",
    "DRINKING_PARTY",
    "GROWS",
    "NEEDED",
    "NUM_ACTIONS",
    "NUM_CARDS",
    "NUM_YAKU",
    "TURNS_PER_ROUND",
    "VIEWINGS",
    "YAKU",
    "Yaku",
    "advance_all",
    "at",
    "best_stand_in",
    "copy_state",
    "count",
    "deal_on",
    "derive",
    "draw",
    "find_legal",
    "hand_size",
    "is_played_on",
    "kernel",
    "legal_actions",
    "lowest",
    "match",
    "month_of",
    "months_of",
    "new_match",
    "obs",
    "opt",
    "pack",
    "payment",
    "place_card",
    "play",
    "random_action",
    "random_below",
    "row_of",
    "sample_world",
    "scoring_yaku",
    "sets",
    "stake",
    "turns",
    "unpack",
    "unseen_cards",
    "whole_month",
    "yaku_cards",
]
