"""Measuring an agent as it trains, within the time that the run can spare."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import koikoi_agents
from koikoi_agents.arena.results.duel import DuelResult
from koikoi_env import Agent, Rules
from koikoi_env.config.seeds import spawn_seeds

_FEWEST_DEALS = 2
_FIRST_ROUNDS = 8  # of the duel that finds the pace
_MARGIN = 0.7
_EVALUATION_SEEDS = 1  # keeps them apart from the seeds that training deals from


@dataclass(frozen=True)
class Evaluation:
    """One point of a learning curve. `results` are by opponent.

    `exploitability` is that of the agent with twins merged, and None unless the deck is small.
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


class TimedDuels:
    """Duels against one opponent. Long matches or a slow opponent get fewer deals."""

    def __init__(self, rules: Rules, opponent: str, stopped: Callable[[], bool]) -> None:
        self._rules, self._opponent, self._stopped = rules, opponent, stopped
        self._pace = 0.0  # deals a second, at least

    def play(
        self, agent: Agent, deals: int, seed: int, seconds: float, at_all_costs: bool = False
    ) -> DuelResult | None:
        """The longest duel of up to `deals` that fits in `seconds`, if any does.

        `at_all_costs` lets the first duel end, however long it takes.
        """
        if seconds == math.inf:
            return self._duel(agent, deals, seed, math.inf)
        deadline, result = time.perf_counter() + seconds, None
        fewest = max(_FIRST_ROUNDS // self._rules.rounds, _FEWEST_DEALS)
        size = min(max(int(_MARGIN * seconds * self._pace), fewest), deals)
        while True:
            started = time.perf_counter()
            limit = math.inf if at_all_costs and result is None else deadline
            if (longer := self._duel(agent, size, seed, limit)) is None:
                self._pace /= 2
                break
            result, now = longer, time.perf_counter()
            self._pace = size / (now - started)
            size = min(int(_MARGIN * (deadline - now) * self._pace), deals)
            if size < min(2 * result.deals, deals) or result.deals == deals:
                break
        if at_all_costs and result is not None and result.deals < deals:
            logging.getLogger("koikoi").info(
                "To keep to its minutes, the run played %s of %s deals against %s.",
                f"{result.deals:,}", f"{deals:,}", self._opponent,
            )  # fmt: skip
        return result

    def _duel(self, agent: Agent, deals: int, seed: int, deadline: float) -> DuelResult | None:
        def is_over() -> bool:
            return self._stopped() or time.perf_counter() > deadline

        with suppress(InterruptedError):
            return short_duel(agent, self._opponent, self._rules, deals, seed, is_over)
        return None
