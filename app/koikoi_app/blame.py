"""A fault in a user's agent is the user's mistake: one line that says where, and no traceback."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from koikoi_env import IllegalMoveError, KoiKoiError


@contextmanager
def blaming(spec: str) -> Iterator[None]:
    """Around code that asks the agent named `spec` for its moves."""
    try:
        yield
    except IllegalMoveError as error:
        raise KoiKoiError(f"{spec} moved illegally: {error}") from error
    except (KoiKoiError, BrokenPipeError):
        raise
    except (Exception, SystemExit) as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}, line {frame.lineno}"
        raise KoiKoiError(f"{spec} raised {type(error).__name__} ({place}): {error}") from error
