"""A Python file's neighbours: the modules in its folders. Nothing here runs any of them."""

import ast
import dataclasses
import inspect
import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from importlib.machinery import EXTENSION_SUFFIXES, PathFinder
from pathlib import Path

from koikoi_agents.hosting.faults import is_library
from koikoi_agents.identity import file_sha256
from koikoi_env import KoiKoiError
from koikoi_env.config.files import read_text
from koikoi_env.game.agent import OUR_PACKAGES

SOURCE_LIMIT = 256 * 2**20  # A neighbour may be a compiled extension.


@dataclasses.dataclass(frozen=True)
class Neighbourhood:
    """Where a file's own modules are. Only those `ahead` may hide an installed package."""

    behind: tuple[Path, ...]
    ahead: tuple[Path, ...] = ()

    @classmethod
    def of(cls, file: Path) -> "Neighbourhood":
        """A file's folder, the one that holds its package, and those above it on `sys.path`."""
        outside = (folder for folder in file.parents if not (folder / "__init__.py").is_file())
        roots = (Path(entry).resolve() for entry in sys.path if not is_library(entry))
        return cls((file.parent, next(outside, file.parent), *filter(file.is_relative_to, roots)))

    @property
    def folders(self) -> list[Path]:
        return list(dict.fromkeys(self.ahead + self.behind))

    def modules(self) -> dict[str, Path]:
        """Every neighbour that can be imported, by its name."""
        names: set[str] = set()
        for folder in self.folders:
            with suppress(OSError), os.scandir(folder) as entries:
                names |= {e.name if e.is_dir() else inspect.getmodulename(e) or "" for e in entries}
        return {name: found for name in sorted(names) if (found := self.find(name))}

    def find(self, name: str) -> Path | None:
        """The file or folder of the neighbour that `import name` means, if it means one."""
        is_reserved = name in sys.stdlib_module_names or name in OUR_PACKAGES or name[:2] == "__"
        found = _locate(name, self.folders) if name.isidentifier() and not is_reserved else None
        if found is None or (found.is_file() and found == _locate(name, self.ahead)):
            return found
        # As in Python, a folder without __init__.py gives way to any real module.
        rivals = sys.path if found.is_dir() else list(filter(is_library, sys.path))
        rival = PathFinder.find_spec(name, rivals)
        return None if rival and rival.origin else found

    def files_along(self, name: str, inside: Path | None = None) -> Iterator[Path]:
        """The files or folders of `a`, `a.b` and `a.b.c`, as far as they are neighbours."""
        for part in name.split("."):
            if not (found := _locate(part, [inside]) if inside else self.find(part)):
                return
            yield found
            if not (found.is_dir() or found.name == "__init__.py"):
                return
            inside = found if found.is_dir() else found.parent

    def hashes(self, *files: Path) -> dict[Path, str]:
        """Of these files, and of the neighbours that their import statements lead to."""
        hashes: dict[Path, str] = {}
        waiting = list(reversed(files))
        while waiting:
            if (file := waiting.pop()) not in hashes and file.is_file():
                hashes[file] = file_sha256(file)
                for dots, name in _imports(file, hashes[file]):
                    if dots <= len(file.parents):
                        waiting += self.files_along(name, file.parents[dots - 1] if dots else None)
        return hashes


def _locate(name: str, folders: Iterable[Path]) -> Path | None:
    """A module's file, or the folder of a package that has no __init__.py."""
    bare = None
    for folder in folders:
        files = (folder / (name + suffix) for suffix in (*EXTENSION_SUFFIXES, ".py"))
        if found := next(filter(os.path.isfile, [folder / name / "__init__.py", *files]), None):
            return found
        bare = bare or next(filter(os.path.isdir, [folder / name]), None)
    return bare


def parsed(source: bytes, file: Path | str) -> ast.Module:
    try:
        return ast.parse(source, file)
    except (SyntaxError, ValueError):  # Editors also save encodings that Python does not expect.
        return ast.parse(read_text(file, SOURCE_LIMIT), file)


@lru_cache(maxsize=1024)
def _imports(file: Path, _sha256: str) -> list[tuple[int, str]]:
    """The leading dots and the dotted name of each import, at the top or inside a function."""
    found: list[tuple[int, str]] = []
    # Running the file will say what is wrong with it.
    with suppress(SyntaxError, ValueError, KoiKoiError), warnings.catch_warnings(action="ignore"):
        for node in ast.walk(parsed(file.read_bytes(), file)) if file.suffix == ".py" else ():
            match node:
                case ast.Import(names):
                    found += [(0, alias.name) for alias in names]
                case ast.ImportFrom(module, names, dots):
                    found += [(dots, f"{module or ''}.{each.name}".lstrip(".")) for each in names]
    return found
