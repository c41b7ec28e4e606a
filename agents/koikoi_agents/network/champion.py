"""The shipped weights, one network for each objective and most presets."""

import dataclasses
from functools import cache, lru_cache
from pathlib import Path

from koikoi_agents.network.agent import NetworkAgent
from koikoi_agents.network.weights import Weights
from koikoi_env import KoiKoiError, Rules
from koikoi_env.config.settings import Settings, setting
from koikoi_env.game.rewards import REWARDS

# In the released folders no file is added, changed or removed. Each beats its earlier namesake.
FIRST_FOLDER = Path(__file__).parent / "champions"
SECOND_FOLDER = Path(__file__).parent / "champions-v2"
THIRD_FOLDER = Path(__file__).parent / "champions-v3"
FOURTH_FOLDER = Path(__file__).parent / "champions-v4"
NEAREST = "nearest"


@dataclasses.dataclass(frozen=True)
class ChampionOptions(Settings):
    objective: str = setting("points", choices=REWARDS)
    preset: str = setting(NEAREST, choices=(NEAREST, *Rules.presets()))  # whose weights to play


class Champion(NetworkAgent):
    """Plays with the strongest shipped weights that were trained nearest to the rules in force."""

    spec = "champion"
    # A later file replaces an earlier.
    folders: tuple[Path, ...] = FIRST_FOLDER, SECOND_FOLDER, THIRD_FOLDER, FOURTH_FOLDER

    def __init__(self, options: ChampionOptions, seed: int | None = 0) -> None:
        super().__init__(seed, self.spec)
        self.objective, self._preset = options.objective, options.preset
        trained = _files(self.folders, self.objective)
        if self._preset not in (NEAREST, *trained):
            raise KoiKoiError(
                f"{self.spec}: objective={self.objective} has weights only for {', '.join(trained)}"
            )

    def weights(self, rules: Rules) -> Weights:
        if self._preset == NEAREST:
            return champion_weights(rules, self.objective, self.folders)
        return _shipped(self.folders, self.objective)[self._preset]


class FirstChampion(Champion):
    """A numbered champion is a yardstick, which stays whatever `champion` comes to be."""

    spec, folders = "champion-v1", (FIRST_FOLDER,)


class SecondChampion(Champion):
    spec, folders = "champion-v2", (FIRST_FOLDER, SECOND_FOLDER)


class ThirdChampion(Champion):
    spec, folders = "champion-v3", (FIRST_FOLDER, SECOND_FOLDER, THIRD_FOLDER)


class FourthChampion(Champion):
    spec, folders = "champion-v4", (FIRST_FOLDER, SECOND_FOLDER, THIRD_FOLDER, FOURTH_FOLDER)


@lru_cache(maxsize=64)
def champion_weights(
    rules: Rules, objective: str = "points", folders: tuple[Path, ...] = Champion.folders
) -> Weights:
    shipped = _shipped(folders, objective).values()
    return min(shipped, key=lambda weights: len(rules.differences(weights.rules)))


@cache
def _shipped(folders: tuple[Path, ...], objective: str) -> dict[str, Weights]:
    return {preset: Weights.load(path) for preset, path in _files(folders, objective).items()}


def _files(folders: tuple[Path, ...], objective: str) -> dict[str, Path]:
    paths = [
        path for folder in folders for path in sorted(folder.glob(f"*.{objective}.safetensors"))
    ]
    return {path.name.partition(".")[0]: path for path in paths}
