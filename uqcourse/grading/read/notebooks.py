"""Read a saved notebook without running it: its cells, and which assignment it is."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from uqcourse.tasks import Assignment

MAX_CONTAINERS = 2_000_000  # parsed, a list or an object takes many times its size in the file
MAX_CELLS = 2_000
MAX_CODE_CHARACTERS = 500_000
MAX_TEXT_CELL_CHARACTERS = 20_000  # the rest is dropped: it is usually a pasted picture
JSON_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
# A function's name, and its indented lines.
DEFINITION = re.compile(r"\bdef +(\w+) *\(.*((?:\n[ \t)].*|\n(?=[\n \t]))*+)")
STUB_BODY = re.compile(r"(?:\s*+#.*+)*+\s*+raise NotImplementedError\S*+\s*+")


class Cell(NamedTuple):
    """One cell of a saved notebook."""

    kind: str
    source: str
    names: tuple[object, ...]  # its nbgrader id, and its id as Jupyter and as Colab store it
    execution_count: int | None
    shown: str  # how its saved output starts


class Notebook:
    """The cells of a saved notebook. `code` has a text for each, so they keep their numbers."""

    def __init__(self, cells: list[Cell]) -> None:
        self.cells = cells
        self.code = [cell.source if cell.kind == "code" else "" for cell in cells]
        if sum(map(len, self.code)) > MAX_CODE_CHARACTERS:
            raise ValueError(f"has over {MAX_CODE_CHARACTERS:,} characters of code")
        self.answered = answers_in("\n".join(self.code))

    def assignment(self, candidates: Sequence[Assignment]) -> Assignment | None:
        """The candidate that the code has most of. File names and metadata play no part."""
        text = "\n".join(self.code)
        defined = set(re.findall(r"\bdef +(\w+)", text))
        opened = re.findall(r"""\bExercise\(\s*["']([^"'\n]{1,200}?)(?:\.py)?["']""", text)

        def evidence(candidate: Assignment) -> int:
            return opened.count(candidate.name) + sum(t.name in defined for t in candidate.tasks)

        return max(filter(evidence, candidates), key=evidence, default=None)

    def looks_blank(self, assignment: Assignment) -> bool:
        """Whether every task's function is missing or still a stub."""
        return dict(self.answered).keys().isdisjoint(task.name for task in assignment.tasks)


def answers_in(text: str) -> set[tuple[str, str]]:
    """The name and the body, less its white space, of each function that is more than a stub."""
    found = DEFINITION.findall(text)
    return {(name, "".join(body.split())) for name, body in found if not STUB_BODY.fullmatch(body)}


def cut_short(text: str, n_characters: int) -> str:
    """The text, or its start and a remark that there is more."""
    return text[:n_characters] + "\n[cut short: see the notebook]" * (len(text) > n_characters)


def read_notebook(data: bytes) -> Notebook:
    """Reads a notebook as plain JSON, since nbformat refuses repeated ids and lost metadata."""
    if _brackets(data) > MAX_CONTAINERS and _brackets(JSON_STRING.sub(b"", data)) > MAX_CONTAINERS:
        raise ValueError(f"holds over {MAX_CONTAINERS:,} lists and objects; clear its outputs")
    try:
        document = json.loads(data)
    except RecursionError:
        raise ValueError("nested too deeply to be a notebook") from None
    except ValueError as error:
        raise ValueError(f"not valid JSON ({error})") from None
    cells = _field(document, "worksheets", 0, "cells") or _field(document, "cells")  # format 3 or 4
    if not isinstance(cells, list):
        raise ValueError("not a notebook: it has no list of cells")
    if len(cells) > MAX_CELLS:
        raise ValueError(f"has over {MAX_CELLS:,} cells")
    return Notebook([_cell(cell) for cell in cells])


def _cell(cell: Any) -> Cell:
    kind = str(_field(cell, "cell_type"))
    source = _text(_field(cell, "source") or _field(cell, "input") or "")  # "input" in format 3
    if source is None:
        raise ValueError("has a cell whose source is not text")
    if kind == "heading":  # format 3
        kind, source = "markdown", f"# {source}"
    if kind != "code":
        source = source[:MAX_TEXT_CELL_CHARACTERS]
    paths = [("metadata", "nbgrader", "grade_id"), ("id",), ("metadata", "id")]
    count = _field(cell, "execution_count")
    return Cell(
        kind,
        source,
        names=tuple(_field(cell, *path) for path in paths),
        execution_count=count if isinstance(count, int) else None,
        shown=(_text(_field(cell, "outputs", 0, "data", "text/plain")) or "")[:80],
    )


def _text(value: Any) -> str | None:
    lines = value if isinstance(value, list) else [value]
    if not all(isinstance(line, str) for line in lines):
        return None
    return "".join(lines).replace("\r\n", "\n").encode(errors="replace").decode()


def _field(value: Any, *path: str | int) -> Any:
    try:
        for key in path:
            value = value[key]
    except (LookupError, TypeError):
        return None
    return value


def _brackets(data: bytes) -> int:
    return data.count(b"[") + data.count(b"{")
