"""Sphinx's settings for `make docs`. The sources are the whole checkout, so links work as there."""

import sys
import tomllib
from pathlib import Path

import koikoi_env

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE))

project = "Koi-Koi AI"
release = tomllib.loads((HERE.parents[1] / "pyproject.toml").read_text("utf-8"))["project"][
    "version"
]
extensions = ["sphinx.ext.autodoc", "myst_nb", "sphinx_copybutton", "linked_files", "pages"]

root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "docs/api/*.rst", "notebooks/*.ipynb"]
exclude_patterns = [".*", "runs", "site"]
myst_heading_anchors = 6
nb_execution_mode = "off"

# In a docstring, `name` is a link if the reference has that name, and plain code if not.
default_role = "py:obj"
add_module_names = False
autodoc_inherit_docstrings = False
autodoc_member_order = "bysource"
python_maximum_signature_line_length = 88
python_use_unqualified_type_names = True
koikoi_env.env.__name__ = "env"  # Sphinx would only call it an alias of a private class.
toc_object_entries_show_parents = "hide"

smartquotes = False  # "moves" is a value to type
html_theme = "furo"
html_title = f"{project} {release}"
html_copy_source = False
html_show_copyright = False
copybutton_exclude = ".linenos, .gp, .go"
