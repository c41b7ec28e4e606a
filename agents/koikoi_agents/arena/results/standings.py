"""`TournamentResult`: the leaderboard, each pairing's figures, styles and failures."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from koikoi_agents.arena.matches.plan import Plan
from koikoi_agents.arena.results.duel import DuelResult
from koikoi_agents.arena.results.pairings import Pairing
from koikoi_agents.arena.statistics import style
from koikoi_agents.arena.statistics.estimates import Estimate
from koikoi_agents.arena.statistics.ratings import rate

FORMAT_VERSION = 1


@dataclasses.dataclass(frozen=True)
class Standing:
    """`rank` follows the rating, and says nothing about the agents in `not_separated_from`."""

    rank: int
    name: str
    rating: Estimate
    elo: Estimate
    not_separated_from: tuple[str, ...]
    style: dict[str, float | None]
    seconds_per_move: float | None

    def to_dict(self) -> dict[str, Any]:
        return {
            "rank": self.rank,
            "name": self.name,
            "rating": self.rating.value,
            "rating_ci95": self.rating.ci95,
            "elo": self.elo.value,
            "elo_ci95": self.elo.ci95,
            "not_separated_from": list(self.not_separated_from),
            "style": self.style,
        }


class TournamentResult:
    """`standings` are best first. `duels` has the finished pairings, and `failures` the others."""

    def __init__(self, plan: Plan, settings: dict[str, Any], pairings: Sequence[Pairing]) -> None:
        self.rules, self.settings = plan.rules, settings
        self._luck_note = plan.luck_note
        self.failures = [pairing.failure for pairing in pairings if pairing.failure]
        self.duels = [_duel(pairing) for pairing in pairings if not pairing.failure]
        # The games that a failing agent did finish are no fair sample, so none of them is rated.
        failed = {failure.agent for failure in self.failures}
        sound = [pairing for pairing in pairings if failed.isdisjoint(pairing.names)]
        self.standings = _standings(plan, sound) if sound else []

    def to_dict(self) -> dict[str, Any]:
        """Everything but the timings, which alone differ from run to run."""
        return {
            "version": FORMAT_VERSION,
            "standings": [standing.to_dict() for standing in self.standings],
            "pairings": [duel.figures() for duel in self.duels],
            "failures": [failure.to_dict() for failure in self.failures],
            "settings": self.settings,
        }

    @property
    def summary(self) -> str:
        return (
            f"{len(self.settings['agents'])} agents, {self.settings['deals']:,} deals a pairing "
            f"from both seats, {self.rules.name}, seed {self.settings['seed']}{self._luck_note}"
        )

    def __str__(self) -> str:
        leaderboard = [
            (
                str(row.rank),
                row.name,
                f"{row.rating:+.2f}",
                f"{row.elo:+.0f}",
                duration(row.seconds_per_move),
                ", ".join(row.not_separated_from),
            )
            for row in self.standings
        ]
        pairings = [
            (
                duel.a,
                duel.b,
                f"{duel.points_estimate:+.2f}",
                f"{duel.win_estimate:.1%}",
                f"{duel.draw_rate:.1%}",
                duel.winner or "not separated",
            )
            for duel in self.duels
        ]
        parts = [
            f"{self.summary}; 95% intervals",
            _table("rank|agent|rating in points|Elo|a move|not separated from", leaderboard),
            _table("A|B|A's points|A's wins|drawn|more points", pairings),
            "\n".join(f"FAILED, and not rated: {failure}" for failure in self.failures),
        ]
        return "\n\n".join(filter(None, parts))

    def __repr__(self) -> str:
        return f"<TournamentResult: {self.summary}, {len(self.failures)} failures>"


def _duel(pairing: Pairing) -> DuelResult:
    result = DuelResult(pairing.plan, pairing.sides)
    for first in pairing.plan.chunks():  # as `duel` adds them, to the last bit
        result.add(pairing.pairs[first : first + pairing.plan.chunk])
    return result


def _standings(plan: Plan, pairings: Sequence[Pairing]) -> list[Standing]:
    tallies: dict[str, style.Tally] = {}
    for pairing in pairings:
        for name, tally in zip(pairing.names, pairing.tallies, strict=True):
            tallies.setdefault(name, style.Tally()).absorb(tally)
    names = list(tallies)
    ratings = rate(len(names), [pairing.pairs for pairing in pairings], plan.max_points)
    order = sorted(range(len(names)), key=lambda agent: -ratings[agent].points.value)
    keys = [statistic.key for statistic in style.STATISTICS + style.yaku_shares(plan.rules)]

    standings = []
    for rank, agent in enumerate(order, 1):
        name, (points, elo, worse) = names[agent], ratings[agent]
        better = {other for other in order if agent in ratings[other].above}
        close = tuple(names[other] for other in order if other not in {agent, *better, *worse})
        figures = {key: tallies[name].ratio(key) for key in keys}
        seconds = tallies[name].ratio(style.SECONDS_PER_MOVE)
        standings.append(Standing(rank, name, points, elo, close, figures, seconds))
    return standings


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    for unit, size in (("us", 1e-6), ("ms", 1e-3)):
        if seconds < 999 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.3g} s"


def _table(header: str, rows: Sequence[Sequence[str]]) -> str:
    if not rows:
        return ""
    lines = [header.split("|"), *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
