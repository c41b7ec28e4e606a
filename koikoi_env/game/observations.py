"""The kinds of observation: what a network is shown, and which action each of its outputs names.

A *column* is a place in an action mask, or in a network's logits. `legal` is a set of actions in
the bits of an integer, as `ViewBatch.legal()` gives one for each view.
"""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from koikoi_env.arrays import Flags, Floats, Ints, Masks
from koikoi_env.config.settings import choice
from koikoi_env.core import history, observation
from koikoi_env.core import state as at
from koikoi_env.core.batch import observe_all
from koikoi_env.core.cardsets import unpack
from koikoi_env.core.turns import legal_actions
from koikoi_env.errors import IllegalMoveError, shown
from koikoi_env.game.actions import action_name, as_action, checked_actions, refusal
from koikoi_env.game.rules import Rules
from koikoi_env.inputs import moves

# Each step would look these up again.
_empty, _FLOAT, _BYTE = np.empty, np.dtype(np.float32), np.dtype(np.int8)
_Number = TypeVar("_Number", bound=np.number[Any])


class ObservationKind:
    """The standard observation, in which a column is the action itself. The others vary it."""

    name = "standard"
    size = observation.SIZE
    num_actions = at.NUM_ACTIONS
    bounds: tuple[float | Floats, float | Floats] = -1, 1
    in_core = True  # whether the core's `step_episodes` writes it while it plays

    def observe(self, states: Ints, rules: Rules, seats: Ints) -> tuple[Floats, Masks]:
        """Each seat's observation and mask in new arrays, from games or from those seats' views."""
        out = np.empty((len(states), self.size), _FLOAT)
        masks = np.empty((len(states), self.num_actions), _BYTE)
        self.write(states, rules, seats, out, masks)
        return out, masks

    def observe_one(self, state: Ints, rules: Rules, seat: int) -> tuple[Floats, Masks]:
        out, mask = _empty(self.size, _FLOAT), _empty(self.num_actions, _BYTE)
        observation.observe(state, rules.packed, seat, out, mask)
        return out, mask

    def write(self, states: Ints, rules: Rules, seats: Ints, out: Floats, masks: Masks) -> None:
        observe_all(states, rules.packed, seats, out, masks)

    def offer_stop(self, out: Floats, masks: Masks, rows: Any = ...) -> None:
        """Show the one action that collects the result of a finished match."""
        masks[rows, at.STOP] = 1

    def offer_nothing(self, out: Floats, masks: Masks, rows: Any = ...) -> None:
        masks[rows] = 0

    def legal_columns(self, legal: Ints) -> Ints:
        """The legal columns, as sets."""
        return legal

    def masks(self, legal: Ints) -> Flags:
        """The legal columns, as booleans."""
        octets = self.legal_columns(legal).astype("<i8").view(np.uint8).reshape(-1, 8)
        return np.unpackbits(octets, axis=1, count=self.num_actions, bitorder="little").view(bool)

    def to_actions(self, legal: Ints, columns: Ints) -> Ints:
        """The action in one legal column of each row."""
        return columns

    def to_columns(self, legal: Ints | int, actions: Ints | int) -> Ints:
        """The column of one legal action in each row."""
        return np.asarray(actions, np.int64)

    def by_action(self, legal: Ints, values: NDArray[_Number], fill: float) -> NDArray[_Number]:
        """A value for each column as a value for each of the 50 actions: `fill` where illegal."""
        spread = np.full((len(legal), at.NUM_ACTIONS), fill, values.dtype)
        spread[STANDARD.masks(legal)] = values[self.masks(legal)]
        return spread

    def to_action(self, state: Ints, column: Any) -> Any:
        """What the player asks for, for `Game.play` to check. May raise `IllegalMoveError` too."""
        return column

    def checked_columns(self, legal: Ints, columns: Any, allowed: Ints | None = None) -> Ints:
        """One legal column for each row, or one of the wider sets in `allowed`."""
        allowed = self.legal_columns(legal) if allowed is None else allowed
        return checked_actions(
            columns, allowed, explain=lambda column, row: self.refusal(column, legal.item(row))
        )

    def refusal(self, column: Any, legal: int) -> str:
        return refusal(column, legal)

    def __reduce__(self) -> tuple[Any, ...]:
        return observation_kind, (self.name,)


class _PerfectRecall(ObservationKind):
    name = "perfect_recall"
    size = observation.SIZE + history.SIZE

    def observe_one(self, state: Ints, rules: Rules, seat: int) -> tuple[Floats, Masks]:
        out, mask = super().observe_one(state, rules, seat)
        history.observe_history(state, out[observation.SIZE :])
        return out, mask

    def write(self, states: Ints, rules: Rules, seats: Ints, out: Floats, masks: Masks) -> None:
        super().write(states, rules, seats, out, masks)
        history.observe_histories(states, out, observation.SIZE)


class _Moves(ObservationKind):
    """A column is a place in the list of legal actions. Its row is all zero unless it is legal."""

    name = "moves"
    size = moves.SIZE
    num_actions = moves.MAX_MOVES
    bounds = moves.LOW, moves.HIGH
    in_core = False

    def observe_one(self, state: Ints, rules: Rules, seat: int) -> tuple[Floats, Masks]:
        out, masks = self.observe(state[None], rules, np.array([seat]))
        return out[0], masks[0]

    def write(self, states: Ints, rules: Rules, seats: Ints, out: Floats, masks: Masks) -> None:
        moves.observe(states, rules.packed, seats, out, masks)

    def offer_stop(self, out: Floats, masks: Masks, rows: Any = ...) -> None:
        out[rows, moves.SUMMARY_SIZE + moves.ROW_LAYOUT["decision"].start] = masks[rows, 0] = 1

    def offer_nothing(self, out: Floats, masks: Masks, rows: Any = ...) -> None:
        out[rows, moves.SUMMARY_SIZE :] = masks[rows] = 0

    def legal_columns(self, legal: Ints) -> Ints:
        columns: Ints = (1 << np.bitwise_count(legal).astype(np.int64)) - 1
        return columns

    def to_actions(self, legal: Ints, columns: Ints) -> Ints:
        actions = np.empty(len(columns), np.int64)
        moves.find_actions(legal, columns, actions)
        return actions

    def to_columns(self, legal: Ints | int, actions: Ints | int) -> Ints:
        below = (1 << np.asarray(actions, np.int64)) - 1
        columns: Ints = np.bitwise_count(legal & below).astype(np.int64)
        return columns

    def to_action(self, state: Ints, column: Any) -> Any:
        listed = unpack(legal := legal_actions(state) or 1 << at.STOP)
        if (place := as_action(column, len(listed))) is None:
            raise IllegalMoveError(self.refusal(column, legal))
        return listed[place]

    def refusal(self, column: Any, legal: int) -> str:
        names = [action_name(action) for action in unpack(legal)]
        return (
            f"action {shown(column)} is not a place in the list of moves; "
            f"the legal actions are {list(range(len(names)))} ({', '.join(names)})"
        )


STANDARD, PERFECT_RECALL, MOVES = ObservationKind(), _PerfectRecall(), _Moves()
KINDS = {kind.name: kind for kind in (STANDARD, PERFECT_RECALL, MOVES)}
KINDS_BY_SIZE = {kind.size: kind for kind in KINDS.values()}


def observation_kind(name: str) -> ObservationKind:
    is_exact = type(name) is str and name in KINDS  # `choice` costs more than observing does.
    return KINDS[name if is_exact else choice("observation", name, KINDS)]
