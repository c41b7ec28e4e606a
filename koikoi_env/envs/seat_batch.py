"""`SeatBatch`: one seat in many matches against agents. The vector environments adapt it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from koikoi_env.arrays import Flags, Floats, Ints, Masks
from koikoi_env.config.files import PathLike
from koikoi_env.config.seeds import match_seed, spawn_seeds
from koikoi_env.config.settings import whole_number
from koikoi_env.core import state as at
from koikoi_env.envs import opponent as other
from koikoi_env.envs.batch import MAX_ENVS
from koikoi_env.envs.common import Observation, ResetNeededError, Terms
from koikoi_env.envs.episode import just_ended
from koikoi_env.envs.logged_batch import LoggedBatch
from koikoi_env.envs.opponent import League, OpponentLike
from koikoi_env.envs.rendering import Frame, Renderer
from koikoi_env.envs.start import Start
from koikoi_env.game.agent import Agent
from koikoi_env.game.game import Game


class SeatBatch:
    """Row by row, the episodes that `KoiKoiEnv` plays from the same seed.

    A row whose episode is `done` ignores its action until it is restarted.
    """

    def __init__(
        self,
        num_envs: int,
        terms: Terms,
        opponent: OpponentLike,
        seat: int | None,
        renderer: Renderer,
    ) -> None:
        count = whole_number("num_envs", num_envs, 1, MAX_ENVS)
        self.terms = terms
        self.renderer = renderer
        self.rows = np.arange(count)
        self.seats = np.zeros(count, np.int64)
        self.done = np.zeros(count, np.bool_)
        self.given_seeds: dict[int, int] = {}  # by row
        self._seeds = np.zeros(count, np.int64)  # of the matches in progress
        self._leagues = np.empty(count, object)
        self._has_lists = False
        self._opponents = np.empty(count, object)  # each league's draw for its row's match
        # Rows that are given one spec between two steps share one agent, to be asked once.
        self._just_loaded: dict[PathLike, Agent] = {}
        self.set_opponent(opponent)
        self._seat = other.checked_seat(seat)
        self._next_seeds = spawn_seeds(None, count)
        self._streams = spawn_seeds(None, count)
        self._reported = np.zeros(count, np.int64)
        self._games = LoggedBatch(terms.rules, self._next_seeds)
        self._ready = False

    @property
    def states(self) -> Ints:
        self.check_ready()
        return self._games.states

    @property
    def opponent(self) -> Agent:
        """The first row's opponent. Assigning one gives it to every row."""
        return self.opponent_of(0)

    @opponent.setter
    def opponent(self, agent: OpponentLike) -> None:
        self.set_opponent(agent)

    def opponent_of(self, row: int) -> Agent:
        agent: Agent = self._opponents[row]
        return agent

    def set_opponent(self, agent: OpponentLike, rows: list[int] | None = None) -> None:
        """Have an agent, or one of a list, take over the other seat, in these rows or in all."""
        league = League(agent, self._just_loaded)
        chosen = self.rows if rows is None else np.array(rows)
        self._leagues[chosen] = league
        self._has_lists |= len(league.agents) > 1
        self._draw_opponents(chosen)

    def close(self) -> None:
        League.close(*set(self._leagues))

    def check_ready(self) -> None:
        if not self._ready:
            raise ResetNeededError

    def game(self, row: int) -> Game:
        """A copy of a row's match, hidden cards included."""
        self.check_ready()
        return self._games.game(row)

    def seed(self, rows: Ints, seeds: Sequence[int | None]) -> None:
        """Fix the episodes that follow in these rows. None leaves a row's as they were."""
        given = [(row, seed) for row, seed in zip(rows, seeds, strict=True) if seed is not None]
        checked = [(row, match_seed(seed), other.opponent_stream(seed)[0]) for row, seed in given]
        for row, first_match, stream in checked:
            self._next_seeds[row], self._streams[row] = first_match, stream
        self.given_seeds.update(given)

    def restart(
        self, rows: Ints, options: Sequence[Mapping[str, Any] | None] | None = None
    ) -> None:
        """Start the next episode in these rows, and play up to the learner's first decision.

        `options` has those of `reset` for each of the rows.
        """
        if len(rows) < len(self.rows):
            self.check_ready()
        given = [] if options is None else list(self._given_starts(rows, options))
        self._seeds[rows] = self._next_seeds[rows]
        self._games.restart(rows, self._seeds[rows])
        if self._has_lists:
            self._draw_opponents(rows)
        other.take_seats(self._next_seeds, rows, self._seat, self.seats)
        other.find_next_seeds(self._games.states, rows, self._next_seeds)
        self._reported[rows], self.done[rows] = 0, False
        for row, start, game in given:
            self._games.follow(row, game)
            self.seats[row] = other.seat_at(start, self._seat, self.seats[row])
            self._reported[row] = -start.score if self.seats[row] else start.score
        self._let_opponent_play()

    def step(self, actions: Any) -> tuple[Floats, Flags]:
        """Take an action in each row and play the replies. Returns rewards, and which ended."""
        kind, games, legal = self.terms.kind, self._games, self._legal(self.rows)
        offered = kind.legal_columns(legal)
        allowed = np.where(self.done | self.terms.forfeits, (1 << kind.num_actions) - 1, offered)
        columns = kind.checked_columns(legal, actions, allowed)
        forfeited = (offered >> columns & 1 == 0) & ~self.done
        losers = np.flatnonzero(forfeited)
        if len(losers):
            first = losers[0]
            self.terms.warn_of_forfeit(kind.refusal(columns.item(first), legal.item(first)))

        moving = np.flatnonzero(~(self.done | forfeited | games.over))
        games.advance(moving, kind.to_actions(legal, columns)[moving])
        self._let_opponent_play()

        scores = games.scores_of(self.seats)
        ended = (games.over | forfeited) & ~self.done
        rewards = self.terms.reward(scores, self._reported, ended)
        if len(losers):
            standing = scores[losers], self._reported[losers], games.states[losers, at.ROUND]
            rewards[losers] = self.terms.forfeit_reward(*standing)
        rewards[self.done] = 0
        self._reported = scores
        self.done |= ended
        return rewards.astype(np.float32), ended

    def arrays(self, rows: Ints | slice = slice(None)) -> tuple[Floats, Masks]:
        """The learners' observations and masks."""
        kind, states = self.terms.kind, self.states[rows]
        out, masks = kind.observe(states, self.terms.rules, self.seats[rows])
        kind.offer_stop(out, masks, states[:, at.PHASE] == at.MATCH_OVER)
        kind.offer_nothing(out, masks, self.done[rows])
        return out, masks

    def observe(self, rows: Ints | slice = slice(None)) -> Observation:
        return self.terms.observation(*self.arrays(rows))

    def observe_each(self, rows: Ints) -> list[Observation]:
        return self.terms.each_observation(*self.arrays(rows))

    def action_masks(self, rows: Ints | None = None) -> Flags:
        rows = self.rows if rows is None else rows
        return self.terms.kind.masks(np.where(self.done[rows], 0, self._legal(rows)))

    def render(self, row: int) -> Frame:
        seat = int(self.seats[row])
        return self.renderer.render(self.states[row], seat, just_ended(self.game(row), seat))

    def _draw_opponents(self, rows: Ints) -> None:
        drawn = map(League.draw, self._leagues[rows], self._seeds[rows].tolist())
        self._opponents[rows] = np.fromiter(drawn, object, len(rows))
        vars(self).pop("_teams", None)

    def _given_starts(
        self, rows: Ints, options: Sequence[Mapping[str, Any] | None]
    ) -> Iterator[tuple[int, Start, Game]]:
        for row, own in zip(rows.tolist(), options, strict=True):
            if not (start := Start(self.terms.rules, own)).is_plain:
                yield row, start, start.game(self._next_seeds.item(row))

    def _legal(self, rows: Ints) -> Ints:
        self.check_ready()
        legal = self._games.legal(rows)
        legal[legal == 0] = 1 << at.STOP  # It ended before the learner's first decision.
        return legal

    def _let_opponent_play(self) -> None:
        self._ready = False  # If the opponent fails, the learner must not be handed its turn.
        self._just_loaded.clear()
        games, seats = self._games, 1 - self.seats
        while len(waiting := games.waiting(seats)):
            for rows in self._by_opponent(waiting):
                games.play_in(rows, games.ask(self._opponents[rows[0]], rows, self._streams))
        self._ready = True

    @cached_property
    def _teams(self) -> Ints | None:
        """A number for each row's opponent, or None if all share one."""
        teams = np.unique(list(map(id, self._opponents)), return_inverse=True)[1]
        return teams if teams.any() else None

    def _by_opponent(self, rows: Ints) -> list[Ints]:
        """The rows in groups that share an opponent, so that each is asked once."""
        if self._teams is None:
            return [rows]
        teams = self._teams[rows]
        return [rows[teams == team] for team in dict.fromkeys(teams.tolist())]
