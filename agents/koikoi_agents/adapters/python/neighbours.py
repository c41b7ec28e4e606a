"""Which files a Python file imports from around it, found by reading it and without running it."""

import ast
import dataclasses
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from importlib.machinery import EXTENSION_SUFFIXES, PathFinder
from pathlib import Path

from koikoi_env.config.encodings import detect_encoding
from koikoi_env.config.files import read_bytes

SOURCE_LIMIT = 256 * 2**20  # A neighbour may be a compiled extension.
OUR_PACKAGES = ("koikoi_env", "koikoi_agents", "koikoi_training", "koikoi_app")
_WRITES = re.compile("save|dump|write|export")  # in the name of a function

Sources = dict[Path, bytes]


@dataclasses.dataclass
class Neighbourhood:
    """Where a file's own modules are. Only those `ahead` may hide an installed package."""

    folders: list[Path]
    ahead: list[Path] = dataclasses.field(default_factory=list)

    @classmethod
    def of(cls, file: Path) -> "Neighbourhood":
        """A file's folder and, if that is in a package, the folder that holds the package."""
        top = next((each for each in file.parents if not _is_package(each)), file.parent)
        return cls(list(dict.fromkeys([file.parent, top])))

    def find(self, name: str) -> Path | None:
        """The neighbour that `import name` means, if it means one."""
        if name in sys.stdlib_module_names or name in OUR_PACKAGES:
            return None
        first = locate(name, self.ahead)
        if first and first.is_file():
            return first
        found = locate(name, [*self.ahead, *self.folders])
        if found is None:
            return None
        # As in Python, a folder without __init__.py gives way to any real module.
        rivals = sys.path if found.is_dir() else list(filter(is_library_folder, sys.path))
        rival = PathFinder.find_spec(name, rivals)
        return None if rival and rival.origin else found

    def sources(self, *files: Path) -> Sources:
        """These files, and all neighbours that they may import, at once or inside a function."""
        sources: Sources = {}
        waiting = list(reversed(files))
        while waiting:
            if (file := waiting.pop()) not in sources and not file.is_dir():
                sources[file] = read_bytes(file, SOURCE_LIMIT)
                if file.suffix.lower() == ".py":
                    waiting += self._imported_by(file, sources[file])
        return sources

    def modules_along(self, name: str, inside: Path | None = None) -> Iterator[Path]:
        """The files of `a`, `a.b` and `a.b.c`, as far as they are neighbours."""
        for part in name.split("."):
            if not part.isidentifier():
                return
            if (found := locate(part, [inside]) if inside else self.find(part)) is None:
                return
            yield found
            if (inside := package_folder(found)) is None:
                return

    def _imported_by(self, file: Path, source: bytes) -> Iterator[Path]:
        for level, name in _imports(source):
            if level <= len(file.parents):
                yield from self.modules_along(name, file.parents[level - 1] if level else None)
        quoted = (file.parent / name for name in quoted_names(source, (".py",)))
        yield from filter(os.path.isfile, quoted)


def locate(name: str, folders: Iterable[Path]) -> Path | None:
    """A module's file, or the folder of a package that has no __init__.py."""
    bare = None
    for folder in folders:
        files = (folder / (name + suffix) for suffix in (*EXTENSION_SUFFIXES, ".py"))
        if found := next(filter(os.path.isfile, [folder / name / "__init__.py", *files]), None):
            return found
        bare = bare or next(filter(os.path.isdir, [folder / name]), None)
    return bare


def package_folder(found: Path) -> Path | None:
    if found.is_dir():
        return found
    return found.parent if found.name == "__init__.py" else None


def is_library_folder(entry: object) -> bool:
    return Path(str(entry)).name in ("site-packages", "dist-packages")


def parsed(source: bytes, file: Path | str = "") -> ast.Module:
    """Source in any Unicode encoding, in the one that it declares, or else in Windows-1252."""
    try:
        text = source.decode(detect_encoding(source))
    except UnicodeDecodeError:
        try:
            return ast.parse(source, file)
        except (SyntaxError, ValueError):
            text = source.decode("cp1252", errors="replace")
    return ast.parse(text, file)


def _is_package(folder: Path) -> bool:
    return (folder / "__init__.py").is_file()


def _nodes(source: bytes) -> list[ast.AST]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return list(ast.walk(parsed(source)))
    except (SyntaxError, ValueError, RecursionError):
        return []  # Running it will say what is wrong.


@lru_cache(maxsize=1024)
def quoted_names(source: bytes, suffixes: tuple[str, ...]) -> Sequence[str]:
    """The names in quotes that have one of these suffixes, unless the code only writes to them."""
    nodes = _nodes(source)
    calls = (node for node in nodes if isinstance(node, ast.Call))
    writing = (call for call in calls if _WRITES.search(getattr(call.func, "attr", "")))
    written = {part for call in writing for part in ast.walk(call)}
    texts = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in written)
    return sorted({text for text in texts if isinstance(text, str) and text.endswith(suffixes)})


@lru_cache(maxsize=1024)
def _imports(source: bytes) -> Sequence[tuple[int, str]]:
    """(leading dots, dotted name) for each import."""
    found: list[tuple[int, str]] = []
    for node in _nodes(source):
        match node:
            case ast.Import(names):
                found += [(0, alias.name) for alias in names]
            case ast.ImportFrom(module, names, level):
                found += [(level, f"{module or ''}.{alias.name}".lstrip(".")) for alias in names]
            case ast.Call(
                ast.Name("import_module" | "__import__") | ast.Attribute(attr="import_module"),
                [ast.Constant(str(name)), *_],
            ):
                found.append((len(name) - len(name.lstrip(".")), name.lstrip(".")))
    return found
