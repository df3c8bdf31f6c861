"""Define: a task is data: inputs, a way to judge, known mistakes, hints and points."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from uqcourse.tasks.engine.credit import Case, Group, Inputs, MarkedCase, Scoring
from uqcourse.tasks.engine.forbidding import watched_name
from uqcourse.tasks.engine.home import Home

# "not run": there may be an answer, but the cell that holds it failed or is missing.
Status = Literal["passed", "partial", "failed", "timeout", "not run", "not attempted"]


@dataclass(frozen=True)
class Mistake:
    """A wrong implementation, and what to tell a learner whose results match it."""

    wrong: Callable[..., Any]
    explanation: str


@dataclass(frozen=True, kw_only=True)
class Task:
    """One function for a learner to write, and how to check it."""

    name: str  # of the learner's function; unique in the course
    title: str
    points: int
    # Yields tuples of arguments. The first that fails is shown, so small ones come first.
    inputs: Inputs | tuple[Group, ...]
    reference: Callable[..., Any]  # its parameter names label the failing input
    mistakes: tuple[Mistake, ...] = ()
    hints: tuple[str, ...] = ()  # from a nudge to nearly the answer
    praise: str = ""  # what to take away, shown on success
    forbidden: tuple[Any, ...] = ()  # functions or classes that would do the work
    tolerance: float = 1e-5  # relative; a tenth of it is allowed as an absolute error
    # Where many answers are right: fault(value, *arguments) says what is wrong, or gives None.
    fault: Callable[..., str | None] | None = None
    # may_raise(*arguments): whether an error is a fair answer too, where the text leaves it open.
    may_raise: Callable[..., bool] | None = None
    scoring: Scoring | None = None  # marks by tiers, and not by comparing with the reference
    shows_reference: bool = True  # False where its result would give the answer away
    options: tuple[str, ...] = ()  # the letters of a multiple choice
    seconds: float = 10.0  # for all inputs together

    def __post_init__(self) -> None:
        if callable(self.forbidden):
            raise ValueError(f"`forbidden` of {self.name} must be a tuple. Is a comma missing?")
        for tool in self.forbidden:
            watched_name(tool)  # refuses a guard that would do nothing
        if self.groups and self.scoring:
            raise ValueError(f"Task {self.name} can have groups of cases or tiers, but not both.")
        shares = [part.points for part in (self.scoring.tiers if self.scoring else self.groups)]
        if shares and (sum(shares) != self.points or min(shares) < 0):
            raise ValueError(f"Task {self.name} has {self.points} points, but its parts {shares}.")

    @property
    def groups(self) -> Sequence[Group]:
        """The groups of cases that earn partial credit, if it has any."""
        return () if callable(self.inputs) else self.inputs

    def cases(self, seed: int) -> list[Case]:
        """The arguments of each call. The same seed always gives the same ones."""
        rng = np.random.default_rng([seed, zlib.crc32(self.name.encode())])
        if callable(self.inputs):
            return list(self.inputs(rng))
        cases: list[Case] = []
        for number, group in enumerate(self.groups):
            marked = [MarkedCase(case) for case in group.inputs(rng)]
            if not marked:
                raise ValueError(f"The group {group.title!r} of task {self.name} has no cases.")
            for case in marked:
                case.group = number
            cases += marked
        return cases

    @property
    def forbidden_names(self) -> list[str]:
        """The names under which the `forbidden` functions run."""
        return [watched_name(tool) for tool in self.forbidden]


@dataclass(frozen=True, kw_only=True)
class Written:
    """A short answer in words, marked by a person."""

    name: str  # the answer cell's nbgrader grade_id
    title: str
    rubric: tuple[str, ...]  # one point each

    @property
    def points(self) -> int:
        """The most points that it can earn."""
        return len(self.rubric)


@dataclass(frozen=True, kw_only=True)
class Assignment:
    """The tasks and the written answers of one notebook."""

    name: str  # the notebook's file name without .ipynb
    title: str
    tasks: tuple[Task, ...]
    written: tuple[Written, ...] = ()
    needs: tuple[str, ...] = ()  # libraries, such as "torch", without which it cannot be marked
    data: tuple[str, ...] = ()  # files and folders beside the tasks file, which students get
    # By task, the arguments of its public checks, in place of those that the handout would draw.
    examples: Mapping[str, Sequence[Case]] = field(default_factory=dict, hash=False)
    home: Home | None = None  # set when it is loaded from an instructor's file

    def __post_init__(self) -> None:
        if isinstance(self.data, str) or isinstance(self.needs, str):
            raise ValueError("`data` and `needs` must be tuples. Is a comma missing?")
        for name in self.examples:
            self.task(name)

    @property
    def data_files(self) -> dict[str, Path]:
        """The files that students get, by their paths from the tasks file."""
        return self.home.data(self.data) if self.home else {}

    def at_home(self) -> AbstractContextManager[None]:
        """For running its code, whose paths and imports start at its file."""
        return self.home.entered() if self.home else nullcontext()

    @property
    def max_score(self) -> int:
        """Autograded points only."""
        return sum(task.points for task in self.tasks)

    def task(self, name: str) -> Task:
        """The task of that name. An unknown name raises an error that lists the known ones."""
        for task in self.tasks:
            if task.name == name:
                return task
        known = ", ".join(repr(task.name) for task in self.tasks)
        raise ValueError(f"{self.name} has no task {name!r}. Give one of these names: {known}.")


def choice(
    *,
    name: str,
    title: str,
    answer: str,
    explanations: Mapping[str, str],
    hints: tuple[str, ...] = (),
    points: int = 1,
) -> Task:
    """A task whose function returns a letter. `explanations` has an entry for every option."""

    def picks(letter: str) -> Callable[[], str]:
        return lambda: letter

    return Task(
        name=name,
        title=title,
        points=points,
        inputs=lambda rng: iter([()]),
        reference=picks(answer),
        mistakes=tuple(Mistake(picks(k), why) for k, why in explanations.items() if k != answer),
        hints=hints,
        praise=explanations[answer],
        options=tuple(explanations),
    )
