"""What `grade` and `merge` share: the options for uploads, and what to say at the end."""

import argparse
import textwrap
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from uqcourse.cli._terminal import say

if TYPE_CHECKING:
    from uqcourse.grading.write import Graded
    from uqcourse.grading.write.uploads import Uploads

MAX_STUDENTS, MAX_REMARK_CHARACTERS = 20, 300
MORE = " ... (the rest is in class.html)"


def add_upload_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the options that write the gradebook and the feedback zip."""
    add = parser.add_argument
    add("--gradebook", type=Path, metavar="FILE", help="a Canvas or Moodle export to fill in")
    add("--column", help="the gradebook's column to fill, if its title is not the assignment's")
    add("--scale", action="store_true", help="convert totals to that column's maximum")
    add("--out-of", type=float, metavar="N", help="convert totals to this maximum instead")
    add("--groups", type=Path, metavar="FILE", help="who is in which group, as Canvas exports it")
    add("--feedback", action="store_true", help="write feedback.zip, for Canvas or Moodle")
    add("--include-unfinished", action="store_true", help="upload unfinished marks, too")


def uploads_of(arguments: argparse.Namespace) -> "Uploads":
    """The uploads that the command was asked for."""
    from uqcourse.grading.write.uploads import Uploads

    return Uploads(*(getattr(arguments, name) for name in Uploads._fields))


def conclude(graded: "Graded", out: Path) -> int:
    """Prints the summary, and raises ValueError if an upload was refused."""
    for line in summary(graded, out):
        say(line)
    if graded.refusal:
        raise ValueError(graded.refusal)
    return 0


def summary(graded: "Graded", out: Path) -> Iterator[str]:
    """The lines that say how the class stands, and what is left to do."""
    marks = graded.marks
    counts = Counter(mark.status for mark in marks)
    yield ", ".join(f"{count} {status}" for status, count in sorted(counts.items())) + "."
    for status in ("needs_review", "unreadable"):
        for mark in [mark for mark in marks if mark.status == status][:MAX_STUDENTS]:
            remarks = textwrap.shorten(mark.for_marker, MAX_REMARK_CHARACTERS, placeholder=MORE)
            yield f"  {status}: {mark.work.student.label}. {remarks}"
        if counts[status] > MAX_STUDENTS:
            yield f"  {status}: {counts[status] - MAX_STUDENTS} more, in grades.csv."
    late = [mark.work.student.label for mark in marks if mark.work.late]
    missing = [mark.work.student.label for mark in marks if mark.status == "missing"]
    for what, labels in [("Late", late), ("Missing", missing)]:
        if labels:
            yield f"{what}: {'; '.join(dict.fromkeys(labels))}"
    waiting = sum(len(mark.unmarked) for mark in marks)
    if waiting:
        yield f"Written answers to mark: {waiting}."
    if waiting or counts["needs_review"]:
        yield f"To mark, open {out / 'marking.ipynb'} in JupyterLab, or type in the two sheets."
    yield f"Marks: {out / 'grades.csv'}. Overview and feedback: {out / 'class.html'}"
    if any(not mark.work.assignment.name for mark in marks):
        yield "If the assignment is your own, add --assignment FILE.py."
    yield from graded.messages
