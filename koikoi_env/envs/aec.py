"""The PettingZoo environment: both seats, one decision a step."""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar

from gymnasium import spaces
from pettingzoo import AECEnv

from koikoi_env.arrays import Floats
from koikoi_env.config.files import PathLike
from koikoi_env.config.seeds import match_seed
from koikoi_env.config.settings import whole_number
from koikoi_env.envs.common import CopiedWhole, Observation, ResetNeededError, Terms
from koikoi_env.envs.episode import Episode, just_ended
from koikoi_env.envs.observing import state_space
from koikoi_env.envs.registration import ENV_ID
from koikoi_env.envs.rendering import METADATA, Frame, Rendered, Renderer
from koikoi_env.envs.start import Start
from koikoi_env.errors import IllegalMoveError, KoiKoiError, unknown
from koikoi_env.game.actions import refusal
from koikoi_env.game.game import PLAYERS, Game
from koikoi_env.game.rules import Rules, RulesLike
from koikoi_env.records import Record, RecordWriter

_SEATS = {agent: seat for seat, agent in enumerate(PLAYERS)}
_NO_REWARDS, _NEITHER = dict.fromkeys(PLAYERS, 0.0), dict.fromkeys(PLAYERS, False)


class _Turns(Iterator[str]):
    """What `agent_iter` returns. As with PettingZoo's, each loop over it starts afresh."""

    def __init__(self, start: Callable[[], Iterator[str]]) -> None:
        self._start, self._first = start, start()

    def __iter__(self) -> Iterator[str]:
        return self._start()

    def __next__(self) -> str:
        return next(self._first)


class KoiKoiAECEnv(CopiedWhole, Rendered, AECEnv):  # type: ignore[misc]
    """A PettingZoo AEC environment: a match between `player_0` in seat 0 and `player_1` in seat 1.

    An observation is a dict of the float32 `observation` and the int8 `action_mask`. With
    `mask_in_info` it is the array alone, and the info has the mask. `illegal` says whether a masked
    action is to "raise" or to "forfeit" the match. Rendering shows what `render_seat` sees (by
    default the selected agent), or with `render_all` both hands. Finished matches are written to
    the file `record`.

    >>> table = env()
    >>> table.reset(seed=7)
    >>> for agent in table.agent_iter():
    ...     observation, reward, terminated, truncated, info = table.last()
    ...     table.step(None if terminated else observation["action_mask"].argmax())
    >>> table.game.scores
    (6, -6)
    """

    metadata: ClassVar[dict[str, Any]] = METADATA | {"name": ENV_ID, "is_parallelizable": False}

    def __init__(
        self,
        rules: RulesLike = "standard",
        reward: str = "points",
        illegal: str = "raise",
        render_mode: str | None = None,
        *,
        observation: str = "standard",
        mask_in_info: bool = False,
        render_seat: int | None = None,
        render_all: bool = False,
        record: PathLike | None = None,
        **rule_overrides: Any,
    ) -> None:
        super().__init__()
        self.rules = Rules.load(rules, **rule_overrides)
        self.possible_agents = list(PLAYERS)
        self._terms = Terms(self.rules, reward, illegal, observation, mask_in_info)
        self.observation_spaces = {agent: self._terms.observation_space() for agent in PLAYERS}
        self.action_spaces = {agent: self._terms.action_space() for agent in PLAYERS}
        self.state_space = state_space()
        self.agents: list[str] = []
        self._renderer = Renderer(self.rules, render_mode, render_all)
        self._render_seat = render_seat
        if render_seat is not None:
            self._render_seat = whole_number("render_seat", render_seat, 0, 1)
        self._writer = None if record is None else RecordWriter(record)
        self._episode: Episode | None = None
        self._next_seed = match_seed(None)
        self._steps = 0

    @property
    def game(self) -> Game:
        """The match, hidden cards included. Give agents `game.view(seat)`, and do not play it."""
        return self._started().game

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start `Game(rules, seed)`. `options` may give its `dealer` or `deals`, or a `game`."""
        start = Start(self._terms.rules, options)
        episode = Episode(self._terms, self._next_seed if seed is None else match_seed(seed), start)
        if self._writer is not None and start.position is not None:
            Record.of(episode.game).replay()  # Refuse now what could not be recorded at its end.
        self._episode, self._next_seed = episode, episode.next_seed
        self._skip_agent_selection = None
        self.agents = list(PLAYERS)
        self.agent_selection = PLAYERS[episode.game.player]
        self.rewards, self._cumulative_rewards = _NO_REWARDS.copy(), _NO_REWARDS.copy()
        self.terminations, self.truncations = _NEITHER.copy(), _NEITHER.copy()
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in PLAYERS}
        self._show(episode)

    def step(self, action: Any) -> None:
        """Take the selected agent's action. Once the match is done, each agent steps with None."""
        episode = self._episode or self._started()
        if episode.done:
            self._retire(action)
            return
        mover = self.agent_selection
        episode.play(_SEATS[mover], action)
        reward = episode.settle()

        self._cumulative_rewards[mover] = 0.0
        self.rewards = _NO_REWARDS.copy()
        if reward:
            self.rewards = {PLAYERS[0]: float(reward), PLAYERS[1]: float(-reward)}
            self._accumulate_rewards()
        if episode.done:
            self.terminations = dict.fromkeys(PLAYERS, True)
            self._record(episode)
        else:
            self.agent_selection = PLAYERS[episode.game.player]
        self._show(episode)

    def observe(self, agent: str) -> Observation:
        episode = self._episode or self._started()
        if agent not in PLAYERS:
            raise unknown("agent", agent, PLAYERS)
        array, mask = episode.observe(_SEATS[agent], agent == self.agent_selection)
        return self._terms.observation(array, mask)

    def state(self) -> Floats:
        """(1114,): both seats' observations and the stock's order, for critics only."""
        return self._started().state()

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            raise ResetNeededError
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        self._started()
        return _Turns(lambda: self._selected_agents(max_iter))

    def render(self) -> Frame:
        episode = self._started()
        seat = self._render_seat
        if seat is None:
            seat = _SEATS[self.agent_selection]
        return self._renderer.render(episode.game.packed, seat, just_ended(episode.game, seat))

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()

    def __getstate__(self) -> dict[str, Any]:
        """A copy writes no records, so that looking ahead leaves the file as it was."""
        return vars(self) | {"_writer": None}

    def _show(self, episode: Episode) -> None:
        self._steps += 1
        if self._terms.mask_in_info:
            for seat, agent in enumerate(PLAYERS):
                mask = episode.observe(seat, agent == self.agent_selection)[1]
                self.infos[agent] = self._terms.info(mask)
        if self._renderer.mode == "human":
            self.render()

    def _record(self, episode: Episode) -> None:
        if self._writer is not None:
            forfeit = None if episode.game.over else episode.forfeit
            self._writer.write(Record.of(episode.game, PLAYERS, forfeit))

    def _started(self) -> Episode:
        if self._episode is None:
            raise ResetNeededError
        return self._episode

    def _retire(self, action: Any) -> None:
        if action is not None or not self.agents:
            advice = "step with None" if self.agents else "call reset()"
            raise IllegalMoveError(f"{refusal(action, 0)}: {advice}")
        self._was_dead_step(None)
        self._steps += 1

    def _selected_agents(self, limit: int) -> Iterator[str]:
        while self.agents and limit > 0:
            steps, limit = self._steps, limit - 1
            yield self.agent_selection
            if self._steps == steps and limit > 0:
                raise KoiKoiError("call step() or reset() in each pass of an agent_iter() loop")


# PettingZoo's two names. The order checks are built in, so neither needs a wrapper.
env = raw_env = KoiKoiAECEnv
