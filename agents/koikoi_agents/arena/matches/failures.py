"""`Failure`: an agent that did not make its move, and the position in which it did not."""

import dataclasses
from collections.abc import Iterable
from typing import Any

from koikoi_env import Game, KoiKoiError, Rules

MOST_BAD_ANSWERS = 5  # that a result keeps of each agent


@dataclasses.dataclass(frozen=True)
class Failure:
    """The `problem` that kept `agent` from moving against `opponent`, with any `traceback`.

    `rules`, `seed` and `actions` lead to the position; outside a game there is no `seed`. It is
    `doubtful` if the fault may be the machine's, and a resumed tournament then tries again.
    """

    agent: str
    opponent: str
    problem: str
    rules: Rules
    seed: int | None = None
    actions: tuple[int, ...] = ()
    traceback: str = ""
    doubtful: bool = False
    killed_worker: bool = False

    def game(self) -> Game:
        """The game as it stood, with the agent to move."""
        if self.seed is None:
            raise KoiKoiError(f"{self.agent} failed before it was given a position")
        return replayed(self.rules, self.seed, self.actions)

    def to_dict(self) -> dict[str, Any]:
        fields = {key: value for key, value in vars(self).items() if key != "rules"}
        return fields | {"actions": list(self.actions)}

    def __str__(self) -> str:
        what = f"{self.agent}, against {self.opponent}, {self.problem}"
        if self.seed is None:
            return what
        return f"{what}; the position is Game(rules, seed={self.seed}) after {list(self.actions)}"


class AgentFailedError(KoiKoiError):
    """A duel has no result, because an agent failed. `failure` says where."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure)
        self.failure = failure
        if failure.traceback:
            self.add_note(failure.traceback)


def first_few(answers: Iterable[Failure], most: int = MOST_BAD_ANSWERS) -> list[Failure]:
    """The first bad answers of each agent."""
    kept: dict[str, list[Failure]] = {}
    for answer in answers:
        kept.setdefault(answer.agent, []).append(answer)
    return [answer for its_own in kept.values() for answer in its_own[:most]]


def replayed(rules: Rules, seed: int, actions: Iterable[int]) -> Game:
    game = Game(rules, seed)
    for action in actions:
        game.play(action)
    return game
