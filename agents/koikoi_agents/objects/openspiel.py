"""OpenSpiel's policies, bots and learners as agents.

Each is handed a state that is sampled from the view, and so never the real hidden cards.
"""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import lru_cache
from typing import Any

import numpy as np
import pyspiel
from open_spiel.python import policy as policies
from open_spiel.python import rl_agent, rl_agent_policy
from open_spiel.python.algorithms import ismcts
from open_spiel.python.bots.policy import PolicyBot

from koikoi_agents.player import Player, ViewByViewPlayer
from koikoi_agents.probabilities import Doubles
from koikoi_agents.user_player import name_of, player_of
from koikoi_env import KoiKoiError, Rules, View, ViewBatch
from koikoi_env.game.actions import NUM_ACTIONS
from koikoi_env.game.agent import checked_views
from koikoi_env.openspiel import KoiKoiGame, KoiKoiState, load_game
from koikoi_env.openspiel.game import game_behind

_POLICIES = policies.Policy, pyspiel.Policy, rl_agent.AbstractAgent
_game_for = lru_cache(8)(load_game)


def is_openspiel(thing: object) -> bool:
    """Whether it is a policy, a bot or a learner, or a list of them by player."""
    parts = _parts(thing)
    return bool(parts) and all(isinstance(part, (*_POLICIES, pyspiel.Bot)) for part in parts)


def from_openspiel(thing: Any, seed: int) -> Player:
    parts = _parts(thing)
    name = name_of(parts[0])
    if isinstance(thing, rl_agent.AbstractAgent) or (parts[0] is not thing and len(parts) != 2):
        raise KoiKoiError(
            f"{name}: an agent plays both sides, so pass one for each: [first, second]"
        )
    if all(isinstance(part, pyspiel.Bot) for part in parts):
        return _BotAgent(parts, name, seed)
    if any(isinstance(part, pyspiel.Bot) for part in parts):
        raise KoiKoiError(f"{name}: pass two bots or two policies, not one of each")
    return player_of(_PolicyAgent(parts, name), seed, files={})


class _Guest:
    """What policies and bots have in common. `_players` is one for both sides, or one for each."""

    def __init__(self, players: list[Any], name: str) -> None:
        self.__name__ = name
        self._players = players
        holders = [*players, *(getattr(player, "_policy", None) for player in players)]
        games = (getattr(holder, key, None) for holder in holders for key in ("game", "_game"))
        self._rules = [self._rules_of(game) for game in games if isinstance(game, pyspiel.Game)]

    def _rules_of(self, game: Any) -> Rules:
        if (ours := game_behind(game)) is None:
            raise KoiKoiError(f"{self.__name__} is for the game {game}, not for python_koikoi")
        return ours.rules

    def _game(self, rules: Rules) -> KoiKoiGame:
        for own in self._rules:
            if own is not rules and own != rules:
                raise KoiKoiError(
                    f"{self.__name__} is for the rules {own.name}, but these are {rules.name}"
                )
        return _game_for(rules)

    def _player_for(self, state: KoiKoiState) -> Any:
        return self._players[state.current_player() % len(self._players)]


class _PolicyAgent(_Guest):
    def __init__(self, players: list[Any], name: str) -> None:
        super().__init__(players, name)
        self._players = [_compact(player) for player in players]

    def policy(self, views: ViewBatch) -> Doubles:
        game = self._game(checked_views(views).rules)
        if views.rules.rounds > 1:
            warnings.warn(
                f"{self.__name__} is shown the standing and the current round alone, so in later "
                "rounds its information states are not those of python_koikoi",
                stacklevel=1,
            )
        chances = np.zeros((len(views), NUM_ACTIONS))
        for row, view in zip(chances, views, strict=True):
            if len(legal := view.legal_actions()) == 1:
                row[legal] = 1
                continue
            row[legal] = _in_proportion(self._ask(game, game.sample_state(view, 0)), legal)
        return chances

    def _ask(self, game: KoiKoiGame, state: KoiKoiState) -> dict[int, float]:
        player = self._player_for(state)
        if isinstance(player, dict):
            answer = player.get(state.information_state_string())
        elif isinstance(player, rl_agent.AbstractAgent):
            answer = self._ask_learner(player, game, state)
        else:
            answer = player.action_probabilities(state)
        if not answer:
            raise KoiKoiError(
                f"{self.__name__} has no entry for {state.information_state_string()!r}: "
                f"is it for both players, and for the rules {game.rules.name}?"
            )
        return dict(answer)

    def _ask_learner(self, learner: Any, game: KoiKoiGame, state: KoiKoiState) -> Any:
        player = state.current_player()
        if getattr(learner, "player_id", player) != player:
            raise KoiKoiError(f"{self.__name__}: list player 0's learner first, then player 1's")
        mode = nullcontext()
        if hasattr(learner, "temp_mode_as"):  # NFSP's result is its average policy.
            mode = learner.temp_mode_as(type(learner.mode).AVERAGE_POLICY)
        with mode:
            policy = rl_agent_policy.RLAgentPolicy(game, learner, player, use_observation=False)
            return policy.action_probabilities(state)


class _BotAgent(_Guest, ViewByViewPlayer):
    def __init__(self, players: list[Any], name: str, seed: int) -> None:
        if any(isinstance(bot, pyspiel.ISMCTSBot) for bot in players):
            raise KoiKoiError(
                "pyspiel.ISMCTSBot cannot resample a game that is written in Python: "
                "use open_spiel.python.algorithms.ismcts.ISMCTSBot"
            )
        _Guest.__init__(self, players, name)
        Player.__init__(self, seed, name)
        self.random = np.random.default_rng(seed)

    def random_sources(self) -> list[object]:
        keys = "evaluator", "_evaluator"
        evaluators = [getattr(bot, key, None) for bot in self._players for key in keys]
        return [*evaluators, *self._players, self.random]

    def act(self, view: View) -> int:
        game = self._game(view.rules)
        if len(legal := view.legal_actions()) == 1:
            return legal[0]
        state = game.sample_state(view, int(self.random.integers(2**63)))
        bot = self._player_for(state)
        _restart(bot, state)
        if _is_for_other_player(bot, state):
            state.swapped = 1
            _restart(bot, state)
        if type(bot) is PolicyBot:  # Its own draw takes a lone card 0 for no action at all.
            chances = bot._policy.action_probabilities(state, bot.player_id())
            return int(self.random.choice(legal, p=_in_proportion(chances, legal)))
        if _is_compiled(bot):  # Its own `step` may let go of the lock that a Python game needs.
            return int(pyspiel.Bot.step(bot, state))
        with _resampling_by_its_seed(bot):
            return bot.step(state)  # type: ignore[no-any-return]  # Whoever plays it checks it.

    def __getstate__(self) -> dict[str, Any]:
        """OpenSpiel pickles no bot, but one that is written in Python is just its attributes."""
        if any(map(_is_compiled, self._players)):
            raise TypeError(f"{self.__name__} is compiled, so it cannot be copied")
        return vars(self) | {"_players": [(type(bot), vars(bot)) for bot in self._players]}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes, _players=[])
        for kind, own in attributes["_players"]:
            self._players.append(bot := kind.__new__(kind))
            pyspiel.Bot.__init__(bot)
            vars(bot).update(own)


def _parts(thing: Any) -> list[Any]:
    if isinstance(thing, Mapping):
        return [thing[0], thing[1]] if set(thing) == {0, 1} else []
    return list(thing) if isinstance(thing, list | tuple) else [thing]


def _in_proportion(chances: Mapping[int, float], legal: list[int]) -> Doubles:
    """As OpenSpiel's tools read them: Deep CFR, for one, leaves some chance on illegal actions."""
    weights = np.array([float(chances.get(action, 0)) for action in legal])
    return weights / weights.sum() if weights.sum() > 0 else weights


def _compact(policy: Any) -> Any:
    """A table as a dict for the workers. One kind cannot be pickled, and the other is huge."""
    if type(policy) is pyspiel.TabularPolicy:
        return policy.policy_table()
    if type(policy) is policies.TabularPolicy:
        rows = policy.action_probability_array
        return {
            key: {int(action): rows.item(row, action) for action in np.flatnonzero(rows[row])}
            for key, row in policy.state_lookup.items()
        }
    return policy


@contextmanager
def _resampling_by_its_seed(bot: Any) -> Iterator[None]:
    """Left to itself, `ISMCTSBot` draws the hidden cards from a generator that nobody can seed."""
    if not isinstance(bot, ismcts.ISMCTSBot) or bot._resampler_cb:
        yield
        return
    bot.set_resampler(lambda state, who: state.resample_from_infostate(who, bot.random_number))
    try:
        yield
    finally:
        bot.set_resampler(None)


def _is_compiled(bot: Any) -> bool:
    return type(bot).__module__ == "pyspiel"


def _restart(bot: Any, state: KoiKoiState) -> None:
    """One bot plays many games at once, so each move starts afresh."""
    if _is_compiled(bot) or type(bot).restart_at is not pyspiel.Bot.restart_at:
        bot.restart_at(state)
    else:
        bot.restart()


def _is_for_other_player(bot: Any, state: KoiKoiState) -> bool:
    """Many bots are made for one player. Compiled ones show it only by having no move."""
    if type(bot) is pyspiel.Bot:
        return bool(bot.provides_policy() and not bot.get_policy(state))
    own = getattr(bot, "player_id", state.current_player())
    return bool((own() if callable(own) else own) != state.current_player())
