"""The API reference in docs/api has every public name, and its examples run."""

import doctest
import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import pytest
import torch

from test_surface import SURFACE

API = Path(__file__).parents[1] / "docs" / "api"
PUBLIC = {
    name: getattr(package, name)
    for package in map(importlib.import_module, SURFACE)
    for name in package.__all__
}
DIRECTIVE = re.compile(r"^\.\. (\w+):: ([\w.]+).*\n(?: +:members:(.*(?:\n {6}.*)*))?", re.MULTILINE)


def listed():
    """Each name that the pages list, with its object."""
    for page in sorted(API.glob("*.rst")):
        for kind, name, members in DIRECTIVE.findall(page.read_text("utf-8")):
            if kind.endswith("module"):
                module = name
                continue
            thing = pkgutil.resolve_name(name if "." in name else f"{module}.{name}")
            yield name, thing
            for member in re.findall(r"\w+", members):
                yield f"{name}.{member}", getattr(thing, member)


ENTRIES = dict(listed())
# The pages themselves describe the constants, which cannot have docstrings.
DOCUMENTED = {name: thing for name, thing in ENTRIES.items() if not name.split(".")[-1].isupper()}
WITH_EXAMPLES = [name for name, thing in DOCUMENTED.items() if ">>>" in (thing.__doc__ or "")]


def test_every_public_name_is_listed():
    assert [name for name in PUBLIC if ENTRIES.get(name) is not PUBLIC[name]] == []


def test_all_that_is_listed_has_a_docstring():
    assert [name for name, thing in DOCUMENTED.items() if not thing.__doc__] == []


def test_array_types_read_as_they_are_written():
    signature = str(inspect.signature(PUBLIC["View"].observe))
    assert signature.endswith("-> tuple[NDArray[float32], NDArray[int8]]")


def test_the_main_names_have_examples():
    main = "Game View Rules GameBatch load duel tournament benchmark collect review RunWriter"
    assert set(main.split()) <= set(WITH_EXAMPLES)


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_an_example_prints_what_it_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = PUBLIC | {"torch": torch}
    example = doctest.DocTestParser().get_doctest(DOCUMENTED[name].__doc__, names, name, None, None)
    report = []
    failed, _ = doctest.DocTestRunner(verbose=False).run(example, out=report.append)
    assert not failed, "".join(report)
