"""`AgentPolicy`: one of this project's agents in OpenSpiel's algorithms."""

from typing import Any

from open_spiel.python import policy

from koikoi_env.errors import KoiKoiError, shown
from koikoi_env.game.view import ViewBatch
from koikoi_env.openspiel.game import KoiKoiGame
from koikoi_env.openspiel.state import KoiKoiState


class AgentPolicy(policy.Policy):  # type: ignore[misc]
    """An agent that has `policy(views)`, as a policy for both players of `python_koikoi`."""

    def __init__(self, game: KoiKoiGame, agent: Any) -> None:
        if not callable(getattr(agent, "policy", None)):
            raise KoiKoiError(f"{shown(agent)} has no policy(views) method to give its chances")
        super().__init__(game, [0, 1])
        self.agent = agent

    def action_probabilities(
        self, state: KoiKoiState, player_id: int | None = None
    ) -> dict[int, float]:
        view = state.view(state.current_player() if player_id is None else player_id)
        [chances] = self.agent.policy(ViewBatch.of([view]))
        return {action: float(chances[action]) for action in view.legal_actions()}
