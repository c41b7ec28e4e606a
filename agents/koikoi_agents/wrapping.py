"""The options that every spec takes, each of which wraps the player: `sample`, `search`, `stop`."""

from collections.abc import Mapping

from koikoi_agents.player import Player
from koikoi_agents.wrappers import Sampling, StopRule
from koikoi_env.config.settings import switch, whole_number


def wrapped(player: Player, options: Mapping[str, str], seed: int, name: str) -> Player:
    """Search looks ahead over the player as it plays, and a stop rule overrules them both."""
    if "sample" in options:
        player = Sampling(player, switch("sample", options["sample"]), seed=seed, name=name)
    if worlds := whole_number("search", options.get("search", 0)):
        from koikoi_agents.search import SearchAgent  # Only search needs its kernels.

        player = SearchAgent(player, worlds, seed, name)
    return StopRule(player, options["stop"], name) if "stop" in options else player
