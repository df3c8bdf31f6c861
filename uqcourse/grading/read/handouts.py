"""What was handed out, and so what a student added, and beside which question."""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from uqcourse.grading.read.notebooks import Cell, Notebook, cut_short
from uqcourse.grading.work import OwnCell
from uqcourse.tasks import Assignment
from uqcourse.working_copy.editions import COURSE, cell_texts

PLACEHOLDER = "YOUR ANSWER HERE"
# Students may still hold these: the checksums of the lines of each released edition's exercises.
RELEASED_LINES = Path(__file__).with_name("released_lines.txt")
# A cell was handed out if this share of the students, and this many, have it word for word.
SHARED = (0.51, 2)
SHARED_BESIDE_COURSE = (0.9, 10)  # an instructor may have edited one of the course's exercises
MAX_SHOWN_CELLS, MAX_SHOWN_CHARACTERS = 60, 5_000

Handout = frozenset[int]  # the checksums of its lines; empty if nothing is known of it


class Addition(NamedTuple):
    """What a student added in one cell."""

    number: int  # of the cell, from 1
    cell: Cell
    text: str  # the lines of it that were not handed out
    item: str | None  # the task or written answer whose section it is in
    at_end: bool  # below the last of those sections


def handout_of(assignment: Assignment, sample: Sequence[set[str]]) -> Handout:
    """The course's own exercise, if it is one, and the cells that a sample of the class shares."""
    known = checksums(cell_texts(COURSE / "exercises" / f"{assignment.name}.ipynb") or ())
    if known:
        known |= {int(word, 16) for word in RELEASED_LINES.read_text("ascii").split()}
    share, n_students = SHARED_BESIDE_COURSE if known else SHARED
    counts = Counter(text for cells in sample for text in cells)
    enough = max(share * len(sample), n_students)
    return known | checksums(text for text, count in counts.items() if count >= enough)


def checksums(texts: Iterable[str]) -> Handout:
    """The checksums of the lines of these texts."""
    return frozenset(_checksum(line) for text in texts for line in text.splitlines())


def additions(notebook: Notebook, assignment: Assignment, handout: Handout) -> list[Addition]:
    """What the student added, cell by cell."""
    found = []
    items = _items(notebook.cells, assignment, handout)
    last = max((number for number, item in enumerate(items, 1) if item), default=0)
    for number, (cell, item) in enumerate(zip(notebook.cells, items, strict=True), 1):
        lines = cell.source.replace(PLACEHOLDER, "").splitlines()
        added = [line for line in lines if not line.strip() or _checksum(line) not in handout]
        if text := "\n".join(added).strip():
            found.append(Addition(number, cell, text, item, at_end=number > last))
    return found


def own_cells(
    notebook: Notebook, assignment: Assignment, added: Sequence[Addition]
) -> tuple[OwnCell, ...]:
    """The cells that the student wrote in, and every task's cell, for the marker to read."""
    items, cells = {each.number: each.item for each in added}, []
    for number, cell in enumerate(notebook.cells, 1):
        defines = _item_in(cell, assignment) if cell.kind == "code" else None
        if defines or number in items:
            source = cut_short(cell.source, MAX_SHOWN_CHARACTERS)
            cells.append(OwnCell(number, cell.kind, defines or items[number], source))
    return tuple(cells[:MAX_SHOWN_CELLS])


def is_heading(cell: Cell) -> bool:
    """Whether it is a text cell that starts with a heading."""
    return cell.kind == "markdown" and cell.source.startswith("#")


def asks(cell: Cell, title: str) -> bool:
    """Whether it is a heading with this title."""
    return is_heading(cell) and title in cell.source.partition("\n")[0]


def _items(cells: list[Cell], assignment: Assignment, handout: Handout) -> list[str | None]:
    """For each cell the nearest item above, or else below, under the same given heading."""
    sections: list[list[str | None]] = [[]]
    for cell in cells:
        if is_heading(cell) and (not handout or _checksum(cell.source.splitlines()[0]) in handout):
            sections.append([])
        sections[-1].append(_item_in(cell, assignment))
    items = []
    for section in sections:
        current = next(filter(None, section), None)
        for item in section:
            current = item or current
            items.append(current)
    return items


def _item_in(cell: Cell, assignment: Assignment) -> str | None:
    for written in assignment.written:
        if written.name in cell.names or asks(cell, written.title):
            return written.name
    defined = re.findall(r"(?m)^def +(\w+)", cell.source) if cell.kind == "code" else []
    names = [task.name for task in assignment.tasks]
    return next((name for name in names if name in cell.names or name in defined), None)


@lru_cache(maxsize=4_096)  # most lines are the same for the whole class
def _checksum(line: str) -> int:
    """Blind to white space and quotes, which editors and formatters change."""
    return zlib.crc32("".join(line.split()).replace("'", '"').encode("utf-8"))
