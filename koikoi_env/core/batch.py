"""The same kernels over many games at once, one to a row of `states`."""

import numpy as np

from koikoi_env.arrays import Flags, Floats, Ints, Masks
from koikoi_env.core import state as at
from koikoi_env.core.history import observe_history
from koikoi_env.core.intrinsics import finish_streaming, prefetch, stream_line
from koikoi_env.core.jit import kernel
from koikoi_env.core.match import BY_LOT, deal_on, new_match, next_seed
from koikoi_env.core.observation import SIZE, observe
from koikoi_env.core.random_numbers import random_action
from koikoi_env.core.rewards import earned_in_kernel
from koikoi_env.core.turns import legal_actions, play
from koikoi_env.core.worlds import conceal

_CACHE_LINE = 64  # bytes
_FLOATS_A_LINE = _CACHE_LINE // 4
_HALF_THE_LINES = -(-4 * SIZE // (2 * _CACHE_LINE))  # of an observation


@kernel
def start_match(state: Ints, rules: Ints, seed: int) -> None:
    new_match(state, seed, BY_LOT)
    deal_on(state, rules)


@kernel
def advance(state: Ints, rules: Ints, action: int) -> None:
    """Take an action, and deal the next round if it ended one."""
    if not play(state, rules, action):
        deal_on(state, rules)


@kernel
def start_matches(states: Ints, rules: Ints, rows: Ints, seeds: Ints) -> None:
    for i, row in enumerate(rows):
        start_match(states[row], rules, seeds[i])


@kernel
def advance_all(states: Ints, rules: Ints, rows: Ints, actions: Ints) -> None:
    for i, row in enumerate(rows):
        advance(states[row], rules, actions[i])


@kernel
def find_legal(states: Ints, rows: Ints, legal: Ints) -> None:
    for i, row in enumerate(rows):
        legal[i] = legal_actions(states[row])


@kernel
def find_waiting(states: Ints, seats: Ints, rows: Ints) -> int:
    """List the games in which `seats[row]` is to move, and return how many they are."""
    found = 0
    for row in range(len(states)):
        rows[found] = row
        found += (states[row, at.PLAYER] == seats[row]) & (states[row, at.PHASE] != at.MATCH_OVER)
    return found


@kernel
def first_illegal(legal: Ints, actions: Ints) -> int:
    """The first place where the action is not in the set beside it, or -1."""
    for i, action in enumerate(actions):
        if not (0 <= action < at.NUM_ACTIONS and legal[i] >> action & 1):
            return i
    return -1


@kernel
def conceal_all(states: Ints, rows: Ints, views: Ints) -> None:
    for i, row in enumerate(rows):
        conceal(states[row], states[row, at.PLAYER], views[i])


@kernel
def _fetch_ahead(out: Floats, row: int, half: int) -> None:
    """Load a later game's observation while this one is played, rather than wait on memory.

    It goes by halves, since a processor stalls if it is asked for too many lines at once.
    """
    later = out[min(row + 2, len(out) - 1)]
    for line in range(_HALF_THE_LINES):
        prefetch(later, (half * _HALF_THE_LINES + line) * _FLOATS_A_LINE)


@kernel
def observe_all(states: Ints, rules: Ints, seats: Ints, out: Floats, masks: Masks) -> None:
    for row in range(len(states)):
        _fetch_ahead(out, row, 0)
        observe(states[row], rules, seats[row], out[row], masks[row])
        _fetch_ahead(out, row, 1)


@kernel
def random_actions(views: Ints, streams: Ints, actions: Ints) -> None:
    for i in range(len(views)):
        actions[i] = random_action(streams, i, legal_actions(views[i]))


@kernel
def random_playouts(state: Ints, rules: Ints, streams: Ints, matches: int) -> int:
    """Play the matches that follow the one in `state` at random, and count the decisions."""
    decisions = 0
    for _ in range(matches):
        start_match(state, rules, next_seed(state))
        while state[at.PHASE] != at.MATCH_OVER:
            advance(state, rules, random_action(streams, 0, legal_actions(state)))
            decisions += 1
    return decisions


@kernel
def step_episodes(
    states: Ints, rules: Ints, actions: Ints, for_wins: bool, reported: Ints, offered: Ints,
    out: Floats | None, masks: Masks, players: Ints, rewards: Floats, done: Flags,
) -> None:  # fmt: skip
    """One step of self-resetting episodes, or with no actions just the first observations.

    `reported` is seat 0's score as paid out so far, and `offered` the actions in each mask.
    With no `out`, the caller writes the observations and the masks.
    """
    for row in range(len(states)):
        if out is not None:
            _fetch_ahead(out, row, 0)
        state = states[row]
        reward, over = 0, False
        if len(actions):
            if state[at.PHASE] != at.MATCH_OVER:
                advance(state, rules, actions[row])
            score, over = state[at.SCORE], state[at.PHASE] == at.MATCH_OVER
            reward = earned_in_kernel(for_wins, score, reported[row], over)
            reported[row] = 0 if over else score
            if over:
                start_match(state, rules, next_seed(state))
        rewards[row, 0], rewards[row, 1], done[row] = reward, -reward, over

        players[row] = state[at.PLAYER]
        # No action is legal if lucky hands settled the match as it was dealt.
        offered[row] = legal_actions(state) or 1 << at.STOP
        if out is not None:
            _fetch_ahead(out, row, 1)
            _show(state, rules, offered[row], out[row], masks[row])


@kernel
def _show(state: Ints, rules: Ints, offered: int, out: Floats, mask: Masks) -> None:
    observe(state, rules, state[at.PLAYER], out, mask)
    if len(out) > SIZE:
        observe_history(state, out[SIZE:])
    mask[at.STOP] = offered >> at.STOP & 1


@kernel
def step_episodes_streamed(
    states: Ints, rules: Ints, actions: Ints, for_wins: bool, reported: Ints, offered: Ints,
    out: Floats, masks: Masks, players: Ints, rewards: Floats, done: Flags, stage: Floats,
) -> None:  # fmt: skip
    """The same for a batch that no cache holds, whose time goes in waiting for memory.

    A store first reads the line that it overwrites. So observations gather in the few rows of
    `stage`, and go to `out` in whole lines, which need no reading.
    """
    for first in range(0, len(states), len(stage)):
        rows = slice(first, first + len(stage))
        step_episodes(
            states[rows], rules, actions[rows], for_wins, reported[rows], offered[rows],
            None, masks[rows], players[rows], rewards[rows], done[rows],
        )  # fmt: skip
        for row in range(first, min(first + len(stage), len(states))):
            _show(states[row], rules, offered[row], stage[row - first], masks[row])
        _stream(stage.reshape(-1), out[rows].reshape(-1))
    finish_streaming()


@kernel
def _stream(source: Floats, target: Floats) -> None:
    """Fill `target` from the front of `source`."""
    first = min(int(-np.int64(target.ctypes.data)) % _CACHE_LINE // 4, len(target))
    last = len(target) - (len(target) - first) % _FLOATS_A_LINE
    for slot in range(first):
        target[slot] = source[slot]
    for slot in range(first, last, _FLOATS_A_LINE):
        stream_line(source, target, slot)
    for slot in range(last, len(target)):
        target[slot] = source[slot]
