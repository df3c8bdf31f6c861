"""The records that the steps of grading pass on: a student's work, its result and its mark."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from uqcourse.grading.files import key_of
from uqcourse.tasks import Assignment
from uqcourse.tasks.engine.judging import Verdict

TOTAL = "total"
EARLIER_KEY = "it was not marked with the current answer key and seed"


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


class Code(NamedTuple):
    """All of a student's work that the marks of the autograded tasks depend on."""

    cells: list[str]  # a text cell is empty here, so that cells keep their numbers
    # By task, where else its answer may be. Weaker signs put only a blank answer in doubt.
    if_wrong: Mapping[str, str] = {}
    if_blank: Mapping[str, str] = {}


class Result(NamedTuple):
    """What running a student's code gave."""

    verdicts: Mapping[str, Verdict] = {}  # by task
    doubts: tuple[Doubt, ...] = ()
    notes: tuple[Remark, ...] = ()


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
        verdict = self.result.verdicts.get(item)
        return verdict and verdict.points(self.assignment.items[item].points)


class Typed(NamedTuple):
    """What a marker gave for one item."""

    points: float | None = None
    comment: str = ""
    ticks: frozenset[int] | None = None  # the rubric's lines, from 1, if they account for the mark


@dataclass(frozen=True)
class Mark:
    """A student's work together with the marks that were typed for it."""

    work: Work
    by_hand: Mapping[str, Typed] = field(default_factory=dict)  # by item
    outdated: Mapping[str, str] = field(default_factory=dict)  # by item: why it must be checked
    is_current: bool = True  # marked with the assignment's latest answer key

    def typed(self, item: str) -> Typed:
        """What was typed for an item, which may be nothing."""
        return self.by_hand.get(item, Typed())

    def has_typed(self, item: str) -> bool:
        """Whether a person gave points for an item."""
        return self.typed(item).points is not None

    def earned(self, item: str) -> float | None:
        """The typed points for an item, or else the automatic ones."""
        return self.typed(item).points if self.has_typed(item) else self.work.points(item)

    @property
    def score(self) -> float | None:
        """The sum over the autograded tasks."""
        return self._sum(task.name for task in self.work.assignment.tasks)

    @property
    def total(self) -> float | None:
        """The typed total, or else the sum over all items."""
        return self._sum([TOTAL] if self.has_typed(TOTAL) else self.work.assignment.items)

    @property
    def doubts(self) -> list[Doubt]:
        """Every reason for a review, including those that a typed mark has settled."""
        outdated = [Doubt(*each) for each in self.outdated.items()]
        return [*outdated, *self.work.doubts, *self.work.result.doubts]

    @property
    def status(self) -> str:
        """`graded`, `needs_review`, `unreadable` or `missing`."""
        if self.outdated or self.work.absence:
            return "needs_review" if self.outdated else self.work.absence
        in_doubt = {doubt.item for doubt in self.doubts}
        in_doubt |= {None} if self.work.refusals else set()
        settled: set[str | None] = {item for item in self.by_hand if self.has_typed(item)}
        if not settled.isdisjoint(self.work.result.verdicts):
            settled.add(None)  # a mark for any task settles a doubt about the whole work
        return "graded" if in_doubt <= settled or TOTAL in settled else "needs_review"

    @property
    def unmarked(self) -> list[str]:
        """The written answers that wait for a person."""
        if self.has_typed(TOTAL) and TOTAL not in self.outdated:
            return []
        answers = self.work.answers
        return [name for name in answers if answers[name] != "" and not self.has_typed(name)]

    @property
    def overridden(self) -> list[str]:
        """The tasks, and the total, that have a typed mark."""
        items = [*(task.name for task in self.work.assignment.tasks), TOTAL]
        return list(filter(self.has_typed, items))

    @property
    def unfinished(self) -> str:
        """Why this mark may not be uploaded yet; empty if it may."""
        parts = self.work.assignment.items.keys() - {TOTAL}
        is_typed = self.has_typed(TOTAL) or all(map(self.has_typed, parts))
        reasons = {
            EARLIER_KEY: not self.is_current,
            "it needs review": self.status == "needs_review",
            "a written answer is not marked": self.unmarked,
            f"the work is {self.work.absence} and has no total": self.work.absence and not is_typed,
        }
        return next((reason for reason, applies in reasons.items() if applies), "")

    @property
    def remarks(self) -> list[Remark]:
        """All that there is to say about the work, apart from the doubts."""
        work = self.work
        facts = {
            Remark(f"{EARLIER_KEY.capitalize()}.", for_student=False): not self.is_current,
            **{Remark(refusal, for_student=True): True for refusal in work.refusals},
            Remark("Late.", for_student=True): work.late,
            Remark("No task was attempted.", True): not (work.absence or work.attempted),
        }
        return [*(fact for fact in facts if facts[fact]), *work.notes, *work.result.notes]

    @property
    def for_marker(self) -> str:
        """The doubts and then the remarks, as one text."""
        doubts = [f"{item}: {text}" if item else text for item, text in self.doubts]
        return " ".join(doubts + [remark.text for remark in self.remarks])

    def _sum(self, items: Iterable[str]) -> float | None:
        earned = [points for points in map(self.earned, items) if points is not None]
        return sum(earned) if earned else None
