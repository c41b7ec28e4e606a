"""`AgentPolicy`: one of this project's agents in OpenSpiel's algorithms."""

from typing import Any

from open_spiel.python import policy

from koikoi_env.errors import KoiKoiError, shown
from koikoi_env.game.view import ViewBatch
from koikoi_env.openspiel.game import game_behind
from koikoi_env.openspiel.state import KoiKoiState

_ROUNDING = 1e-2  # that of bfloat16


class AgentPolicy(policy.Policy):  # type: ignore[misc]
    """An `agent` that has `policy(views)`, as an OpenSpiel policy for both players of `game`."""

    def __init__(self, game: Any, agent: Any) -> None:
        if not (callable(getattr(agent, "policy", None)) and getattr(agent, "has_policy", True)):
            raise KoiKoiError(f"{shown(agent)} has no policy(views) method to give its chances")
        if (ours := game_behind(game)) is None:
            raise KoiKoiError(f"AgentPolicy is for python_koikoi, not for the game {game}")
        super().__init__(game, [0, 1])
        self.agent, self._ours = agent, ours

    def action_probabilities(self, state: Any, player_id: int | None = None) -> dict[int, float]:
        player = state.current_player() if player_id is None else player_id
        if len(legal := state.legal_actions(player)) <= 1:
            return dict.fromkeys(legal, 1.0)
        [row] = self.agent.policy(ViewBatch.of([self._unwrapped(state).view(player)]))
        chances = {action: float(row[action]) for action in legal}
        total = sum(chances.values())
        if not abs(total - 1) < _ROUNDING:
            raise KoiKoiError(f"policy(views) gave the legal actions chances that sum to {total:g}")
        # Chances in float32 miss 1 by more than OpenSpiel and NumPy allow.
        return {action: chance / total for action, chance in chances.items()}

    def _unwrapped(self, state: Any) -> KoiKoiState:
        if isinstance(state, KoiKoiState):
            return state
        ours = self._ours.new_initial_state()
        for action in state.history():
            ours.apply_action(action)
        return ours
