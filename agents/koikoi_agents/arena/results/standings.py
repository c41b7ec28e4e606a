"""`TournamentResult`: the leaderboard, each pairing's figures, styles and failures."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from typing import Any

from koikoi_agents.arena.matches.failures import first_few
from koikoi_agents.arena.matches.plan import Plan
from koikoi_agents.arena.results.duel import DuelResult
from koikoi_agents.arena.results.pairings import Pairing
from koikoi_agents.arena.results.wording import (
    breakdown_table,
    deals_played,
    duration,
    illegal_answers_warning,
    notes,
    points_unit,
    table,
)
from koikoi_agents.arena.statistics import rare_payments, style
from koikoi_agents.arena.statistics.breakdown import as_json
from koikoi_agents.arena.statistics.estimates import Estimate
from koikoi_agents.arena.statistics.ratings import rate
from koikoi_agents.hosting.services import joined_usage
from koikoi_env.display.text import counted

FORMAT_VERSION = 1


@dataclasses.dataclass(frozen=True)
class Standing:
    """The row of the agent `name` in a leaderboard. docs/arena.md defines its `style` statistics.

    A difference in `rating` predicts the points a match between two agents, and one in `elo` their
    wins. `rank` follows the rating from 1, and says nothing about those in `not_separated_from`.
    """

    rank: int
    name: str
    rating: Estimate
    elo: Estimate
    not_separated_from: tuple[str, ...]
    style: dict[str, float | None]
    seconds_per_move: float | None
    illegal_answers: int = 0

    def to_dict(self) -> dict[str, Any]:
        return {
            "rank": self.rank,
            "name": self.name,
            **as_json({"rating": self.rating, "elo": self.elo}),
            "not_separated_from": list(self.not_separated_from),
            "style": self.style,
            "illegal_answers": self.illegal_answers,
        }


class TournamentResult:
    """`standings` are best first. `duels` has the finished pairings, and `failures` the others.

    `warnings` are reasons not to take the figures as they stand, as sentences. `bad_answers` and
    `usage` are as in a `DuelResult`. Print it for the leaderboard.
    """

    def __init__(self, plan: Plan, settings: dict[str, Any], pairings: Sequence[Pairing]) -> None:
        self.rules, self.settings = plan.rules, settings
        self._plan = plan
        self.failures = [pairing.failure for pairing in pairings if pairing.failure]
        self.duels = [pairing.result for pairing in pairings if not pairing.failure]
        self.bad_answers = first_few(each for duel in self.duels for each in duel.bad_answers)
        self.usage = joined_usage(pairing.result.usage for pairing in pairings)
        self.warnings = _warnings(plan, pairings)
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
            "bad_answers": [answer.to_dict() for answer in self.bad_answers],
            "usage": {name: used.to_dict() for name, used in self.usage.items()},
            "warnings": self.warnings,
            "settings": self.settings,
        }

    @property
    def summary(self) -> str:
        plan = self._plan
        deals = deals_played(plan.deals, plan, " a pairing")
        return (
            f"{len(self.settings['agents'])} agents, {deals}, "
            f"{plan.rules.name}, seed {plan.seed}{plan.luck_note}"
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
            f"{self.summary}; {points_unit(self.rules)}, with 95% intervals",
            table("rank|agent|rating in points|Elo|a move|not separated from", leaderboard),
            table("A|B|A's points|A's wins|drawn|more points", pairings),
            breakdown_table("A|B", [(d.a, d.b, d.breakdown) for d in self.duels], self.rules),
            "\n".join(f"FAILED, and not rated: {failure}" for failure in self.failures),
            "\n".join(used.sentence(name) for name, used in self.usage.items()),
            notes(self.warnings, self.bad_answers),
        ]
        return "\n\n".join(filter(None, parts))

    def __repr__(self) -> str:
        return f"<TournamentResult: {self.summary}, {counted(len(self.failures), 'failure')}>"


def _warnings(plan: Plan, pairings: Sequence[Pairing]) -> list[str]:
    """The pairings' warnings, with those of one kind joined."""
    duels = [pairing.result for pairing in pairings if not pairing.failure]
    found = list(dict.fromkeys(sentence for duel in duels for sentence in duel.agents_warnings))
    found += [
        illegal_answers_warning(name, count, plan)
        for name, count in _illegal_answers(duels).items()
        if count
    ]
    if short := [duel for duel in duels if duel.has_too_few_deals]:
        where = f"{short[0].a} against {short[0].b}"
        if len(short) > 1:
            where += f" and {counted(len(short) - 1, 'more pairing')}"
        what = f"the intervals of the ratings, and of the points of {where},"
        found.append(rare_payments.warning(plan.rules, plan.deals, what))
    doubtful = [each.failure.agent for each in pairings if each.failure and each.failure.doubtful]
    found += [
        f"The failure of {name} may be the machine's fault, so resuming plays those deals again."
        for name in dict.fromkeys(doubtful)
    ]
    return found


def _illegal_answers(duels: Sequence[DuelResult]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for duel in duels:
        counts.update({duel.a: duel.illegal_a, duel.b: duel.illegal_b})
    return counts


def _standings(plan: Plan, pairings: Sequence[Pairing]) -> list[Standing]:
    tallies: dict[str, style.Tally] = {}
    for pairing in pairings:
        for name, tally in zip(pairing.names, pairing.tallies, strict=True):
            tallies.setdefault(name, style.Tally()).absorb(tally)
    names = list(tallies)
    ratings = rate(len(names), [pairing.pairs for pairing in pairings], plan.max_points)
    order = sorted(range(len(names)), key=lambda agent: -ratings[agent].points.value)
    keys = [statistic.key for statistic in style.STATISTICS + style.yaku_shares(plan.rules)]

    illegal = _illegal_answers([pairing.result for pairing in pairings])

    standings = []
    for rank, agent in enumerate(order, 1):
        name, (points, elo, worse) = names[agent], ratings[agent]
        better = {other for other in order if agent in ratings[other].above}
        close = tuple(names[other] for other in order if other not in {agent, *better, *worse})
        figures = {key: tallies[name].ratio(key) for key in keys}
        seconds = tallies[name].ratio(style.SECONDS_PER_MOVE)
        standings.append(Standing(rank, name, points, elo, close, figures, seconds, illegal[name]))
    return standings
