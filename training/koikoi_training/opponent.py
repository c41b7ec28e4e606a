"""The frozen agent that a run learns against, which may be a user's code."""

import traceback
from pathlib import Path

import koikoi_agents
from koikoi_env import KoiKoiError
from koikoi_env.agent import BatchAgent, act_on_batch
from koikoi_env.core.jit import Ints
from koikoi_env.view import ViewBatch


class Opponent(BatchAgent):
    """Plays as the agent that a spec names, and names it if it fails."""

    def __init__(self, spec: str) -> None:
        super().__init__()
        self._spec, self._agent = spec, koikoi_agents.load(spec)

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        try:
            return act_on_batch(self._agent, views, streams)
        except KoiKoiError as error:
            raise KoiKoiError(f"the opponent {self._spec} failed: {error}") from error
        except (Exception, SystemExit) as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            raise KoiKoiError(
                f"the opponent {self._spec} raised {type(error).__name__} "
                f"({Path(frame.filename).name}, line {frame.lineno}): {error}"
            ) from error
