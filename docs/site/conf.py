"""Sphinx settings. `make site` gathers the sources and runs the build."""

import json
import re
import shutil
import sys
from html import escape
from pathlib import Path
from typing import Any

import nbformat
from docutils import nodes

from uqcourse.jupyter.stills import DEMO_LABEL, HOW_TO_WAKE

ROOT = Path(__file__).parents[2]
sys.path += [str(ROOT / "scripts"), str(ROOT / "docs/site")]
from formulas import wrap_formulas  # noqa: E402
from lecture_parts import hidden_answers, is_collapsed  # noqa: E402
from record_demos import player  # noqa: E402
from search_terms import index_lecture  # noqa: E402
from talks import title_of  # noqa: E402

MATHJAX = ROOT / "build/node_modules/mathjax/es5/tex-svg-full.js"
IN_JUPYTERLAB = re.compile(r" In JupyterLab, .*?\.(?=\s|$)")  # a sentence for readers with a kernel
AT_THE_TOP = (
    '<p class="to-slides">The code on this page has been run for you. To change it, '
    '<a href="../README.html">install the course</a>. '
    'This lecture is also <a href="{deck}">a set of slides</a>.</p>'
)

project = html_title = "uqcourse"
author = "the uqcourse developers"
html_show_copyright = False
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.viewcode"]
exclude_patterns = ["docs/site", "**/.ipynb_checkpoints"]
html_theme = "sphinx_book_theme"
html_theme_options = {"navigation_with_keys": False, "navbar_persistent": []}
html_static_path = ["static"]
html_css_files = ["course.css"]
html_js_files = ["course.js"]
myst_enable_extensions = ["colon_fence", "dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "off"  # the notebooks are stored with their outputs
mathjax_path = MATHJAX.name
default_role = "code"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
autodoc_default_options = {"members": True}


def adapt_lecture(app: Any, name: str, source: list[str]) -> None:
    if not name.startswith("notebooks/"):
        return
    notebook = nbformat.reads(source[0], as_version=4)
    for cell in notebook.cells:
        cell.source = IN_JUPYTERLAB.sub("", cell.source)
        if cell.cell_type == "code":
            cell.outputs = [
                with_player(cell, each) for each in cell.outputs if not needs_kernel(each)
            ]
        if "alt" in cell.metadata:
            cell.metadata.mystnb = {"image": {"alt": cell.metadata.alt}}
        if is_collapsed(cell):
            collapse(cell)
    hide_answers(notebook.cells)
    links = AT_THE_TOP.format(deck=f"../slides/{Path(name).name}.html")
    notebook.cells[0].source += f"\n\n{links}"
    # An inline report links to notebooks, which here are pages.
    source[0] = json.dumps(notebook).replace('.ipynb\\">', '.html\\">')


def collapse(cell: Any) -> None:
    """Shows only the comment in the code's first line, as JupyterLab does."""
    label = cell.source.split("\n")[0].removeprefix("# ")
    cell.metadata.setdefault("tags", []).append("hide-input")
    prompts = {"code_prompt_show": f"Code: {label}", "code_prompt_hide": "Hide the code"}
    cell.metadata.setdefault("mystnb", {}).update(prompts)


def hide_answers(cells: list[Any]) -> None:
    """Turns each collapsed heading, with the cells under it, into a <details> element."""
    for start, end in hidden_answers(cells):
        cells[start].source = "<details><summary>Show the answer</summary>"
        cells[end].source = f"</details>\n\n{cells[end].source}"


def needs_kernel(output: Any) -> bool:
    """Whether an output only tells the reader to run something."""
    return output.get("data", {}).get("text/plain", "").startswith((HOW_TO_WAKE, "○ Not attempted"))


def with_player(cell: Any, output: Any) -> Any:
    if output.get("data", {}).get("text/plain", "").startswith(DEMO_LABEL):
        output.data = {"text/html": player(cell, output.data["image/png"], "../slides/")}
    return output


def list_decks(app: Any, name: str, source: list[str]) -> None:
    if name == "slides":
        for path in sorted(Path(app.srcdir, "notebooks").glob("*.ipynb")):
            title = title_of(nbformat.read(path, as_version=4).cells)
            source[0] += f'<p><a href="slides/{path.stem}.html">{escape(title)}</a></p>\n'


def keep_numbers_whole(app: Any, doctree: Any) -> None:
    """A browser would break a table's line inside 1e-08, or at a ±."""
    for entry in doctree.findall(nodes.entry):
        if re.search(r"\de-\d|\d ± \d", entry.astext()):
            entry["classes"].append("unbroken")


def keep_formulas_plain(app: Any, what: str, name: str, *rest: Any) -> None:
    """Docstrings are plain text, where |, * and _ are mathematics and not markup."""
    lines = rest[-1]
    lines[:] = [
        re.sub(r"(`[^`]*`)|([|*_])", lambda found: found[1] or f"\\{found[2]}", line)
        for line in lines
    ]


def skip_tuple_fields(app: Any, what: str, name: str, member: Any, *rest: Any) -> bool | None:
    return (member.__doc__ or "").startswith("Alias for field") or None


def copy_mathjax(app: Any, error: Exception | None) -> None:
    shutil.copy(MATHJAX, Path(app.outdir, "_static"))


def setup(app: Any) -> None:
    app.connect("source-read", adapt_lecture)
    app.connect("source-read", list_decks)
    app.connect("doctree-read", keep_numbers_whole)
    app.connect("doctree-read", wrap_formulas)
    app.connect("doctree-read", index_lecture, priority=100)  # before Sphinx collects the index
    app.connect("autodoc-process-docstring", keep_formulas_plain)
    app.connect("autodoc-skip-member", skip_tuple_fields)
    app.connect("build-finished", copy_mathjax)
