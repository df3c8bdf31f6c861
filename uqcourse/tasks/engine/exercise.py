"""What a learner calls in an exercise notebook: check, hint, review and progress."""

import inspect
import json
import os
import re
from collections import Counter
from typing import Any

from uqcourse._internal import checks
from uqcourse._internal.extras import require
from uqcourse._internal.notes import TONES, Note
from uqcourse.claims import seed
from uqcourse.tasks.engine.catalogue import is_of_course, load_assignment
from uqcourse.tasks.engine.definition import Assignment, Task, Written
from uqcourse.tasks.engine.judging import Verdict, mark
from uqcourse.tasks.engine.showing import TONE_OF, as_bars
from uqcourse.tasks.engine.stale_cells import cell_watcher
from uqcourse.working_copy.editions import COURSE


class Exercise:
    """Marks the functions defined in the notebook that creates it."""

    def __init__(self, assignment: str | Assignment) -> None:
        self.assignment = load_assignment(assignment) if isinstance(assignment, str) else assignment
        require(*self.assignment.needs)
        cell_watcher(_callers_names())  # from now on
        self._hints_given: Counter[str] = Counter()
        self._own_marks: dict[str, float] = {}

    def check(self, name: str) -> None:
        """Tries your function called `name` on several inputs, and says how it went."""
        task = self._task(name)
        verdict = self._mark(task, explains=True)
        text = verdict.message
        if task.hints and verdict.status not in ("passed", "not run"):
            text += f'\nFor a hint, run `exercise.hint("{task.name}")` in a new cell.'
        Note(self._tone(task, verdict), text, as_bars(verdict.measures)).show()
        # nbgrader gives full marks to any cell that does not raise.
        if verdict.status != "passed" and _under_nbgrader():
            raise AssertionError(verdict.message)

    def solved(self, name: str) -> bool:
        """Whether a task passes now: guards a cell that puts your function to use."""
        verdict = self._mark(self._task(name))
        if verdict.status == "not run":
            Note(TONE_OF[verdict.status], verdict.message).show()
        return verdict.status == "passed"

    def hint(self, name: str) -> None:
        """Shows one more hint each time that you run it. Hints cost no points.

        The last one comes with the worked solution, folded, unless the assignment is private.
        """
        from IPython.display import Markdown, display

        task = self._task(name)
        self._hints_given[task.name] += 1
        hints, total = task.hints[: self._hints_given[task.name]], len(task.hints)
        lines = [f"Hint {number} of {total}. {hint}" for number, hint in enumerate(hints, 1)]
        if len(hints) < total:
            lines.append("Run this again for the next hint.")
        Note("info", "\n".join(lines) or "This task has no hints.").show()
        if len(hints) == total and (page := solution_page(self.assignment, task)):
            display(Markdown(page))

    def review(self, name: str, points: float | None = None) -> None:
        """Shows a written answer's rubric and a model answer. `points` is your own mark."""
        from IPython.display import Markdown, display

        answers = {written.name: written for written in self.assignment.written}
        written = answers[checks.option(name, "name", tuple(answers))]
        page = rubric_page(self.assignment, written)
        self._own_marks.pop(name, None)
        if points is not None:
            if not (isinstance(points, int | float) and 0 <= points <= written.points):
                raise ValueError(f"points must be from 0 to {written.points}; got {points!r}.")
            self._own_marks[name] = points
            Note("good", f"Your own mark: {points:g} of {written.points}. Save to keep it.").show()
        display(Markdown(page))

    def progress(self) -> None:
        """Checks every task as it stands now, and shows your score."""
        score, lines = 0, []
        for task in self.assignment.tasks:
            verdict = self._mark(task)
            status, points = verdict.status, verdict.points(task.points)
            score += points
            sign = TONES[TONE_OF[status]][0]
            lines.append(f"  {sign} {task.title} (`{task.name}`): {status}, {points}/{task.points}")
            if status == "not run":
                lines.append(f"      {verdict.message}")
        for written in self.assignment.written:
            state = f"marked by a person, {written.points} more points"
            if written.name in self._own_marks:
                state = f"{self._own_marks[written.name]:g}/{written.points} by your own mark"
            lines.append(f"  ✎ {written.title}: {state}")
        if is_of_course(self.assignment):
            lines.append("To see the whole course, save, and run `!uqcourse progress` in a cell.")
        most = self.assignment.max_score
        heading = f"{self.assignment.title}: {score} of {most} points"
        Note("good" if score == most else "info", "\n".join([heading, *lines])).show()

    def _task(self, name: str) -> Task:
        return self.assignment.task(getattr(name, "__name__", name))  # the function itself will do

    def _mark(self, task: Task, explains: bool = False) -> Verdict:
        names = _callers_names()
        # nbgrader runs each cell once, from the top, so nothing is left from an earlier run.
        cells = None if _under_nbgrader() else cell_watcher(names)
        if cells and (reason := cells.why_stale(task.name)):
            return Verdict("not run", f"Not checked. {reason}")
        return self._judge(task, names.get(task.name), explains)

    def _judge(self, task: Task, function: Any, explains: bool) -> Verdict:
        return mark(task, function, seed(), explains)

    def _tone(self, task: Task, verdict: Verdict) -> str:
        return TONE_OF[verdict.status]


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
    """Closed until it is clicked, so that Run All gives nothing away."""
    return "\n\n".join([f"<details><summary><b>{title}</b></summary>", *parts, "</details>"])


def _worked_cell(assignment: Assignment, cell_id: str) -> str:
    path = COURSE / "solutions" / f"{assignment.name}.ipynb"  # the start page has none
    cells = json.loads(path.read_bytes())["cells"] if path.is_file() else []
    return "".join(text for cell in cells if cell["id"] == cell_id for text in cell["source"])


def _callers_names() -> dict[str, Any]:
    """The globals of the notebook, which is the nearest caller outside this package."""
    scopes = (caller.frame.f_globals for caller in inspect.stack(context=0))
    return next(names for names in scopes if names.get("__package__") != __package__)


def _under_nbgrader() -> bool:
    return bool(os.environ.get("NBGRADER_EXECUTION"))
