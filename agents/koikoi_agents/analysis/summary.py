"""What a player's reviewed games add up to."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from koikoi_agents.analysis.verdicts import Verdict
from koikoi_agents.arena.matches.luck import luck_critic
from koikoi_agents.arena.statistics import rare_payments
from koikoi_agents.arena.statistics.estimates import Estimate, Moments
from koikoi_agents.arena.statistics.luck_weight import LuckWeight
from koikoi_agents.probabilities import Doubles
from koikoi_agents.search.critic import Unit
from koikoi_env import Record
from koikoi_env.display.text import counted

KINDS = {"play": "playing a card", "pick": "picking a capture", "decide": "stop or koi-koi"}
_WORST_MOVES = 10


class ReviewedGame(NamedTuple):
    """The verdicts on the moves of `seats`. `luck` is seat 0's, if the match was finished."""

    record: Record
    seats: tuple[int, ...]
    unit: Unit
    trained: bool  # as in `Advice`
    verdicts: list[Verdict]
    luck: float

    def of_seat(self, seat: int) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.view.seat == seat]

    def loss(self, seat: int) -> float:
        """Of all its moves. Leaving out the small losses, or the gains, would bias the sum."""
        return sum((verdict.loss.value for verdict in self.of_seat(seat)), 0.0)


@dataclasses.dataclass(frozen=True)
class PlayerReview:
    """One player's finished matches. Every estimate is a mean for one round.

    `worst_moves` are marked ones, each with the place of its game in the review.
    """

    matches: int
    deals: int
    rounds: int
    loss_per_round: Estimate
    loss_by_kind: dict[str, Estimate]
    loss_by_turn: dict[int, Estimate]
    points_per_round: Estimate
    corrected_points_per_round: Estimate
    worst_moves: list[tuple[int, Verdict]] = dataclasses.field(repr=False)
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        worst = [{"index": index} | verdict.to_dict() for index, verdict in self.worst_moves]
        return {key: _data(value) for key, value in vars(self).items()} | {"worst_moves": worst}

    def __str__(self) -> str:
        def row(label: str, figure: Estimate, sign: str = "") -> str:
            # A loss is 0 where no move differed from the judge's. A score is 0 only by chance.
            has_interval = self.deals > 1 and (sign or figure.value)
            return f"  {label:<27}{figure if has_interval else figure.value:{sign}.2f}"

        intervals = "with 95% intervals" if self.deals > 1 else "and one deal gives no interval"
        played = f"{counted(self.rounds, 'round')} of {counted(self.deals, 'deal')}"
        lines = [
            f"{played}; means for a round, {intervals}",
            row("lost by its moves", self.loss_per_round),
            *(row(f"  {KINDS[kind]}", loss) for kind, loss in self.loss_by_kind.items()),
            *(row(f"  on turn {turn}", loss) for turn, loss in self.loss_by_turn.items()),
            row("points won", self.points_per_round, "+"),
        ]
        if self.corrected_points_per_round != self.points_per_round:  # Or else none was measured.
            lines.append(row("  without the cards' luck", self.corrected_points_per_round, "+"))
        return "\n".join([*lines, *self.warnings])


def add_up(games: Sequence[ReviewedGame]) -> dict[str, PlayerReview]:
    """By name. An unfinished match has no score, and too few moves, so it is left out."""
    seats = defaultdict(list)
    for index, game in enumerate(games):
        for seat in game.seats if game.record.finished else ():
            seats[game.record.players[seat]].append((index, seat))
    return {name: _player(games, taken) for name, taken in seats.items()}


def _player(games: Sequence[ReviewedGame], seats: list[tuple[int, int]]) -> PlayerReview:
    """Its sums are by deal, since the two matches of a duel's deal share their luck."""
    records = {index: games[index].record for index, _ in seats}
    firsts = {index: record.rounds[0].deal for index, record in records.items()}
    deals = {deal: place for place, deal in enumerate(dict.fromkeys(firsts.values()))}
    all_rules = dict.fromkeys(record.rules for record in records.values())
    turns = range(1, max(rules.hand_size for rules in all_rules) + 1)
    rounds, points, luck = np.zeros((3, len(deals)))
    losses, moves = np.zeros((len(KINDS), len(turns), len(deals))), []
    for index, seat in seats:
        game, deal = games[index], deals[firsts[index]]
        rounds[deal] += len(game.record.rounds)
        points[deal] += game.record.scores[seat]
        luck[deal] += -game.luck if seat else game.luck
        for verdict in game.of_seat(seat):
            kind = list(KINDS).index(verdict.view.phase)
            losses[kind, verdict.turn - 1, deal] += verdict.loss.value
            moves += [(index, verdict)] * verdict.loss.clear
    if not all(luck_critic(rules).trained_for(rules) for rules in all_rules):
        luck *= LuckWeight().weights(points, luck)
    bound = max(rules.max_payment for rules in all_rules)

    def a_round(sums: Doubles, bound: float = 2 * bound) -> Estimate:
        """Matches differ in length, so this is a ratio, with its error by the delta method."""
        mean = sums.sum() / rounds.sum()
        return Moments.of(mean + (sums - mean * rounds) / rounds.mean()).estimate(bound)

    return PlayerReview(
        matches=len(records),
        deals=len(deals),
        rounds=int(rounds.sum()),
        loss_per_round=a_round(losses.sum((0, 1))),
        loss_by_kind=dict(zip(KINDS, map(a_round, losses.sum(1)), strict=True)),
        loss_by_turn=dict(zip(turns, map(a_round, losses.sum(0)), strict=True)),
        points_per_round=a_round(points, bound),
        corrected_points_per_round=a_round(points - luck, bound),
        worst_moves=sorted(moves, key=lambda move: -move[1].loss.value)[:_WORST_MOVES],
        warnings=[
            rare_payments.warning(rules, len(deals), "the intervals")
            for rules in all_rules
            if rare_payments.too_few_deals(Moments.of(points * len(deals) / len(seats)), rules)
        ][:1],
    )


def _data(value: Any) -> Any:
    if isinstance(value, Estimate):
        return {"value": value.value, "ci95": value.ci95}
    return {str(key): _data(value[key]) for key in value} if isinstance(value, dict) else value
