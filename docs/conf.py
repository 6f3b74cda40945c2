"""Sphinx's settings. `make docs` builds the manual, and needs no network."""

import re
import tomllib
from pathlib import Path

project = "strucker"
release = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"][
    "version"
]

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 3
default_role = "code"
smartquotes = False  # They would turn the -- of an option into a dash.

autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_inherit_docstrings = False
napoleon_google_docstring = False
napoleon_use_ivar = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"strucker {release}"
html_show_copyright = html_copy_source = False

# Files outside this folder, and the pages that include them.
INCLUDED = {
    "CHANGELOG.md": "/project/changelog.md",
    "CONTRIBUTING.md": "/project/contributing.md",
    "datasets/README.md": "/project/data.md",
}


def relink(app, docname, source):
    """Pages link to those files by their place in the repository, so that the links work there too."""
    for path, page in INCLUDED.items():
        source[0] = re.sub(rf"\]\((\.\./)+{path}", f"]({page}", source[0])


def setup(app):
    app.connect("source-read", relink)
