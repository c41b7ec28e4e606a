"""The rule options as kernels read them: one int64 array, filled by `Rules` from these names."""

from koikoi_env.core.state import Layout

_layout = Layout()
_field = _layout.field

ROUNDS = _field()
STARTING_POINTS = _field()
FIRST_MONTH = _field()
DEAL_PASSES_AFTER_DRAW = _field()
REDEAL_FOUR_IN_HAND = _field()
KOIKOI_BONUS = _field()
CALL_LIMIT = _field()
DOUBLE_FROM = _field()
SAKE_CUP = _field()
RAIN_MAN_IN_THREE_BRIGHTS = _field()
RAIN_VOIDS_VIEWING = _field()
VIEWING_AFTER_CALL = _field()
ANIMAL_SET_GROWS = _field()
RIBBON_SETS_GROW = _field()
POINTS = _layout.size  # then one slot for each row of `yaku_table.YAKU`

KOIKOI_BONUSES = ("calls_plus_one", "calls", "opponent_doubles", "own_calls")
CALLS_PLUS_ONE, TIMES_CALLS, OPPONENT_DOUBLES, OWN_CALLS = range(len(KOIKOI_BONUSES))

SAKE_CUPS = ("animal", "chaff", "wild")
CUP_IS_ANIMAL, CUP_IS_CHAFF, CUP_IS_WILD = range(len(SAKE_CUPS))
