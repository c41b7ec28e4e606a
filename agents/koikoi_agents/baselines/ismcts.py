"""`ismcts`: information-set Monte Carlo tree search, to the end of the round.

Each playout runs in a world sampled from the view. Both seats choose by the statistics of their own
information sets (the multiple-observer form), each adds one node, and `heuristic` plays out the
rest. The root uses sequential halving instead, and tries all its actions in the same worlds: only
its final choice matters, and shared luck cancels.
"""

import math
from dataclasses import dataclass

import numpy as np

from koikoi_agents.baselines import ismcts_tree as nodes
from koikoi_agents.baselines.heuristic import heuristic_action
from koikoi_agents.player import Player
from koikoi_env.arrays import Floats, Ints
from koikoi_env.config.settings import Settings, setting
from koikoi_env.game.view import ViewBatch
from koikoi_env.kernels import (
    NUM_CARDS,
    at,
    copy_state,
    count,
    hand_size,
    is_played_on,
    kernel,
    legal_actions,
    lowest,
    months_of,
    play,
    random_below,
    sample_world,
    unseen_cards,
)

_REDRAWS = 2  # how hard to look for a likelier card; a few unlikely ones should stay
_MOST_DECISIONS = 4 * at.MAX_TURNS  # A turn has a play, two picks and a call at most.
_FEWEST_PLAYOUTS = 3 * at.MAX_HAND  # One for each action, in each of three halvings.


@dataclass(frozen=True)
class IsmctsOptions(Settings):
    playouts: int = setting(1000, low=_FEWEST_PLAYOUTS, high=200_000)


class IsmctsAgent(Player):
    """Searches for the most points in this round, with at most `playouts` playouts a move."""

    def __init__(self, options: IsmctsOptions | None = None, seed: int | None = 0) -> None:
        super().__init__(seed)
        self.options = options or IsmctsOptions()

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        playouts = self.options.playouts
        tree = nodes.new_tree(most_nodes=2 * playouts)
        world, points = np.zeros(at.STATE_SIZE, np.int64), np.empty(at.NUM_ACTIONS, np.int64)
        path, worth = np.empty((_MOST_DECISIONS, 3), np.int64), np.empty(NUM_CARDS, np.float32)
        buffers = tree, world, points, path, worth
        actions = [
            _search(view, views.rules.packed, streams, i, playouts, *buffers)
            for i, view in enumerate(views.packed)
        ]
        return np.array(actions, np.int64)


@kernel
def _search(
    view: Ints, rules: Ints, streams: Ints, slot: int, playouts: int,
    tree: Ints, world: Ints, points: Ints, path: Ints, worth: Floats,
) -> int:  # fmt: skip
    """Spend an equal share of the playouts on each halving of the candidates."""
    candidates, seat = legal_actions(view), view[at.SEAT]
    halvings = math.ceil(math.log2(count(candidates)))
    if halvings:
        nodes.clear(tree)
    for action in range(at.NUM_ACTIONS):
        points[action] = 0

    for _ in range(halvings):
        for _ in range(playouts // (halvings * count(candidates))):
            sample_world(view, rules, streams, slot, world)
            _heed_discards(view, rules, streams, slot, world)
            other_hand, left = world[at.HAND + 1 - seat], candidates
            while left:
                copy_state(view, world[: at.VIEW_SIZE])  # Play never writes to the deck.
                world[at.HAND + 1 - seat] = other_hand
                _playout(world, rules, lowest(left), tree, path, worth)
                points[lowest(left)] += world[at.PAID + seat]
                left &= left - 1
        for _ in range(count(candidates) // 2):
            candidates ^= 1 << _worst(candidates, points)
    return lowest(candidates)


@kernel
def _worst(actions: int, points: Ints) -> int:
    worst = lowest(actions)
    while actions:
        if points[lowest(actions)] <= points[worst]:
            worst = lowest(actions)
        actions &= actions - 1
    return worst


@kernel
def _playout(world: Ints, rules: Ints, action: int, tree: Ints, path: Ints, worth: Floats) -> None:
    """Take `action`, go down the tree and on to the round's end, and back the payment up.

    `path` gets the node, the action's place and the player of each decision made in the tree.
    """
    first_turn, depth = world[at.TURN], 0
    in_tree = 0b11  # the seats that have yet to add their node
    while True:  # Python would copy a loop's test, and with it the whole of `play`, inlined.
        legal = play(world, rules, action)
        if not legal:
            break
        player = world[at.PLAYER]
        consults_tree = count(legal) > 1 and in_tree >> player & 1
        key = row = 0
        if consults_tree:
            key = nodes.information_set(world, first_turn)
            row = nodes.locate(tree, key)

        if consults_tree and tree[row, nodes.KEY] == key:
            action = nodes.select(tree[row], legal)
        else:
            action = heuristic_action(world, rules, worth)
            if consults_tree:
                nodes.open_node(tree[row], key, action)
                in_tree ^= 1 << player

        if consults_tree:
            path[depth, 0], path[depth, 1] = row, nodes.place_of(action, legal)
            path[depth, 2] = player
            depth += 1

    for step in range(depth):
        row, place, player = path[step, 0], path[step, 1], path[step, 2]
        nodes.back_up(tree[row], place, world[at.PAID + player])


@kernel
def _heed_discards(view: Ints, rules: Ints, streams: Ints, slot: int, world: Ints) -> None:
    """Whoever discards could seldom have captured: swap such cards of the other hand for stock."""
    seat, opponent = view[at.SEAT], 1 - view[at.SEAT]
    unlikely = months_of(view[at.DECLINED + opponent])
    stock_size = count(unseen_cards(view, rules, seat)) - hand_size(view, rules, opponent)
    left = world[at.HAND + opponent] & unlikely
    while left:
        for _ in range(_REDRAWS):
            place = at.STATE_SIZE - 1 - random_below(streams, slot, stock_size)
            hand = world[at.HAND + opponent] ^ (1 << lowest(left) | 1 << world[place])
            dealt = hand | view[at.PLAYED + opponent]
            possible = is_played_on(rules, dealt)
            if possible and not unlikely >> world[place] & 1:
                world[at.HAND + opponent], world[place] = hand, lowest(left)
                break
        left &= left - 1
