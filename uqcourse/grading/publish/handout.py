"""Checks a worked notebook against its tasks file, and writes the folder that students get."""

import ast
import inspect
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from uqcourse.grading.files import save
from uqcourse.grading.publish.blank import blank_of
from uqcourse.grading.publish.examples import (
    TRIED_SEEDS,
    as_module,
    public_tasks,
    what_repeats,
    why_no_examples,
)
from uqcourse.grading.publish.leaks import check_data, tests_in
from uqcourse.grading.read.handouts import PLACEHOLDER, asks, is_heading
from uqcourse.grading.read.notebooks import Notebook, parsed, read_notebook
from uqcourse.grading.run import confinement
from uqcourse.grading.run.pool import Settings, mark_all
from uqcourse.grading.work import Code
from uqcourse.tasks import Assignment
from uqcourse.tasks.engine.public import Public

TRIAL_SEEDS = (0, 1)
OPENING = re.compile(r"(?m)^exercise *= *[\w.]*Exercise\(.*\).*$")


def write_handout(assignment: Assignment, worked_path: Path, out: Path) -> list[str]:
    """Returns what the instructor should know. Nothing is written unless every check passes."""
    data = assignment.data_files
    module = re.sub(r"\W|^(?=\d)", "_", f"{assignment.name}_checks")
    check_data(assignment)
    worked = _read(worked_path)
    blank = blank_of(worked)
    code = _as_handed_in(blank).code
    warnings = [*tests_in(code, assignment), *_other_parameters(code, assignment)]
    _name_answer_cells(blank, assignment)
    _add_checks(blank, assignment, module)
    _try_out(assignment, _as_handed_in(worked), _as_handed_in(blank))
    tasks = public_tasks(assignment)
    about_checks = list(_about_checks(assignment, tasks))
    files = {name: path.read_bytes() for name, path in data.items()} | {
        f"{assignment.name}.ipynb": f"{nbformat.writes(blank)}\n".encode(),
        f"{module}.py": as_module(tasks).encode(),
    }
    _check_folder(out, list(files), worked_path, assignment)
    for name, content in files.items():
        save(out / name, content)
    return [
        f"The worked notebook earns all {assignment.max_score} autograded points, the blank none.",
        *about_checks,
        *warnings,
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
                    advice = "A file that it reads must be named in the assignment's `data`."
                    if re.search("FileNotFoundError|PermissionError", " ".join(lines)):
                        lines.append(advice)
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
    found = [path.relative_to(out) for path in out.rglob("*") if path.is_file()]
    others = [
        path.as_posix()
        for path in found
        if path.as_posix() not in names and path.parent.name != "__pycache__"
        if path.name != ".DS_Store"
    ]
    if others:
        raise ValueError(f"{out} holds {others[0]}, which is not part of the handout. Move it.")


def _about_checks(assignment: Assignment, tasks: Sequence[Public]) -> Iterator[str]:
    for task, public in zip(assignment.tasks, tasks, strict=True):
        if public.results:
            shown = f"public examples, with their results: {len(public.examples)}."
        elif public.examples:
            shown = "students can check only that it gives a result."
        else:
            reason = why_no_examples(assignment, task)
            shown = f"no public examples, since {reason}. You can give some in `examples`."
        yield f"  {task.name}: {shown}"
        with assignment.at_home():
            repeated = what_repeats(task)
        if repeated:
            yield (
                f"    Warning: typed-in results would pass. {TRIED_SEEDS} seeds gave few "
                f"{repeated}. Draw an argument that has many values and changes the result."
            )


def _other_parameters(code: Sequence[str], assignment: Assignment) -> Iterator[str]:
    modules = filter(None, (parsed(re.sub(r"(?m)^[%!].*", "", cell)) for cell in code))
    stubs = {
        s.name: s.args for each in modules for s in each.body if isinstance(s, ast.FunctionDef)
    }
    for task in assignment.tasks:
        theirs = [each.arg for each in stubs[task.name].args] if task.name in stubs else []
        ours = list(inspect.signature(task.reference).parameters)[: len(theirs)]
        if ours != theirs[: len(ours)]:
            yield (
                f"Feedback on {task.name} will name the reference's ({', '.join(ours)}), but "
                f"students see ({', '.join(theirs)}). Give the reference the stub's names."
            )
