"""Read the talk that a lecture's cells hold. docs/contributing.md says how to write one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import nbformat
import pygments
from lecture_parts import ANSWER_HEADING, is_collapsed, is_prose, main_line
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer
from record_demos import player

from uqcourse.jupyter.stills import DEMO_LABEL, HOW_TO_WAKE

KEYS = {"headline", "show", "reveal", "notes"}
PART = re.compile(r"@(\w+)(?: ([1-9]\d*))?")
FORMATTER_NOTE = re.compile(r" *# (fmt|noqa)\b.*")
PARTS_OF_PROSE = {
    "math_block": "formula",
    "table": "table",
    "bullet_list": "list",
    "ordered_list": "list",
}


@dataclass(frozen=True)
class Piece:
    kind: str
    html: str


@dataclass(frozen=True)
class Slide:
    headline: str
    show: list[Piece]
    reveal: list[Piece]
    notes: str


@dataclass(frozen=True)
class Talk:
    title: str
    slides: list[Slide]


def tex(content: str, options: dict[str, Any]) -> str:
    return (r"\[%s\]" if options["display_mode"] else r"\(%s\)") % escape(content)


MARKDOWN = MarkdownIt().enable("table").use(dollarmath_plugin, renderer=tex)


def render(text: str) -> str:
    """Links to the course's other files become plain words: a deck stands alone."""
    return str(MARKDOWN.render(re.sub(r"\[([^]]+)\]\([^):]*\.(ipynb|md)[^)]*\)", r"\1", text)))


def parts_of_prose(source: str) -> Iterator[Piece]:
    lines = source.split("\n")
    for node in SyntaxTreeNode(MARKDOWN.parse(source)).children:
        if node.type in PARTS_OF_PROSE:
            yield Piece(PARTS_OF_PROSE[node.type], render("\n".join(lines[slice(*node.map)])))


def parts_of_code(cell: Any) -> Iterator[Piece]:
    if not is_collapsed(cell):
        yield Piece(
            "code",
            pygments.highlight(FORMATTER_NOTE.sub("", cell.source), PythonLexer(), HtmlFormatter()),
        )
    for output in cell.outputs:
        data = output.get("data", {})
        text = output.get("text") or data.get("text/plain", "")
        if text.startswith(DEMO_LABEL):
            yield Piece("demo", player(cell, data["image/png"]))
        elif "image/png" in data:
            png, alt = data["image/png"], escape(cell.metadata.alt)
            yield Piece("figure", f'<img src="data:image/png;base64,{png}" alt="{alt}">')
        elif text.startswith("✓"):
            yield Piece("claim", escape(re.sub(r"; needs to be [^)]*", "", text)))
        elif "<table" in data.get("text/html", ""):
            yield Piece("table", data["text/html"])
        elif text.strip() and text != HOW_TO_WAKE:
            yield Piece("printed", escape(text.rstrip()))


def piece(written: str, parts: list[Piece]) -> Piece:
    """`parts` are the lecture's, from the slide's own cell on."""
    asked = PART.fullmatch(written)
    if not asked:
        return Piece("text", render(written))
    of_its_kind, number = [part for part in parts if part.kind == asked[1]], int(asked[2] or 1)
    if len(of_its_kind) < number:
        raise ValueError(f"there is no {written} from this cell on")
    return of_its_kind[number - 1]


def slide(written: dict[str, Any], parts: list[Piece], prose: str) -> Slide:
    if set(written) - KEYS:
        raise ValueError(f"a slide's keys are {sorted(KEYS)}, not {sorted(set(written) - KEYS)}")
    if not all(isinstance(written.get(key, []), list) for key in ("show", "reveal")):
        raise ValueError("a slide's show and reveal are lists")
    return Slide(
        headline=MARKDOWN.renderInline(written.get("headline", "")),
        show=[piece(each, parts) for each in written.get("show", [])],
        reveal=[piece(each, parts) for each in written.get("reveal", [])],
        notes=render(f"{written.get('notes', '')}\n\n{prose}"),
    )


def read_talk(notebook: Path) -> Talk:
    cells = main_line(nbformat.read(notebook, as_version=4).cells)
    parts = [
        list(parts_of_code(cell) if cell.cell_type == "code" else parts_of_prose(cell.source))
        for cell in cells
    ]
    starts = [at for at, cell in enumerate(cells) if cell.metadata.get("slides")]
    if not starts:
        raise ValueError(f"{notebook} has no slides. See docs/contributing.md.")
    slides = []
    for start, end in zip(starts, [*starts[1:], len(cells)], strict=True):
        ahead = [part for of_cell in parts[start:] for part in of_cell]
        prose = "\n\n".join(cell.source for cell in cells[start:end] if is_spoken(cell))
        try:
            slides += [slide(each, ahead, prose) for each in cells[start].metadata.slides]
        except ValueError as error:
            raise ValueError(f"{notebook}, cell {start + 1}: {error}.") from None
    return Talk(title_of(cells), slides)


def title_of(cells: list[Any]) -> str:
    return str(cells[0].source.split("\n")[0].removeprefix("# "))


def is_spoken(cell: Any) -> bool:
    return is_prose(cell) and not is_prose(cell, ("**Your turn", "<details>", ANSWER_HEADING))
