"""`montecarlo`: tries each action in sampled worlds, with greedy play after. A fixed yardstick."""

from dataclasses import dataclass

import numpy as np

from koikoi_agents.baselines.greedy import greedy_action
from koikoi_agents.player import Player
from koikoi_env.arrays import Ints
from koikoi_env.config.settings import Settings, setting
from koikoi_env.game.view import ViewBatch
from koikoi_env.kernels import (
    at,
    copy_state,
    count,
    kernel,
    legal_actions,
    lowest,
    play,
    sample_world,
)


@dataclass(frozen=True)
class MonteCarloOptions(Settings):
    worlds: int = setting(200, low=1, high=1_000_000)


class MonteCarloAgent(Player):
    """Takes the action with the best mean points in this round. The lowest id breaks ties."""

    def __init__(self, options: MonteCarloOptions | None = None, seed: int | None = 0) -> None:
        super().__init__(seed)
        self.options = options or MonteCarloOptions()

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        actions = np.empty(len(views), np.int64)
        world, points = np.zeros(at.STATE_SIZE, np.int64), np.empty(at.NUM_ACTIONS, np.int64)
        rules, worlds = views.rules.packed, self.options.worlds
        _montecarlo_actions(views.packed, rules, streams, worlds, world, points, actions)
        return actions


@kernel
def _montecarlo_actions(
    views: Ints, rules: Ints, streams: Ints, worlds: int, world: Ints, points: Ints, actions: Ints
) -> None:
    for i in range(len(views)):
        legal = legal_actions(views[i])
        for action in range(at.NUM_ACTIONS):
            points[action] = 0
        for _ in range(worlds if count(legal) > 1 else 0):
            sample_world(views[i], rules, streams, i, world)
            _try_each_action(views[i], rules, world, points)

        best = lowest(legal)
        while legal:
            if points[lowest(legal)] > points[best]:
                best = lowest(legal)
            legal &= legal - 1
        actions[i] = best


@kernel
def _try_each_action(view: Ints, rules: Ints, world: Ints, points: Ints) -> None:
    """Add to `points` what each action pays in one world."""
    seat = view[at.SEAT]
    other_hand = world[at.HAND + 1 - seat]
    left = legal_actions(view)
    while left:
        # Play never writes to the deck, so this much puts the world back.
        copy_state(view, world[: at.VIEW_SIZE])
        world[at.HAND + 1 - seat] = other_hand
        action = lowest(left)
        while True:  # Python would copy a loop's test, and with it the whole of `play`, inlined.
            if not play(world, rules, action):
                break
            action = greedy_action(world)
        points[lowest(left)] += world[at.PAID + seat]
        left &= left - 1
