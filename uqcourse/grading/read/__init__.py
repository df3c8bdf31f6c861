"""Step 1: from a download to the notebook that counts, for each student and assignment."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from uqcourse.bars import progress
from uqcourse.grading.files import digest
from uqcourse.grading.read import misplaced_answers as finding
from uqcourse.grading.read.downloads import DOCUMENT_SUFFIXES, File, files_in
from uqcourse.grading.read.handouts import Handout, additions, handout_of, own_cells
from uqcourse.grading.read.notebooks import MAX_CODE_CHARACTERS, Notebook
from uqcourse.grading.read.students import by_student, own_name
from uqcourse.grading.work import Code, Doubt, Outline, Remark, Student, Work
from uqcourse.tasks import Assignment

MAX_NOTEBOOKS_PER_STUDENT = 100
MAX_NAMED_FILES = 5  # in one message
SAMPLED_STUDENTS = 30  # to learn what was handed out
USUAL = ("README", "LICENSE", "requirements", "index")  # documents that hold no answers

Submission = tuple[Work, Code]  # not yet run. Work that is unreadable has no assignment
Copies = dict[File, Notebook]  # one student's notebooks for one assignment, the latest first


def read_download(
    source: Path, assignments: Sequence[Assignment], one_student: bool = False
) -> tuple[Iterator[Submission], list[str]]:
    """The submissions, which are read one by one, and warnings about files that are nobody's."""
    found = files_in(source)
    students, refused = by_student(found, flatten_one_folder=source.is_file())
    if one_student:
        students = {Student("submission"): [each for file in found for each in file.unpacked()]}
    elif not students:
        raise ValueError(f"{source} holds no notebooks.")
    samples = defaultdict(list)
    for files in islice(students.values(), SAMPLED_STUDENTS):
        for name, copies in _notebooks(files, assignments)[0].items():
            samples[name].append(next(iter(copies.values())))
    handouts = {each.name: _handout(each, samples[each.name]) for each in assignments}
    submissions = (
        submission
        for student, files in progress(students.items(), "Grading")
        for submission in _submissions(student, files, assignments, handouts)
    )
    return submissions, [f"Refused {file.name}: {file.refusal}." for file in refused]


def _handout(assignment: Assignment, sample: Sequence[Notebook]) -> Handout:
    """What was handed out. A written answer is no part of it, however many students share it."""
    places = [(written, notebook.cells) for written in assignment.written for notebook in sample]
    answers = {cell.source for place in places for cell in finding.answer_cells(*place)}
    return handout_of(assignment, [{cell.source for cell in n.cells} - answers for n in sample])


def _notebooks(
    files: Sequence[File], assignments: Sequence[Assignment]
) -> tuple[dict[str, Copies], list[str]]:
    """A student's notebooks by their assignment's name or else "", and why any was refused."""
    notebooks = [file for file in files if file.is_notebook]
    if len(notebooks) > MAX_NOTEBOOKS_PER_STUDENT:
        return {}, [f"Over {MAX_NOTEBOOKS_PER_STUDENT} notebooks."]
    found, refusals = defaultdict[str, Copies](dict), []
    for file in sorted(notebooks, key=lambda file: (file.attempt, file.saved))[::-1]:
        try:
            notebook = file.notebook()
            found[getattr(notebook.assignment(assignments), "name", "")][file] = notebook
        except ValueError as error:
            refusals.append(f"Refused {file.name}: {error}.")
    return found, refusals


def _submissions(
    student: Student,
    files: Sequence[File],
    assignments: Sequence[Assignment],
    handouts: Mapping[str, Handout],
) -> Iterator[Submission]:
    found, refusals = _notebooks(files, assignments)
    unknown = list(found.pop("", ()))
    strays = [f"{file.name} is not one of the assignments being graded." for file in unknown]
    if not found:
        names = ", ".join(file.parts[-1] for file in files[:MAX_NAMED_FILES]) or "none"
        reasons = tuple(refusals + strays or [f"No notebook among the files: {names}."])
        attempt, saved = max(((file.attempt, file.saved) for file in files), default=(0, ""))
        work = Work(student, Outline(), "unreadable", attempt=attempt, saved=saved)
        late = any(file.late for file in files)
        yield replace(work, late=late, refusals=reasons, version=work.absence), Code([])
    notes = tuple(Remark(text, for_student=True) for text in strays[:MAX_NAMED_FILES])
    others = [*unknown, *(file for file in files if not file.is_notebook)]
    for each in (each for each in assignments if each.name in found):
        work, code = _submission(student, each, handouts[each.name], found[each.name], others)
        yield replace(work, refusals=tuple(refusals), notes=notes + work.notes), code


def _submission(
    student: Student, assignment: Assignment, handout: Handout, copies: Copies, others: list[File]
) -> Submission:
    """The latest copy counts, unless it is blank. The other copies and files may hold answers."""
    worked = [file for file in copies if not copies[file].looks_blank(assignment)] or list(copies)
    file, notebook = worked[0], copies.pop(worked[0])
    added = additions(notebook, assignment, handout)
    answers = finding.written_answers(notebook, assignment, added, handout)
    if_wrong, if_blank = finding.misplaced_answers(notebook, assignment, added, handout)
    for other, copy in copies.items():
        if_blank |= finding.defined_in(other.name, "\n".join(copy.code), notebook)
        theirs = additions(copy, assignment, handout)
        for item, answer in finding.written_answers(copy, assignment, theirs, handout).items():
            if answer and not answers[item]:
                answers[item] = f"[{own_name(other)}] {answer}"
    for other in others:
        if other.suffix in (".py", ".txt", ".md") and not other.is_notebook:
            text = other.head(MAX_CODE_CHARACTERS).decode("utf-8", "replace")
            if_wrong |= finding.defined_in(other.name, text.replace("\r", ""), notebook)

    rest = ", ".join(other.name for other in copies)
    repeats = f"Handed in {len(copies) + 1} times: {file.name} counts, not {rest}."
    # A file's date is weak evidence, and so is a name within one Blackboard attempt.
    rivals = [copies[other] for other in worked[1:] if other.attempt == file.attempt]
    is_unsure = any(rival.code != notebook.code for rival in rivals)
    doubts = [Doubt(None, repeats)] if is_unsure else []
    if documents := [other.name for other in others if _may_hold_prose(other, file)]:
        text = f"It is empty, but may be in {', '.join(documents[:MAX_NAMED_FILES])}."
        doubts += [Doubt(item, text) for item, answer in answers.items() if not answer]
    work = Work(
        student,
        Outline.of(assignment),
        file=file.name,
        late=file.late,
        attempt=file.attempt,
        saved=file.saved,
        answers=answers,
        cells=own_cells(notebook, assignment, added),
        doubts=tuple(doubts),
        notes=(Remark(repeats, for_student=True),) if copies and not is_unsure else (),
        version=digest(digest([c for c in notebook.code if c.strip()]), *answers.values()),
    )
    return work, Code(notebook.code, if_wrong, if_blank)


def _may_hold_prose(file: File, notebook: File) -> bool:
    """Whether it is a notebook or a document, and more than an export of the one that counts."""
    name = own_name(file)
    is_export = name.stem == own_name(notebook).stem and name.suffix in (".pdf", ".html")
    is_document = name.suffix.lower() in DOCUMENT_SUFFIXES and name.stem not in USUAL
    return (file.is_notebook or is_document) and not is_export
