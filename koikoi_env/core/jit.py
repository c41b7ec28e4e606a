"""The `kernel` decorator: Numba compilation with a disk cache that cannot go stale.

Numba's own cache misses edits to callees in other files, ignores NUMBA_BOUNDSCHECK, raises where
nothing is writable, and numbers its files through an index that cold processes race for. Ours
names each file after a hash of everything that went into it.
"""

import hashlib
import logging
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from platformdirs import user_cache_path

from koikoi_env.config.files import atomic_write

_Function = TypeVar("_Function", bound=Callable[..., Any])
_CORE = Path(__file__).parent


def kernel(function: _Function) -> _Function:
    """Compile `function` on first use.

    A kernel may use kernels and constants from the core and from its own folder, since those are
    the sources that its cache key covers. It cannot allocate: its caller passes every buffer, which
    spares each call the reference counting.
    """
    compiled = numba.njit(
        nogil=True, _nrt=False, no_cfunc_wrapper=True, error_model="numpy", forceinline=True
    )(function)
    compiled._cache = _KernelCache(function)
    return cast(_Function, compiled)


class _KernelCache(NullCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__name__}"
        # Hashed on import, so that a file edited while we run is not filed under its new text.
        self._sources = _digest(_CORE) + _digest(Path(function.__code__.co_filename).parent)

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        try:
            stored = pickle.loads(self._path(signature, context).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            _announce_compiling()
            return None
        return CompileResult._rebuild(context, *stored)

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):  # With nowhere to write, each process compiles for itself.
            atomic_write(self._path(signature, result.target_context), dumps(result._reduce()))

    def _path(self, signature: Any, context: Any) -> Path:
        tools = sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK
        key = repr((self._sources, signature, tools, context.codegen().magic_tuple()))
        root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path())
        return root / "koikoi" / f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:24]}"


@cache
def _digest(folder: Path) -> str:
    sources = [_CORE.parent / "cards" / "catalogue.py", *sorted(folder.glob("*.py"))]
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()


@cache
def _announce_compiling() -> None:
    logging.getLogger("koikoi").info("Compiling kernels; later runs load them from a cache.")
