"""How often an agent makes the move that a record holds."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from koikoi_agents.analysis.review import judged_seats
from koikoi_agents.arena.statistics.estimates import Estimate, critical_value
from koikoi_agents.player import Player
from koikoi_env import CARDS, STOP, Record, View, ViewBatch
from koikoi_env.arrays import Ints
from koikoi_env.config.seeds import spawn_seeds

KINDS = ("play", "pick", "decide", "all")


class Agreement(NamedTuple):
    """The share of `decisions` that agree, and the share that a random move would reach."""

    decisions: int
    matches: int
    rate: Estimate
    chance: float


def agreement(
    agent: Player,
    records: Sequence[Record],
    seat: int | None = None,
    merge_chaff: bool = False,
    player: str | None = None,
) -> dict[str, Agreement]:
    """By kind of decision, without forced moves. A kind that never came up is left out.

    With `merge_chaff`, the plain chaff of a month are one move, unless a rule tells them apart.
    """
    by_match = defaultdict(list)
    for record, seats in zip(records, judged_seats(records, player, seat), strict=True):
        outcomes = defaultdict(list)
        for view, recorded, preferred in _moves(agent, record, seats):
            legal = view.legal_actions()
            same = _twins(recorded, view) if merge_chaff else [recorded]
            if len(same) < len(legal):
                for kind in (view.phase.value, "all"):
                    outcomes[kind].append((1, preferred in same, len(same) / len(legal)))
        for kind, rows in outcomes.items():
            by_match[kind].append(np.sum(rows, 0))
    result = {}
    for kind in filter(by_match.__contains__, KINDS):
        decisions, agreed, by_chance = np.array(by_match[kind]).T
        total = int(decisions.sum())
        rate = clustered_rate(agreed.astype(np.int64), decisions.astype(np.int64))
        result[kind] = Agreement(total, len(decisions), rate, float(by_chance.sum()) / total)
    return result


def clustered_rate(hits: Ints, trials: Ints) -> Estimate:
    """A pooled share with its 95% interval, given the counts of each match.

    It is Wilson's interval for as many independent trials as would vary as much as the matches do.
    """
    matches, size = len(trials), float(trials.sum())
    rate = float(hits.sum()) / size
    if matches == 1:
        return Estimate(rate, 0.0, 1.0)
    variance = float(((hits - rate * trials) ** 2).sum()) / size**2 * matches / (matches - 1)
    size = min(size, rate * (1 - rate) / variance) if variance else matches
    pull = critical_value(matches) ** 2 / size
    centre, radius = rate + pull / 2, math.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    low, high = (centre - radius) / (1 + pull), (centre + radius) / (1 + pull)
    return Estimate(rate, max(low, 0.0), min(high, 1.0))


def _moves(
    agent: Player, record: Record, seats: tuple[int, ...]
) -> Iterator[tuple[View, int, int]]:
    steps = [
        (game.view(game.player), action) for game, action in record.steps() if game.player in seats
    ]
    if steps:
        views = ViewBatch.of(view for view, _ in steps)
        preferred = agent.act_batch(views, spawn_seeds(0, len(views)))
        for (view, action), move in zip(steps, preferred.tolist(), strict=True):
            yield view, action, move


def _twins(action: int, view: View) -> list[int]:
    if action >= STOP:
        return [action]
    (twins,) = (group for group in view.rules.twins if action in group)
    alike = (card for card in twins if CARDS[card].name == CARDS[action].name)
    return sorted(set(alike).intersection(view.legal_actions()))
