"""`Scope`: a user's file and its neighbours, run afresh and kept apart from all other modules.

The modules have their plain names, which another agent's may have too. So they are in
`sys.modules`, and their folders on `sys.path`, only while the scope is entered.
"""

import builtins
import hashlib
import importlib
import sys
import threading
import uuid
import weakref
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from koikoi_agents.adapters.python.neighbours import Neighbourhood, parsed
from koikoi_agents.hosting.faults import is_library
from koikoi_env import KoiKoiError

_PATIENCE_SECONDS = 5.0

_entered: list["Scope"] = []  # by any thread, the latest last
_shown: "Scope | None" = None  # the one whose modules are swapped in
_alive: "weakref.WeakValueDictionary[str, Scope]" = weakref.WeakValueDictionary()


class Scope:
    """As a context manager, it makes its own modules the ones that `import` finds.

    It runs `source`, which is a file or the name of a module, among the neighbours `around` it.
    """

    def __init__(self, around: Neighbourhood, source: Path | str) -> None:
        importlib.invalidate_caches()
        self._recipe, self._token = (around, source), uuid.uuid4().hex
        self._around, offered = around, around.modules()
        self._own = set(offered)
        self.sources: dict[Path, str] = {}  # the hashes of its file and of those that it imports
        self._imported: set[str] = set()
        self._modules: dict[str, ModuleType] = {}  # while they are swapped out
        self._known_count = 0  # of `sys.modules`, when it was last searched for others of its names
        self.builtins = vars(builtins) | {"__import__": self._import}

        # Processes that it spawns go by the path alone. A stray random.py must not come first.
        folders = list(map(str, around.folders))
        stems = {each.stem for folder in around.behind for each in folder.glob("[!_]*.py")}
        has_strays = any(stem.isidentifier() for stem in stems - offered.keys())
        self._path = sys.path + folders if has_strays else folders + sys.path
        self._known_path = self._path.copy()
        with _Turn(), self:
            self.module = (
                importlib.import_module(source) if isinstance(source, str) else self._run(source)
            )
        self.file = Path(vars(self.module).get("__file__") or "").resolve()
        seen_from = self._around if self._around.folders else Neighbourhood.of(self.file)
        self.sources = seen_from.hashes(self.file, *self.sources) | self.sources
        _alive[self._token] = self

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies in one process share their modules, as those of any object do."""
        return _revived, (self._token, self._recipe, self.sources)

    def __enter__(self) -> None:
        with _Turn():
            _entered.append(self)
            _show_latest()

    def __exit__(self, *_: object) -> None:
        with _Turn():
            self._adopt_folders()
            del _entered[~_entered[::-1].index(self)]  # Other threads may have entered since.
            _show_latest()

    def globals(self) -> list[object]:
        """Its modules, and the classes that they define, with their instances at the top level."""
        with self:
            modules = list(filter(None, map(sys.modules.get, sorted(self._imported))))
        things = (thing for module in modules for thing in vars(module).values())
        return [*modules, *filter(self.defines, things)]

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        self._adopt_folders()
        if _top(name) not in self._own:
            return None
        self._imported.add(name)
        spec = PathFinder.find_spec(name, path or list(map(str, self._around.folders)))
        if spec and spec.origin and spec.origin.endswith(".py"):
            spec.loader = _Loader(name, spec.origin, self)
        elif spec and not spec.origin:  # Else it would follow `sys.path` to others' folders.
            spec.submodule_search_locations = list(spec.submodule_search_locations or ())
        return spec

    def _run(self, file: Path) -> ModuleType:
        name = file.stem if self._around.find(file.stem) == file else "koikoi_agent"
        self._own.add(name)
        self._imported.add(name)
        # It is a package of its folder, so that relative imports find its neighbours too.
        loader = _Loader(name, str(file), self)
        spec = spec_from_file_location(
            name, file, loader=loader, submodule_search_locations=[str(file.parent)]
        )
        assert spec
        sys.modules[name] = module = module_from_spec(spec)
        loader.exec_module(module)
        return module

    def _import(self, name: str, *arguments: Any, **keywords: Any) -> ModuleType:
        """An `import` statement in its code gets its modules, whichever thread runs that."""
        with _Turn(), self:
            self._adopt_folders()
            if _top(name) in self._own or arguments[3:] > (0,):  # or it is relative
                return builtins.__import__(name, *arguments, **keywords)
        with self:  # A library may take long, and other threads need not wait for it.
            return builtins.__import__(name, *arguments, **keywords)

    def _swap_in(self) -> None:
        if self._known_count != len(sys.modules):  # Looking for submodules is slow.
            self._known_count, self._rivals = len(sys.modules), _loaded(self._own)
        self._hidden = _taken(self._rivals) | _taken(self._own)
        self._hidden_path, sys.path = sys.path, self._path
        sys.modules.update(self._modules)
        sys.meta_path.insert(0, self)

    def _swap_out(self) -> None:
        sys.meta_path.remove(self)
        self._modules = _taken(self._imported)
        sys.modules.update(self._hidden)
        self._path, sys.path = sys.path, self._hidden_path

    def _adopt_folders(self) -> None:
        """Make neighbours of the modules in folders that its code has just put on `sys.path`."""
        if _shown is not self or sys.path == self._known_path:
            return
        added = [entry for entry in sys.path if entry not in self._known_path]
        self._known_path = sys.path.copy()
        folders = [Path(entry).resolve() for entry in added if not is_library(entry)]
        in_front = [Path(entry).resolve() for entry in sys.path[: len(added)]]
        ahead = [folder for folder in in_front if folder in folders]
        around = self._around
        self._around = Neighbourhood((*around.behind, *folders), (*ahead, *around.ahead))
        new = self._around.modules().keys() - self._own
        self._hidden, self._known_count = self._hidden | _taken(_loaded(new)), 0
        self._own |= new
        self.sources |= self._around.hashes(*self.sources) | self.sources

    def defines(self, thing: object) -> bool:
        kind = thing if isinstance(thing, type) else type(thing)
        return _top(str(kind.__module__)) in self._own


class _Loader(SourceFileLoader):
    """Runs the text that it hashes. Cached bytecode can miss an edit within the same second."""

    def __init__(self, name: str, path: str, scope: Scope) -> None:
        super().__init__(name, path)
        self._scope = scope

    def exec_module(self, module: ModuleType) -> None:
        source = self.get_data(self.path)
        self._scope.sources[Path(self.path)] = hashlib.sha256(source).hexdigest()
        vars(module)["__builtins__"] = self._scope.builtins
        exec(compile(parsed(source, self.path), self.path, "exec", dont_inherit=True), vars(module))


def _revived(token: str, recipe: Any, sources: dict[Path, str]) -> Scope:
    if scope := _alive.get(token):
        return scope
    scope = Scope(*recipe)
    for path, sha256 in sources.items():
        if scope.sources.get(path, sha256) != sha256:
            raise KoiKoiError(f"{path} has changed since the agent in {scope.file} was loaded")
    _alive[token] = scope
    return scope


class _Turn:
    """Threads take turns, but not for ever: a file that is being run may wait for this thread."""

    lock = threading.RLock()

    def __enter__(self) -> None:
        while not (lock := _Turn.lock).acquire(True, _PATIENCE_SECONDS):
            if _Turn.lock is lock:
                _Turn.lock = threading.RLock()  # Those who wait go on by turns among themselves.
        self._held = lock

    def __exit__(self, *_: object) -> None:
        self._held.release()


def _show_latest() -> None:
    global _shown
    if (latest := _entered[-1] if _entered else None) is not _shown:
        if _shown:
            _shown._swap_out()
        if _shown := latest:
            _shown._swap_in()


def _loaded(tops: set[str]) -> set[str]:
    """Those of these modules that are in `sys.modules`, with their submodules."""
    names = list(sys.modules) if sys.modules.keys() & tops else []
    return {name for name in names if _top(name) in tops}


def _taken(names: set[str]) -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in sys.modules.keys() & names}


def _top(name: str) -> str:
    return name.partition(".")[0]
