"""A network's judgement of moves: in one position, or through a recorded game."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from koikoi_agents.loading.specs import load
from koikoi_agents.network.agent import NetworkAgent
from koikoi_env import KoiKoiError, Record, View
from koikoi_env.arrays import Floats
from koikoi_env.config.settings import whole_number
from koikoi_env.errors import shown

WORLDS = 512
_FEWEST_WORLDS = 100  # Fewer miss the rare big payments, and so understate the error.
_STANDARD_ERRORS = 3  # A game has dozens of moves, so two would often mark noise.
_SMALLEST_LOSS = {"points": 0.1, "win": 0.02}


class Loss(NamedTuple):
    """How much less one move brings than another. It is `clear` if neither noise nor trifling."""

    value: float
    error: float
    clear: bool


class Choice(NamedTuple):
    """A legal action, what it is expected to bring, and its loss against the best."""

    action: int
    value: float
    loss: Loss


class Verdict(NamedTuple):
    """A recorded move beside the network's. Moves count from 1 in each round."""

    move: int
    view: View
    action: int
    preferred: int
    loss: Loss


def load_judge(spec: str) -> NetworkAgent:
    agent = load(spec)
    if not isinstance(agent, NetworkAgent):
        raise KoiKoiError(f"{shown(spec)} cannot value moves: give champion, a run or weights")
    return agent


def checked_worlds(worlds: object) -> int:
    return whole_number("worlds", worlds, _FEWEST_WORLDS, 100_000)


def rank_moves(agent: NetworkAgent, view: View, worlds: int = WORLDS) -> list[Choice]:
    """The legal actions, best first."""
    actions = view.legal_actions()
    if not actions:
        raise KoiKoiError(f"seat {view.seat} has no move to make")
    values = agent.sampled_values(view, actions, checked_worlds(worlds))
    best, objective = values[values.mean(1).argmax()], agent.weights(view.rules).objective
    choices = [
        Choice(action, float(row.mean()), paired_loss(best, row, objective))
        for action, row in zip(actions, values, strict=True)
    ]
    return sorted(choices, key=lambda choice: -choice.value)


def review(
    agent: NetworkAgent, record: Record, seat: int | None = None, worlds: int = WORLDS
) -> Iterator[Verdict]:
    """A verdict on each move that was a choice, from the mover's view alone.

    The rival is the network's own move. The best of several estimates would be flattered by luck.
    """
    worlds, objective = checked_worlds(worlds), agent.weights(record.rules).objective
    moves = (move for round in record.rounds for move in range(1, len(round.actions) + 1))
    for (game, action), move in zip(record.steps(), moves, strict=True):
        if seat not in (None, game.player) or len(game.legal_actions()) == 1:
            continue
        view = game.view(game.player)
        preferred, loss = agent.act(view), Loss(0.0, 0.0, False)
        if preferred != action:
            better, played = agent.sampled_values(view, [preferred, action], worlds)
            loss = paired_loss(better, played, objective)
        yield Verdict(move, view, action, preferred, loss)


def paired_loss(better: Floats, worse: Floats, objective: str) -> Loss:
    """Compare two moves world by world, so that the luck they share cancels."""
    gaps = better.astype(np.float64) - worse
    value, error = float(gaps.mean()), float(gaps.std(ddof=1)) / math.sqrt(len(gaps))
    return Loss(value, error, value > max(_STANDARD_ERRORS * error, _SMALLEST_LOSS[objective]))
