"""Step 4: write the output folder, in an order that an interruption cannot harm."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from uqcourse.grading.files import back_up, listed, retire, save
from uqcourse.grading.read.gradebook import Gradebook
from uqcourse.grading.read.tables import Table, as_text, number, read_table
from uqcourse.grading.store import Store
from uqcourse.grading.store.sheets import OVERRIDES, Sheet, Sheets
from uqcourse.grading.work import TOTAL, Mark, Work
from uqcourse.grading.write.pages import write_pages
from uqcourse.grading.write.uploads import Uploads, write_uploads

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


def write_folder(
    store: Store, set_work: Sequence[str], gradebook: Gradebook | None, uploads: Uploads
) -> Graded:
    """Writes the sheets, pages and grades, and the uploads for the one assignment in `set_work`."""
    for name in set_work:
        _list_missing(store, name, gradebook if len(set_work) == 1 else None)
    out, sheets = store.out, Sheets(store)
    marks = sheets.save()
    messages = sheets.warnings + write_pages(out, marks) + _write_grades(out / GRADES, marks)
    if not (out / MARKER).exists():
        save(out / MARKER, (Path(__file__).parent / "templates" / MARKER).read_bytes())
        (out / MARKER).chmod(0o444)  # so that two markers' autosaves do not quarrel over it
    for sheet in sheets.both.values():  # after those, so that a run which fails warns again
        messages += sheet.remember()
    try:
        if gradebook or uploads.feedback:
            if len(set_work) != 1:
                raise ValueError("An upload takes one assignment. Name it with --assignment.")
            chosen = [mark for mark in marks if mark.work.assignment.name in set_work]
            messages += write_uploads(out, chosen, gradebook, uploads)
    except ValueError as error:
        return Graded(marks, messages, refusal=str(error))
    return Graded(marks, messages)


def _list_missing(store: Store, name: str, gradebook: Gradebook | None) -> None:
    """Renews the rows of those in the gradebook who handed nothing in. One with a mark stays."""
    works = store.of(name)
    absent = {work.key: work for work in works if work.absence == "missing" and not work.source}
    staying = {row["key"] for row in Sheet(store.out / OVERRIDES).rows if row["mark"]}
    if gradebook and works:
        present = [work for work in works if work.key not in absent]
        claimed = {row for work in present for row in gradebook.rows_of(work.student)[0]}
        outline = max(works, key=store.is_current).assignment
        for row in gradebook.rows:
            work = Work(gradebook.student_in(row), outline, "missing", version="missing")
            staying |= set() if row in claimed else {work.key}
            if work.key in staying and work.key not in store.works:
                store.put(work)
    store.withdraw(absent[key] for key in absent.keys() - staying)


def _write_grades(path: Path, marks: Sequence[Mark]) -> list[str]:
    """Writes grades.csv, and returns a warning if that lowers a total."""
    outlines = sorted({mark.work.assignment for mark in marks}, key=lambda outline: outline.name)
    header, at = list(COLUMNS), list(COLUMNS).index("unmarked")
    header[at:at] = dict.fromkeys(item.name for o in outlines for item in o.tasks + o.written)
    table, falls = Table(path, header, above=[]), []  # programs would find a byte-order mark
    for mark in marks:
        cells = (COLUMNS[h](mark) if h in COLUMNS else number(mark.earned(h)) for h in header)
        table.add_row([as_text(cell) for cell in cells])
    with suppress(FileNotFoundError, ValueError):
        totals = {(row["student"], row["assignment"]): row["total"] or "0" for row in table.rows}
        for old in read_table(path, "student, total").rows:
            total = totals.get((old["student"], old["assignment"]), "inf")
            if float(total) < float(old["total"] or 0):
                falls.append(f"{old['student']} from {old['total']} to {total}")
    copy = falls and back_up(path.parent, path)
    save(path, table.encoded(), backup=True)
    return listed({f"Totals fell since {copy}": falls})


def write_results(out: Path, marks: Sequence[Mark], add_up: bool) -> None:
    """Writes results.json if the marks are one student's. `add_up` allows several assignments."""
    if len({mark.work.student for mark in marks}) != 1:
        return retire(out, out / RESULTS)
    if len(marks) > 1 and not add_up:
        titles = "; ".join(mark.work.assignment.title for mark in marks)
        advice = "Hand in only the notebook for this assignment."
        return save_results(out, f"Your upload holds several exercises ({titles}). {advice}")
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
