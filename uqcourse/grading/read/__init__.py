"""Step 1: from a download to the notebook that counts, for each student and assignment."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from uqcourse.bars import progress
from uqcourse.grading.files import digest
from uqcourse.grading.read.downloads import DOCUMENT_SUFFIXES, files_in
from uqcourse.grading.read.handouts import Handout, additions, handout_of, own_cells
from uqcourse.grading.read.misplaced_answers import (
    answer_cells,
    defined_in,
    misplaced_answers,
    written_answer,
)
from uqcourse.grading.read.notebooks import MAX_CODE_CHARACTERS, Notebook
from uqcourse.grading.read.students import Upload, by_student, uploads_in
from uqcourse.grading.work import Code, Doubt, MisplacedAnswer, Outline, Remark, Student, Work
from uqcourse.tasks import Assignment

MAX_NOTEBOOKS_PER_STUDENT = 100
MAX_NAMED_FILES = 5  # in one message
SAMPLED_STUDENTS = 30  # to learn what was handed out
USUAL = ("README", "LICENSE", "requirements", "index")  # documents that hold no answers

Submission = tuple[Work, Code]  # not yet run. Work that is unreadable has no assignment


@contextmanager
def read_download(
    source: Path, assignments: Sequence[Assignment], one_student: bool = False
) -> Iterator[tuple[Iterator[Submission], list[str]]]:
    """The submissions, which are read one by one, and warnings about files that are nobody's."""
    with files_in(source) as files:
        students, refused = by_student(files, flatten_one_folder=source.is_file())
        if one_student:
            students = {Student("submission"): [u for file in files for u in uploads_in(file)]}
        elif not students:
            raise ValueError(f"{source} holds no notebooks.")
        handouts = _handouts(students.values(), assignments)
        submissions = (
            submission
            for student, uploads in progress(students.items(), "Grading")
            for submission in _submissions(student, uploads, assignments, handouts)
        )
        yield submissions, [f"Refused {file.name}: {file.refusal}." for file in refused]


class Copy(NamedTuple):
    """One of a student's notebooks."""

    upload: Upload
    notebook: Notebook
    assignment: Assignment | None


def _handouts(
    uploads: Iterable[Sequence[Upload]], assignments: Sequence[Assignment]
) -> dict[str, Handout]:
    """By assignment, with what the notebooks of the first few students have in common."""
    samples, answers = defaultdict(list), set()
    for of_one_student in islice(uploads, SAMPLED_STUDENTS):
        texts = {}
        for _, notebook, assignment in _read(of_one_student, assignments)[0]:
            if assignment:
                texts[assignment.name] = {cell.source for cell in notebook.cells}
                for written in assignment.written:
                    answers |= {cell.source for cell in answer_cells(written, notebook.cells)}
        for name, cells in texts.items():
            samples[name].append(cells)
    return {
        each.name: handout_of(each, [cells - answers for cells in samples[each.name]])
        for each in assignments
    }


def _read(
    uploads: Sequence[Upload], assignments: Sequence[Assignment]
) -> tuple[list[Copy], list[str]]:
    """A student's notebooks, and why any was refused."""
    notebooks = [upload for upload in uploads if upload.is_notebook]
    if len(notebooks) > MAX_NOTEBOOKS_PER_STUDENT:
        return [], [f"Over {MAX_NOTEBOOKS_PER_STUDENT} notebooks."]
    copies, refusals = [], []
    for upload in notebooks:
        try:
            notebook = upload.file.notebook()
            copies.append(Copy(upload, notebook, notebook.assignment(assignments)))
        except ValueError as error:
            refusals.append(f"Refused {upload.file.name}: {error}.")
    return copies, refusals


def _submissions(
    student: Student,
    uploads: Sequence[Upload],
    assignments: Sequence[Assignment],
    handouts: Mapping[str, Handout],
) -> Iterator[Submission]:
    copies, refusals = _read(uploads, assignments)
    unknown = [copy.upload for copy in copies if copy.assignment is None]
    strays = [f"{each.file.name} is not one of the assignments being graded." for each in unknown]
    if len(unknown) == len(copies):
        names = ", ".join(upload.file.parts[-1] for upload in uploads[:MAX_NAMED_FILES])
        reasons = refusals + strays or [f"No notebook among the files: {names or 'none'}."]
        attempt, saved = max(map(_order, uploads), default=(0, ""))
        work = Work(student, Outline(), "unreadable", attempt=attempt, saved=saved)
        late = any(upload.late for upload in uploads)
        yield replace(work, late=late, refusals=tuple(reasons), version=work.absence), Code([])
    for assignment in assignments:
        found = [copy for copy in copies if copy.assignment is assignment]
        if not found:
            continue
        chosen, others, remark = _choose(found, assignment)
        (upload, notebook, _), handout = chosen, handouts[assignment.name]
        answers = _written_answers([chosen, *others], assignment, handout)
        doubts = [remark] if isinstance(remark, Doubt) else []
        doubts += _answers_in_documents(answers, upload, [*unknown, *_documents(uploads)])
        notes = [Remark(text, for_student=True) for text in strays[:MAX_NAMED_FILES]]
        notes += [remark] if isinstance(remark, Remark) else []
        added = additions(notebook, assignment, handout)
        work = Work(
            student,
            Outline.of(assignment),
            file=upload.file.name,
            late=upload.late,
            attempt=upload.attempt,
            saved=upload.file.saved,
            answers=answers,
            cells=own_cells(notebook, assignment, added),
            refusals=tuple(refusals),
            doubts=tuple(doubts),
            notes=tuple(notes),
            version=digest(digest([c for c in notebook.code if c.strip()]), *answers.values()),
        )
        misplaced = list(misplaced_answers(notebook, assignment, added, handout))
        yield work, Code(notebook.code, (*misplaced, *_in_other_files(notebook, others, uploads)))


def _order(upload: Upload) -> tuple[int, str]:
    return upload.attempt, upload.file.saved


def _choose(
    found: Sequence[Copy], assignment: Assignment
) -> tuple[Copy, list[Copy], Doubt | Remark | None]:
    """The copy that counts, the others with the latest first, and what to say about them.

    The latest counts, but a blank one never displaces one with answers.
    """
    found = sorted(found, key=lambda copy: _order(copy.upload))[::-1]
    worked = [copy for copy in found if not copy.notebook.looks_blank(assignment)] or found
    chosen = worked[0]
    others = [copy for copy in found if copy is not chosen]
    if not others:
        return chosen, [], None
    rest = ", ".join(copy.upload.file.name for copy in others)
    text = f"Handed in {len(found)} times: {chosen.upload.file.name} counts, not {rest}."
    # A file's date is weak evidence, and so is a name within one Blackboard attempt.
    rivals = [copy for copy in worked if copy.upload.attempt == chosen.upload.attempt]
    if any(rival.notebook.code != chosen.notebook.code for rival in rivals):
        return chosen, others, Doubt(None, text)
    return chosen, others, Remark(text, for_student=True)


def _written_answers(
    copies: Sequence[Copy], assignment: Assignment, handout: Handout
) -> dict[str, str | None]:
    """From the first copy, or from the next that has the answer if that one leaves it out."""
    answers: dict[str, str | None] = {}
    for upload, notebook, _ in copies:
        added = additions(notebook, assignment, handout)
        for written in assignment.written:
            text = written_answer(written, notebook, added, handout, assignment.written)
            if written.name not in answers:
                answers[written.name] = text
            elif text and not answers[written.name]:
                answers[written.name] = f"[{upload.own_name}] {text}"
    return answers


def _documents(uploads: Sequence[Upload]) -> list[Upload]:
    documents = [each for each in uploads if each.own_name.suffix.lower() in DOCUMENT_SUFFIXES]
    return [each for each in documents if not each.is_notebook and each.own_name.stem not in USUAL]


def _answers_in_documents(
    answers: Mapping[str, str | None], chosen: Upload, documents: Sequence[Upload]
) -> list[Doubt]:
    exports = [chosen.own_name.with_suffix(suffix) for suffix in (".pdf", ".html")]
    names = [each.file.name for each in documents if each.own_name not in exports]
    text = f"It is empty, but may be in {', '.join(names[:MAX_NAMED_FILES])}."
    return [Doubt(item, text) for item, answer in answers.items() if names and not answer]


def _in_other_files(
    notebook: Notebook, others: Sequence[Copy], uploads: Sequence[Upload]
) -> Iterator[MisplacedAnswer]:
    for other in others:
        code = "\n".join(other.notebook.code)
        yield from defined_in(other.upload.file.name, code, notebook, only_if_unanswered=True)
    for upload in uploads:
        if upload.file.suffix in (".py", ".txt", ".md") and not upload.is_notebook:
            text = upload.file.head(MAX_CODE_CHARACTERS).decode("utf-8", "replace")
            yield from defined_in(upload.file.name, text.replace("\r", ""), notebook)
