"""`cmd:` agents: a program in any language that reads a line of JSON and writes an action."""

import dataclasses
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from koikoi_agents.loading.bot_commands import command_files, find_program, words
from koikoi_agents.loading.bot_process import BotProcess
from koikoi_agents.loading.fingerprints import note_files
from koikoi_env import IllegalMoveError, KoiKoiError, View
from koikoi_env.config.settings import Settings, setting

TIME_LIMIT = 60.0

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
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


class Bot:
    """Starts its program at its first move, and again after `close()` or a failure."""

    def __init__(self, command: str, options: BotOptions) -> None:
        typed = words(command)
        self._program = _Program((find_program(typed[0]), *typed[1:]), Path.cwd())
        self._time_limit = options.time_limit
        self._process: BotProcess | None = None
        self._pool = _NO_POOL
        self.__name__ = f"cmd:{command.strip()}"
        note_files(self, command_files(typed, Path(self._program.command[0])))

    def act(self, view: View) -> int:
        position = view.to_dict()
        if not position["legal_actions"]:
            raise KoiKoiError(f"seat {view.seat} has no move to make")
        if self._process is None or not self._process.is_usable:
            self._pool = _pool_in_use.get() or _NO_POOL
            self._process = self._pool.borrow(self._program)
        line = (_encode(position) + "\n").encode()
        answer = self._process.ask(line, self._time_limit or self._pool.time_limit)
        if len(answer) <= 2 and answer.isdecimal() and int(answer) in position["legal_actions"]:
            return int(answer)
        try:
            return view.parse_action(_unquoted(answer))
        except KoiKoiError as error:
            self._process.check_answer_is_alone()
            raise IllegalMoveError(str(error)) from None

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            self._pool.give_back(self._program, process)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("_process", "_pool")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _process=None, _pool=_NO_POOL)


def _unquoted(answer: str) -> str:
    """A bot may well write its answer as JSON: `"stop"`, or `{"action": 48}`."""
    with suppress(ValueError, LookupError, RecursionError):
        if answer.startswith(('"', "{")):
            value = json.loads(answer)
            return str(value["action"] if isinstance(value, dict) else value)
    return answer
