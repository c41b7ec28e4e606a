"""`champion`: the shipped weights, one network for each preset and objective."""

import dataclasses
from functools import cache, lru_cache
from pathlib import Path

from koikoi_agents.network.agent import MAX_WORLDS, NetworkAgent
from koikoi_agents.network.weights import Weights
from koikoi_env import KoiKoiError, Rules
from koikoi_env.config.settings import Settings, setting
from koikoi_env.game.rewards import REWARDS

FOLDER = Path(__file__).parent / "champions"
NEAREST = "nearest"


@dataclasses.dataclass(frozen=True)
class ChampionOptions(Settings):
    objective: str = setting("points", choices=REWARDS)
    search: int = setting(0, high=MAX_WORLDS)
    preset: str = setting(NEAREST, choices=(NEAREST, *Rules.presets()))  # whose weights to play


class Champion(NetworkAgent):
    """Plays with the shipped weights that were trained nearest to the rules in force."""

    def __init__(self, options: ChampionOptions, seed: int | None = 0) -> None:
        super().__init__("champion", seed, options.search)
        self._options = options
        trained = [path.name.partition(".")[0] for path in _files(options.objective)]
        if options.preset not in (NEAREST, *trained):
            raise KoiKoiError(
                f"champion: objective={options.objective} has weights only for {', '.join(trained)}"
            )

    def weights(self, rules: Rules) -> Weights:
        preset, objective = self._options.preset, self._options.objective
        return champion_weights(rules if preset == NEAREST else Rules.load(preset), objective)


@lru_cache(maxsize=64)
def champion_weights(rules: Rules, objective: str = "points") -> Weights:
    return min(_shipped(objective), key=lambda weights: len(rules.differences(weights.rules)))


@cache
def _shipped(objective: str) -> list[Weights]:
    return [Weights.load(path) for path in _files(objective)]


def _files(objective: str) -> list[Path]:
    return sorted(FOLDER.glob(f"*.{objective}.safetensors"))
