"""A Sphinx extension that makes the README the front page, and the docstrings read well."""

import re
import shutil
from pathlib import Path

from docutils import nodes
from sphinx import addnodes

CONTENTS = Path(__file__).with_name("contents.txt")


def add_contents(app, docname, source):
    """The README has no table of contents, which would show as code in the repository."""
    if docname == app.config.root_doc:
        source[0] += "\n\n" + CONTENTS.read_text("utf-8")


def copy_front_page(app, error):
    if not error:
        shutil.copy(app.outdir / f"{app.config.root_doc}.html", app.outdir / "index.html")


def link_to_pages(app, what, name, thing, options, lines):
    """A docstring names a page as docs/rules.md."""
    lines[:] = [re.sub(r"\b(docs/[\w-]+)\.md\b", r":doc:`\1.md </\1>`", line) for line in lines]


def link_across_packages(app, doctree):
    """Find `View` from any package. A name in lower case is more often an argument."""
    for name in doctree.findall(addnodes.pending_xref):
        if name["reftype"] == "obj" and name["reftarget"][0].isupper():
            name["refspecific"] = True


def shorten_array_types(app, doctree):
    """Sphinx writes out `NDArray[float32]` as `ndarray[tuple[int, ...], dtype[float32]]`."""
    for name in list(doctree.findall(addnodes.pending_xref)):
        if name["reftarget"] == "numpy.ndarray":
            parts, start = name.parent.children, name.parent.index(name)
            rest = [part.astext() for part in parts[start:]]
            if rest[1:2] == ["["]:
                scalar = next(i for i, text in enumerate(rest) if "dtype" in text) + 2
                text = next(reversed(list(parts[start + scalar].findall(nodes.Text))))
                short = nodes.Text(f"NDArray[{text.rpartition('.')[2]}]")
                name.parent[start : start + scalar + 3] = [short]


def setup(app):
    app.connect("source-read", add_contents)
    app.connect("autodoc-process-docstring", link_to_pages)
    app.connect("doctree-read", link_across_packages)
    app.connect("doctree-read", shorten_array_types)
    app.connect("build-finished", copy_front_page)
