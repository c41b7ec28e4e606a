"""`Failure`: an agent that did not make its move, and the position in which it did not."""

import dataclasses
import errno
import re
from collections.abc import Iterable
from typing import Any

from koikoi_env import Game, KoiKoiError, Rules

MOST_BAD_ANSWERS = 5  # that a result keeps of each agent

# What an agent also meets when the machine lacks room, kills a process, or has a damaged cache.
_NO_ROOM = errno.ENOSPC, errno.ENOMEM, errno.EMFILE, errno.ENFILE
_LIKE_THE_MACHINE = re.compile(
    r"killed its worker \((Killed|Terminated|Hangup|Interrupt|Bus error)|raised \w*MemoryError"
    r"|^ended \(exit status (129|137|143|-1|-9|-15)\)|^could not be started"  # a bot
    rf"|raised OSError .*\[Errno ({'|'.join(map(str, _NO_ROOM))})\]"
)


@dataclasses.dataclass(frozen=True)
class Failure:
    """`seed` and `actions` lead to the position. A failure outside a game has no `seed`."""

    agent: str
    opponent: str
    problem: str
    rules: Rules
    seed: int | None = None
    actions: tuple[int, ...] = ()
    traceback: str = ""

    def game(self) -> Game:
        """The game as it stood, with the agent to move."""
        if self.seed is None:
            raise KoiKoiError(f"{self.agent} failed before it was given a position")
        return replayed(self.rules, self.seed, self.actions)

    @property
    def doubtful(self) -> bool:
        """Whether the fault may be the machine's. A resumed tournament then tries again."""
        return bool(_LIKE_THE_MACHINE.search(self.problem)) or "in load_overload" in self.traceback

    @property
    def killed_worker(self) -> bool:
        return "killed its worker" in self.problem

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
