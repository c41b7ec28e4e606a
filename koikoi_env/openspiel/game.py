"""`KoiKoiGame`: the game `python_koikoi`, under any rules."""

import json
import os
import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any
from urllib.parse import quote, unquote

import pyspiel

from koikoi_env.config.settings import check_keys
from koikoi_env.core.cardsets import pack
from koikoi_env.errors import KoiKoiError, shown
from koikoi_env.game.actions import NUM_ACTIONS
from koikoi_env.game.rules import Rules, RulesLike, rules_from_json
from koikoi_env.game.view import View
from koikoi_env.openspiel.dealing import NUM_OUTCOMES, Packets, dealing_for
from koikoi_env.openspiel.nodes import DRAW, Node, first_node, outcomes_of
from koikoi_env.openspiel.observers import Observer
from koikoi_env.openspiel.state import KoiKoiState, action_string

GAME_TYPE = pyspiel.GameType(
    short_name="python_koikoi",
    long_name="Python Koi-Koi",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=2,
    min_num_players=2,
    provides_information_state_string=True,
    provides_information_state_tensor=True,
    provides_observation_string=True,
    provides_observation_tensor=True,
    provides_factored_observation_string=True,
    parameter_specification={"rules": "standard"},
)
_ACTIONS_A_TURN = 4  # play, pick, pick for the drawn card, and stop or call
# OpenSpiel stores a game as "python_koikoi(rules=...)", and cannot read every name back from that.
_BREAKS_GAME_STRING = re.compile(r"[(),=\n]|^[-+.\d]*$")
_WRITTEN_OUT = "json:"


class KoiKoiGame(pyspiel.Game):  # type: ignore[misc]
    """The OpenSpiel game `python_koikoi`, from `load_game`: a match that player 0 deals first."""

    def __init__(self, params: Mapping[str, Any] | None = None, rules: Rules | None = None) -> None:
        check_keys(params or {}, ["rules"])
        source = (params or {}).get("rules", "standard")
        self.rules = rules = rules or _rules_named(source)
        if not isinstance(source, str) or _BREAKS_GAME_STRING.search(source):
            source = _name_of(rules)
        most = float(rules.rounds * rules.max_payment)
        info = pyspiel.GameInfo(
            num_distinct_actions=NUM_ACTIONS,
            max_chance_outcomes=NUM_OUTCOMES,
            num_players=2,
            min_utility=-most,
            max_utility=most,
            utility_sum=0.0,
            max_game_length=rules.rounds * 2 * rules.hand_size * _ACTIONS_A_TURN,
        )
        super().__init__(GAME_TYPE, info, {"rules": source})
        self._first_node = first_node(rules)

    def new_initial_state(self) -> KoiKoiState:
        return KoiKoiState(self, self._first_node)

    def sample_state(self, view: View, seed: int | None = None) -> KoiKoiState:
        """A state drawn uniformly from those that agree with a view of a round in play.

        If seat 1 dealt the first round, it becomes player 0. A view recalls no earlier round, so
        the state's history starts with the view's own.
        """
        if view.rules is not self.rules and view.rules != self.rules:
            raise KoiKoiError(f"the view's rules are {view.rules.name}, not {self.rules.name}")
        sampled = view.sample(seed).current_round
        assert sampled  # A round that is over gives no sample.
        deal, actions = sampled.deal, list(reversed(sampled.actions))
        if view.round == 1:
            start, hands = self._first_node, (deal.hands[deal.dealer], deal.hands[1 - deal.dealer])
        else:
            start, hands = Node(self.rules, view.packed).start(), deal.hands
        state, stock = KoiKoiState(self, start), iter(deal.stock)
        for outcome in outcomes_of(self.rules, Packets(*map(pack, (*hands, deal.field)))):
            state.apply_action(outcome)
        while actions or state.node.waits_for == DRAW:
            state.apply_action(next(stock) if state.node.waits_for == DRAW else actions.pop())
        return state

    def max_chance_nodes_in_history(self) -> int:
        rules = self.rules
        return rules.rounds * (len(dealing_for(rules).months) + 2 * rules.hand_size)

    def action_to_string(self, player: int, action: int) -> str:
        return action_string(player, action)

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Observer:
        if isinstance(iig_obs_type, Mapping):  # how `make_observer(params)` calls this
            iig_obs_type, params = None, iig_obs_type
        if params:
            raise KoiKoiError(f"observers take no parameters, but got {shown(params)}")
        default = pyspiel.IIGObservationType(perfect_recall=False)
        return Observer(self.rules, iig_obs_type or default)

    @cached_property
    def recalling_observer(self) -> Observer:
        return Observer(self.rules, pyspiel.IIGObservationType(perfect_recall=True))

    def __reduce__(self) -> tuple[Any, ...]:
        """The rules go along, since their file may not."""
        return KoiKoiGame, (self.get_parameters(), self.rules)


def load_game(rules: RulesLike = "standard") -> KoiKoiGame:
    """`pyspiel.load_game`, for rules in any form that `Rules.load` takes.

    >>> load_game("tiny").new_initial_state().is_chance_node()
    True
    """
    loaded = Rules.load(rules)
    name = os.fspath(rules) if isinstance(rules, str | os.PathLike) else _name_of(loaded)
    return KoiKoiGame({"rules": name}, loaded)


def game_behind(game: Any) -> KoiKoiGame | None:
    """The game itself, or the one that it wraps, as a cached tree does. None if it is another."""
    if isinstance(game, KoiKoiGame):
        return game
    inner = game.get_parameters().get("game", {})
    is_ours = inner.get("name") == GAME_TYPE.short_name
    return KoiKoiGame({"rules": inner.get("rules", "standard")}) if is_ours else None


def _name_of(rules: Rules) -> str:
    if rules.name in Rules.presets() and rules == Rules.load(rules.name):
        return rules.name
    return _WRITTEN_OUT + quote(json.dumps(rules.to_dict(), separators=(",", ":")), safe='{}[]:"')


def _rules_named(source: Any) -> Rules:
    if not (isinstance(source, str) and source.startswith(_WRITTEN_OUT)):
        return Rules.load(source)
    try:
        return rules_from_json(unquote(source.removeprefix(_WRITTEN_OUT)))
    except json.JSONDecodeError as error:
        raise KoiKoiError(f"the rules {shown(source)} are not JSON: {error}") from None
