"""The Gymnasium environment: one seat against an agent."""

from typing import Any

import gymnasium

from koikoi_env.arrays import Flags, Floats
from koikoi_env.config.seeds import match_seed
from koikoi_env.config.settings import whole_number
from koikoi_env.envs.common import CopiedWhole, Observation, ResetNeededError, Terms
from koikoi_env.envs.episode import Episode, just_ended
from koikoi_env.envs.observing import state_space
from koikoi_env.envs.opponent import (
    League,
    OpponentLike,
    checked_seat,
    opponent_stream,
    seat_at,
    take_seat,
)
from koikoi_env.envs.rendering import METADATA, Rendered, Renderer
from koikoi_env.envs.start import Start
from koikoi_env.game.agent import Agent, act_on_view
from koikoi_env.game.game import Game
from koikoi_env.game.rules import Rules, RulesLike


class KoiKoiEnv(CopiedWhole, Rendered, gymnasium.Env[Observation, Any]):
    """The Gymnasium environment `KoiKoi-v0`: one seat in a match against an agent.

    A step plays the learner's action, and then the opponent's until the learner is to move again.
    Its reward is what the learner won in that time. `opponent` is an agent or a spec, by default
    "random", or a list of them, from which one is drawn for each episode. `seat` fixes the
    learner's seat, which is otherwise drawn too. The observations and the other arguments are those
    of `koikoi_env.env`, but a masked action forfeits by default.

    >>> import gymnasium
    >>> table = gymnasium.make("KoiKoi-v0", opponent="greedy")
    >>> observation, info = table.reset(seed=7)
    >>> action = observation["action_mask"].argmax()
    >>> observation, reward, terminated, truncated, info = table.step(action)
    >>> observation["observation"].shape, reward, terminated
    ((533,), 0.0, False)
    """

    metadata = METADATA

    def __init__(
        self,
        rules: RulesLike = "standard",
        reward: str = "points",
        illegal: str = "forfeit",
        render_mode: str | None = None,
        *,
        opponent: OpponentLike = None,
        seat: int | None = None,
        observation: str = "standard",
        mask_in_info: bool = False,
        render_all: bool = False,
        **rule_overrides: Any,
    ) -> None:
        self.rules = Rules.load(rules, **rule_overrides)
        self._seed = 0  # of the match in progress
        self.opponent = opponent
        self._terms = Terms(self.rules, reward, illegal, observation, mask_in_info)
        self.observation_space = self._terms.observation_space()
        self.action_space = self._terms.action_space()
        self.state_space = state_space()
        self._renderer = Renderer(self.rules, render_mode, render_all)
        self._wanted_seat = self._seat = checked_seat(seat)
        self._episode: Episode | None = None
        self._next_seed = match_seed(None)
        self._stream = opponent_stream(None)

    @property
    def opponent(self) -> Agent:
        """The agent in the other seat. A new one takes over the match in progress."""
        return self._opponent

    @opponent.setter
    def opponent(self, agent: OpponentLike) -> None:
        self._league = League(agent, {})
        self._opponent = self._league.draw(self._seed)

    @property
    def game(self) -> Game:
        """The match, hidden cards included. Give agents `game.view(seat)`, and do not play it."""
        return self._started().game

    @property
    def seat(self) -> int:
        """The learner's seat in this episode."""
        self._started()
        return self._seat

    def set_opponent(self, agent: OpponentLike) -> None:
        """Assign `opponent`. Unlike an assignment, a call passes through wrappers and processes."""
        self.opponent = agent

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start `Game(rules, seed)`. `options` may give its `dealer` or `deals`, or a `game`."""
        seed = None if seed is None else whole_number("seed", seed)
        deal_seed = self._next_seed if seed is None else match_seed(seed)
        start = Start(self._terms.rules, options)
        episode = Episode(self._terms, deal_seed, start)
        super().reset(seed=seed)
        if seed is not None:
            self._stream = opponent_stream(seed)
        self._seed, self._next_seed = deal_seed, episode.next_seed
        self._opponent = self._league.draw(deal_seed)
        self._seat = seat_at(start, self._wanted_seat, take_seat(deal_seed, self._wanted_seat))
        self._let_opponent_play(episode)
        return self._show(episode)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        episode = self._started()
        episode.play(self._seat, action)
        self._let_opponent_play(episode)
        reward = -episode.settle() if self._seat else episode.settle()
        observation, info = self._show(episode)
        return observation, float(reward), episode.done, False, info

    def action_masks(self) -> Flags:
        """The observation's action mask as booleans, where sb3-contrib looks for it."""
        return self._started().observe(self._seat, to_move=True)[1].astype(bool)

    def state(self) -> Floats:
        """(1114,): both seats' observations and the stock's order, for critics only."""
        return self._started().state()

    def render(self) -> Any:
        episode = self._started()
        return self._renderer.render(
            episode.game.packed, self._seat, just_ended(episode.game, self._seat)
        )

    def close(self) -> None:
        """Closes the opponents that were given as specs. An object is the caller's."""
        League.close(self._league)

    def _started(self) -> Episode:
        if self._episode is None:
            raise ResetNeededError
        return self._episode

    def _show(self, episode: Episode) -> tuple[Observation, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        array, mask = episode.observe(self._seat, to_move=True)
        return self._terms.observation(array, mask), self._terms.info(mask)

    def _let_opponent_play(self, episode: Episode) -> None:
        self._episode = None  # If the opponent fails, the learner must not be handed its turn.
        game = episode.game
        while game.player != self._seat and not game.over:
            game.play(act_on_view(self._opponent, game.view(game.player), self._stream))
        self._episode = episode
