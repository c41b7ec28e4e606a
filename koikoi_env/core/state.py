"""The layout of a game: one flat int64 array. A per-seat field is read as `state[PILE + seat]`.

Hidden fields come last, so a view is the first VIEW_SIZE slots with the other hand blanked.
"""

from koikoi_env.core.cardsets import NUM_CARDS

MAX_HAND = 8
MAX_TURNS = 2 * MAX_HAND
NO_CARD = -1

# Actions 0 to 47 name a card.
STOP = 48
KOIKOI = 49
NUM_ACTIONS = 50

# Values of state[PHASE].
PLAYING, PICKING_FOR_PLAYED, PICKING_FOR_DRAWN, DECIDING, ROUND_OVER, MATCH_OVER = range(6)


class Layout:
    """Hands out consecutive slots of a flat array."""

    def __init__(self) -> None:
        self.size = 0

    def field(self, slots: int = 1) -> int:
        self.size += slots
        return self.size - slots


_layout = Layout()
_field = _layout.field

# The match.
ROUND = _field()  # from 1
MONTH = _field()  # 1 to 12
DEALER = _field()
SCORE = _field(2)  # net points so far

# The round. Everything from here to the hands is cleared at each deal.
PHASE = _field()
PLAYER = _field()
TURN = _field()  # turns completed
PENDING = _field()  # the card that waits for a pick, or NO_CARD
FIELD = _field()
PILE = _field(2)
TOTAL = _field(2)  # yaku total when the seat's last turn, or its call, ended
CALLS = _field(2)
PAID = _field(2)  # what this round paid, once it is over

# What each seat's plays gave away about its hand.
PLAYED = _field(2)  # cards played from the hand
DISCARDED = _field(2)  # those of them that captured nothing
PASSED = _field(2)  # field cards that lay there while it played another month
DECLINED = _field(2)  # those of them that lay there while it discarded
TURN_LOG = _field(MAX_TURNS)  # see `turn_log`

HAND = _field(2)
SEAT = _field()  # in a view: whose it is
VIEW_SIZE = _layout.size

SEED = _field()
STREAM = _field()
DECK = _field(NUM_CARDS)  # ends with the cards as dealt: the hands by seat, the field, the stock
STATE_SIZE = _layout.size
