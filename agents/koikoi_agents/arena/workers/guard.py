"""A small process beside each worker, which ends it and all that it started if the caller dies.

The worker cannot be trusted with that: an agent may be in a loop that never lets a thread run.
This file is run as a script, and imports nothing of ours so that it starts at once.
"""

import os
import signal
import sys
from contextlib import suppress


def end_family(worker: int) -> None:
    """Kill a worker, and the processes that it started or left behind."""
    end_descendants(worker)
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(worker, signal.SIGTERM)
        else:
            os.killpg(worker, signal.SIGKILL)


def end_descendants(pid: int) -> None:
    """This also finds those that have left the worker's process group."""
    import psutil  # slow to import

    with suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                process.kill()


def remove(file: str) -> None:
    with suppress(OSError):
        os.remove(file)  # noqa: PTH107 (`pathlib` is slow to import)


if __name__ == "__main__":
    with suppress(OSError):
        sys.stdin.buffer.read()  # The caller holds the other end, and writes nothing.
    end_family(int(sys.argv[1]))
    remove(sys.argv[2])
