"""The pieces of a search of one's own: games drawn from the posterior, and games played out."""

from typing import Any

import numpy as np

from koikoi_agents.arena.matches.seeding import seeded_players
from koikoi_agents.search.look_ahead import MAX_WORLDS
from koikoi_agents.search.playouts import Playouts
from koikoi_agents.search.posterior import Posterior
from koikoi_agents.search.seat_model import Access, SeatModel
from koikoi_env import GameBatch, KoiKoiError, ViewBatch
from koikoi_env.arrays import Ints
from koikoi_env.config.seeds import match_seed, spawn_seeds
from koikoi_env.config.settings import whole_number
from koikoi_env.errors import shown
from koikoi_env.game.agent import checked_views

_GAMES_AT_ONCE = 4096  # few enough to stay in the processor's cache
_STREAMS = 104  # apart from the seeds of `collect`


def sample_worlds(
    views: ViewBatch, opponent: Any, worlds: int = 16, seed: int | None = 0
) -> GameBatch:
    """N * `worlds` determinizations, view by view, if the other seat plays as `opponent` does.

    Each has a hand for that seat from its posterior: a hand is as likely as `opponent`, holding
    it, is to make the moves that were made in this round. `opponent` is a spec or an agent.
    """
    worlds, seed = whole_number("worlds", worlds, 1, MAX_WORLDS), match_seed(seed)
    games = checked_views(views)[np.arange(len(views)).repeat(worlds)].sample(seed)
    with seeded_players([opponent], [seed], seed) as (player,):
        model = SeatModel(player, Access.POLICY if player.has_policy else Access.RANDOM_MOVES)
        for row, view in enumerate(views):
            posterior = Posterior(view, model, np.random.default_rng([seed, row]))
            games.states[row * worlds : (row + 1) * worlds] = posterior.worlds(worlds)[0]
    return games


def play_out(games: GameBatch, agent: Any, seed: int | None = 0) -> Ints:
    """(N, 2): the final points by seat, when `agent` plays both seats of `games` from here on.

    `games` is left as it was. `seed` fixes the agent's random draws, and none of the cards.

    >>> worlds = sample_worlds(GameBatch.of([Game(seed=7)]).views(), "greedy", worlds=4)
    >>> play_out(worlds, "greedy").shape
    (4, 2)
    """
    if not isinstance(games, GameBatch):
        raise KoiKoiError(f"expected a GameBatch, such as GameBatch.of(games), not {shown(games)}")
    seed, scores = match_seed(seed), games.scores
    streams = spawn_seeds(seed, len(games), _STREAMS)
    with seeded_players([agent], [seed], seed) as (player,):
        for start in range(0, len(games), _GAMES_AT_ONCE):
            part = slice(start, start + _GAMES_AT_ONCE)
            playouts = Playouts(games.rules, games.states[part])
            playouts.streams = streams[part]
            playouts.finish_matches(player.act_batch)
            scores[part] = playouts.scores
    return scores
