"""Checks a worked notebook against its tasks file, and writes the folder that students get."""

import copy
import inspect
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from uqcourse.grading.files import save
from uqcourse.grading.publish.examples import as_module, described, public_tasks
from uqcourse.grading.read.downloads import on_disk
from uqcourse.grading.read.handouts import PLACEHOLDER, asks, is_heading
from uqcourse.grading.read.notebooks import Notebook, answers_in, read_notebook
from uqcourse.grading.run import confinement, mark_all
from uqcourse.grading.run.answer_key import AnswerKey
from uqcourse.grading.run.protocol import Settings
from uqcourse.grading.work import Code
from uqcourse.tasks import Assignment

TRIAL_SEEDS = (0, 1)
CODE_STUB = ("# YOUR CODE HERE", "raise NotImplementedError()")
# Any other can hold an answer: widgets and Colab keep outputs there, and extensions keep notes.
KEPT_METADATA = {"kernelspec", "language_info", "nbgrader", "editable", "deletable", "alt"}
MARKER = re.compile(r"(\s*)\W*(BEGIN|END)[ _]+(SOLUTION|HIDDEN TESTS)\W*", re.IGNORECASE)
CHECK = re.compile(r"exercise\.check\(\W?(\w+)")
OPENING = re.compile(r"(?m)^exercise *= *[\w.]*Exercise\(.*\).*$")


def write_handout(assignment: Assignment, worked_path: Path, out: Path) -> list[str]:
    """Write the handout if every check passes. Returns what the instructor should know."""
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
    files = {name: path.read_bytes() for name, path in assignment.data_files.items()} | {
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


def blank_of(worked: NotebookNode) -> NotebookNode:
    """A copy with stubs in place of the answers, and no outputs. The markers are nbgrader's."""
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


def _read(path: Path) -> NotebookNode:
    try:
        on_disk(path.resolve()).notebook()  # for its limits and its messages
        notebook = nbformat.reads(path.read_text("utf-8-sig"), as_version=4)
        return nbformat.v4.upgrade(notebook)  # so that cells have ids
    except (ValueError, AssertionError, AttributeError, nbformat.ValidationError) as error:
        raise ValueError(f"{path} cannot be read: {error}.") from None


def _as_handed_in(notebook: NotebookNode) -> Notebook:
    return read_notebook(nbformat.v4.writes(notebook).encode())


def _name_answer_cells(blank: NotebookNode, assignment: Assignment) -> None:
    """Gives each written answer's cell its id, by which the grader finds it."""
    cells = _as_handed_in(blank).cells
    for written in assignment.written:
        is_below = False  # its title
        for cell, stored in zip(cells, blank.cells, strict=True):
            is_below = asks(cell, written.title) if is_heading(cell) else is_below
            if cell.source.strip() == PLACEHOLDER and (is_below or written.name in cell.names):
                stored.id = stored.id if written.name in cell.names else written.name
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
    unchecked = {task.name for task in assignment.tasks} - set(CHECK.findall(code))
    cells, is_opened = [], bool(OPENING.search(code))
    for cell in blank.cells:
        if cell.cell_type == "code" and not is_opened:
            cells.append(nbformat.v4.new_code_cell(opening, id="public-checks"))
            is_opened = True
        cells.append(cell)
        if cell.cell_type == "code":
            cell.source = OPENING.sub(opening, cell.source)
            for name in filter(unchecked.__contains__, re.findall(r"(?m)^def +(\w+)", cell.source)):
                unchecked.remove(name)
                check = f'exercise.check("{name}")'
                cells.append(nbformat.v4.new_code_cell(check, id=f"check-{len(cells)}"))
    blank.cells = cells


def _try_out(assignment: Assignment, worked: Notebook, blank: Notebook) -> None:
    """Marks both as a student's would be, so a file that `data` does not name is missed now."""
    access = None if confinement.obstacle() else confinement.access([])
    keys = [AnswerKey(assignment, seed) for seed in TRIAL_SEEDS]
    trials = [(each is worked, key, Code(each.code)) for key in keys for each in (worked, blank)]
    results = list(mark_all(trials, Settings(access=access, jobs=1)))
    for (is_worked, result), task in product(results, assignment.tasks):
        verdict = result.verdicts[task.name]
        if is_worked and verdict.status != "passed":
            doubts = [doubt.text for doubt in result.doubts if doubt.item == task.name]
            lines = [f"The worked notebook fails {task.name}.", verdict.message, *doubts]
            if re.search("FileNotFoundError|PermissionError", " ".join(lines)):
                lines.append("Name each file that it reads in the assignment's `data`.")
            raise ValueError("\n".join(lines))
        if not is_worked and verdict.status in ("passed", "partial"):
            advice = "Put its answer between `### BEGIN SOLUTION` and `### END SOLUTION`."
            raise ValueError(f"The blank notebook earns points for {task.name}. {advice}")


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
                cause = f"`data` would hand out {name}, which holds the answer to {task.name}"
                raise ValueError(f"{cause}. Move it to a place that `data` does not name.")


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
