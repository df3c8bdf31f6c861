"""Load an assignment from its tasks file: one of the course's, or an instructor's own."""

import runpy
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from uqcourse._internal import checks
from uqcourse.claims import seed
from uqcourse.tasks.engine.credit import Case
from uqcourse.tasks.engine.definition import Assignment, Task
from uqcourse.tasks.engine.home import Home
from uqcourse.working_copy.editions import CHECKS


def assignment_names() -> list[str]:
    """The names of the course's assignments: the lectures' exercises, and then the projects."""
    return sorted(_course_files())


def _course_files() -> dict[str, Path]:
    files = [*CHECKS.glob("l[0-9][0-9]_*.py"), *CHECKS.glob("project_*.py")]
    return {file.stem.removeprefix("l"): file for file in files}


def is_of_course(assignment: Assignment) -> bool:
    """Whether it is one of the course's assignments, whose solutions are public."""
    return assignment.name in _course_files() and assignment is load_assignment(assignment.name)


def load_assignment(name: str) -> Assignment:
    """Load one of the course's by its name, or an instructor's own by the path of its .py file."""
    if name.endswith(".py"):
        return _from_file(name)
    if name not in _course_files():
        raise ValueError(f"No exercise is called {name!r}. Known: {', '.join(assignment_names())}.")
    return _from_course_file(str(_course_files()[name]))


def load_assignments(names: Sequence[str] = ()) -> list[Assignment]:
    """Load the named assignments, or all of the course's."""
    return [load_assignment(name) for name in dict.fromkeys(names or assignment_names())]


def example(task_name: str, number: int = 0) -> Case:
    """The arguments of one call to a task of the course, from another draw than a check's."""
    cases = examples_of(task_name)
    return cases[checks.count(number, "number", least=0, most=len(cases) - 1)]


def examples_of(task_name: str) -> list[Case]:
    """All the examples of a task. The grader replaces this where the checks cannot be read."""
    for assignment in load_assignments():
        for task in assignment.tasks:
            if task.name == task_name:
                return draw_examples(task)
    raise ValueError(f"The course has no task called {task_name!r}.")


def draw_examples(task: Task) -> list[Case]:
    """Arguments that a learner may look at, without the labels that only the judge knows."""
    return [tuple(case) for case in task.cases(seed() + 1)]


def _from_file(path: str) -> Assignment:
    home = Home(Path(path))
    try:
        with home.entered():
            assignment = runpy.run_path(str(home.file)).get("ASSIGNMENT")
    except Exception as error:
        cause = f"{type(error).__name__}: {error}{home.place_of(error)}"
        raise ValueError(f"{path} does not run: {cause}") from error
    if not isinstance(assignment, Assignment) or not assignment.tasks:
        raise ValueError(f"{path} must set ASSIGNMENT = Assignment(...), with at least one task.")
    names = [task.name for task in assignment.tasks] + [item.name for item in assignment.written]
    if len(set(names)) < len(names):
        raise ValueError(f"{path} gives the same name to two tasks or written answers.")
    home.used.update(home.data(assignment.data).values())
    return replace(assignment, home=home)


_from_course_file = cache(_from_file)  # an instructor's file may be edited, so it is read afresh
