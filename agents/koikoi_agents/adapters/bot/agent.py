"""`cmd:` agents: a program in any language that reads a line of JSON and writes an action."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from koikoi_agents.adapters.bot.command import PREFIX, command_files, find_program, words
from koikoi_agents.adapters.bot.conversation import Conversation
from koikoi_agents.adapters.bot.process import BotProcess
from koikoi_agents.identity import Files
from koikoi_agents.kind import Factory, Host, Spec
from koikoi_agents.player import Answer, ReplyingPlayer
from koikoi_env import ViewBatch
from koikoi_env.arrays import Ints
from koikoi_env.config.settings import Settings, setting

_GRACE_SECONDS = 10.0


@dataclasses.dataclass(frozen=True)
class BotOptions(Settings):
    time_limit: float = setting(0.0, high=10**6)  # 0: the arena's
    start_limit: float = setting(60.0, high=10**6)  # on top of that, until its first legal answer


def load_bot(spec: Spec) -> Factory:
    program = Program(spec)
    return Factory(lambda seed: Bot(program, seed), program.close)


class Program:
    """A command and its process, which starts at the first move, and again after it has ended."""

    def __init__(self, spec: Spec) -> None:
        self.spec, self.host, self._folder = spec, spec.host or Host(), Path.cwd()
        self._typed = words(PREFIX.sub("", spec.target, 1))
        self._command = [find_program(self._typed[0]), *self._typed[1:]]
        self._conversation: Conversation | None = None

    def files(self) -> Files:
        return command_files(self._typed, Path(self._command[0]))

    def conversation(self) -> Conversation:
        last = self._conversation
        if last and last.process.is_usable and not last.open_moves:
            return last
        self.close()
        process = BotProcess(self._command, self._folder, self.host.environment)
        time_limit = self.spec.options.time_limit or self.host.time_limit
        self._conversation = Conversation(process, time_limit, self.spec.options.start_limit)
        return self._conversation

    def close(self) -> None:
        last, self._conversation = self._conversation, None
        if last:
            if last.open_moves:
                last.process.kill()  # Its answers would be to moves that nobody has now.
            last.process.close()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_conversation": None}


class Bot(ReplyingPlayer):
    def __init__(self, program: Program, seed: int) -> None:
        super().__init__(seed, program.spec.target)
        options = program.spec.options
        self._program, self._files = program, program.files()
        # It may wait a second time, for a line that should not come.
        self.extra_seconds = options.start_limit + 2 * options.time_limit + _GRACE_SECONDS

    def answers(self, views: ViewBatch, streams: Ints, singly: bool = False) -> Iterator[Answer]:
        return self._program.conversation().answers(views, streams)

    def close(self) -> None:
        if self._program.spec.host is None:  # The arena keeps the process for the next chunk.
            self._program.close()
