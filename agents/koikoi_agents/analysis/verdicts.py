"""Any agent's judgement of the moves of a recorded game."""

from collections.abc import Container, Iterator
from typing import Any, NamedTuple

import numpy as np

from koikoi_agents.analysis.advice import WORLDS, Loss, checked_worlds, paired_loss
from koikoi_agents.player import Player
from koikoi_agents.search.agent import SearchAgent, look_ahead_of
from koikoi_env import Record, View, ViewBatch
from koikoi_env.game.agent import act_on_view


class Verdict(NamedTuple):
    """A recorded move beside the agent's. Moves count from 1 in each round."""

    move: int
    view: View
    action: int
    preferred: int
    loss: Loss

    @property
    def turn(self) -> int:
        """Which of the mover's own turns in the round it is, from 1."""
        view = self.view
        return view.rules.hand_size - len(view.hand) + (view.phase == "play")

    def to_dict(self) -> dict[str, Any]:
        move, view, action, preferred, loss = self
        place = {"round": view.round, "move": move, "seat": view.seat, "turn": self.turn}
        moves = {"kind": view.phase, "action": action, "preferred": preferred}
        return place | moves | loss.to_dict()


def verdicts(
    agent: Player, record: Record, seats: Container[int] = (0, 1), worlds: int = WORLDS
) -> Iterator[Verdict]:
    """A verdict on each move that was a choice, from the mover's view alone.

    The rival is the agent's own move. The best of several estimates would be flattered by luck.
    """
    worlds, search = checked_worlds(worlds), look_ahead_of(agent, record.rules)
    moves = (move for round in record.rounds for move in range(1, len(round.actions) + 1))
    for (game, action), move in zip(record.steps(), moves, strict=True):
        if game.player not in seats or len(game.legal_actions()) == 1:
            continue
        view = game.view(game.player)
        preferred, loss = _own_move(agent, view, worlds), Loss(0.0, 0.0, False)
        if preferred != action:
            samples = search.samples(view, [preferred, action], worlds)
            loss = paired_loss(samples, 0, 1, search.critic.unit.objective)
        yield Verdict(move, view, action, preferred, loss)


def _own_move(agent: Player, view: View, worlds: int) -> int:
    """A mixed policy has no one move, so search picks it, in other worlds than measure the loss."""
    if agent.has_policy and agent.policy(ViewBatch.of([view])).max() < 1:
        agent = SearchAgent(agent, worlds)
    return act_on_view(agent, view, stream=np.ones(1, np.int64))
