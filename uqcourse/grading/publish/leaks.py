"""Answers that a handout would give away, though its blank notebook earns nothing."""

import inspect
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from uqcourse.grading.read.notebooks import answers_in
from uqcourse.tasks import Assignment


def check_data(assignment: Assignment) -> None:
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


def tests_in(code: Sequence[str], assignment: Assignment) -> Iterator[str]:
    """Warns of each that stays in the blank. One that shows a whole answer is an error."""
    advice = "To hide it, put it between `### BEGIN HIDDEN TESTS` and `### END HIDDEN TESTS`."
    for number, cell in enumerate(code, 1):
        for task in assignment.tasks:
            call = rf"(?<!def )\b{task.name}\("
            if re.search(rf"{call}\)(\.\w+\(\))* *==|== *{call}\)", cell):
                raise ValueError(f"Cell {number} gives away the answer to {task.name}. {advice}")
            if "assert" in cell and re.search(call, cell):
                yield f"Students will see the test of {task.name} in cell {number}. {advice}"
