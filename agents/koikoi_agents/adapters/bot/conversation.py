"""`Conversation`: one line in answer to each move, in time, and never to another move.

An answer does not say which move it is for. A stray line, such as a greeting, is an illegal answer
that puts every later one out of step. So after an illegal answer, a line that would suit one of the
moves before it is believed only once the bot has gone quiet.
"""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import orjson

from koikoi_agents.adapters.bot.process import BotProcess
from koikoi_agents.hosting.faults import BotError, BotLostError
from koikoi_env import IllegalMoveError, ViewBatch
from koikoi_env.arrays import Ints
from koikoi_env.errors import shown
from koikoi_env.game.actions import NUM_ACTIONS
from koikoi_env.game.answers import parsed_action
from koikoi_env.kernels import random_below

SEED_LIMIT = 2**31  # It fits an integer of any language.
QUIET_SECONDS = 1.0  # the first wait for a further line; later ones are shorter
_LOOK_AGAIN = 0.02  # seconds
_QUICK_SECONDS, _PROBATION = 0.002, 50  # So many answers so fast, and it is sent lines ahead.
_LINES_AHEAD, _LINES_A_WRITE = 256, 16
_IDS = {b"%d" % action: action for action in range(NUM_ACTIONS)}
_ON_STDERR = "all but the answer belongs on stderr"

Twins = Iterable[tuple[int, ...]]


class Conversation:
    """After a `BotError` its process has ended, so that no late line is taken for an answer."""

    def __init__(self, process: BotProcess, time_limit: float, start_limit: float) -> None:
        self.process, self._time_limit, self._start_limit = process, time_limit, start_limit
        self.open_moves = 0  # that have been sent, and whose answers have not been taken
        self._lines: deque[bytes] = deque()
        self._last = b""  # the latest answer
        self._odd: list[bytes] = []  # the first lines since its answers were last surely in step
        self._doubted = 0  # the legal actions of the moves since then, as bits
        self._start_by = time.monotonic() + start_limit  # 0 from its first legal answer on
        self._took = 0.0  # seconds, for the latest answer
        self._quick_answers = self._quiet_waits = self._sent_at_once = 0
        self._pads = False  # It writes blank lines beside its answers.

    def answers(self, views: ViewBatch, streams: Ints) -> Iterator[int | IllegalMoveError]:
        """For each view in turn, a legal action or what is wrong with the bot's answer."""
        lines = json_lines(views, streams)
        try:
            for row, legal in enumerate(views.legal().tolist()):
                if not self.open_moves:
                    self._send(lines, min(len(views) - row, _LINES_AHEAD) if self._is_quick else 1)
                if not (self._lines and self._lines[0]):
                    self._await_answer()
                self._last = line = self._lines.popleft()
                self.open_moves -= 1
                action = _IDS.get(line, NUM_ACTIONS)
                if legal >> action & 1 and not self._odd:
                    self._start_by = 0
                    yield action
                else:
                    yield self._judged(line, legal, views.rules.twins)
        except GeneratorExit:
            raise
        except BaseException:
            self.process.kill()
            raise

    @property
    def _is_quick(self) -> bool:
        return self._quick_answers >= _PROBATION and self.process.never_blocks

    def _send(self, lines: Iterator[bytes], count: int) -> None:
        if self._sent_at_once:
            self._receive(0)
        self.open_moves = self._sent_at_once = count
        for sent in range(0, count, _LINES_A_WRITE):  # It answers while the next are made.
            self.process.write(b"".join(islice(lines, min(count - sent, _LINES_A_WRITE))))

    def _judged(self, line: bytes, legal: int, twins: Twins) -> int | IllegalMoveError:
        answer = _action_in(line, legal, twins)
        is_bad = isinstance(answer, IllegalMoveError)
        may_be_late = bool(self._doubted) and isinstance(
            _action_in(line, self._doubted, twins), int
        )
        if is_bad or may_be_late:
            self._odd = [*self._odd, line][:2]
            if may_be_late or not self._quiet_waits:
                self._await_quiet()
            self._doubted = legal if may_be_late else legal | self._doubted
        else:
            self._odd, self._doubted = [], 0
        if not is_bad:
            self._start_by = 0
        elif self._start_by and not line.isdigit():
            return IllegalMoveError(f"{answer} (if that is a greeting, {_ON_STDERR})")
        return answer

    def _await_answer(self) -> None:
        """A blank line is the answer, unless another comes with it."""
        self._await_lines(1)
        if not self._lines[0]:
            self._await_quiet()
            self._await_lines(1)

    def _await_quiet(self) -> None:
        """Take the answers to all open moves, and then give a further line the time to come."""
        for count in range(len(self._lines), self.open_moves):
            self._await_lines(count + 1)
        # What it writes before it has read its first move is no answer, however long it loads.
        while time.monotonic() < self._start_by and self.process.has_unread:
            if not self._receive(_LOOK_AGAIN):
                break
        self._quiet_waits += 1
        seconds = min(3 * self._took + QUIET_SECONDS / self._quiet_waits**2, self._time_limit)
        deadline, padded = time.monotonic() + seconds, self._pads
        while self._receive(seconds) and self._pads == padded and seconds:
            seconds = max(deadline - time.monotonic(), 0)

    def _await_lines(self, count: int) -> None:
        if len(self._lines) >= count:
            return
        asked = now = time.monotonic()
        deadline = max(now, self._start_by) + self._time_limit
        while len(self._lines) < count:
            left = max(deadline - now, 0)
            if not self._receive(left):
                several = f"; it had been sent {self._sent_at_once} lines at once"
                ending = self.process.how_it_ended()
                kind = BotLostError if self.process.was_killed else BotError
                raise kind(f"the bot {ending}{several * (self._sent_at_once > 1)}")
            if not left and len(self._lines) < count:
                raise self._too_slow()
            now = time.monotonic()
        self._took = now - asked
        self._quick_answers += self._took < _QUICK_SECONDS

    def _receive(self, seconds: float) -> bool:
        """Keep the lines that come within `seconds`. False if the output has ended."""
        if (lines := self.process.read_lines(seconds)) is None:
            return False
        self._lines += filter(None, lines) if self._pads else lines
        if len(self._lines) > self.open_moves and b"" in self._lines:
            self._pads, self._lines = True, deque(filter(None, self._lines))
        if len(self._lines) > self.open_moves:
            raise self._too_many_lines()
        if self.process.unwritten and len(self._lines) == self.open_moves:
            raise BotError("the bot answers without reading its input")
        return True

    def _too_many_lines(self) -> BotError:
        """Quotes where the trouble began: the first line that is no action's id, or was illegal."""
        lines = [*(self._odd or filter(None, [self._last])), *self._lines]
        strays = (place for place, line in enumerate(lines[:-1]) if line not in _IDS)
        first, second = map(_text, lines[next(strays, 0 if self._odd else -2) :][:2])
        pair = f"{shown(first)}, then {shown(second)}"
        return BotError(f"the bot wrote more than one line for a move ({pair}): {_ON_STDERR}")

    def _too_slow(self) -> BotError:
        hint = "end each answer with a newline" if self.process.partial_line else "does it flush?"
        limit = f"the time limit of {self._time_limit:g} s"
        start = f", after its start_limit of {self._start_limit:g} s" if self._start_by else ""
        return BotError(f"the bot ran past {limit}{start} ({hint})")


def json_lines(views: ViewBatch, streams: Ints) -> Iterator[bytes]:
    """What a bot is sent: `view.to_dict()`, and a seed that is drawn from the view's stream."""
    for row, view in enumerate(views):
        line = view.to_dict() | {"seed": random_below(streams, row, SEED_LIMIT)}
        yield orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE)


def _action_in(line: bytes, legal: int, twins: Twins) -> int | IllegalMoveError:
    text = _text(line)
    with suppress(ValueError, LookupError):  # It may be JSON: "stop", or {"action": 48}.
        if text.startswith(('"', "{")):
            value = orjson.loads(text)
            text = str(value["action"] if isinstance(value, dict) else value)
    try:
        return parsed_action(text, legal, twins)
    except IllegalMoveError as error:
        return error


def _text(line: bytes) -> str:
    return line.decode("utf-8-sig", errors="replace").strip()
