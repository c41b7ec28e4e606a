"""A fault in a user's agent is the user's mistake: one line that says where, and no traceback."""

import errno
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from koikoi_env import IllegalMoveError, KoiKoiError
from koikoi_env.game.agent import OUR_PACKAGES

# The numbers of SIGHUP, SIGINT, SIGBUS, SIGKILL and SIGTERM, not all of which Windows names.
SIGNALS_FROM_OUTSIDE = 1, 2, 10 if sys.platform == "darwin" else 7, 9, 15
_NO_ROOM = errno.ENOSPC, errno.ENOMEM, errno.EMFILE, errno.ENFILE


class BotError(KoiKoiError):
    """A bot hung, ended or broke the protocol. Its message starts with "the bot"."""


class BotLostError(BotError):
    """A bot could not be started, or was killed, which need not be its own doing."""


def may_be_the_machines(error: BaseException) -> bool:
    """Whether an agent would also meet this where the machine lacks room, or kills a process."""
    if isinstance(error, OSError):
        return error.errno in _NO_ROOM
    # By name, since torch's OutOfMemoryError is no MemoryError.
    return isinstance(error, BotLostError) or type(error).__name__.endswith("MemoryError")


@contextmanager
def naming_faults(spec: str) -> Iterator[None]:
    """Around code that asks the agent named `spec` for its moves."""
    try:
        yield
    except (Exception, SystemExit) as error:
        explained = isinstance(error, KoiKoiError | BrokenPipeError)
        if explained and not isinstance(error, IllegalMoveError | BotError):
            raise
        raise KoiKoiError(f"{spec} {what_it_did(error)}") from error


def what_it_did(error: BaseException) -> str:
    """An agent's fault, as words to follow its name."""
    message = " ".join(str(error).split())[:500]
    if isinstance(error, IllegalMoveError):
        return f"moved illegally: {message}"
    if isinstance(error, BotError):
        return message.removeprefix("the bot ")
    frames = traceback.extract_tb(error.__traceback__)
    users = [frame for frame in frames if _is_users(Path(frame.filename))]
    place = ""
    if users or not isinstance(error, KoiKoiError):
        frame = (users or frames)[-1]
        place = f" ({Path(frame.filename).name}, line {frame.lineno})"
    return f"raised {type(error).__name__}{place}: {message}".removesuffix(": ")


def _is_users(file: Path) -> bool:
    """Where an error is of use to the user, unlike deep inside a library that they called."""
    if file.is_relative_to(Path(traceback.__file__).parent) or file.name.startswith("<frozen"):
        return False
    return not is_library(file) and set(OUR_PACKAGES).isdisjoint(file.parts)


def is_library(path: object) -> bool:
    """Whether a file, or an entry of `sys.path`, is among the installed packages."""
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(str(path)).parts)
