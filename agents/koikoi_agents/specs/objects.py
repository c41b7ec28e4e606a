"""What is passed in Python in the place of a spec, as a `Player`."""

import sys
from typing import Any

from koikoi_agents.adapters.sb3.agent import from_model
from koikoi_agents.player import Player
from koikoi_agents.user_player import can_play, player_of
from koikoi_env import KoiKoiError
from koikoi_env.errors import shown


def from_object(thing: Any, seed: int) -> Player:
    if isinstance(thing, type):
        raise KoiKoiError(f"{thing.__name__} is a class: pass an instance, {thing.__name__}()")
    if "pyspiel" in sys.modules:  # Otherwise nothing is OpenSpiel's, and it stays unimported.
        from koikoi_agents.objects.openspiel import from_openspiel, is_openspiel

        if is_openspiel(thing):
            return from_openspiel(thing, seed)
    if can_play(thing):
        return player_of(thing, seed)
    if callable(getattr(thing, "predict", None)):
        return from_model(thing)
    hint = "; wrap a policy(observation, mask) in from_policy" if callable(thing) else ""
    if hasattr(thing, "state_dict"):
        hint = "; wrap a torch module in koikoi_training.from_module"
    raise KoiKoiError(
        f"{shown(thing)} is not a spec, and has no act(view), policy(views) or predict method{hint}"
    )
