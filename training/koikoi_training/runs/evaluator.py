"""The evaluations of a `koikoi train`, within the time that the run can spare."""

import logging
import math
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from koikoi_agents.arena.results.duel import DuelResult
from koikoi_env import Agent, Rules
from koikoi_training.runs.checkpoints import ResumableWriter
from koikoi_training.runs.evaluation import Evaluation, duel_seed, short_duel
from koikoi_training.schedule import Schedule

FINAL_DEALS_FACTOR = 5
EVALUATION_SHARE = 0.2  # of a run's minutes, at most
LEAST_FINAL_SECONDS = 5
_FEWEST_DEALS = 2
_FIRST_ROUNDS = 8  # of the duel that finds the pace
_MARGIN = 0.7


class Evaluator:
    """`opponents` has a spec for each name, and `results` the latest duel against each."""

    def __init__(
        self,
        schedule: Schedule,
        rules: Rules,
        opponents: Mapping[str, str],
        deals: int,
        seed: int,
        stopped: Callable[[], bool],
    ) -> None:
        self._schedule, self._deals, self._seed, self._stopped = schedule, deals, seed, stopped
        self._duels = {name: TimedDuels(rules, opponents[name], stopped) for name in opponents}
        self._exact_seconds = 0.0
        self.results: dict[str, DuelResult] = {}

    def evaluate(self, agent: Agent, writer: ResumableWriter, is_last: bool) -> Evaluation:
        seed, results = duel_seed(self._seed, writer.progress.steps), {}
        deals = self._deals * (FINAL_DEALS_FACTOR if is_last else 1)
        for name, duels in self._duels.items():
            seconds = self._seconds(is_last) / len(self._duels)
            if (result := duels.play(agent, deals, seed, seconds, is_last)) is not None:
                results[name] = self.results[name] = result
        is_overdue = self._exact_seconds > EVALUATION_SHARE * writer.seconds
        is_exact = (is_last or self._schedule.steps or not is_overdue) and not self._stopped()
        started = time.perf_counter()
        evaluation = writer.record(results, agent if is_exact else None)
        if evaluation.exploitability is not None:
            self._exact_seconds += time.perf_counter() - started
        return evaluation

    def _seconds(self, is_last: bool) -> float:
        seconds, steps, evaluations, *_ = self._schedule
        if steps:  # The clock has no say in a run that is to repeat.
            return math.inf
        spared = EVALUATION_SHARE * seconds
        return max(spared / 2, LEAST_FINAL_SECONDS) if is_last else spared / evaluations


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
