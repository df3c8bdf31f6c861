"""Step 4: write the output folder, in an order that an interruption cannot harm."""

import json
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from uqcourse.grading.files import back_up, listed, retire, save, save_with_backup
from uqcourse.grading.read.tables import CsvTable, as_text, number
from uqcourse.grading.store import Store
from uqcourse.grading.store.marks import Mark
from uqcourse.grading.store.sheets import Sheets
from uqcourse.grading.work import TOTAL
from uqcourse.grading.write.pages import write_pages

GRADES, MARKER, RESULTS = "grades.csv", "marking.ipynb", "results.json"
# To add a column, add a line here. Users' programs read the others by these names.
COLUMNS: dict[str, Callable[[Mark], object]] = {
    "student": lambda mark: mark.work.student.label,
    "assignment": lambda mark: mark.work.assignment.name,
    "status": lambda mark: mark.status,
    "score": lambda mark: number(mark.score),
    "max_score": lambda mark: mark.work.assignment.max_score or "",
    "total": lambda mark: number(mark.total),
    "max_total": lambda mark: getattr(mark.work.assignment.items.get(TOTAL), "points", ""),
    "unmarked": lambda mark: len(mark.unmarked),  # the tasks and written answers come before it
    "late": lambda mark: "yes" if mark.work.late else "",
    "file": lambda mark: mark.work.file,
    "notes": lambda mark: mark.for_marker,
}


class Graded(NamedTuple):
    """What a command did."""

    marks: list[Mark]  # all that the folder now holds
    messages: list[str]
    refusal: str = ""  # why an upload was not written, though the marks stand


def write_folder(store: Store, sheets: Sheets, latest: Collection[str], add_up: bool) -> Graded:
    """Writes the sheets, pages and grades. `latest` are the keys of what was just handed in."""
    out, marks = store.out, sheets.save()
    messages = sheets.warnings + write_pages(out, marks)
    if not (out / MARKER).exists():
        save(out / MARKER, (Path(__file__).parent / "templates" / MARKER).read_bytes())
        (out / MARKER).chmod(0o444)  # so that two markers' autosaves do not quarrel over it
    new = [mark for mark in marks if mark.work.key in latest]
    if len({mark.work.student for mark in new}) == 1:
        _write_results(out, new, add_up)
    else:
        retire(out, out / RESULTS)
    messages += _write_grades(out / GRADES, marks)
    for sheet in sheets.both.values():  # last, so that a run which fails warns again
        messages += sheet.remember()
    return Graded(marks, messages)


def _write_grades(path: Path, marks: Sequence[Mark]) -> list[str]:
    """Writes grades.csv, and returns a warning if that lowers a total."""
    outlines = sorted({mark.work.assignment for mark in marks}, key=lambda outline: outline.name)
    header, at = list(COLUMNS), list(COLUMNS).index("unmarked")
    header[at:at] = dict.fromkeys(item.name for o in outlines for item in o.tasks + o.written)
    rows = [
        [as_text(COLUMNS[h](mark)) if h in COLUMNS else number(mark.earned(h)) for h in header]
        for mark in marks
    ]
    table = CsvTable(header, rows, start="")  # programs would find a byte-order mark in a heading
    try:
        before = _totals(CsvTable.read(path, "student", "total"))
    except (FileNotFoundError, ValueError):
        before = {}
    falls = [
        f"{whose[0]} from {number(before[whose])} to {number(total)}"
        for whose, total in _totals(table).items()
        if total < before.get(whose, 0)
    ]
    copy = falls and back_up(path.parent, path)
    save_with_backup(path, table.encoded())
    return listed({f"Totals fell since {copy}": falls})


def _totals(table: CsvTable) -> dict[tuple[str, str], float]:
    cells = ([table.cell(row, h) for h in ("student", "assignment", "total")] for row in table.rows)
    return {(student, assignment): float(total or 0) for student, assignment, total in cells}


def _write_results(out: Path, marks: Sequence[Mark], add_up: bool) -> None:
    """`add_up` says that the instructor set all of these assignments together."""
    if len(marks) > 1 and not add_up:
        titles = "; ".join(mark.work.assignment.title for mark in marks)
        advice = "Hand in only the notebook for this assignment."
        save_results(out, f"Not marked: the upload holds several exercises ({titles}). {advice}")
        return
    tests = [
        {
            "name": task.title,
            "score": mark.earned(task.name),
            "max_score": task.points,
            "output": mark.work.result.verdicts[task.name].message,
            "output_format": "text",
            "visibility": "after_published",  # a message gives the expected value
        }
        for mark in marks
        for task in (() if mark.work.absence else mark.work.assignment.tasks)
    ]
    output = "\n".join(map(_for_gradescope, marks))
    save_results(out, output, sum(mark.score or 0 for mark in marks), tests)


def _for_gradescope(mark: Mark) -> str:
    said = {"graded": "Your notebook was marked.", "missing": "It was not handed in."}
    said["unreadable"] = "Your upload could not be marked. Hand in the saved .ipynb file."
    doubted = ", ".join(dict.fromkeys(item for item, _ in mark.doubts if item)) or "your notebook"
    said["needs_review"] = (
        f"The automatic check may have misjudged {doubted}. Keep each answer in its function, and "
        "`return` it in the form that is asked for. Restart the kernel, run all cells, and hand in "
        "only that notebook. If this message stays, ask your instructor to look at it."
    )
    return " ".join([said[mark.status], *(r.text for r in mark.remarks if r.for_student)])


def save_results(out: Path, output: str, score: float = 0, tests: Sequence[object] = ()) -> None:
    """Writes results.json, as Gradescope reads it. The student sees `output` at once."""
    results = {"score": score, "output": output, "output_format": "text", "tests": tests}
    save(out / RESULTS, json.dumps(results, indent=2))
