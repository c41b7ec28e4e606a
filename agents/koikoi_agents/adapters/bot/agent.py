"""`cmd:` agents: a program in any language that reads a line of JSON and writes an action."""

import dataclasses
import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import numpy as np

from koikoi_agents.adapters.bot.command import command_files, find_program, words
from koikoi_agents.adapters.bot.lines import json_lines
from koikoi_agents.adapters.bot.process import BotProcess
from koikoi_agents.identity import Files, note_files
from koikoi_env import BatchAgent, IllegalMoveError
from koikoi_env.arrays import Ints
from koikoi_env.config.settings import Settings, setting
from koikoi_env.game.actions import NUM_ACTIONS
from koikoi_env.game.view import ViewBatch

TIME_LIMIT = 60.0
_LINES_AT_ONCE = 256
_REHASH_SECONDS = 0.25
_IDS = {str(action): action for action in range(NUM_ACTIONS)}

_pool_in_use: ContextVar["BotPool | None"] = ContextVar("pool_in_use", default=None)


@dataclasses.dataclass(frozen=True)
class BotOptions(Settings):
    time_limit: float = setting(0.0, high=10**6)  # 0: the arena's, or else TIME_LIMIT


@dataclasses.dataclass(frozen=True)
class _Program:
    command: tuple[str, ...]
    folder: Path


class BotPool:
    """Keeps the processes of closed bots for the next ones, since the arena makes many."""

    def __init__(self, time_limit: float | None = None) -> None:
        self.time_limit = time_limit or TIME_LIMIT
        self._idle: list[tuple[_Program, BotProcess]] = []
        self._hashed: dict[_Program, tuple[float, Files]] = {}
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

    def files(self, program: _Program, typed: list[str]) -> Files:
        """Not looked at for every chunk, which would take longer than a quick bot's moves."""
        expiry, files = self._hashed.get(program, (0.0, {}))
        if time.monotonic() >= expiry:
            files = command_files(typed, Path(program.command[0]))
            if not self._is_closed:
                self._hashed[program] = time.monotonic() + _REHASH_SECONDS, files
        return files

    def borrow(self, program: _Program) -> BotProcess:
        with self._lock:
            for place, (idle_program, process) in enumerate(self._idle):
                if idle_program == program and process.is_usable:
                    return self._idle.pop(place)[1]
        return BotProcess(program.command, program.folder)

    def give_back(self, program: _Program, process: BotProcess) -> None:
        with self._lock:
            if process.is_usable and not self._is_closed:
                self._idle.append((program, process))
                return
        process.close()

    def close(self) -> None:
        with self._lock:
            idle, self._idle, self._is_closed = self._idle, [], True
        for _, process in idle:
            process.close()


_NO_POOL = BotPool()
_NO_POOL.close()  # It keeps nothing.


class Bot(BatchAgent):
    """Starts its program at its first move, and again after `close()` or a failure."""

    _process: BotProcess | None = None
    _pool = _NO_POOL

    def __init__(self, command: str, options: BotOptions) -> None:
        typed = words(command)
        self._program = _Program((find_program(typed[0]), *typed[1:]), Path.cwd())
        self._time_limit = options.time_limit
        self.__name__ = f"cmd:{command.strip()}"
        note_files(self, (_pool_in_use.get() or _NO_POOL).files(self._program, typed))

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        answers = list(self.answers(views))
        for answer in answers:
            if isinstance(answer, IllegalMoveError):
                raise answer
        return np.array(answers, np.int64)

    def answers(self, views: ViewBatch) -> Iterator[int | IllegalMoveError]:
        """For each view in turn, a legal action or what is wrong with the bot's answer."""
        process, masks, sent = self._ready_process(), views.action_masks(), 0
        time_limit = self._time_limit or self._pool.time_limit
        for row in range(len(views)):
            if row == sent:
                sent = min(row + (_LINES_AT_ONCE if process.is_quick else 1), len(views))
                process.send(json_lines(views[row:sent]), sent - row)
            answer = process.answer(time_limit)
            if answer in _IDS and masks[row, _IDS[answer]]:
                yield _IDS[answer]
                continue
            try:
                yield views[row].parse_action(_unquoted(answer))
            except IllegalMoveError as error:
                process.check_for_chatter(time_limit)
                yield error

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            if process.has_answers_left:
                process.kill()  # They are to questions that nobody has now.
            self._pool.give_back(self._program, process)

    def _ready_process(self) -> BotProcess:
        if not (self._process and self._process.is_usable) or self._process.has_answers_left:
            self.close()
            self._pool = _pool_in_use.get() or _NO_POOL
            self._process = self._pool.borrow(self._program)
        return self._process

    def __getstate__(self) -> dict[str, Any]:
        return {key: vars(self)[key] for key in ("_program", "_time_limit", "__name__")}


def _unquoted(answer: str) -> str:
    """A bot may well write its answer as JSON: `"stop"`, or `{"action": 48}`."""
    with suppress(ValueError, LookupError, RecursionError):
        if answer.startswith(('"', "{")):
            value = json.loads(answer)
            return str(value["action"] if isinstance(value, dict) else value)
    return answer
