"""`Entry`: the figures of one agent or one set of runs, from what was measured of each run."""

import dataclasses
import hashlib
from collections.abc import Sequence
from typing import Any

from koikoi_agents.arena.matches.entrants import Entrant
from koikoi_agents.arena.matches.failures import Failure, first_few
from koikoi_agents.arena.results.pairings import Pairing
from koikoi_agents.arena.statistics import style
from koikoi_agents.arena.statistics.breakdown import POINTS_BY_DEALER, as_json
from koikoi_agents.arena.statistics.estimates import Estimate
from koikoi_agents.benchmarking.duels import Against, against
from koikoi_agents.benchmarking.folder import Gain
from koikoi_agents.benchmarking.intervals import mean_of
from koikoi_agents.benchmarking.positions import mean_value
from koikoi_agents.benchmarking.suite import EXPLOITABILITY, WINS, Suite
from koikoi_agents.hosting.services import Usage


@dataclasses.dataclass
class Measured:
    """What is known of one run so far."""

    entrant: Entrant
    pairings: list[Pairing] = dataclasses.field(default_factory=list)  # by opponent
    gain: Gain | None = None
    failure: str | None = None
    warnings: list[str] = dataclasses.field(default_factory=list)


@dataclasses.dataclass(frozen=True, kw_only=True, repr=False)
class Entry:
    """An entry with a `failure` has no figures. `against` is by the opponent's spec."""

    name: str
    runs: list[dict[str, Any]]  # what identifies each, with its own score and failure
    warnings: list[str]
    failure: str | None = None
    estimate: Estimate | None = None
    against: dict[str, Against] = dataclasses.field(default_factory=dict)
    search: Estimate | None = None
    seconds_per_move: float | None = None
    best_response: dict[str, Estimate] = dataclasses.field(default_factory=dict)  # by dealer
    assumptions: list[str] = dataclasses.field(default_factory=list)  # of an exact score
    usage: Usage | None = None  # of an agent that asks a server
    bad_answers: list[Failure] = dataclasses.field(default_factory=list)
    note: str | None = None  # Only a reference row has one, which may be empty.
    observation: str | None = None  # that a reference row's network reads

    @property
    def score(self) -> float | None:
        return None if self.estimate is None else self.estimate.value

    @property
    def score_ci95(self) -> list[float] | None:
        return None if self.estimate is None else self.estimate.ci95

    @property
    def fingerprint(self) -> str | None:
        """The agent's SHA-256, or for a set that of its runs' hashes, sorted and joined."""
        hashes = sorted(run["fingerprint"] for run in self.runs if run["fingerprint"])
        if len(self.runs) == 1 or not hashes:
            return next(iter(hashes), None)
        return hashlib.sha256("".join(hashes).encode()).hexdigest()

    def to_dict(self) -> dict[str, Any]:
        keys = "name", "score", "score_ci95", "fingerprint", "failure", "warnings", "assumptions"
        return {key: getattr(self, key) for key in keys} | {
            "against": {spec: figures.to_dict() for spec, figures in self.against.items()},
            "search": self.search and as_json({"points": self.search}),
            "best_response": as_json(self.best_response, POINTS_BY_DEALER),
            "usage": self.usage and self.usage.to_dict(),
            "bad_answers": [answer.to_dict() for answer in self.bad_answers],
            "runs": self.runs,
        }

    def __repr__(self) -> str:
        return (
            f"<Entry: {self.name}, {format(self.estimate, '.3f') if self.estimate else 'failed'}>"
        )


def entry_of(name: str, runs: Sequence[Measured], warnings: list[str], suite: Suite) -> Entry:
    listed = [
        run.entrant.to_dict()
        | {"score": None if run.failure else _score([run], suite).value, "failure": run.failure}
        for run in runs
    ]
    heard = list(dict.fromkeys([*warnings, *(each for run in runs for each in _warnings(run))]))
    # The runs that are left are no fair sample, so one failure leaves a set without a score.
    for failure in filter(None, (run.failure for run in runs)):
        return Entry(name=name, runs=listed, warnings=heard, failure=failure)

    tally, usage = style.Tally(), Usage()
    pairings = [pairing for run in runs for pairing in run.pairings]
    for pairing in pairings:
        tally.absorb(pairing.tallies[0])
        usage.update(pairing.result.usage.get(pairing.names[0]))
    gains = [run.gain for run in runs if run.gain]
    searched = suite.score != EXPLOITABILITY and all(run.gain for run in runs)
    return Entry(
        name=name,
        runs=listed,
        warnings=heard,
        estimate=_score(runs, suite),
        against={
            opponent.spec: against([run.pairings[number] for run in runs])
            for number, opponent in enumerate(suite.opponents)
        },
        search=mean_of(_gains(runs)) if searched else None,
        usage=usage or None,
        bad_answers=first_few(each for pairing in pairings for each in pairing.result.bad_answers),
        seconds_per_move=tally.ratio(style.SECONDS_PER_MOVE),
        best_response=_by_dealer(gains),
        assumptions=list(dict.fromkeys(each for gain in gains for each in gain.assumptions)),
    )


def _by_dealer(gains: Sequence[Gain]) -> dict[str, Estimate]:
    """Nothing, unless every run has it."""
    halves = zip(*(gain.by_dealer for gain in gains), strict=False)
    means = (mean_of([Estimate(exact, exact, exact) for exact in half]) for half in halves)
    return dict(zip(POINTS_BY_DEALER, means, strict=False))


def _score(runs: Sequence[Measured], suite: Suite) -> Estimate:
    if suite.score == EXPLOITABILITY:
        return mean_of(_gains(runs), least=0)
    if suite.positions:
        return mean_value([run.pairings[0] for run in runs], suite)
    figures = against([run.pairings[0] for run in runs])
    return figures.win_rate if suite.score == WINS else figures.points


def _gains(runs: Sequence[Measured]) -> list[Estimate]:
    return [run.gain.estimate for run in runs if run.gain]


def _warnings(run: Measured) -> list[str]:
    finished = [pairing for pairing in run.pairings if not pairing.failure]
    of_duels = [sentence for pairing in finished for sentence in pairing.warnings]
    notes = [run.entrant.note] if run.entrant.note else []
    return notes + of_duels + (run.gain.warnings if run.gain else []) + run.warnings
