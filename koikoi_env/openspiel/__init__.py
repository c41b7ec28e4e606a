"""Koi-Koi as a game of OpenSpiel. Importing this registers `python_koikoi`."""

try:
    import pyspiel
except ModuleNotFoundError as error:
    if error.name != "pyspiel":
        raise
    raise ModuleNotFoundError(
        "koikoi_env.openspiel needs OpenSpiel: pip install 'koikoi[openspiel]'", name="pyspiel"
    ) from None

from koikoi_env.openspiel.agent_policy import AgentPolicy
from koikoi_env.openspiel.game import GAME_TYPE, KoiKoiGame, load_game
from koikoi_env.openspiel.state import KoiKoiState

__all__ = ["AgentPolicy", "KoiKoiGame", "KoiKoiState", "load_game"]

pyspiel.register_game(GAME_TYPE, KoiKoiGame)
