"""From a worked notebook to the one that students fill in. The markers are nbgrader's."""

import copy
import re
from itertools import pairwise

from nbformat import NotebookNode

from uqcourse.grading.read.handouts import PLACEHOLDER

CODE_STUB = ("# YOUR CODE HERE", "raise NotImplementedError()")
# Any other can hold an answer: widgets and Colab keep outputs there, and extensions keep notes.
KEPT_METADATA = {"kernelspec", "language_info", "nbgrader", "editable", "deletable", "alt"}
MARKER = re.compile(r"(\s*)\W*(BEGIN|END)[ _]+(SOLUTION|HIDDEN TESTS)\W*", re.IGNORECASE)


def blank_of(worked: NotebookNode) -> NotebookNode:
    """A copy with stubs in place of the answers, and no outputs."""
    notebook = copy.deepcopy(worked)
    for metadata in [notebook.metadata, *(cell.metadata for cell in notebook.cells)]:
        for key in metadata.keys() - KEPT_METADATA:
            del metadata[key]
        metadata.get("nbgrader", {}).pop("checksum", None)  # a short answer can be found from it
    for number, cell in enumerate(notebook.cells, 1):
        try:
            _clear(cell)
        except ValueError as error:
            raise ValueError(f"Cell {number} of the worked notebook {error}.") from None
    for question, answer in pairwise(notebook.cells):
        if answer.cell_type == "markdown" and answer.source == PLACEHOLDER:
            question.metadata.editable = False  # the answer belongs in its own cell
    return notebook


def _clear(cell: NotebookNode) -> None:
    role, is_code = cell.metadata.get("nbgrader", {}), cell.cell_type == "code"
    stub = CODE_STUB if is_code else (PLACEHOLDER,)
    cell.source, has_solution = _without_regions(cell.source, stub)
    if role.get("solution") and not has_solution:
        cell.source = "\n".join(stub)
    if has_solution or role.get("solution"):
        cell.metadata.deletable = False
        for name in list(cell.get("attachments", ())):
            if f"attachment:{name}" not in cell.source:
                del cell.attachments[name]
    elif role.get("grade") or role.get("locked"):
        cell.metadata.update(deletable=False, editable=False)
    if is_code:
        cell.outputs, cell.execution_count = [], None


def _without_regions(source: str, stub: tuple[str, ...]) -> tuple[str, bool]:
    """The text with stubs for solutions and no hidden tests, and whether it had a solution."""
    lines, inside, has_solution = [], "", False
    for line in source.split("\n"):
        marker = MARKER.fullmatch(line)
        if marker is None:
            if re.search(r"(BEGIN|END) (SOLUTION|HIDDEN TESTS)", line):
                raise ValueError(f"needs the marker in `{line.strip()}` on a line of its own")
            if not inside:
                lines.append(line)
            continue
        indent, edge, kind = marker[1], marker[2].upper(), marker[3].upper()
        if inside != ("" if edge == "BEGIN" else kind):
            raise ValueError(f"has {edge} {kind} where it does not belong")
        inside = kind if edge == "BEGIN" else ""
        if inside == "SOLUTION":
            lines += [indent + text for text in stub]
            has_solution = True
    if inside:
        raise ValueError(f"has no END {inside}")
    return "\n".join(lines), has_solution
