"""What a student's work comes to, with the marks that a person typed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from uqcourse.grading.work import TOTAL, Doubt, Remark, Work

EARLIER_KEY = "it was not marked with the current answer key and seed"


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
