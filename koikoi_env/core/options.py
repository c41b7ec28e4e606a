"""The rules as kernels read them: one int64 array, which `game.packing` fills."""

from koikoi_env.cards.yaku_rows import BUILT_IN
from koikoi_env.core.state import Layout

MAX_YAKU = 60  # Yaku are held in sets as cards are: bit n stands for row n of the table.
COLUMN = 64

_layout = Layout()
_field = _layout.field

# Options, under their own names.
HAND_SIZE = _field()
FIELD_SIZE = _field()
ROUNDS = _field()
STARTING_POINTS = _field()
FIRST_MONTH = _field()
DEAL_PASSES_AFTER_DRAW = _field()
DEAL_ALTERNATES = _field()
REDEAL_FOUR_IN_HAND = _field()
REDEAL_FOUR_PAIRS_ON_FIELD = _field()
KOIKOI_BONUS = _field()
CALL_LIMIT = _field()
DOUBLE_FROM = _field()
PAY_HELD_YAKU = _field()
PRIVILEGE_NEEDS_NO_YAKU = _field()
SAKE_CUP = _field()

DECK = _field()  # the set of cards in play
DECK_START = _field()  # where a state keeps them: the deck ends where the state does
STOCK_START = _field()

# The yaku table, read as `rules[NEEDED + row]`.
ROWS = _field()  # up to the last that a pile can make
NEEDS_ANOTHER = _field()  # a set of yaku
POINTS = _field(COLUMN)
POINTS_AFTER_CALL = _field(COLUMN)
NEEDED = _field(COLUMN)
REQUIRES = _field(COLUMN)
SPOILED_BY = _field(COLUMN)
REPLACES = _field(COLUMN)
EACH_MORE = _field(COLUMN)
MORE_FROM = _field(COLUMN)
GROWS_WITH = _field(COLUMN)
CARDS = _field(12 * COLUMN)  # a column for each month
SIZE = _layout.size

DEALER_PRIVILEGE, LUCKY_HAND = map(list(BUILT_IN).index, ("dealer_privilege", "lucky_hand"))

KOIKOI_BONUSES = (
    "calls_plus_one", "calls", "opponent_doubles", "own_calls", "own_plus_one_opponent_doubles",
)  # fmt: skip
CALLS_PLUS_ONE, TIMES_CALLS, OPPONENT_DOUBLES, OWN_CALLS = range(4)

SAKE_CUPS = ("animal", "chaff", "wild")
CUP_IS_WILD = SAKE_CUPS.index("wild")
