"""One student's work on one assignment: the record that every step of grading passes on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from uqcourse.grading.files import key_of
from uqcourse.tasks import Assignment, Task
from uqcourse.tasks.engine.judging import Verdict

TOTAL = "total"


class Student(NamedTuple):
    """A person or a group, with their id on the learning platform if the download gives one."""

    label: str
    platform: str = ""
    id: str = ""

    @property
    def name(self) -> str:
        """The label without the id."""
        return self.label.removesuffix(f"_{self.id}") if self.id else self.label


class Doubt(NamedTuple):
    """Why a person should look before the mark stands. Only the marker sees it."""

    item: str | None  # the task or written answer in doubt; None for the work as a whole
    text: str


class Remark(NamedTuple):
    """Something that happened, and needs nobody's decision."""

    text: str
    for_student: bool  # the marker sees every remark


class OwnCell(NamedTuple):
    """A cell that the student wrote in, kept for the marker to read."""

    number: int
    kind: str
    item: str | None
    source: str


class MisplacedAnswer(NamedTuple):
    """Something that the student added, which is not run and may be the answer to a task."""

    task: str
    text: str
    only_if_unanswered: bool  # too weak to put a wrong answer in doubt


class Code(NamedTuple):
    """All of a student's work that the marks of the autograded tasks depend on."""

    cells: list[str]  # a text cell is empty here, so that cells keep their numbers
    misplaced: tuple[MisplacedAnswer, ...] = ()


class Result(NamedTuple):
    """What running a student's code gave."""

    verdicts: Mapping[str, Verdict] = {}  # by task
    doubts: tuple[Doubt, ...] = ()
    notes: tuple[Remark, ...] = ()

    def points(self, task: "Task | Item") -> int:
        """The points that this task earned."""
        return self.verdicts[task.name].points(task.points)


class Item(NamedTuple):
    """A task, a written answer or the total: anything that a marker can give a mark for."""

    name: str
    title: str
    points: int
    rubric: tuple[str, ...] = ()


@dataclass(frozen=True)
class Outline:
    """An assignment without its code, so that it can be stored with the marks."""

    name: str = ""  # empty if nothing says what an unreadable file was meant to be
    title: str = ""
    tasks: tuple[Item, ...] = ()
    written: tuple[Item, ...] = ()

    @staticmethod
    def of(assignment: Assignment) -> "Outline":
        """The outline of an assignment."""
        tasks = (Item(task.name, task.title, task.points) for task in assignment.tasks)
        written = (Item(w.name, w.title, w.points, tuple(w.rubric)) for w in assignment.written)
        return Outline(assignment.name, assignment.title, tuple(tasks), tuple(written))

    @cached_property
    def max_score(self) -> int:
        """The points of the autograded tasks."""
        return sum(task.points for task in self.tasks)

    @cached_property
    def items(self) -> dict[str, Item]:
        """The tasks, the written answers and the total, by name."""
        parts = self.tasks + self.written
        total = Item(TOTAL, "The total", sum(item.points for item in parts))
        return {item.name: item for item in (*parts, total)} if parts else {}


@dataclass(frozen=True)
class Work:
    """What a student handed in for one assignment. It holds no notebook, so a class stays small."""

    student: Student
    assignment: Outline
    absence: str = ""  # "missing" or "unreadable", if there is nothing to mark
    file: str = ""
    late: bool = False
    attempt: int = 0  # larger is later; 0 where the platform does not say
    saved: str = ""  # the file's date and time
    source: str = ""  # the download that it came in; empty for a row of a gradebook
    answers: Mapping[str, str | None] = field(default_factory=dict)  # written; None if not found
    cells: tuple[OwnCell, ...] = ()
    refusals: tuple[str, ...] = ()  # why other files were not used; each needs a review
    doubts: tuple[Doubt, ...] = ()  # from reading the files; the result has its own
    notes: tuple[Remark, ...] = ()
    version: str = ""  # a digest of the code and the answers, or the absence; empty if unknown
    supersedes: tuple[str, ...] = ()  # the versions that it replaced
    result: Result = field(default_factory=Result)
    conditions: str = ""  # a digest of the answer key, seed and limits that gave the result

    @cached_property
    def key(self) -> str:
        """Identifies this student and assignment, in the store and in the sheets."""
        return key_of(self.student.label, self.assignment.name)

    @property
    def attempted(self) -> bool:
        """Whether any task was attempted."""
        return any(verdict.status != "not attempted" for verdict in self.result.verdicts.values())

    def points(self, item: str) -> int | None:
        """The automatic points for a task; None for any other item."""
        is_task = item in self.result.verdicts
        return self.result.points(self.assignment.items[item]) if is_task else None
