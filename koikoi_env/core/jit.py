"""The `kernel` decorator: Numba compilation with a disk cache that cannot go stale.

Numba's own cache misses edits to callees in other files, ignores NUMBA_BOUNDSCHECK, raises where
nothing is writable, and numbers its files through an index that cold processes race for. Ours
names each file after a hash of everything that went into it, and starts it with a checksum, since
damaged machine code would crash the process or play another game.
"""

import hashlib
import logging
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from platformdirs import user_cache_path

from koikoi_env.cards.yaku_rows import BUILT_IN_FILE
from koikoi_env.config.files import atomic_write

_Function = TypeVar("_Function", bound=Callable[..., Any])
_CORE = Path(__file__).parent


def kernel(function: _Function) -> _Function:
    """Compile `function` on first use.

    A kernel may use kernels and constants from the core and from its own folder, since those are
    the sources that its cache key covers. It cannot allocate: its caller passes every buffer, which
    spares each call the reference counting.
    """
    if numba.config.DISABLE_JIT:
        return cast(_Function, _interpreted(function))
    compiled = numba.njit(
        nogil=True, _nrt=False, no_cfunc_wrapper=True, error_model="numpy", forceinline=True
    )(function)
    compiled._cache = _KernelCache(function)
    compiled.get_call_template = partial(_for_any_constants, compiled.get_call_template)
    return cast(_Function, compiled)


def _for_any_constants(resolve: Callable[..., Any], arguments: Any, keywords: Any) -> Any:
    """Numba would compile a callee again for each constant passed to it. Inlining folds them."""
    return resolve(tuple(map(numba.types.unliteral, arguments)), keywords)


def _interpreted(function: Callable[..., Any]) -> Callable[..., Any]:
    """For NUMBA_DISABLE_JIT: as when compiled, integers wrap around and come back as Python's."""

    @wraps(function)
    def run(*arguments: Any, **keywords: Any) -> Any:
        typed = [np.int64(given) if type(given) is int else given for given in arguments]
        with np.errstate(all="ignore"):
            return _as_python(function(*typed, **keywords))

    return run


def _as_python(result: Any) -> Any:
    if type(result) is tuple:
        return tuple(map(_as_python, result))
    return result.item() if isinstance(result, np.int64 | np.bool_) else result


class _KernelCache(NullCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__name__}"
        # Hashed on import, so that a file edited while we run is not filed under its new text.
        self._sources = _digest(_CORE) + _digest(Path(function.__code__.co_filename).parent)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Loading needs only the runtime's symbols. Numba's own cache refreshes the whole context,
        # which imports every lowering that it has, and SciPy: a third of the time to start.
        rtsys.initialize(context)
        path = self._path(signature, context)
        with suppress(OSError):
            checksum, _, code = path.read_bytes().partition(b"\n")
            if checksum == _checksum(path, code):
                return CompileResult._rebuild(context, *pickle.loads(code))
        _announce_compiling()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        path, code = self._path(signature, result.target_context), dumps(result._reduce())
        with suppress(OSError):  # With nowhere to write, each process compiles for itself.
            atomic_write(path, _checksum(path, code) + b"\n" + code)

    def _path(self, signature: Any, context: Any) -> Path:
        tools = sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK
        key = repr((self._sources, signature, tools, context.codegen().magic_tuple()))
        return cache_folder() / f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:24]}"


def cache_folder() -> Path:
    """Where compiled kernels are kept. It holds nothing else, so it is safe to delete."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    return Path(chosen, "koikoi") if chosen else user_cache_path("koikoi", appauthor=False)


def _checksum(path: Path, code: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + code).hexdigest().encode()


@cache
def _digest(folder: Path) -> str:
    sources = [BUILT_IN_FILE, _CORE.parent / "cards" / "catalogue.py", *sorted(folder.glob("*.py"))]
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()


@cache
def _announce_compiling() -> None:
    logging.getLogger("koikoi").info("Compiling kernels; later runs load them from a cache.")
