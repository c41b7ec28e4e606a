"""How much memory this process can still take."""

from contextlib import suppress
from pathlib import Path

import psutil

# A container's limit, in cgroup versions 2 and 1. psutil sees the whole machine.
_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"


def free_bytes() -> int:
    free: int = psutil.virtual_memory().available
    for limit in _LIMITS:
        with suppress(OSError, ValueError):
            free = min(free, int(Path(limit).read_text()) - psutil.Process().memory_info().rss)
    return max(free, 0)
