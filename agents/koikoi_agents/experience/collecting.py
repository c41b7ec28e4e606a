"""`collect`: an agent plays many matches at once, and its decisions are kept."""

from typing import Any

import numpy as np

from koikoi_agents.arena.matches.seeding import seeded_players
from koikoi_agents.baselines.uniform import RandomAgent
from koikoi_agents.experience.moves import Moves
from koikoi_agents.experience.trajectories import Trajectories
from koikoi_agents.memory import free_bytes
from koikoi_agents.player import Player
from koikoi_agents.probabilities import sampled_actions
from koikoi_env import GameBatch, KoiKoiError, Rules, ViewBatch
from koikoi_env.arrays import Ints
from koikoi_env.config.seeds import match_seed, spawn_seeds
from koikoi_env.config.settings import choice, whole_number
from koikoi_env.game.rewards import REWARDS
from koikoi_env.game.rules import RulesLike

_BYTES_A_DECISION = 900  # at the peak, when the rows are sorted by match
_MATCHES_AT_ONCE = 1024
# Apart from each other, and from the purposes of the arena, whose deals must stay unseen.
_DEALS, _STREAMS, _INSTANCES = 101, 102, 103


def collect(
    agent: Any,
    opponent: Any = "self",
    rules: RulesLike = "standard",
    matches: int = 4096,
    seed: int | None = None,
    reward: str = "points",
) -> Trajectories:
    """Play `matches` to their ends, and give the decisions of `agent` against `opponent`.

    Against "self" those are both seats' decisions. Otherwise the agent has seat 0 in the even
    matches and seat 1 in the odd. An agent that has a `policy` is played by drawing from it. Each
    call deals fresh cards, unless a `seed` fixes them.

    >>> batch = collect("random", matches=10, seed=0)
    >>> batch.views.observe("moves")[0].shape, batch.returns.shape, batch.scores.shape
    ((139, 1280), (139,), (10, 2))
    """
    rules, reward = Rules.load(rules), choice("reward", reward, REWARDS)
    seed = match_seed(seed)
    sources = [agent] if isinstance(opponent, str) and opponent == "self" else [agent, opponent]
    matches = _that_fit(matches, rules, seats=2 if len(sources) == 1 else 1)
    deals = spawn_seeds(seed, matches, _DEALS)
    streams = spawn_seeds(seed, 2 * matches, _STREAMS).reshape(matches, 2)
    pieces: list[Moves] = []
    scores = np.empty((matches, 2), np.int64)
    shared, *seeds = (spawn_seeds(seed, 1 + len(sources), _INSTANCES) % 2**32).tolist()
    with seeded_players(sources, seeds, shared) as players:
        for first in range(0, matches, _MATCHES_AT_ONCE):
            part = slice(first, first + _MATCHES_AT_ONCE)
            games = GameBatch.dealt(rules, deals[part])
            pieces += _play(players, games, streams[part], first)
            scores[part] = games.scores
    return Trajectories(rules, Moves.by_match(pieces), scores, reward)


def _that_fit(matches: int, rules: Rules, seats: int) -> int:
    """`matches`, if the decisions of that many `seats` will fit in memory."""
    matches, free = whole_number("matches", matches, 1), free_bytes()
    decisions = seats * rules.rounds * (rules.hand_size + 1)  # about one pick or call a round
    if matches > (most := free // (decisions * _BYTES_A_DECISION)):
        raise KoiKoiError(
            f"matches must be at most {most:,} to fit in the {free / 1e9:.1f} GB of memory that "
            "are free: collect them in several calls"
        )
    return matches


def _play(players: list[Player], games: GameBatch, streams: Ints, first: int) -> list[Moves]:
    """The first player's moves, in the order of play. The games are numbered from `first`."""
    pieces, plays_both = [], len(players) == 1
    first_seats = (first + np.arange(len(games))) % 2
    while not games.over.all():
        for side, player in enumerate(players):
            rows = np.flatnonzero(~games.over) if plays_both else games.waiting(first_seats ^ side)
            if not len(rows):
                continue
            moves, own_streams = Moves.due_in(games.states, rows), streams[rows, side]
            views = ViewBatch(games.rules, moves.view)
            moves.action[:], moves.chance[:] = _choose(player, views, own_streams)
            moves.match[:], streams[rows, side] = first + rows, own_streams
            games.advance(rows, moves.action)
            if side == 0:
                pieces.append(moves)
    return pieces


def _choose(player: Player, views: ViewBatch, streams: Ints) -> tuple[Ints, Any]:
    """Legal actions, and their probabilities."""
    if type(player) is RandomAgent:  # Spelling out its policy would double the cost of a move.
        return player.act_batch(views, streams), 1 / np.bitwise_count(views.legal())
    if not player.has_policy:
        return player.act_batch(views, streams), np.nan
    policy = player.policy(views)
    actions = sampled_actions(policy, streams)
    return actions, policy[np.arange(len(views)), actions]
