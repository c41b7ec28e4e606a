"""The `kernel` decorator: Numba compilation with a disk cache that cannot go stale.

Numba's own cache misses edits to callees in other files, ignores NUMBA_BOUNDSCHECK, raises where
nothing is writable, and numbers its files through an index that cold processes race for. Ours
names each file after a hash of everything that went into it, and starts it with a checksum, since
damaged machine code would crash the process or play another game.
"""

import gc
import hashlib
import logging
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import binding
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult, Flags, compile_extra
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.core.typing import make_concrete_template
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
    # Inlining every call would make the network's inputs twice as slow to compile, and no quicker.
    inlined = Path(function.__code__.co_filename).parent != _CORE.with_name("inputs")
    compiled = numba.njit(
        nogil=True, _nrt=False, no_cfunc_wrapper=True, error_model="numpy",
        forceinline=inlined, pipeline_class=_Compiler,
    )(function)  # fmt: skip
    compiled._cache = _KernelCache(function)
    callee = _Callee(compiled)
    compiled.get_call_template, compiled.get_overload = callee.template, callee.key
    return cast(_Function, compiled)


class _Callee:
    """A kernel as other kernels call it: bitcode, which becomes machine code as a part of theirs.

    Numba would optimise and emit it at each level of the calls, and for each constant argument.
    """

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher
        self._signatures: dict[tuple[Any, ...], Any] = {}

    def key(self, types: tuple[Any, ...]) -> Any:
        return self, types

    def template(self, arguments: Any, keywords: Any) -> Any:
        dispatcher, context = self._dispatcher, self._dispatcher.targetctx
        parameters, folded = dispatcher.fold_argument_types(arguments, keywords)
        types = tuple(map(numba.types.unliteral, folded))
        if types not in self._signatures:
            path = dispatcher._cache._path(("callee", types), context)
            if not (found := _read(path)):
                _write(path, found := self._lower(types))
            signature, descriptor, bitcode = found
            library = _CalleeLibrary(context.codegen(), "callee")
            library._final_module, library._finalized = binding.parse_bitcode(bitcode), True
            context.insert_user_function(self.key(types), descriptor, [library])
            self._signatures[types] = signature  # last, in case of Ctrl-C
        name = dispatcher.__name__
        return make_concrete_template(name, name, [self._signatures[types]]), parameters, types, {}

    def _lower(self, types: tuple[Any, ...]) -> tuple[Any, Any, bytes]:
        dispatcher, flags = self._dispatcher, Flags()
        dispatcher.targetdescr.options.parse_as_flags(flags, dispatcher.targetoptions)
        flags.no_compile = flags.no_cpython_wrapper = True
        contexts = dispatcher.typingctx, dispatcher.targetctx
        library = _CalleeLibrary(dispatcher.targetctx.codegen(), "callee")
        result = compile_extra(*contexts, dispatcher.py_func, types, None, flags, {}, library)
        result.fndesc.typemap = result.fndesc.calltypes = None  # They need not be pickled.
        return result.signature, result.fndesc, library.serialize_using_bitcode()[-1]


class _CalleeLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        # Numba numbers its own helpers in each process, so their names may clash in a later one.
        _make_private(self._final_module, prefix="_ZN5numba")

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Library(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        _make_private(self._final_module)  # LLVM may then drop the arguments that go unused.
        super()._optimize_final_module()


class _Compiler(Compiler):  # type: ignore[misc]
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = _Library(self.state.targetctx.codegen(), "kernel")
        self.state.library.enable_object_caching()

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        was_collecting = gc.isenabled()
        gc.disable()  # Compiling makes so many objects that collecting takes a tenth of its time.
        try:
            return super().compile_extra(function)
        finally:
            if was_collecting:
                gc.enable()


def _make_private(module: Any, prefix: str = "") -> None:
    for function in module.functions:
        if function.linkage == binding.Linkage.linkonce_odr and function.name.startswith(prefix):
            function.linkage = binding.Linkage.internal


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
        if found := _read(self._path(signature, context)):
            return CompileResult._rebuild(context, *found)
        _announce_compiling()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        assert not result.library.has_dynamic_globals, "a global array is too large to be cached"
        _write(self._path(signature, result.target_context), result._reduce())

    def _path(self, signature: Any, context: Any) -> Path:
        tools = sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK
        key = repr((self._sources, signature, tools, context.codegen().magic_tuple()))
        return cache_folder() / f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:24]}"


def cache_folder() -> Path:
    """Where compiled kernels are kept. It holds nothing else, so it is safe to delete."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    return Path(chosen, "koikoi") if chosen else user_cache_path("koikoi", appauthor=False)


def _read(path: Path) -> Any:
    with suppress(OSError):
        checksum, _, code = path.read_bytes().partition(b"\n")
        if checksum == _checksum(path, code):
            return pickle.loads(code)
    return None


def _write(path: Path, contents: Any) -> None:
    code = dumps(contents)
    with suppress(OSError):  # With nowhere to write, each process compiles for itself.
        atomic_write(path, _checksum(path, code) + b"\n" + code)


def _checksum(path: Path, code: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + code).hexdigest().encode()


@cache
def _digest(folder: Path) -> str:
    sources = [BUILT_IN_FILE, _CORE.parent / "cards" / "catalogue.py", *sorted(folder.glob("*.py"))]
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()


@cache
def _announce_compiling() -> None:
    logging.getLogger("koikoi").info("Compiling kernels; later runs load them from a cache.")
