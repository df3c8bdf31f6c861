"""Opens an output folder. One that an earlier release wrote is brought up to date, once.

Release 0.1.0 had no `kept/`. It took each Brightspace upload for a student, named after its folder
or file. It named Moodle's students without a group likewise, and left the member's id off a Canvas
group such as `team_1`. The next release kept those names in the sheets.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from uqcourse.grading.files import key_of
from uqcourse.grading.read.students import Owner, by_platform
from uqcourse.grading.read.tables import Row, from_text, legible, read_table
from uqcourse.grading.store import ANSWER_KEYS, Store
from uqcourse.grading.store.sheets import HEADINGS, MARKING, TO_BE_CHECKED, Sheet
from uqcourse.grading.work import Doubt, Outline, Remark, Result, Student, Work
from uqcourse.tasks import Assignment
from uqcourse.tasks.engine.catalogue import assignment_names, load_assignment
from uqcourse.tasks.engine.judging import Verdict


def open_store(out: Path, named: Sequence[Assignment] = ()) -> Store:
    """The folder's store. Hold its lock, since a migration writes."""
    store = Store(out)
    if (store.folder / ANSWER_KEYS).exists():
        return store
    if (out / "grades.csv").exists() and not (store.folder / MARKING).exists():
        works = sorted(_first_release(out, named), key=lambda w: (w.attempted, not w.absence))
        for work in ({work.key: work for work in works} | store.works).values():
            store.put(work)
    for work in [work for work in store.works.values() if work.absence and not work.version]:
        if work.absence == "unreadable":
            work = replace(work, refusals=tuple(note.text for note in work.notes), notes=())
        store.put(replace(work, version=work.absence))
    for path in [folder / name for folder in (out, store.folder) for name in HEADINGS]:
        if path.exists():
            _rename_students(Sheet(path), store)
    # No tasks file was recorded. Marks count as current if all were given under the same one.
    for name in store.assignments():
        conditions = {work.conditions for work in store.of(name) if not work.absence}
        store.answer_keys[name] = {"conditions": conditions.pop()} if len(conditions) == 1 else {}
    store.save_answer_keys()
    return store


def _first_release(out: Path, named: Sequence[Assignment]) -> Iterator[Work]:
    """The work in grades.csv, marking.csv and record/, with each student's last upload last."""
    outlines = {"": Outline()} | {each.name: Outline.of(each) for each in named}
    answers = {(r["key"], r["item"]): legible(r["answer"]) for r in Sheet(out / MARKING).rows}
    rows = read_table(out / "grades.csv", "student, assignment, status, file, notes").rows
    rows.sort(key=lambda row: _owner(row["student"]).attempt)
    for row in (row for row in rows if row["student"]):
        name, status, notes = row["assignment"], row["status"], legible(row["notes"])
        notes = notes.replace("Late.", "").strip()
        if name not in outlines and name not in assignment_names():
            cause = f"{out} holds marks for {name} from an earlier release"
            raise ValueError(f"{cause}. Give its tasks file once, with --assignment FILE.py.")
        outline = outlines.get(name) or outlines.setdefault(name, Outline.of(load_assignment(name)))
        label = from_text(row["student"])
        work = Work(_student(label, row["file"] or notes), outline, late=bool(row["late"]))
        remarks = (Remark(notes, for_student=status != "graded"),) if notes else ()
        if status in ("missing", "unreadable"):
            yield replace(work, absence=status, notes=remarks)
        else:
            key, is_doubted = key_of(label, name), status == "needs_review"
            yield replace(
                work,
                file=from_text(row["file"]),
                result=Result(_verdicts(out / "record" / f"{key}.json", outline, row)),
                answers={each.name: answers.get((key, each.name)) for each in outline.written},
                doubts=(Doubt(None, notes),) if is_doubted else (),
                notes=() if is_doubted else remarks,
            )


def _rename_students(sheet: Sheet, store: Store) -> None:
    """Gives rows today's names. Of one student's uploads, only the last with a mark is renamed."""
    by_student = defaultdict(list)
    for row in sheet.rows:
        label = _owner(row["student"]).student.label
        by_student[label, key_of(label, row["assignment"])].append(row)
    for (label, key), rows in by_student.items():
        file = store.works[key].file if key in store.works else ""
        names = sorted((row["student"] for row in rows), key=lambda n: _owner(n).attempt)[::-1]
        names = [label] * (label in names) + [name for name in names if name in file] + names
        last = next((name for name in names if name != label), label)
        marked = {row["student"] for row in rows if row["mark"]}
        counted = next((name for name in names if name in marked), last)
        for row in rows:
            if row["student"] != label and (row["student"] == counted or not row["mark"]):
                if row["mark"] and counted != last and not row["version"]:
                    row.put(version=TO_BE_CHECKED)
                row.put(student=label, key=key)
    sheet.save(backup=sheet.path.parent == store.out)


def _owner(label: str) -> Owner:
    """Some labels are the whole name that the platform gave to a folder or a file."""
    return by_platform(label, is_folder=True) or Owner(Student(label))


def _student(label: str, file_names: str) -> Student:
    """grades.csv says no more of a student than the label, and the names of their files."""
    student, match = _owner(label).student, re.fullmatch(r".+_(\d+)", label)
    is_folder = f"{label}/" in file_names
    if student.platform or is_folder or not match or f"_{match[1]}_" not in file_names:
        return student
    if "_assignsubmission_" in file_names:
        return Student(label, "moodle", match[1])
    owner = by_platform(file_names[max(file_names.find(label), 0) :])
    if owner and owner.student.label.startswith(label):
        return owner.student
    return Student(label, "canvas", match[1])


def _verdicts(cached: Path, outline: Outline, row: Row) -> dict[str, Verdict]:
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        stored = json.loads(cached.read_bytes())["verdicts"]
        return {task.name: Verdict(*stored[task.name]) for task in outline.tasks}
    passed = [task for task in outline.tasks if row[task.name] == str(task.points)]
    return {t.name: Verdict("passed" if t in passed else "failed", "") for t in outline.tasks}
