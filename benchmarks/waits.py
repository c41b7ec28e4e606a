"""A user's longest waits beside another checkout, and our environments beside their peers."""

import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks import peers, speed, workloads
from benchmarks.other_checkout import command_seconds
from benchmarks.timing import Schedule, figure, table

_HERE = Path(__file__).parents[1]
_TRAIN = "train selfplay --set threads=1 --set device=cpu"
_FAST = " ".join(f"{a}:stop={n}" for a in ("greedy", "heuristic", "random") for n in range(1, 9))


@dataclass(frozen=True)
class Command:
    title: str
    arguments: str
    warm_up: str = ""  # compiles what it needs; with none, it starts from an empty cache

    def __call__(self, schedule: Schedule) -> list[str]:
        here = self.seconds(_HERE, schedule)
        if not schedule.against:
            return [self.title, f"{figure(here)} s", "", ""]
        there = self.seconds(schedule.against, schedule)
        return [self.title, f"{figure(here)} s", f"{figure(there)} s", figure(here / there)]

    def seconds(self, checkout: Path, schedule: Schedule) -> float:
        arguments = self.arguments if schedule.share == 1 else self.warm_up or self.arguments
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "position.toml").write_bytes((_HERE / "examples/position.toml").read_bytes())
            if not self.warm_up:
                return command_seconds(checkout, arguments.split(), folder, NUMBA_CACHE_DIR=name)
            command_seconds(checkout, self.warm_up.split(), folder)
            return command_seconds(checkout, arguments.split(), folder)


def _batch(schedule: Schedule) -> list[str]:
    games = speed.STEPPED_GAMES
    steps = {"ours": workloads.batch_steps(games), "Pgx": peers.pgx_steps("leduc_holdem", games)}
    return _beside(f"`BatchEnv({games}).step` beside Pgx", *schedule.step_rates(steps).values())


def _one_game(schedule: Schedule) -> list[str]:
    loops = {"ours": workloads.aec_env(), "PettingZoo": peers.pettingzoo_leduc()}
    return _beside("`env()` beside PettingZoo", *schedule.rates(loops).values())


def _beside(title: str, ours: float, leduc: float) -> list[str]:
    return [title, f"{figure(ours)}/s", f"{figure(leduc)}/s", figure(ours / leduc)]


ROWS: dict[str, Callable[[Schedule], list[str]]] = {
    "advise": Command("the first `advise`", "advise position.toml"),
    "train": Command("the first `train`", f"{_TRAIN} --steps 20000"),
    "tournament": Command(
        "a tournament of 24 fast agents",
        f"tournament {_FAST} --workers 1",
        "tournament greedy:stop=2 heuristic random --deals 2 --workers 1",
    ),
    "benchmark": Command(
        "`benchmark champion-v2`",
        "benchmark champion-v2 --workers 1",
        "tournament champion-v2 montecarlo greedy random --correct-luck --deals 2 --workers 1",
    ),
    "selfplay": Command(
        "`selfplay`, two million decisions",
        f"{_TRAIN} --set evaluate_against= --steps {2**21}",
        f"{_TRAIN} --set evaluate_against= --steps 1",
    ),
    "batch": _batch,
    "env": _one_game,
}


def waits(schedule: Schedule) -> str:
    rows = []
    for name in schedule.waits or ROWS:
        rows.append(ROWS[name](schedule))
        print(*rows[-1], sep="  ", file=sys.stderr)
    title = "Processor time beside the other checkout, and decisions beside Leduc Hold'em"
    return table(title, ["what a user does", "here", "there", "here over there"], rows)
