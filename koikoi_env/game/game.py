"""`Game`: one match, with every move checked."""

import copy
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from koikoi_env.arrays import Ints
from koikoi_env.config.files import PathLike
from koikoi_env.config.seeds import match_seed
from koikoi_env.config.settings import whole_number
from koikoi_env.core import match, turns, worlds
from koikoi_env.core import state as at
from koikoi_env.core.cardsets import unpack
from koikoi_env.errors import KoiKoiError, shown
from koikoi_env.game.actions import checked_action
from koikoi_env.game.deal import Deal, deal_of, misfit
from koikoi_env.game.rules import Rules, RulesLike
from koikoi_env.game.view import Phase, View, view_of

if TYPE_CHECKING:
    from koikoi_env.records import Record

PLAYERS = ("player_0", "player_1")


class Round:
    """A round as far as it has been played: its `deal`, its `actions` in order, its `points`."""

    def __init__(self, rules: Rules, state: Ints, actions: Iterable[int]) -> None:
        self._rules = rules
        self._state = state.copy()
        self.actions = tuple(actions)

    @property
    def deal(self) -> Deal:
        """The cards as they were dealt. A round that began from a typed position raises."""
        if self._deal is None:
            raise KoiKoiError("this round began from a typed position, so its deal is not known")
        return self._deal

    @cached_property
    def _deal(self) -> Deal | None:
        is_known = self._state[-len(self._rules.deck)] != at.NO_CARD
        return deal_of(self._state, self._rules) if is_known else None

    @property
    def points(self) -> tuple[int, int]:
        """The net points that the round paid, by seat."""
        return self._state.item(at.PAID), self._state.item(at.PAID + 1)

    def view(self, seat: int) -> View:
        """What `seat` saw after the round's last action."""
        return view_of(self._state, self._rules, _seat(seat))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Round):
            return NotImplemented
        return (self._deal, self.actions, self.points) == (other._deal, other.actions, other.points)

    def __hash__(self) -> int:
        return hash((self._deal, self.actions))

    def __repr__(self) -> str:
        return f"Round(deal={self._deal}, actions={self.actions}, points={self.points})"


class Game:
    """A match of one or more rounds between seats 0 and 1, hidden cards included.

    `deals` fixes the first rounds, dealers included. The cards of any other round depend on `seed`
    and the round's number alone. The first dealer is drawn by lot unless `dealer` names a seat.

    >>> game = Game("standard", seed=7)
    >>> while not game.over:
    ...     game.play(game.legal_actions()[0])
    >>> game.scores
    (6, -6)
    """

    def __init__(
        self,
        rules: RulesLike = "standard",
        seed: int | None = None,
        *,
        deals: Iterable[Deal] = (),
        dealer: int | None = None,
    ) -> None:
        self.rules = rules if isinstance(rules, Rules) else Rules.load(rules)
        self.packed = np.zeros(at.STATE_SIZE, np.int64)
        self._deals = tuple(deals) if isinstance(deals, Iterable) else (deals,)
        self._history: list[Round] = []
        self._actions: list[int] = []
        first_dealer = match.BY_LOT if dealer is None else whole_number("dealer", dealer, 0, 1)
        self._check_deals(first_dealer)
        match.new_match(self.packed, match_seed(seed), first_dealer)
        self._legal = self._deal_on()

    @property
    def player(self) -> int:
        """The seat to move. One seat often acts several times in a row."""
        return self.packed.item(at.PLAYER)

    @property
    def over(self) -> bool:
        """Whether the match has ended."""
        return not self._legal

    @property
    def scores(self) -> tuple[int, int]:
        """Net points by seat, which sum to 0."""
        return self.packed.item(at.SCORE), self.packed.item(at.SCORE + 1)

    @property
    def history(self) -> tuple[Round, ...]:
        """The finished rounds."""
        return tuple(self._history)

    @property
    def current_round(self) -> Round | None:
        """The round in progress, hidden cards included, or None once the match is over."""
        return None if self.over else Round(self.rules, self.packed, self._actions)

    def legal_actions(self) -> list[int]:
        """The actions of the seat to move, sorted: card ids, or `STOP` and `KOIKOI`."""
        return list(unpack(self._legal))

    def play(self, action: int) -> None:
        """Take `action` for the seat to move, or raise `IllegalMoveError` and change nothing."""
        action = checked_action(action, self._legal)
        self._actions.append(action)
        self._legal = turns.play(self.packed, self.rules.packed, action)
        if not self._legal:
            self._close_round()
            self._legal = self._deal_on()

    def view(self, seat: int) -> View:
        """What `seat` knows now."""
        return view_of(self.packed, self.rules, _seat(seat))

    def record(self, players: Sequence[str] = PLAYERS) -> "Record":
        """The match so far, hidden cards included. `players` are the seats' names."""
        from koikoi_env.records import Record

        return Record.of(self, players)

    def save(
        self,
        path: PathLike,
        players: Sequence[str] = PLAYERS,
        *,
        overwrite: bool = False,
        append: bool = False,
    ) -> None:
        """Write `record(players)` to a new JSON Lines file, unless `overwrite` or `append`."""
        from koikoi_env.records import RecordWriter

        record = self.record(players)
        with RecordWriter(path, overwrite, append=append) as writer:
            writer.write(record)

    def copy(self) -> "Game":
        """A game that carries on identically and independently."""
        return copy.copy(self)

    def __copy__(self) -> "Game":
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin.packed = self.packed.copy()
        twin._history, twin._actions = self._history.copy(), self._actions.copy()
        return twin

    def __repr__(self) -> str:
        status = "over" if self.over else f"seat {self.player} to move"
        return f"<Game: round {self.packed[at.ROUND]}, {status}, scores {self.scores}>"

    def _repr_png_(self) -> bytes:
        return self.view(self.player)._repr_png_()

    def _close_round(self) -> None:
        self._history.append(Round(self.rules, self.packed, self._actions))
        self._actions = []

    def _deal_on(self) -> int:
        """Deal as `match.deal_on` does, but with the given deals, and noting each round."""
        state, rules = self.packed, self.rules.packed
        while state.item(at.PHASE) == at.ROUND_OVER:
            match.prepare_round(state, rules)
            if state.item(at.ROUND) <= len(self._deals):
                given = self._deals[state.item(at.ROUND) - 1]
                state[at.DEALER], state[-len(given.deck) :] = given.dealer, given.deck
            match.open_round(state, rules)
            if legal := turns.legal_actions(state):
                return legal
            self._close_round()
        return 0

    def _check_deals(self, dealer: int) -> None:
        if len(self._deals) > self.rules.rounds:
            raise KoiKoiError(f"{len(self._deals)} deals given, but rounds is {self.rules.rounds}")
        for number, deal in enumerate(self._deals, 1):
            if not isinstance(deal, Deal):
                raise KoiKoiError(f"deal {number} must be a Deal, not {shown(deal)}")
            if problem := misfit(deal, self.rules):
                raise KoiKoiError(f"deal {number} {problem}")
        if self._deals and dealer not in (match.BY_LOT, self._deals[0].dealer):
            raise KoiKoiError(f"dealer is {dealer}, but the first deal names the other seat")


def sampled_game(view: View, seed: int | None) -> Game:
    """A game that agrees with a view. Its history starts at the view's round."""
    if view.phase is Phase.OVER:
        raise KoiKoiError("the round is over, so there is no game to sample")
    state, streams = np.zeros(at.STATE_SIZE, np.int64), np.array([match_seed(seed)], np.int64)
    worlds.sample_world(view.packed, view.rules.packed, streams, 0, state)
    return game_of(state, view.rules)


def game_of(state: Ints, rules: Rules) -> Game:
    """The game that a state is. It knows no finished round, and keeps the array."""
    game = Game.__new__(Game)
    game.rules, game.packed, game._deals, game._history = rules, state, (), []
    game._legal = turns.legal_actions(state)
    game._actions = [] if game.over else _rewind(game.view(game.player), state)
    return game


def has_deals_to_come(game: Game) -> bool:
    return not game.over and len(game._deals) > game.packed.item(at.ROUND)


def _rewind(view: View, state: Ints) -> list[int]:
    """Complete a sampled state's deck from the public history, and return the actions taken."""
    history, deck = view.turns, view.rules.deck
    if len(history) != (state[at.TURN] + (state[at.PHASE] != at.PLAYING)):
        state[-len(deck)] = at.NO_CARD  # A typed position has no history to tell the deal by.
        return []
    drawn = [turn.drawn for turn in history if turn.drawn is not None]
    hands = [unpack(state.item(at.HAND + seat) | state.item(at.PLAYED + seat)) for seat in (0, 1)]
    stock = [*drawn, *state[len(state) - view.stock_size :].tolist()]
    field = set(deck).difference(*hands, stock)
    state[-len(deck) :] = *hands[0], *hands[1], *field, *stock

    actions = []
    for turn in history:
        actions.append(turn.played)
        for card, captures in (turn[1:3], turn[3:5]):
            if card is not None and captures:
                if sum(other // 4 == card // 4 for other in field) == 2:
                    actions.extend(captures)
                field.difference_update(captures)
            elif card is not None:
                field.add(card)
        if turn.called:
            actions.append(at.KOIKOI)
    return actions


def _seat(seat: Any) -> int:
    return seat if type(seat) is int and 0 <= seat <= 1 else whole_number("seat", seat, 0, 1)
