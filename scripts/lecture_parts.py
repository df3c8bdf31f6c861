"""The parts of a lecture: its main line, its collapsed code and its hidden answers."""

from collections.abc import Iterator
from typing import Any

GOING_DEEPER = "## Going deeper"
AFTER_THE_MAIN_LINE = (GOING_DEEPER, "## References")
ANSWER_HEADING = "#### Show the answer"


def main_line(cells: list[Any]) -> list[Any]:
    """The cells before "Going deeper" and the references."""
    ends = (at for at, cell in enumerate(cells) if is_prose(cell, AFTER_THE_MAIN_LINE))
    return cells[: next(ends, len(cells))]


def is_prose(cell: Any, start: str | tuple[str, ...] = "") -> bool:
    """Whether the cell is Markdown that begins with `start`."""
    return bool(cell.cell_type == "markdown" and cell.source.startswith(start))


def is_collapsed(cell: Any) -> bool:
    """Whether JupyterLab shows only the first line of this cell's code."""
    return bool(cell.metadata.get("jupyter", {}).get("source_hidden"))


def hidden_answers(cells: list[Any]) -> Iterator[tuple[int, int]]:
    """The position of each answer's heading, and of the next heading, which ends the answer."""
    headings = [at for at, cell in enumerate(cells) if is_prose(cell, "#")]
    for start, end in zip(headings, [*headings[1:], len(cells)], strict=True):
        if cells[start].source == ANSWER_HEADING:
            yield start, end
