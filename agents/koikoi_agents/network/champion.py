"""The shipped weights, one network for each objective and most presets."""

import dataclasses
from functools import cache, lru_cache
from pathlib import Path

from koikoi_agents.network.agent import NetworkAgent
from koikoi_agents.network.weights import Weights
from koikoi_env import KoiKoiError, Rules
from koikoi_env.config.settings import Settings, setting
from koikoi_env.game.rewards import REWARDS

FOLDER = Path(__file__).parent / "champions"  # `champion-v1`: no file is added, changed or removed
NEAREST = "nearest"


@dataclasses.dataclass(frozen=True)
class ChampionOptions(Settings):
    objective: str = setting("points", choices=REWARDS)
    preset: str = setting(NEAREST, choices=(NEAREST, *Rules.presets()))  # whose weights to play


class Champion(NetworkAgent):
    """Plays with the strongest shipped weights that were trained nearest to the rules in force."""

    spec, folder = "champion", FOLDER

    def __init__(self, options: ChampionOptions, seed: int | None = 0) -> None:
        super().__init__(self.spec, options.objective, seed)
        self._preset = options.preset
        trained = _files(self.folder, self.objective)
        if self._preset not in (NEAREST, *trained):
            raise KoiKoiError(
                f"{self.spec}: objective={self.objective} has weights only for {', '.join(trained)}"
            )

    def weights(self, rules: Rules) -> Weights:
        if self._preset == NEAREST:
            return champion_weights(rules, self.objective, self.folder)
        return _shipped(self.folder, self.objective)[self._preset]


class FirstChampion(Champion):
    """The first champions, kept as a yardstick whatever `champion` comes to be."""

    spec, folder = "champion-v1", FOLDER


@lru_cache(maxsize=64)
def champion_weights(
    rules: Rules, objective: str = "points", folder: Path = Champion.folder
) -> Weights:
    shipped = _shipped(folder, objective).values()
    return min(shipped, key=lambda weights: len(rules.differences(weights.rules)))


@cache
def _shipped(folder: Path, objective: str) -> dict[str, Weights]:
    return {preset: Weights.load(path) for preset, path in _files(folder, objective).items()}


def _files(folder: Path, objective: str) -> dict[str, Path]:
    paths = sorted(folder.glob(f"*.{objective}.safetensors"))
    return {path.name.partition(".")[0]: path for path in paths}
