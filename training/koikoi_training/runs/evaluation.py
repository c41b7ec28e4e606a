"""Measuring an agent as it trains."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import koikoi_agents
from koikoi_agents.arena.results.duel import DuelResult
from koikoi_env import Rules
from koikoi_env.config.seeds import spawn_seeds

_EVALUATION_SEEDS = 1  # keeps them apart from the seeds that training deals from


@dataclass(frozen=True)
class Evaluation:
    """One point of a learning curve, after `steps` decisions and `seconds` of training.

    `results` are by the opponent's name. `exploitability` is in points a round, as
    `exact_exploitability` gives it with `merge_twins`, and is None unless the deck is small.
    """

    steps: int
    seconds: float
    results: dict[str, DuelResult]
    exploitability: float | None

    def __str__(self) -> str:
        parts = [f"{self.steps:,} decisions in {self.seconds:.0f} s"]
        for name, result in self.results.items():
            parts.append(f"{result.points_estimate:+.2f} against {name}")
        if self.exploitability is not None:
            parts.append(f"exploitability {self.exploitability:.3f} with twins merged")
        return "; ".join(parts)


def duel_seed(run_seed: int, steps: int) -> int:
    return int(spawn_seeds(run_seed, 1, _EVALUATION_SEEDS, steps)[0])


def short_duel(
    agent: Any,
    opponent: Any,
    rules: Rules,
    deals: int,
    seed: int,
    interrupt: Callable[[], bool] | None = None,
) -> DuelResult:
    """In this process, since workers would take longer to start than to play."""
    options: dict[str, Any] = {"workers": 1, "chunk": 1024, "interrupt": interrupt}
    return koikoi_agents.duel(agent, opponent, deals=deals, rules=rules, seed=seed, **options)
