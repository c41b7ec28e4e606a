"""Rows of probabilities over the 50 actions: making them, checking them and drawing from them."""

from typing import Any

import numpy as np

from koikoi_env import KoiKoiError, ViewBatch
from koikoi_env.arrays import Ints, NDArray
from koikoi_env.errors import shown
from koikoi_env.game.actions import NUM_ACTIONS, action_name
from koikoi_env.kernels import kernel, random_below

Doubles = NDArray[np.float64]

_SUM_TOLERANCE = 1e-2  # bfloat16 rounds this much
_NEGLIGIBLE = 1e-6  # what masking with a large negative logit may leave on an illegal action
_RANDOM_STEPS = 2**30


def one_hot(actions: Ints) -> Doubles:
    """The policy of an agent that is sure to take these actions."""
    probabilities = np.zeros((len(actions), NUM_ACTIONS))
    probabilities[np.arange(len(actions)), actions] = 1
    return probabilities


def uniform(views: ViewBatch) -> Doubles:
    masks = views.action_masks()
    probabilities: Doubles = masks / masks.sum(axis=1, keepdims=True)
    return probabilities


def softmax(logits: NDArray[Any]) -> Doubles:
    """From rows of logits, in which an illegal action has minus infinity."""
    weights: Doubles = np.exp(logits - logits.max(1, keepdims=True), dtype=np.float64)
    weights /= weights.sum(1, keepdims=True)
    return weights


def sampled_actions(probabilities: Doubles, streams: Ints) -> Ints:
    """An action from each row of checked probabilities, drawn from that row's stream."""
    if probabilities.shape != (len(streams), NUM_ACTIONS):
        raise KoiKoiError(f"{len(streams)} streams cannot draw from rows of {probabilities.shape}")
    actions = np.empty(len(probabilities), np.int64)
    _sample(probabilities, streams, actions)
    return actions


def checked_numbers(answer: Any, shape: tuple[int, ...], source: str) -> Doubles:
    """A user's array, list or tensor as a new array. `source` names what returned it."""
    if hasattr(answer, "detach"):  # a torch tensor
        answer = answer.detach().cpu().double()
    try:
        array = np.asarray(answer)
    except ValueError:  # ragged
        array = np.asarray(None)
    if array.dtype.kind not in "biuf":
        problem = f"{shown(answer)}, not an array of numbers"
    elif array.shape != shape:
        problem = f"an array of shape {array.shape}, not {shape}"
    elif not np.isfinite(array).all():
        problem = f"{array[~np.isfinite(array)][0]}, which is not a finite number"
    else:
        return np.array(array, np.float64, order="C")
    raise KoiKoiError(f"{source} returned {problem}")


def checked_probabilities(
    answer: Any, legal: Ints, source: str, columns: int = NUM_ACTIONS
) -> Doubles:
    """The same for a policy: its rows then sum to 1, with exact zeros outside the `legal` sets."""
    rows = checked_numbers(answer, (len(legal), columns), source)
    row, action = divmod(_normalise(legal, rows), columns + 1)
    if row < 0:
        return rows
    if action == columns:
        problem = f"probabilities that sum to {rows[row].sum():.6g}, not to 1"
    else:
        flaw = "but no probability is negative" if rows[row, action] < 0 else "which is not legal"
        name = f" ({action_name(action)})" if columns == NUM_ACTIONS else ""
        problem = f"{rows[row, action]:.6g} for action {action}{name}, {flaw}"
    raise KoiKoiError(f"{source} returned {problem}")


@kernel
def _normalise(legal: Ints, probabilities: Doubles) -> int:
    """Mend rounding. Returns -1, or the first bad place, with the sum as an extra column."""
    columns: int = probabilities.shape[1]
    for row in range(len(legal)):
        total = 0.0
        for action in range(columns):
            probability = probabilities[row, action]
            if probability < 0 or not legal[row] >> action & 1:
                if abs(probability) > _NEGLIGIBLE:
                    return row * (columns + 1) + action
                probabilities[row, action] = 0
            total += probabilities[row, action]
        if abs(total - 1) > _SUM_TOLERANCE:
            return row * (columns + 1) + columns
        for action in range(columns):
            probabilities[row, action] /= total
    return -1


@kernel
def _sample(probabilities: Doubles, streams: Ints, actions: Ints) -> None:
    for row in range(len(probabilities)):
        left = (random_below(streams, row, _RANDOM_STEPS) + 0.5) / _RANDOM_STEPS
        for action in range(NUM_ACTIONS):
            if probabilities[row, action] > 0 and left > 0:
                actions[row] = action
                left -= probabilities[row, action]
