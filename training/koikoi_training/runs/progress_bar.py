"""A run's progress on stderr: a bar on a terminal, and plain lines in a log file."""

import sys
from typing import Self

from tqdm import tqdm

_LAYOUT = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
_LINES_A_RUN = 20


class ProgressBar:
    """`done` runs from 0 to 1. A resumed run starts above 0."""

    def __init__(self, done: float, shown: bool) -> None:
        on_terminal = shown and sys.stderr.isatty()
        self._in_lines = shown and not on_terminal
        self._lines = int(done * _LINES_A_RUN)
        self._bar = tqdm(total=1, initial=min(done, 1), bar_format=_LAYOUT, disable=not on_terminal)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()

    def show(self, done: float, status: str) -> None:
        self._bar.n = done = min(done, 1)
        self._bar.set_postfix_str(status)
        if self._in_lines and int(done * _LINES_A_RUN) > self._lines:
            self._lines = int(done * _LINES_A_RUN)
            print(f"{done:4.0%}, {status}", file=sys.stderr, flush=True)
