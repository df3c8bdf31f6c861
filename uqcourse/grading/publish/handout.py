"""Checks a worked notebook against its tasks file, and writes the folder that students get."""

import inspect
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from uqcourse.grading.files import save
from uqcourse.grading.publish.blank import blank_of
from uqcourse.grading.publish.examples import as_module, described, public_tasks
from uqcourse.grading.read.handouts import PLACEHOLDER, asks, is_heading
from uqcourse.grading.read.notebooks import Notebook, answers_in, read_notebook
from uqcourse.grading.run import confinement
from uqcourse.grading.run.pool import Settings, mark_all
from uqcourse.grading.work import Code
from uqcourse.tasks import Assignment

TRIAL_SEEDS = (0, 1)
OPENING = re.compile(r"(?m)^exercise *= *[\w.]*Exercise\(.*\).*$")


def write_handout(assignment: Assignment, worked_path: Path, out: Path) -> list[str]:
    """Write the handout if every check passes. Returns what the instructor should know."""
    data = assignment.data_files
    module = re.sub(r"\W|^(?=\d)", "_", f"{assignment.name}_checks")
    _check_data(assignment)
    worked = _read(worked_path)
    blank = blank_of(worked)
    warnings = list(_warnings(_as_handed_in(blank).code, assignment))
    _name_answer_cells(blank, assignment)
    _add_checks(blank, assignment, module)
    _try_out(assignment, _as_handed_in(worked), _as_handed_in(blank))
    tasks = public_tasks(assignment)
    remarks = [*described(assignment, tasks), *warnings]
    files = {name: path.read_bytes() for name, path in data.items()} | {
        f"{assignment.name}.ipynb": f"{nbformat.writes(blank)}\n".encode(),
        f"{module}.py": as_module(tasks).encode(),
    }
    _check_folder(out, list(files), worked_path, assignment)
    for name, content in files.items():
        save(out / name, content)
    return [
        f"The worked notebook earns all {assignment.max_score} autograded points, the blank none.",
        *remarks,
        f"Hand out {out}: {', '.join(sorted({name.split('/')[0] for name in files}))}",
    ]


def _read(path: Path) -> NotebookNode:
    try:
        content = path.read_bytes()
        read_notebook(io.BytesIO(content), len(content))  # for its limits and its messages
        notebook = nbformat.reads(content.decode("utf-8-sig"), as_version=4)
        return nbformat.v4.upgrade(notebook)  # so that cells have ids
    except (ValueError, AssertionError, AttributeError, nbformat.ValidationError) as error:
        raise ValueError(f"{path} cannot be read: {error}.") from None


def _as_handed_in(notebook: NotebookNode) -> Notebook:
    content = nbformat.v4.writes(notebook).encode()
    return read_notebook(io.BytesIO(content), len(content))


def _name_answer_cells(blank: NotebookNode, assignment: Assignment) -> None:
    """Gives each written answer's cell its id, by which the grader finds it."""
    cells = _as_handed_in(blank).cells
    for written in assignment.written:
        is_below_title = False
        for cell, stored in zip(cells, blank.cells, strict=True):
            is_below_title = asks(cell, written.title) if is_heading(cell) else is_below_title
            if cell.source.strip() == PLACEHOLDER and (
                is_below_title or written.name in cell.names
            ):
                if written.name not in cell.names:
                    stored.id = written.name
                break
        else:
            raise ValueError(
                f'The worked notebook needs a heading with "{written.title}", and below it a '
                "Markdown cell that holds only the answer, between BEGIN SOLUTION and END SOLUTION."
            )


def _add_checks(blank: NotebookNode, assignment: Assignment, module: str) -> None:
    """The public checks take the place of any `Exercise`, and each task gets a cell for its own."""
    code = "\n".join(cell.source for cell in blank.cells if cell.cell_type == "code")
    opening = f"from {module} import exercise"
    unchecked = [
        task.name
        for task in assignment.tasks
        if not re.search(rf"exercise\.check\(\W?{task.name}\b", code)
    ]
    cells, is_opened = [], bool(OPENING.search(code))
    for cell in blank.cells:
        if cell.cell_type != "code":
            cells.append(cell)
            continue
        if not is_opened:
            cells.append(nbformat.v4.new_code_cell(opening, id="public-checks"))
            is_opened = True
        cell.source = OPENING.sub(opening, cell.source)
        cells.append(cell)
        for name in re.findall(r"(?m)^def +(\w+)", cell.source):
            if name in unchecked:
                unchecked.remove(name)
                check = f'exercise.check("{name}")'
                cells.append(nbformat.v4.new_code_cell(check, id=f"check-{len(cells)}"))
    blank.cells = cells


def _try_out(assignment: Assignment, worked: Notebook, blank: Notebook) -> None:
    """Marks both as a student's would be, so a file that `data` does not name is missed now."""
    access = None if confinement.obstacle() else confinement.access([])
    both = [(each is worked, assignment, Code(each.code)) for each in (worked, blank)]
    for seed in TRIAL_SEEDS:
        for is_worked, result in list(mark_all(both, seed, Settings(access=access, jobs=1))):
            for task in assignment.tasks:
                verdict = result.verdicts[task.name]
                if is_worked and verdict.status != "passed":
                    doubts = [doubt.text for doubt in result.doubts if doubt.item == task.name]
                    lines = [f"The worked notebook fails {task.name}.", verdict.message, *doubts]
                    if re.search("FileNotFoundError|PermissionError", " ".join(lines)):
                        lines.append("Name each file that it reads in the assignment's `data`.")
                    raise ValueError("\n".join(lines))
                if not is_worked and (result.points(task) or verdict.status == "passed"):
                    raise ValueError(
                        f"The blank notebook earns points for {task.name}. "
                        "Put its answer between `### BEGIN SOLUTION` and `### END SOLUTION`."
                    )


def _check_folder(out: Path, names: Sequence[str], worked: Path, assignment: Assignment) -> None:
    """The whole folder goes to students, so it may hold nothing else."""
    for private in [worked, *([assignment.home.file] if assignment.home else [])]:
        if private.resolve().is_relative_to(out.resolve()):
            raise ValueError(f"{out} holds {private.name}. Give --out a folder of its own.")
    found = [path.relative_to(out).as_posix() for path in out.rglob("*") if path.is_file()]
    others = [n for n in found if n not in names and not re.search(r"__pycache__/|\.DS_Store$", n)]
    if others:
        raise ValueError(f"{out} holds {others[0]}, which is not part of the handout. Move it.")


def _check_data(assignment: Assignment) -> None:
    """Refuse a data file that holds an answer: a module, or a worked notebook in any form."""
    for name, path in assignment.data_files.items():
        text = path.read_text("utf-8", errors="replace")
        if "BEGIN SOLUTION" in text:
            raise ValueError(f"`data` would hand out {name}, which holds a worked solution.")
        is_module = path.suffix == ".py"  # which may hold a stub
        defined = dict(answers_in(text)) if is_module else re.findall(r"def +(\w+)\(", text)
        for task in assignment.tasks:
            function = inspect.unwrap(getattr(task.reference, "func", task.reference))
            source = inspect.getfile(function) if inspect.isfunction(function) else ""
            if task.name in defined or Path(source).resolve() == path.resolve():
                raise ValueError(
                    f"`data` would hand out {name}, which holds the answer to {task.name}. "
                    "Move it to a file or a folder that `data` does not name."
                )


def _warnings(code: Sequence[str], assignment: Assignment) -> Iterator[str]:
    """Warn of visible tests and of renamed arguments. A test that shows an answer is an error."""
    advice = "To hide it, put it between `### BEGIN HIDDEN TESTS` and `### END HIDDEN TESTS`."
    for number, cell in enumerate(code, 1):
        for task in assignment.tasks:
            call = rf"(?<!def )\b{task.name}\("
            if re.search(rf"{call}\)(\.\w+\(\))* *==|== *{call}\)", cell):
                raise ValueError(f"Cell {number} gives away the answer to {task.name}. {advice}")
            if "assert" in cell and re.search(call, cell):
                yield f"Students will see the test of {task.name} in cell {number}. {advice}"
            ours = list(inspect.signature(task.reference).parameters)
            for stub in re.findall(rf"def +{task.name}\(([\w, ]+)\)", cell):
                if (theirs := re.findall(r"\w+", stub))[: len(ours)] != ours[: len(theirs)]:
                    yield f"Feedback will name ({', '.join(ours)}), but students see ({stub})."
