"""Show parts of the course's worked solutions. They are folded, so Run All gives nothing away."""

import json
import re

from uqcourse.tasks.engine.catalogue import is_of_course
from uqcourse.tasks.engine.definition import Assignment, Task, Written
from uqcourse.working_copy.editions import COURSE


def solution_page(assignment: Assignment, task: Task) -> str:
    """A task's worked solution, in Markdown. It is empty for a private assignment."""
    source = _worked_cell(assignment, task.name) if is_of_course(assignment) else ""
    code = re.sub(r"(?m)^ *### (BEGIN|END) SOLUTION\n?", "", source).rstrip()
    parts = [f"```python\n{code}\n```", task.praise, "Now close this, and write it yourself."]
    return _folded("Still stuck? Open the worked solution", parts) if code else ""


def rubric_page(assignment: Assignment, written: Written) -> str:
    """A written answer's rubric and a model answer, in Markdown."""
    if not is_of_course(assignment):
        raise ValueError("This assignment keeps its rubric private. Your marker will apply it.")
    parts = [
        "Give yourself one point for each of these that your answer does.",
        "\n".join(f"- {line}" for line in written.rubric),
        f"**A model answer.** {_worked_cell(assignment, written.name)}",
        "Then put your score in place of `None` in this cell, and run it again.",
    ]
    return _folded("Write yours, then open the rubric and a model answer", parts)


def _folded(title: str, parts: list[str]) -> str:
    return "\n\n".join([f"<details><summary><b>{title}</b></summary>", *parts, "</details>"])


def _worked_cell(assignment: Assignment, cell_id: str) -> str:
    path = COURSE / "solutions" / f"{assignment.name}.ipynb"  # the start page has none
    cells = json.loads(path.read_bytes())["cells"] if path.is_file() else []
    return "".join(text for cell in cells if cell["id"] == cell_id for text in cell["source"])
