"""`KoiKoiState`: a node of the game tree, with the methods that OpenSpiel calls."""

import random
from collections.abc import Callable
from typing import Any

import pyspiel

from koikoi_env.config.settings import whole_number
from koikoi_env.core import state as at
from koikoi_env.core.cardsets import unpack
from koikoi_env.errors import KoiKoiError
from koikoi_env.game.actions import NUM_ACTIONS, action_name
from koikoi_env.game.view import View
from koikoi_env.openspiel.dealing import NUM_OUTCOMES, outcome_name
from koikoi_env.openspiel.nodes import DEAL, DRAW, NOTHING, Node, outcomes_of

CHANCE, TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)
_NOT_PLAYERS = {DEAL: CHANCE, DRAW: CHANCE, NOTHING: TERMINAL}


class KoiKoiState(pyspiel.State):  # type: ignore[misc]
    """A state of `python_koikoi`, with OpenSpiel's methods. Deals and draws are chance nodes."""

    # For a bot that can only be one player: if 1, player 0 has seat 1 and player 1 has seat 0.
    swapped = 0

    def __init__(self, game: Any, node: Node) -> None:
        super().__init__(game)
        self.node = node

    def view(self, player: int) -> View:
        """What a player knows, in the form that this project's agents take."""
        if self.is_chance_node():
            raise KoiKoiError("a chance node has no view: apply one of its outcomes first")
        return self.node.view(self.seat_of(player))

    def seat_of(self, player: int) -> int:
        seat = int(player) if player in (0, 1) else whole_number("player", player, 0, 1)
        return seat ^ self.swapped

    def current_player(self) -> int:
        waits_for = self.node.waits_for
        return _NOT_PLAYERS.get(waits_for, waits_for ^ self.swapped)

    def is_terminal(self) -> bool:
        return self.node.waits_for == NOTHING

    def is_chance_node(self) -> bool:
        return self.node.waits_for in (DEAL, DRAW)

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return list(self.node.chances().items())

    def information_state_tensor(self, player: int | None = None) -> list[float]:
        """OpenSpiel's own would first observe a new state, only to learn the size."""
        observer = self.get_game().recalling_observer
        observer.set_from(self, self.current_player() if player is None else player)
        tensor: list[float] = observer.tensor.tolist()
        return tensor

    def returns(self) -> list[float]:
        """The net points of the match by player, or zeros until it is over."""
        points = self.node.packed.item(at.SCORE + self.swapped) if self.is_terminal() else 0
        return [float(points), float(-points)]

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "KoiKoiState":
        """A uniform draw, seeded by `sampler()`, of the states that look like this to `player`."""
        seat, rng = self.seat_of(player), random.Random(sampler())
        rules, rounds = self.node.rules, (*self.node.earlier, self.node)
        state = KoiKoiState(self.get_game(), rounds[0].start())
        if self.swapped:
            state.swapped = self.swapped
        for node in rounds:
            if node.waits_for != DEAL:
                for action in (*outcomes_of(rules, node.dealt_otherwise(seat, rng)), *node.events):
                    state.apply_action(action)
        return state

    def _legal_actions(self, _player: int) -> tuple[int, ...]:
        return unpack(self.node.choices)

    def _apply_action(self, action: int) -> None:
        self.node = self.node.child(action)

    def _action_to_string(self, player: int, action: int) -> str:
        return action_string(player, action)

    def _action_to_struct(self, _player: int, action: int) -> dict[str, int]:
        return {"action": action}

    def _struct_to_actions(self, struct: dict[str, int]) -> list[int]:
        return [struct["action"]]

    def _to_observation_struct(self, player: int) -> dict[str, Any]:
        return self.view(player).to_dict()

    def _to_struct(self) -> dict[str, Any]:
        views = [] if self.is_chance_node() else [self.view(0).to_dict(), self.view(1).to_dict()]
        return {"current_player": self.current_player(), "history": self.history(), "views": views}

    def __str__(self) -> str:
        """Everything, hidden cards included. No two nodes read alike."""
        return "\n".join(map(_round_string, (*self.node.earlier, self.node)))

    def __reduce__(self) -> tuple[Any, ...]:
        return _deserialized, (self.get_game(), self.serialize())

    def __copy__(self) -> Any:
        return self.clone()

    def __deepcopy__(self, _memo: object) -> Any:
        return self.clone()


def action_string(player: int, action: int) -> str:
    name, count = (outcome_name, NUM_OUTCOMES) if player == CHANCE else (action_name, NUM_ACTIONS)
    return name(action) if 0 <= action < count else f"no action {action}"


def _round_string(node: Node) -> str:
    if node.waits_for == DEAL:
        dealt = [list(unpack(cards)) for cards in node.dealt]
        return f"dealing; {node.months_dealt} months; hands {dealt[0]} {dealt[1]}; field {dealt[2]}"
    lines = [node.view(seat).information_state() for seat in (0, 1)]
    waits_after_the_end = node.choices and node.packed.item(at.PHASE) == at.MATCH_OVER
    return "\n".join([*lines, "player 0 to stop"] if waits_after_the_end else lines)


def _deserialized(game: Any, text: str) -> Any:
    return game.deserialize_state(text)
