"""Which cards are played: the seeds of a chunk's games, paired or not."""

import dataclasses

import numpy as np

from koikoi_agents.arena.matches.plan import Plan
from koikoi_agents.arena.matches.seeding import Purpose, seeds_by_deal
from koikoi_env.arrays import Ints
from koikoi_env.kernels import BY_LOT, at, kernel, new_match


def game_seeds(plan: Plan, deals: range) -> Ints:
    """The first leg's seeds, then the second's. The same seat deals first in both.

    So each agent deals first in one match of the two, even if their cards are unrelated.
    """
    first = seeds_by_deal(plan.seed, deals, Purpose.DEALS)
    second, unmatched, tries = first.copy(), np.full(len(deals), plan.unpaired), 0
    while unmatched.any():
        tries += 1
        second[unmatched] = seeds_by_deal(plan.seed, deals, Purpose.DEALS, tries)[unmatched]
        unmatched = first_dealers(second) != first_dealers(first)
    return np.concatenate([first, second])


def plans_by_pairing(plan: Plan, pairings: int) -> list[Plan]:
    """Unpaired, each has its own seed, or an agent would meet a deal again in its next pairing."""
    if not plan.unpaired:
        return [plan] * pairings
    seeds = seeds_by_deal(plan.seed, range(pairings), Purpose.DEALS, 0)
    return [dataclasses.replace(plan, seed=seed) for seed in seeds.tolist()]


def first_dealers(seeds: Ints) -> Ints:
    dealers = np.empty(len(seeds), np.int64)
    _draw_lots(seeds, np.zeros(at.STATE_SIZE, np.int64), dealers)
    return dealers


@kernel
def _draw_lots(seeds: Ints, state: Ints, dealers: Ints) -> None:
    for game, seed in enumerate(seeds):
        new_match(state, seed, BY_LOT)
        dealers[game] = state[at.DEALER]
