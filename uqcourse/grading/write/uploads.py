"""What goes back to the platform: its gradebook filled in, and a zip of feedback.

Both hold only finished marks. Every other cell of the gradebook stays as it was exported.
"""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from uqcourse.grading.files import listed, retire, save, zipped
from uqcourse.grading.read.gradebook import Gradebook
from uqcourse.grading.read.students import by_platform
from uqcourse.grading.read.tables import Row, legible, number
from uqcourse.grading.work import TOTAL, Mark, Outline
from uqcourse.grading.write.pages import FEEDBACK, GRADEBOOK, feedback_page

DECIMAL_MARK = re.compile(r"[.,](?=\d\d?$)")  # both platforms write a maximum with two decimals
SHARED_ROW = "its row has two marks, so clear an override or withdraw one work"


class Uploads(NamedTuple):
    """Which uploads to write, and how to fill in the gradebook."""

    gradebook: Path | None = None
    column: str | None = None
    groups: Path | None = None
    scale: bool = False  # to the maximum that the export gives
    out_of: float | None = None  # scale to this maximum instead
    feedback: bool = False
    include_unfinished: bool = False

    def read_gradebook(self, out: Path) -> Gradebook | None:
        """The platform's export, if one was given."""
        if not self.gradebook and (self.column or self.groups or self.scale or self.out_of):
            raise ValueError("--column, --groups, --scale and --out-of need --gradebook.")
        if self.out_of is not None and not 0 < self.out_of < float("inf"):
            raise ValueError(f"--out-of must be above 0; got {self.out_of}.")
        if self.gradebook and self.gradebook.resolve() == (out / GRADEBOOK).resolve():
            raise ValueError(f"{self.gradebook} is where the filled copy goes. Move your export.")
        return Gradebook(self.gradebook, self.column, self.groups) if self.gradebook else None


def write_uploads(
    out: Path, marks: Sequence[Mark], gradebook: Gradebook | None, uploads: Uploads
) -> list[str]:
    """Writes the uploads for one assignment's marks. Returns what was left out, and why."""
    reasons = {mark.work.key: mark.unfinished for mark in marks}
    marks_in: dict[Row, list[Mark]] = defaultdict(list)
    findings, messages = defaultdict(list), []
    for mark in marks:
        rows, is_sure = gradebook.rows_of(mark.work.student) if gradebook else (set(), True)
        for row in rows if is_sure else ():
            marks_in[row].append(mark)
        if not is_sure:
            findings["No single row of the gradebook matches"].append(mark.work.student.label)
    shared = {mark.work.key for some in marks_in.values() if len(some) > 1 for mark in some}
    reasons |= dict.fromkeys(shared, SHARED_ROW)
    held = {key for key in reasons if reasons[key] and not uploads.include_unfinished} | shared
    for mark in marks:
        key, is_given = mark.work.key, mark.work.absence != "missing" or mark.total is not None
        if reasons[key] and is_given:
            what = "Left out" if key in held or mark.total is None else "Included but unfinished"
            findings[f"{what}, since {reasons[key]}"].append(mark.work.student.label)
    if gradebook:
        filled = {row: some[0] for row, some in marks_in.items() if some[0].work.key not in held}
        outline = max(marks, key=lambda mark: mark.is_current).work.assignment
        retire(out, out / GRADEBOOK)  # so that a refusal leaves no earlier file to upload
        messages += _fill(out / GRADEBOOK, gradebook, outline, filled, uploads)
    if uploads.feedback:
        messages += _write_feedback(out, marks, held)
    # All the names, since no file lists them.
    return [f"{what}: {'; '.join(names)}." for what, names in findings.items()] + messages


def _fill(
    path: Path, gradebook: Gradebook, outline: Outline, marks: Mapping[Row, Mark], how: Uploads
) -> list[str]:
    column, ours = gradebook.column_for(outline.title, outline.name), outline.items[TOTAL].points
    # Spreadsheets separate by semicolons where the comma is the decimal mark.
    usual_decimal = "," if gradebook.table.separator == ";" else "."
    replaced, left, n_filled = [], [], 0
    for row in gradebook.rows:
        maximum, before = gradebook.maximum(row, column), row.cells[column].strip()
        decimal = (DECIMAL_MARK.findall(maximum) or [usual_decimal])[0]
        theirs, had = how.out_of or _amount(maximum, decimal), _amount(before, decimal)
        if not theirs or (theirs != ours and not (how.scale or how.out_of)):
            found = f"is out of {number(theirs)}. Add --scale to convert the marks, or"
            raise ValueError(
                f"No gradebook was written: the assignment is out of {ours}, and the column "
                f"{found if theirs else 'has no maximum in the export. Add'} --out-of N to give "
                f"them out of N. With --out-of {ours}, the points go in as they are."
            )
        mark, has_text = marks.get(row), had is None and before not in ("", "-")  # such as EX
        label = (mark.work.student if mark else gradebook.student_in(row)).label
        if mark is None or mark.total is None or has_text:
            left += [f"{label} has {legible(before)}"] if before not in ("", "-") else []
            continue
        total, n_filled = round(mark.total * theirs / ours, 2), n_filled + 1
        row.cells[column] = number(total).replace(".", decimal)
        replaced += [f"{label} had {legible(before)}"] if had not in (None, total) else []
    save(path, gradebook.table.encoded())
    found_in_export = {"Replaced in the export": replaced, "Left as in the export": left}
    done = f"To upload: {path}, with marks for {n_filled} of {len(gradebook.rows)} students."
    return [*listed(found_in_export), done]


def _amount(text: str, decimal: str) -> float | None:
    """Any separator but the decimal mark groups thousands, as in 1,000.00 and 1 000,00."""
    whole, _, fraction = text.partition((DECIMAL_MARK.findall(text) or [decimal])[0])
    digits = re.sub(r"[.,'\s](?=\d{3})", "", whole)
    is_number = digits.removeprefix("-").isdecimal() and (fraction or "0").isdecimal()
    return float(f"{digits}.{fraction}") if is_number else None


def _write_feedback(out: Path, marks: Sequence[Mark], held: set[str]) -> list[str]:
    """Names each file so that Canvas or Moodle attaches it to its submission."""
    if not any(mark.work.student.platform in ("canvas", "moodle") for mark in marks):
        pages = f"The students' pages are in {out / 'feedback'}."
        raise ValueError(f"Only a Canvas or Moodle download can take {FEEDBACK}. {pages}")
    marks = [m for m in marks if m.work.key not in held and m.work.absence != "missing"]
    files = {mark.work.student.label: _file_for(mark) for mark in marks}
    save(out / FEEDBACK, zipped(contents := dict(filter(None, files.values()))))
    unreached = [label for label in files if not files[label]]
    done = f"To upload: {out / FEEDBACK}, with feedback for {len(contents)} students."
    return [*listed({f"Not in {FEEDBACK}, so send their page yourself": unreached}), done]


def _file_for(mark: Mark) -> tuple[str, bytes] | None:
    student, page = mark.work.student, feedback_page([mark]).encode("utf-8", "replace")
    if student.platform == "moodle":  # it splits a name at its underscores
        name = student.name.replace("_", " ").lstrip(".~")
        return f"{name}_{student.id}_assignsubmission_file_feedback.html", page
    # Canvas shows the file under the name of the student's own, so it must be of that type.
    for name in mark.work.file.split("/") if student.platform == "canvas" else ():
        if (owner := by_platform(name)) and owner.student == student:
            is_zip = name.lower().endswith(".zip")
            return name, zipped({"feedback.html": page}) if is_zip else _notebook(mark)
    return None


def _notebook(mark: Mark) -> bytes:
    from nbformat.v4 import new_code_cell, new_notebook, new_output  # slow, and only for Canvas

    data = {"text/html": feedback_page([mark], in_notebook=True)}
    cell = new_code_cell("# Your feedback is below. There is nothing to run.", id="feedback")
    cell.update(outputs=[new_output("display_data", data)], metadata={"editable": False})
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    return json.dumps(new_notebook(cells=[cell], metadata=kernel)).encode("ascii")
