"""`cmd:` agents: a program in any language that reads a line of JSON and writes an action."""

import dataclasses
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from koikoi_agents.adapters.bot.command import command_files, find_program, words
from koikoi_agents.adapters.bot.conversation import Conversation, Limits
from koikoi_agents.adapters.bot.process import BotProcess
from koikoi_agents.hosting.answering import AnsweringAgent
from koikoi_agents.identity import Files, note_files
from koikoi_env import IllegalMoveError
from koikoi_env.arrays import Ints
from koikoi_env.config.settings import Settings, setting
from koikoi_env.game.view import ViewBatch

TIME_LIMIT = 60.0
_REHASH_SECONDS = 0.25

_pool_in_use: ContextVar["BotPool | None"] = ContextVar("pool_in_use", default=None)


@dataclasses.dataclass(frozen=True)
class BotOptions(Settings):
    time_limit: float = setting(0.0, high=10**6)  # 0: the arena's, or else TIME_LIMIT
    start_limit: float = setting(60.0, high=10**6)  # on top of that, until its first legal answer


@dataclasses.dataclass(frozen=True)
class _Program:
    command: tuple[str, ...]
    folder: Path


class BotPool:
    """Keeps the processes of closed bots for the next ones, since the arena makes many."""

    def __init__(
        self, time_limit: float | None = None, environment: Mapping[str, str] | None = None
    ) -> None:
        self.time_limit, self._environment = time_limit or TIME_LIMIT, environment
        self._idle: list[tuple[_Program, Conversation]] = []
        self._found: dict[str, tuple[float, _Program, Files]] = {}
        self._lock = threading.Lock()
        self._is_closed = False

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Bots that start to play in this thread meanwhile borrow their processes from here."""
        token = _pool_in_use.set(self)
        try:
            yield
        finally:
            _pool_in_use.reset(token)

    def find(self, command: str) -> tuple[_Program, Files]:
        """Not done anew for every chunk, which would take longer than a quick bot's moves."""
        if command in self._found and time.monotonic() < self._found[command][0]:
            return self._found[command][1:]
        typed = words(command)
        program = _Program((find_program(typed[0]), *typed[1:]), Path.cwd())
        files = command_files(typed, Path(program.command[0]))
        if not self._is_closed:
            self._found[command] = time.monotonic() + _REHASH_SECONDS, program, files
        return program, files

    def borrow(self, program: _Program) -> Conversation:
        with self._lock:
            for place, (idle_program, talk) in enumerate(self._idle):
                if idle_program == program and talk.process.is_usable:
                    return self._idle.pop(place)[1]
        return Conversation(BotProcess(program.command, program.folder, self._environment))

    def give_back(self, program: _Program, talk: Conversation) -> None:
        with self._lock:
            if talk.process.is_usable and not self._is_closed:
                self._idle.append((program, talk))
                return
        talk.process.close()

    def close(self) -> None:
        with self._lock:
            idle, self._idle, self._is_closed = self._idle, [], True
        for _, talk in idle:
            talk.process.close()


_NO_POOL = BotPool()
_NO_POOL.close()  # It keeps nothing.


class Bot(AnsweringAgent):
    """Starts its program at its first move, and again after `close()` or a failure."""

    _talk: Conversation | None = None
    _pool = _NO_POOL

    def __init__(self, command: str, options: BotOptions, seed: int = 0) -> None:
        super().__init__(seed)
        self._program, files = (_pool_in_use.get() or _NO_POOL).find(command)
        self.options = options
        self.__name__ = f"cmd:{command.strip()}"
        note_files(self, files)

    def answers(self, views: ViewBatch, streams: Ints) -> Iterator[int | IllegalMoveError]:
        """For each view in turn, a legal action or what is wrong with the bot's answer."""
        if not (self._talk and self._talk.process.is_usable) or self._talk.open_moves:
            self.close()
            self._pool = _pool_in_use.get() or _NO_POOL
            self._talk = self._pool.borrow(self._program)
        limits = Limits(self.options.time_limit or self._pool.time_limit, self.options.start_limit)
        return self._talk.answers(views, streams, limits)

    def close(self) -> None:
        talk, self._talk = self._talk, None
        if talk:
            if talk.open_moves:
                talk.process.kill()  # Its answers would be to moves that nobody has now.
            self._pool.give_back(self._program, talk)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("_talk", "_pool")}
