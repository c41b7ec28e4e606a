"""`cmd:` agents: a program in any language that reads a line of JSON and writes an action."""

import dataclasses
import json
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from koikoi_agents.loading.bot_commands import command_files, find_program, words
from koikoi_agents.loading.bot_lines import json_line, legal_set
from koikoi_agents.loading.bot_process import BotProcess
from koikoi_agents.loading.fingerprints import note_files
from koikoi_env import IllegalMoveError, KoiKoiError, View
from koikoi_env.config.settings import Settings, setting
from koikoi_env.game.actions import NUM_ACTIONS
from koikoi_env.game.view import ViewBatch

TIME_LIMIT = 60.0
_LINES_A_WRITE = 8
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

    _process: BotProcess | None
    _pool: BotPool
    _expected: deque[View]
    _sent: deque[View]  # ahead of the calls of `act`

    def __init__(self, command: str, options: BotOptions) -> None:
        typed = words(command)
        self._program = _Program((find_program(typed[0]), *typed[1:]), Path.cwd())
        self._time_limit = options.time_limit
        self._forget_process()
        self.__name__ = f"cmd:{command.strip()}"
        note_files(self, command_files(typed, Path(self._program.command[0])))

    def expect(self, views: ViewBatch) -> None:
        """`act` will be asked about these in turn, so a quick bot can be sent some ahead."""
        self._expected = deque(views)

    def act(self, view: View) -> int:
        if not (legal := legal_set(view)):
            raise KoiKoiError(f"seat {view.seat} has no move to make")
        process = self._process_asked_about(view)
        time_limit = self._time_limit or self._pool.time_limit
        answer = process.answer(time_limit)
        if legal >> _IDS.get(answer, NUM_ACTIONS) & 1:
            return _IDS[answer]
        try:
            return view.parse_action(_unquoted(answer))
        except IllegalMoveError:
            process.check_for_chatter(time_limit)
            raise

    def close(self) -> None:
        if self._process and self._sent:
            self._process.kill()  # Its next answers would be to questions that nobody has now.
        if self._process:
            self._pool.give_back(self._program, self._process)
        self._forget_process()

    def _process_asked_about(self, view: View) -> BotProcess:
        if self._process and self._process.is_usable and self._sent:
            if _is_same(self._sent[0], view):
                self._sent.popleft()
                return self._process
            self.close()
        if not (self._process and self._process.is_usable):
            self._sent.clear()
            self._pool = _pool_in_use.get() or _NO_POOL
            self._process = self._pool.borrow(self._program)
        if not (self._expected and _is_same(self._expected.popleft(), view)):
            self._expected.clear()
        elif self._process.is_quick:
            self._sent, self._expected = self._expected, deque()
        self._process.send([json_line(view)])
        ahead = list(self._sent)
        for first in range(0, len(ahead), _LINES_A_WRITE):  # It thinks while we write the next.
            self._process.send([json_line(each) for each in ahead[first : first + _LINES_A_WRITE]])
        return self._process

    def _forget_process(self) -> None:
        self._process, self._pool = None, _NO_POOL
        self._expected, self._sent = deque(), deque()

    def __getstate__(self) -> dict[str, Any]:
        return {key: vars(self)[key] for key in ("_program", "_time_limit", "__name__")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._forget_process()


def _is_same(one: View, other: View) -> bool:
    return one.rules is other.rules and one.packed.tobytes() == other.packed.tobytes()


def _unquoted(answer: str) -> str:
    """A bot may well write its answer as JSON: `"stop"`, or `{"action": 48}`."""
    with suppress(ValueError, LookupError, RecursionError):
        if answer.startswith(('"', "{")):
            value = json.loads(answer)
            return str(value["action"] if isinstance(value, dict) else value)
    return answer
