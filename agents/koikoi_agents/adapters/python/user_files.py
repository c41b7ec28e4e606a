"""Running a user's file so that it gets its own neighbours, whatever else the process has loaded.

The file and its neighbours become the modules of a private package, and have an `__import__` that
looks there first. So two agents' `config.py` are `koikoi_user_1a.config` and
`koikoi_user_2b.config`, even if they are imported in the middle of a game.
"""

import builtins
import hashlib
import importlib
import itertools
import re
import sys
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

import numba

from koikoi_agents.adapters.file_hashes import file_sha256
from koikoi_agents.adapters.python import plain_names
from koikoi_agents.adapters.python.neighbours import (
    SOURCE_LIMIT,
    Neighbourhood,
    Sources,
    is_library_folder,
    locate,
    package_folder,
    parsed,
)
from koikoi_env.config.files import atomic_write, read_bytes

PREFIX = "koikoi_user_"
_STARTS_PROCESSES = re.compile(rb"multiprocessing|ProcessPoolExecutor|joblib")

_packages: dict[str, "UserPackage"] = {}
_newest: dict[Path, "UserPackage"] = {}
_running_a_file = threading.RLock()


class UserPackage(Loader):
    """One file and its neighbours, as they were when the file was run."""

    def __init__(self, file: Path, name: str | None = None) -> None:
        self.file, self.neighbourhood = file, Neighbourhood.of(file)
        self.sources = self.neighbourhood.sources(file)  # Later imports run these very bytes.
        self.name = name or _unused_name(self.sources)
        self.inputs: dict[Path, str] = {}  # data files that its code has read, and may have cached
        self._imported_at_first = [file]
        self._owned: dict[str, bool] = {}
        self._path_before: list[str] | None = None
        self._builtins = vars(builtins) | {"__import__": self._import}
        self._importlib = ModuleType("importlib")
        vars(self._importlib).update(
            import_module=self._import_module, __getattr__=lambda name: getattr(importlib, name)
        )
        is_itself = file.stem.isidentifier() and locate(file.stem, [file.parent]) == file
        self._main = f"{self.name}.{file.stem if is_itself else '__agent__'}"

    @property
    def module(self) -> ModuleType:
        return sys.modules[self._main]

    def run(self) -> None:
        if _FINDER not in sys.meta_path:
            sys.meta_path.insert(0, _FINDER)
        _packages[self.name] = self
        sys.modules[self.name] = module_from_spec(ModuleSpec(self.name, None, is_package=True))
        try:
            with self.watching_sys_path():
                importlib.import_module(self._main)
        except BaseException:
            del _packages[self.name]
            for name in [name for name in sys.modules if name.partition(".")[0] == self.name]:
                del sys.modules[name]
            raise
        self._imported_at_first = list(self.sources)
        plain_names.offer(self)
        if any(map(_STARTS_PROCESSES.search, self.sources.values())):
            self._make_importable()

    def _make_importable(self) -> None:
        """For the Python processes that its code spawns, which inherit only `sys.path`."""
        folder = self.file.parent / "__pycache__" / self.name
        stub = f"import pathlib, {__name__} as files\n"
        stub += f"files.run_as(pathlib.Path({str(self.file)!r}), __name__)\n"
        with suppress(OSError):
            atomic_write(folder / f"{self.name}.py", stub)
            sys.path.append(str(folder))

    def code(self, named: Sequence[str] = ()) -> Sources:
        """The file, the neighbours that it may import, and those that are `named` by options."""
        chosen = itertools.chain.from_iterable(map(self.neighbourhood.modules_along, named))
        found = self.neighbourhood.sources(*self._imported_at_first, *chosen)
        return {file: self.sources.setdefault(file, source) for file, source in found.items()}

    def is_current(self) -> bool:
        with suppress(OSError, ValueError):
            same_inputs = all(file_sha256(file) == old for file, old in self.inputs.items())
            return same_inputs and self.neighbourhood.sources(*self.sources) == self.sources
        return False

    @contextmanager
    def watching_sys_path(self) -> Iterator[None]:
        """Folders that its code adds to `sys.path` hold neighbours too, and are for it alone."""
        outer, self._path_before = self._path_before, list(sys.path)
        try:
            yield
        finally:
            for entry in self._adopt_added_folders():
                sys.path.remove(entry)
            self._path_before = outer

    def _adopt_added_folders(self) -> list[str]:
        if self._path_before is None or sys.path == self._path_before:
            return []
        new = (Counter(sys.path) - Counter(self._path_before)).elements()
        added = [entry for entry in new if not (is_library_folder(entry) or PREFIX in entry)]
        in_front = list(itertools.takewhile(added.__contains__, sys.path))
        around = self.neighbourhood
        ahead = [*(Path(entry).resolve() for entry in in_front), *around.ahead]
        folders = [*around.folders, *(Path(entry).resolve() for entry in added)]
        around.ahead, around.folders = list(dict.fromkeys(ahead)), list(dict.fromkeys(folders))
        self._owned.clear()
        return added

    def owns(self, name: str) -> bool:
        """Whether a module's plain name means one of this package's."""
        self._adopt_added_folders()
        top = name.partition(".")[0]
        if top not in self._owned:
            found = self.neighbourhood.find(top) if top.isidentifier() else None
            self._owned[top] = bool(found and not self._shares_with_caller(top, found))
        return self._owned[top]

    def _shares_with_caller(self, name: str, file: Path) -> bool:
        """The program has imported this very file, and nothing shows that it has changed since."""
        spec = vars(sys.modules.get(name) or object).get("__spec__")
        if not (spec and spec.origin and Path(spec.origin).resolve() == file):
            return False
        compiled, source = Path(spec.cached or file), self.sources.get(file)
        if compiled.exists() and compiled.stat().st_mtime_ns < file.stat().st_mtime_ns:
            return False
        return all(other.sources.get(file, source) == source for other in _packages.values())

    def _import(
        self,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Any = (),
        level: int = 0,
    ) -> ModuleType:
        # C code, such as pickle's, passes a list, and then looks the plain name up itself.
        if level or fromlist == [] or not self.owns(name):
            module = builtins.__import__(name, globals, locals, fromlist, level)
            return self._importlib if module is importlib else module
        module = builtins.__import__(f"{self.name}.{name}", globals, locals, fromlist)
        return module if fromlist else sys.modules[f"{self.name}.{name.partition('.')[0]}"]

    def _import_module(self, name: str, package: str | None = None) -> ModuleType:
        return importlib.import_module(f"{self.name}.{name}" if self.owns(name) else name, package)

    def spec_of(self, name: str, inside: Sequence[str] | None) -> ModuleSpec | None:
        around = self.neighbourhood
        folders = map(Path, inside) if inside else [*around.ahead, *around.folders]
        found = self.file if name == self._main else locate(name.rpartition(".")[2], folders)
        if found is None:
            return None
        if found.is_dir():
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = [str(found)]
            return spec
        folder = None if name == self._main else package_folder(found)
        return spec_from_file_location(
            name,
            found,
            loader=self if found.suffix.lower() == ".py" else None,
            submodule_search_locations=[str(folder)] if folder else None,
        )

    def exec_module(self, module: ModuleType) -> None:
        file = Path(str(module.__file__))
        if file not in self.sources:
            self.sources[file] = read_bytes(file, SOURCE_LIMIT)
        source = self.sources[file]
        vars(module).update({"__builtins__": self._builtins, plain_names.OWNER: self})
        with _own_numba_cache(source, file.parent / "__pycache__" / self.name):
            exec(compile(parsed(source, file), file, "exec", dont_inherit=True), vars(module))

    def get_resource_reader(self, name: str) -> Any:
        """For `importlib.resources`."""
        file = str(sys.modules[name].__file__)
        return importlib.machinery.SourceFileLoader(name, file).get_resource_reader(name)

    def get_data(self, path: str) -> bytes:
        """For `pkgutil.get_data`."""
        return Path(path).read_bytes()


class _Finder(MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if package := _packages.get(name.partition(".")[0]):
            return package.spec_of(name, path)
        return plain_names.spec_for_caller(name)


_FINDER = _Finder()


def run_file(path: Path) -> UserPackage:
    """Run a file, once for each text that it and its neighbours have had."""
    file = path.resolve()
    with _running_a_file:
        if file not in _newest or not _newest[file].is_current():
            package = UserPackage(file)
            package.run()
            _newest[file] = package
        return _newest[file]


def run_as(file: Path, name: str) -> UserPackage:
    """The package that another process knows by this name."""
    with _running_a_file:
        if name not in _packages:
            UserPackage(file, name).run()
            _newest.setdefault(file, _packages[name])  # A spec shares it here, as it does there.
        return _packages[name]


def package_of(thing: object) -> UserPackage | None:
    """The package that defines a class or a function."""
    return _packages.get(str(getattr(thing, "__module__", "")).partition(".")[0])


def _unused_name(sources: Sources) -> str:
    digest = hashlib.sha256(b"".join(bytes(file) + text for file, text in sources.items()))
    while (name := PREFIX + digest.hexdigest()[:16]) in _packages:
        digest.update(b"again")
    return name


@contextmanager
def _own_numba_cache(source: bytes, folder: Path) -> Iterator[None]:
    """Numba's cache holds a module's name, so the user's own imports could not read ours."""
    usual = numba.config.CACHE_DIR
    if b"numba" in source and b"cache" in source:
        numba.config.CACHE_DIR = str(folder)
    try:
        yield
    finally:
        numba.config.CACHE_DIR = usual
