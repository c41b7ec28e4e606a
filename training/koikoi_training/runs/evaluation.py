"""Measuring a network as it trains, within the time that the run can spare."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress

import koikoi_agents
from koikoi_agents.arena.results.duel import DuelResult
from koikoi_env import Agent
from koikoi_training.config import Config

_FEWEST_DEALS = 2
_FIRST_ROUNDS = 8  # of the duel that finds the pace
_MARGIN = 0.7


class Evaluation:
    """Duels against one opponent. Long matches or a slow opponent get fewer deals."""

    def __init__(self, config: Config, opponent: str, stopped: Callable[[], bool]) -> None:
        self._config, self._opponent, self._stopped = config, opponent, stopped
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
        fewest = max(_FIRST_ROUNDS // self._config.rules.rounds, _FEWEST_DEALS)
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
        with suppress(InterruptedError):
            return koikoi_agents.duel(
                agent,
                self._opponent,
                deals=deals,
                rules=self._config.rules,
                seed=seed,
                workers=1,
                chunk=1024,
                interrupt=lambda: self._stopped() or time.perf_counter() > deadline,
            )
        return None
