"""The one way into the core, for those who write kernels. Other code uses `Game` and `View`.

Nothing here checks its arguments. docs/architecture.md says how to write a kernel.
"""

from koikoi_env.core import cardsets as sets
from koikoi_env.core import observation as obs
from koikoi_env.core import options as opt
from koikoi_env.core import state as at
from koikoi_env.core.batch import advance_all, conceal_all, find_legal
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
from koikoi_env.core.intrinsics import spread_16_bits
from koikoi_env.core.jit import kernel
from koikoi_env.core.match import (
    BY_LOT,
    deal_on,
    is_misdeal,
    is_played_on,
    new_match,
    open_round,
    prepare_round,
)
from koikoi_env.core.random_numbers import derive, random_action, random_below
from koikoi_env.core.state import MAX_TURNS, NUM_ACTIONS
from koikoi_env.core.turn_log import logged_call, logged_card
from koikoi_env.core.turns import draw, legal_actions, paid_yaku, place_card, play, stake
from koikoi_env.core.worlds import (
    conceal,
    copy_state,
    hand_size,
    list_draws,
    sample_world,
    seat_actions,
    unseen_cards,
)
from koikoi_env.core.yaku import best_total, growth, may_score, next_step, payment, yaku_cards

# fmt: off
__all__ = [  # noqa: RUF022
    # Compiling, and the layouts of a state, the rules and an observation.
    "kernel", "at", "opt", "obs", "MAX_TURNS", "NUM_ACTIONS", "NUM_CARDS",
    # Sets of cards.
    "sets", "count", "lowest", "month_of", "months_of", "whole_month", "pack", "unpack",
    "spread_16_bits",
    # Chance.
    "derive", "random_action", "random_below",
    # Dealing.
    "BY_LOT", "new_match", "deal_on", "prepare_round", "open_round", "is_misdeal", "is_played_on",
    # Playing.
    "legal_actions", "seat_actions", "play", "place_card", "draw", "advance_all", "find_legal",
    "logged_call", "logged_card",
    # Scoring.
    "yaku_cards", "best_total", "may_score", "next_step", "growth",
    "stake", "payment", "paid_yaku",
    # Hidden cards.
    "conceal", "conceal_all", "copy_state", "sample_world", "unseen_cards", "hand_size",
    "list_draws",
]
# fmt: on
