"""`Player`: all that an agent can do. `load` makes one of any agent, and our code asks no other.

A new player implements `act_batch`, or takes a subclass below that does. To offer a policy or a
value, it overrides that method and sets `has_policy` or `has_value`. To give it a spec, see `Kind`
in `kind.py`. Below, N is the number of views, and a column is one of the 50 actions. `streams` has
a random state for each view, which a player that draws on it must advance.
"""

from collections.abc import Callable, Iterator
from typing import Any, Protocol

import numpy as np

from koikoi_agents.hosting.services import Usage
from koikoi_agents.identity import Files
from koikoi_agents.probabilities import Doubles, one_hot
from koikoi_env import BatchAgent, IllegalMoveError, KoiKoiError, Rules, View, ViewBatch
from koikoi_env.arrays import Ints
from koikoi_env.game.actions import checked_actions
from koikoi_env.game.agent import act_on_view, checked_views

# The actions for all the views, or the action for the next one, or what is wrong with its reply.
Answer = Ints | int | IllegalMoveError


class GameCritic(Protocol):
    """A critic for search to ask about whole games, in which it has dealt the hidden cards."""

    @property
    def sees_both_hands(self) -> bool: ...

    def game_values(self, view: View, states: Ints) -> Doubles:
        """What the view's seat can expect from the view on, in each game that followed it."""

    def hand_odds(self, view: View) -> Doubles:
        """The odds that the opponent holds each of `view.unseen`."""


class Player(BatchAgent):
    """`act(view)` and `act_batch(views, streams)` give legal actions, as for any `BatchAgent`."""

    name = ""  # in messages, and in results where no spec names it
    has_policy = False  # whether it answers `policy` and `soft_policy`
    has_value = False  # whether it answers `value`
    objective = "points"  # the unit of `value`, or "win" for the match's result from -1 to 1
    takes_seed = False  # whether its policy itself may depend on the seed that it was made with

    is_batched = True  # False if it thinks about one view at a time
    extra_seconds = 0.0  # If it keeps its own time limit, the arena waits this much longer.
    concurrency = 0  # how many requests it has open at once, if it asks a server
    usage: Usage | None = None  # what it has used of that server
    _files: Files | None = None  # what `files` gives, if that is the same under all rules

    def __init__(self, seed: int | None = 0, name: str = "") -> None:
        """`seed` fixes what `act` draws at random. `act_batch` draws from its `streams`."""
        super().__init__(seed)
        self.name = name or type(self).__name__

    # Playing

    def answers(self, views: ViewBatch, streams: Ints, singly: bool = False) -> Iterator[Answer]:
        """As `act_batch`, but piece by piece, so that a referee can time and judge each reply.

        With `singly`, even a batched player takes one view at a time.
        """
        if self.is_batched and not singly:
            yield self.act_batch(views, streams)
            return
        for row, view in enumerate(views):
            yield answer_of(act_on_view, self, view, streams[row : row + 1])

    def close(self) -> None:
        """Free what it holds, such as a process or a connection."""

    # What it may offer besides its moves

    def policy(self, views: ViewBatch) -> Doubles:
        """(N, 50): the probabilities by which it really plays, with 0 for an illegal action."""
        raise KoiKoiError(f"{self.name} has no policy(views) method")

    def soft_policy(self, views: ViewBatch) -> Doubles:
        """(N, 50): its model's probabilities, where `policy` only marks the likeliest move."""
        return self.policy(views)

    def value(self, views: ViewBatch) -> Doubles:
        """(N,): what the seat to move expects from here on, in the unit of `objective`."""
        raise KoiKoiError(f"{self.name} has no value(views) method")

    def value_spans_rounds(self, rules: Rules) -> bool:
        """Whether `value` reaches to the end of the match, and not only to that of the round."""
        trained = self.trained_rules(rules)
        return trained is None or trained.rounds > 1

    def game_critic(self, rules: Rules) -> GameCritic | None:
        """What search asks in the place of `value`, if it has something better."""
        return None

    # Who it is

    def files(self, rules: Rules) -> Files:
        """The hashes of the code and weights that play under these rules, by their names.

        Resumed work compares them. If there are none, it plays its first deals again.
        """
        return self._files or {}

    def trained_rules(self, rules: Rules) -> Rules | None:
        """What the weights that play under these rules were trained for, if that is known."""
        return None

    def is_trained_for(self, rules: Rules) -> bool:
        """False if it is known to have been trained for other rules."""
        return self.trained_rules(rules) in (None, rules)

    def random_sources(self) -> list[object]:
        """Random generators of its own, or objects that hold some, for the arena to seed."""
        return []


class DeterministicPlayer(Player):
    """One that draws nothing at random, so that its policy is its move."""

    has_policy = True

    def policy(self, views: ViewBatch) -> Doubles:
        return one_hot(self.act_batch(views, np.zeros(len(checked_views(views)), np.int64)))


class ReplyingPlayer(Player):
    """One whose moves come back as text. It implements `answers`, with one for each view."""

    is_batched = False

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        answers = list(self.answers(views, streams))
        for answer in answers:
            if isinstance(answer, IllegalMoveError):
                raise answer
        return np.array(answers, np.int64)


class ViewByViewPlayer(Player):
    """One that implements `act`, and draws from random generators of its own."""

    is_batched = False

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        return checked_actions(list(map(self.act, views)), views.legal())

    def _act_alone(self, view: View, stream: Ints) -> Any:
        return self.act(view)


def answer_of(move: Callable[..., int], *arguments: Any) -> Answer:
    try:
        return move(*arguments)
    except IllegalMoveError as error:
        return error
