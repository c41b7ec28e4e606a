"""A Sphinx extension that gives a page to each file or folder of the checkout that a link names.

A link such as ../examples/bot.js then works on the site as it does in the repository.
"""

from html import escape
from pathlib import Path

from docutils import nodes
from pygments.lexers import find_lexer_class_for_filename
from sphinx import addnodes

LONGEST_SHOWN = 100_000  # bytes


class LinkedFiles:
    def __init__(self, app):
        self.app, self.waiting = app, set()

    def relink(self, app, doctree):
        """Links to pages, and to nothing, are left for MyST to resolve or report."""
        source = app.env.docname
        for link in list(doctree.findall(is_local_link)):
            path = Path(app.env.relfn2path(link["reftarget"], source)[1])
            if path.exists() and path.is_relative_to(app.srcdir):
                uri = self.uri(source, path)
                link.replace_self(
                    nodes.reference("", "", *link.children, refuri=uri, internal=True)
                )

    def uri(self, source, path):
        """Relative to the page `source`. A file that is no page yet is noted, to become one."""
        for page in self.app.env.path2doc(path), self.name(path / "index"):
            if page in self.app.env.found_docs:
                break
        else:
            self.waiting.add(path)
            page = self.page(path)
        return self.app.builder.get_relative_uri(source, page)

    def name(self, path):
        return path.relative_to(self.app.srcdir).as_posix()

    def page(self, path):
        return f"files/{self.name(path)}"

    def pages(self, app):
        done = set()
        while path := min(self.waiting - done, default=None):  # A folder adds its files.
            done.add(path)
            body = self.listing(path) if path.is_dir() else self.highlighted(path)
            title = escape(self.name(path))
            yield self.page(path), {"title": title, "body": f"<h1>{title}</h1>{body}"}, "page.html"

    def listing(self, folder):
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__")))
        items = (
            f'<li><a href="{self.uri(self.page(folder), path)}">{escape(path.name)}</a></li>'
            for path in paths
        )
        return f"<ul>{''.join(items)}</ul>"

    def highlighted(self, path):
        data = path.read_bytes()
        if len(data) > LONGEST_SHOWN or b"\0" in data:
            return f"<p>This file of {len(data):,} bytes is in the repository, and not shown.</p>"
        lexer = find_lexer_class_for_filename(path.name)
        language = lexer.aliases[0] if lexer else "text"
        text = data.decode(errors="replace")
        code = self.app.builder.highlighter.highlight_block(text, language, force=True)
        return f'<div class="highlight-{language}">{code}</div>'


def is_local_link(node):
    if isinstance(node, addnodes.pending_xref):
        return node["reftype"] == "myst" and node.get("refdomain") != "doc"
    return isinstance(node, addnodes.download_reference)


def setup(app):
    files = LinkedFiles(app)
    app.connect("doctree-read", files.relink, priority=100)  # before downloads are collected
    app.connect("html-collect-pages", files.pages)
