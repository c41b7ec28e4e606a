"""`ShownGames`: the games of a `BatchEnv`, as its users are handed them."""

from typing import Any, NoReturn

from koikoi_env.errors import KoiKoiError
from koikoi_env.game.batch import GameBatch


class ShownGames(GameBatch):
    """Shares the environment's states, and moves nothing. `games[:]` is a copy to play on."""

    def advance(self, *_: Any, **__: Any) -> NoReturn:
        raise KoiKoiError("step and reset the BatchEnv itself, or play on a copy: env.games[:]")

    restart = play = advance
