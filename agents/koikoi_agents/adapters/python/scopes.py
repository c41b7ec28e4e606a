"""`Scope`: a user's file and its neighbours, imported under their plain names.

Usually those names are free. The modules then stay in `sys.modules`, and their folders at the end
of `sys.path`, as after any import. Where one is taken, as by another agent's `config.py`, the scope
is *enclosed*: its modules are swapped in for each call to its agent, and swapped out after it.
"""

import hashlib
import importlib
import sys
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import TypeVar

from koikoi_agents.adapters.python.neighbours import Neighbourhood, parsed
from koikoi_agents.hosting.faults import is_library
from koikoi_agents.identity import file_sha256

Made = TypeVar("Made")

_newest: dict[Path, "Scope"] = {}
_left_in_place: set[Path] = set()  # the neighbours of the scopes that are not enclosed
_one_at_a_time = threading.RLock()


def run_file(file: Path, use: Callable[["Scope"], Made]) -> Made:
    """Call `use` inside the scope of a file. That is run once, and again after an edit."""
    with _one_at_a_time:
        scope = _newest.get(file)
        if scope is None or not scope.is_current() or scope.is_hidden():
            scope = Scope(file, Neighbourhood.of(file))
        try:
            return scope.load(use, may_retry=True)
        except _LateClashError:
            return Scope(file, scope.around).load(use)


class _LateClashError(Exception):
    """The code added a folder whose names were taken, so it may have imported the wrong modules."""


class Scope:
    """As a context manager, it makes its own modules the ones that `import` finds."""

    module: ModuleType
    innermost: "Scope | None" = None

    def __init__(self, file: Path, around: Neighbourhood) -> None:
        importlib.invalidate_caches()
        self.file, self.around = file, around
        self.sources = around.hashes(file)
        self.inputs: dict[Path, str] = {}  # other files, whose contents its code may have cached
        self._imported = self.inputs  # What it imports in play is no part of its identity.
        offered = around.modules()
        self.name = file.stem if offered.get(file.stem) == file else "koikoi_agent"
        self._own = {name: at for name, at in offered.items() if not self._shares(name, at)}
        self._own[self.name] = file
        self.is_enclosed = any(_is_taken(name, at) for name, at in self._own.items())

        # Processes that it spawns go by the path alone. A stray random.py must not come first.
        folders = list(map(str, around.folders))
        stems = {each.stem for folder in around.behind for each in folder.glob("[!_]*.py")}
        has_strays = any(stem.isidentifier() for stem in stems - offered.keys())
        self._path = sys.path + folders if has_strays else folders + sys.path
        self._modules: dict[str, ModuleType] = {}  # those that are swapped out
        self._swaps = True  # Until it has loaded, so that a file that fails leaves nothing behind.
        self._names = set(self._own)  # with those of submodules, ours or others'
        self._modules_seen = 0
        self._outer: list[tuple[Scope | None, list[str], dict[str, ModuleType]]] = []

    def is_current(self) -> bool:
        with suppress(OSError):
            known = *self.sources.items(), *self.inputs.items()
            return all(file_sha256(at) == old for at, old in known)
        return False

    def is_hidden(self) -> bool:
        """Whether its modules stay in place, where those of the agent that loads it cover them."""
        return not self.is_enclosed and Scope.innermost is not None and Scope.innermost.is_enclosed

    def defines(self, kind: type) -> bool:
        return _top(str(kind.__module__)) in self._own

    def load(self, use: Callable[["Scope"], Made], may_retry: bool = False) -> Made:
        """Run the file if that is still to do, and `use`. Take on any folders that they add."""
        path, modules = self._path.copy(), set(sys.modules)
        self._imported = self.sources
        try:
            with self:
                if not hasattr(self, "module"):
                    self._run()
                made = use(self)
        finally:
            self._imported = self.inputs
            if self._path != path and not self._adopt_folders(path, modules) and may_retry:
                raise _LateClashError
        _newest[self.file] = self
        if not self.is_enclosed:
            sys.modules.update(self._modules)
            self._modules, self._swaps = {}, False
            sys.path += [str(each) for each in self.around.folders if str(each) not in sys.path]
            _left_in_place.update(self._own.values())
        return made

    def __enter__(self) -> None:
        _one_at_a_time.acquire()
        swaps = self._swaps and Scope.innermost is not self
        if swaps and len(sys.modules) != self._modules_seen:  # Looking for submodules is slow.
            self._modules_seen = len(sys.modules)
            self._names |= {name for name in list(sys.modules) if _top(name) in self._own}
        self._outer.append((Scope.innermost, sys.path, self._swap(self._modules) if swaps else {}))
        Scope.innermost, sys.path = self, self._path
        sys.meta_path.insert(0, self)

    def __exit__(self, *_: object) -> None:
        sys.meta_path.remove(self)
        self._path = sys.path
        Scope.innermost, sys.path, hidden = self._outer.pop()
        if self._swaps and Scope.innermost is not self:
            self._modules = self._swap(hidden)
        _one_at_a_time.release()

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if _top(name) not in self._own:
            return None
        self._names.add(name)
        spec = PathFinder.find_spec(name, path or list(map(str, self.around.folders)))
        if spec and spec.origin and spec.origin.endswith(".py"):
            spec.loader = _Loader(name, spec.origin, self._imported)
        elif spec and not spec.origin:  # Else it would follow `sys.path` to others' folders.
            spec.submodule_search_locations = list(spec.submodule_search_locations or ())
        return spec

    def _run(self) -> None:
        # It is a package of its folder, so that relative imports find its neighbours too.
        loader, inside = _Loader(self.name, str(self.file), self.sources), [str(self.file.parent)]
        spec = spec_from_file_location(
            self.name, self.file, loader=loader, submodule_search_locations=inside
        )
        assert spec
        sys.modules[self.name] = module = module_from_spec(spec)
        loader.exec_module(module)
        self.module = module

    def _swap(self, modules: dict[str, ModuleType]) -> dict[str, ModuleType]:
        """Put these in the place of whatever has our names, and return that."""
        taken = {name: sys.modules.pop(name) for name in sys.modules.keys() & self._names}
        sys.modules.update(modules)
        return taken

    def _adopt_folders(self, path_before: list[str], modules_before: set[str]) -> bool:
        """Make neighbours of the modules in new folders. False if one's name was taken."""
        added = list((Counter(self._path) - Counter(path_before)).elements())
        sys.path += [entry for entry in added if is_library(entry) and entry not in sys.path]
        folders = [Path(entry).resolve() for entry in added if not is_library(entry)]
        in_front = [Path(entry).resolve() for entry in self._path[: len(added)]]
        self._path = list(dict.fromkeys(self._path))
        if set(folders) <= set(self.around.folders):
            return True
        ahead = [folder for folder in in_front if folder in folders]
        self.around = Neighbourhood((*self.around.behind, *folders), (*ahead, *self.around.ahead))
        offered = {name: at for name, at in self.around.modules().items() if name != self.name}
        new = {name: at for name, at in offered.items() if at != self._own.get(name)}
        imported = [name for name in sys.modules.keys() - modules_before if _top(name) in new]
        self._modules |= {name: sys.modules.pop(name) for name in imported}
        new = {name: at for name, at in new.items() if not self._shares(name, at)}
        are_free = not any(name in self._own or _is_taken(name, at) for name, at in new.items())
        self._own |= new
        self._names |= {*new, *imported}
        self.sources |= self.around.hashes(*self.sources) | self.sources
        return are_free

    def _shares(self, name: str, place: Path) -> bool:
        """Whether the program has imported this very neighbour itself, as it is now."""
        spec = getattr(sys.modules.get(name), "__spec__", None)
        if spec is None or _place(spec) != place.resolve() or place in _left_in_place:
            return False
        compiled = Path(spec.cached or place)
        is_stale = compiled.exists() and compiled.stat().st_mtime_ns < place.stat().st_mtime_ns
        return not is_stale and self.file not in _newest


class _Loader(SourceFileLoader):
    """Runs the text that it hashes. Cached bytecode can miss an edit within the same second."""

    def __init__(self, name: str, path: str, hashes: dict[Path, str]) -> None:
        super().__init__(name, path)
        self._hashes = hashes

    def get_code(self, fullname: str) -> CodeType:
        source = self.get_data(self.path)
        self._hashes[Path(self.path)] = hashlib.sha256(source).hexdigest()
        return compile(parsed(source, self.path), self.path, "exec", dont_inherit=True)


def _is_taken(name: str, place: Path) -> bool:
    """Whether the program has, or would find, another module of this name."""
    found = PathFinder.find_spec(name, [*sys.path, str(Path.cwd())])
    return name in sys.modules or bool(found and _place(found) != place.resolve())


def _place(spec: ModuleSpec) -> Path:
    return Path(spec.origin or next(iter(spec.submodule_search_locations or ()), "")).resolve()


def _top(name: str) -> str:
    return name.partition(".")[0]
