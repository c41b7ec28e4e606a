"""The `koikoi` command. It imports only the chosen command, so that `--help` answers at once."""

import argparse
import errno
import importlib
import importlib.metadata
import io
import logging
import os
import shlex
import stat
import subprocess
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NoReturn

COMMANDS = {
    "play": "play against an agent, in the browser or the terminal",
    "duel": "measure one agent against another",
    "tournament": "play a round robin, rate the agents and write a report",
    "benchmark": "score agents on a frozen suite, for results that can be cited",
    "train": "train an agent",
    "curves": "draw the learning curves of runs, or sets of runs",
    "exploit": "find how much can be won from an agent",
    "solve": "solve a small deck, and store the solution as an agent",
    "replay": "check recorded games, or show them turn by turn",
    "review": "find where the players of recorded games lost points",
    "advise": "rank the moves in a position",
    "rules": "print the yaku and options in force",
}

_EXTRA_OF_MODULE = {
    **dict.fromkeys(
        ("torch", "stable_baselines3", "sb3_contrib", "tensorboard", "matplotlib", "threadpoolctl"),
        "train",
    ),
    **dict.fromkeys(("starlette", "uvicorn"), "play"),
    **dict.fromkeys(("pyspiel", "open_spiel"), "openspiel"),
    "ray": "ray",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


@contextmanager
def _reporting_on_stderr() -> Iterator[None]:
    """Show the library's notes, such as that kernels are compiling, and warnings as one line."""
    logger, handler = logging.getLogger("koikoi"), logging.StreamHandler(sys.stderr)
    level, formatwarning = logger.level, warnings.formatwarning
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    try:
        yield
    finally:  # A program that calls `main` may close this stderr afterwards.
        logger.removeHandler(handler)
        logger.setLevel(level)
        warnings.formatwarning = formatwarning


@_reporting_on_stderr()
def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 2 for a user's mistake."""
    words = list(sys.argv[1:] if argv is None else argv)
    name = _main_parser().parse_args(words[:1] or ["--help"]).command
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every console has Chinese.
    from koikoi_app.commands.common import parse_with_settings
    from koikoi_env import KoiKoiError

    try:
        command = importlib.import_module(f"koikoi_app.commands.{name}")
        parser = _Parser(prog=f"koikoi {name}", description=command.__doc__)
        command.add_arguments(parser)
        status: int = command.run(parse_with_settings(parser, words[1:]))
        print(end="", flush=True)  # There may be no stdout at all.
        return status
    except KoiKoiError as error:
        problem = str(error)
    except MemoryError as error:
        problem = f"out of memory{f' ({error})' if str(error) else ''}: try smaller settings"
    except OSError as error:
        if _reader_has_left(error):  # `koikoi ... | head`
            _discard_output()
            return 141
        problem = ": ".join(map(str, filter(None, [error.filename, error.strerror or error])))
    except ModuleNotFoundError as error:
        extra = _EXTRA_OF_MODULE.get(str(error.name).partition(".")[0])
        if extra is None:
            raise
        # This interpreter's pip finds koikoi installed, from wherever, and adds only the extra.
        join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
        pip = join([sys.executable, "-m", "pip"])
        problem = f'this needs the {extra} extra: run {pip} install "koikoi[{extra}]"'
    except KeyboardInterrupt:
        print(f"koikoi {name}: interrupted", file=sys.stderr)
        return 130
    try:
        print(end="", flush=True)
    except OSError:  # It may be stdout that is on the full disk.
        _discard_output()
    print(f"koikoi {name}: error: {' '.join(problem.splitlines())}", file=sys.stderr)
    return 2


def _reader_has_left(error: OSError) -> bool:
    """Whether stdout is a pipe that was closed, which Windows reports as an invalid argument."""
    if error.errno == errno.EINVAL and error.filename is None:
        with suppress(OSError):
            return stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)
    return isinstance(error, BrokenPipeError)


def _discard_output() -> None:
    """Python flushes stdout once more as it exits, and would print that failure too."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _main_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="koikoi", description="Play, train and measure Koi-Koi agents.")
    parser.add_argument("--version", action="version", version=importlib.metadata.version("koikoi"))
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser
