"""Sphinx's settings. `make docs` builds the manual, and needs no network."""

import os
import re
import tomllib
from pathlib import Path

DOCS = Path(__file__).parent

project = "strucker"
release = tomllib.loads((DOCS.parent / "pyproject.toml").read_text("utf-8"))["project"]["version"]

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 3
default_role = "code"
smartquotes_action = "D"  # Dashes only: a quoted value must stay fit to paste.

autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_inherit_docstrings = False
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_param = False  # Parameters that share a description stay on one line.
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"strucker {release}"
html_static_path = ["_static"]
html_css_files = ["wide.css"]
html_show_copyright = html_copy_source = False

# Files outside this folder, and the pages that include them.
INCLUDED = {
    "../CHANGELOG.md": "project/changelog.md",
    "../CONTRIBUTING.md": "project/contributing.md",
    "../datasets/README.md": "project/data.md",
}


def relink(path, source):
    """Links are written to work in a repository browser. Point them at the pages that Sphinx knows."""

    def point(link):
        target = os.path.relpath((DOCS / path).parent / link[1], DOCS)
        return f"](/{INCLUDED.get(target, target)}"

    source[0] = re.sub(r"\]\(([\w./-]+\.\w+)(?=[#)])", point, source[0])


def setup(app):
    app.connect("source-read", lambda app, page, source: relink(page, source))
    app.connect("include-read", lambda app, path, page, source: relink(path, source))
