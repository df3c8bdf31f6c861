"""The state and actions of the marking widget. Each step reads the sheets afresh, and saves."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from uqcourse.grading.files import digest, locked
from uqcourse.grading.merging import merge, require_graded
from uqcourse.grading.read.tables import number
from uqcourse.grading.store import KEPT, Store
from uqcourse.grading.store.migration import open_store
from uqcourse.grading.store.sheets import Sheets, points_in
from uqcourse.grading.work import TOTAL, Item, Mark, Typed, Work

SHARES = [(part, parts) for parts in range(1, 7) for part in range(parts)]
MOVES = ("ask", "take_share", "hide", "go", "move", "next_waiting", "resume", "finish")
EDITS = ("tick", "give", "keep", "comment", "add_comment", "reuse")


class StudentAnswer(NamedTuple):
    """One student's answer to one question."""

    mark: Mark
    item: Item
    is_waiting: bool

    @property
    def id(self) -> str:
        """Names it in the browser."""
        return f"{self.mark.work.key} {self.item.name}"

    @property
    def typed(self) -> Typed:
        """What has been saved for it."""
        return self.mark.typed(self.item.name)


class State:
    """Which answer a marker has open. `MOVES` and `EDITS` name what the browser may call."""

    def __init__(self, out: Path, hides_names: bool = False) -> None:
        require_graded(out)
        with locked(out):
            self._store, self._stamp = open_store(out), object()
        self.out, self.hides_names, self.share = out, hides_names, 0
        self.news: list[str] = []
        self.halt = ""  # why a step was not saved; keys do nothing until the marker has read it
        self._comments: dict[str, list[str]] = defaultdict(list)
        self.questions = _questions(self._sheets().marks())
        if not self.questions:
            raise ValueError(f"{out} holds nothing to mark.")
        self.ask(next(iter(list(filter(self.n_waiting, self.questions)) or self.questions)))

    def do(self, action: str, *arguments: Any) -> None:
        """Takes one step, or sets `halt`. An edit is handed the open answer."""
        if self.halt and action != "resume":
            return
        self.news = []
        try:
            if action in MOVES:
                self.questions = _questions(self._sheets().marks())
                getattr(self, action)(*arguments)
            elif action in EDITS and self.answer:
                getattr(self, action)(self.answer, *arguments)
            else:
                raise ValueError("No answer is open.")
        except (ValueError, OSError) as error:
            self.halt = str(error)

    def pile(self, title: str | None = None) -> list[StudentAnswer]:
        """A question's answers in this marker's share. A student's share never changes."""
        part, parts = SHARES[self.share]
        answers = self.questions.get(title or self.question, [])
        return [each for each in answers if int(each.mark.work.key[1:], 16) % parts == part]

    def n_waiting(self, title: str) -> int:
        """How many of a question's answers in this share wait for a mark."""
        return sum(answer.is_waiting for answer in self.pile(title))

    def name_of(self, work: Work) -> str:
        """The student's name, or a code for it if names are hidden."""
        return f"Student {work.key[1:6]}" if self.hides_names else work.student.label

    def about(self, work: Work, text: str) -> str:
        """A remark of the grader's, without the student's file names if names are hidden."""
        files = rf"\S*(?<![^\W_]){re.escape(work.student.name)}[_./]\S+"
        return re.sub(files, "[a file]", text) if self.hides_names else text

    def comments(self) -> list[str]:
        """The lines of anyone's comments on this question. Each keeps its place, and so its key."""
        known, answers = self._comments[self.question], self.questions.get(self.question, [])
        in_use = [line for each in answers for line in each.typed.comment.splitlines()]
        known += [text for text in dict.fromkeys(in_use) if text and text not in known]
        return known

    def fields(self) -> dict[str, Any]:
        """The saved values of the two boxes, and where a text that is typed in them belongs."""
        fields = {"folder": digest(str(self.out)), "give": "", "comment": "", "most": ""}
        if not (answer := self.answer):
            return fields
        fields.update(give=number(answer.typed.points), comment=answer.typed.comment)
        place = {"question": self.question, "id": answer.id, "name": self.name_of(answer.mark.work)}
        return {**fields, "most": answer.item.points, "place": place}

    def ask(self, title: str) -> None:
        """Opens a question, at its first answer that waits."""
        self.question = title
        self.answer = next(iter([a for a in self.pile() if a.is_waiting] or self.pile()), None)

    def take_share(self, share: str) -> None:
        """Limits the pile to one of `SHARES`."""
        self.share = int(share)
        self.ask(self.question)

    def hide(self, hides_names: bool) -> None:
        """Hides or shows the students' names."""
        self.hides_names = hides_names

    def go(self, answer_id: str, question: str | None = None) -> None:
        """Opens an answer."""
        self.question = question or self.question
        answers = self.questions.get(self.question, [])
        self.answer = next((each for each in answers if each.id == answer_id), None)

    def move(self, step: int) -> None:
        """Opens the next or the previous answer."""
        if pile := self.pile():
            self.answer = pile[(self._position() + step) % len(pile)]

    def next_waiting(self) -> None:
        """Opens the next answer that waits, or says what is left."""
        pile, after = self.pile(), self._position() + 1
        if waiting := [each for each in pile[after:] + pile[:after] if each.is_waiting]:
            self.answer = waiting[0]
        else:
            left = "; ".join(filter(self.n_waiting, self.questions))
            advice = f"Still to do: {left}." if left else "Now update the grades."
            self.news = [f"Nothing waits in this question. {advice}"]

    def resume(self) -> None:
        """Goes on after a halt, with the answer as it now stands."""
        self.halt = ""
        self.go(self.answer.id if self.answer else "")

    def finish(self) -> None:
        """Does what `uqcourse merge` does."""
        self.news = ["The grades and the pages are up to date.", *merge(self.out).messages]

    def tick(self, answer: StudentAnswer, line: int) -> None:
        """Turns a line of the rubric on or off. Line 0 says that none is met."""
        if line <= len(answer.item.rubric):
            ticks = (answer.typed.ticks or frozenset()) ^ {line} if line else frozenset[int]()
            self._save(answer, answer.typed._replace(points=len(ticks), ticks=ticks))

    def give(self, answer: StudentAnswer, text: str) -> None:
        """Gives the typed mark, or removes the mark if the text is empty."""
        points = points_in(text.strip(), answer.item.points, "Not saved")
        self._save(answer, Typed(points, answer.typed.comment))

    def keep(self, answer: StudentAnswer) -> None:
        """Confirms the mark that stands, which settles a review."""
        points = answer.mark.earned(answer.item.name)
        if points is None and answer.mark.work.answers.get(answer.item.name) != "":
            self.news = ["There is no mark to keep. Give one, or press Enter to leave it for now."]
        else:
            self._save(answer, answer.typed._replace(points=points or 0))

    def comment(self, answer: StudentAnswer, text: str) -> None:
        """Replaces the comment. That confirms no mark."""
        self._save(answer, answer.typed._replace(comment=text.strip()), confirms=False)

    def add_comment(self, answer: StudentAnswer, text: str) -> None:
        """Adds a line to the comment."""
        self.comment(answer, f"{answer.typed.comment}\n{text}")

    def reuse(self, answer: StudentAnswer, position: int) -> None:
        """Adds one of `comments` to this comment, or takes it away again."""
        lines = answer.typed.comment.splitlines()
        for text in self.comments()[position - 1 : position]:
            others = [line for line in lines if line != text]
            self.comment(answer, "\n".join(others if text in lines else [*lines, text]))

    def _save(self, seen: StudentAnswer, typed: Typed, confirms: bool = True) -> None:
        item = seen.item.name
        with locked(self.out):
            sheets = self._sheets()
            work = self._store.works.get(seen.mark.work.key)
            if work is None or work != seen.mark.work:
                raise ValueError("Not saved: this work was graded again while you had it open.")
            if (theirs := sheets.mark_of(work).typed(item)) != seen.typed:
                given = number(theirs.points) or "no mark"
                raise ValueError(f"Not saved: another marker has changed this, and gave {given}.")
            sheets.enter(work, item, typed, "" if confirms else sheets.version_of(work, item))
            self.questions = _questions(sheets.save(backup=False))
            for sheet in sheets.both.values():
                if not sheet.lost:  # which is left for `merge` to report
                    sheet.remember()
        # It may have left the pile, as when an outdated written mark is confirmed in a review.
        settled = StudentAnswer(sheets.mark_of(work), seen.item, is_waiting=False)
        self.answer = next((each for each in self.pile() if each.id == seen.id), settled)

    def _sheets(self) -> Sheets:
        stamp = [(path, path.stat().st_mtime_ns) for path in (self.out / KEPT).glob("*.json")]
        if stamp != self._stamp:
            self._store, self._stamp = Store(self.out), stamp
        return Sheets(self._store)

    def _position(self) -> int:
        ids = [answer.id for answer in self.pile()]
        return ids.index(self.answer.id) if self.answer and self.answer.id in ids else -1


def _questions(marks: Sequence[Mark]) -> dict[str, list[StudentAnswer]]:
    """By title: written answers, reviews and tasks. The order of students says nothing of them."""
    written, reviews, tasks = (defaultdict[str, list[StudentAnswer]](list) for _ in range(3))
    for mark in sorted(marks, key=lambda mark: (mark.work.assignment.name, mark.work.key)):
        outline = mark.work.assignment
        for answer in _to_review(mark):
            reviews[f"{outline.name}: needs review"].append(answer)
        for group, items in [(written, outline.written), (tasks, outline.tasks)]:
            for item in () if mark.work.absence else items:
                waits = group is written and item.name in [*mark.unmarked, *mark.outdated]
                title = f"{outline.name}: {item.title} ({item.name})"
                group[title].append(StudentAnswer(mark, item, waits))
    return {**written, **reviews, **tasks}


def _to_review(mark: Mark) -> list[StudentAnswer]:
    """The items in doubt. Those that were settled stay, so that they can be looked at again."""
    work, tasks = mark.work, mark.work.assignment.tasks
    doubted = {*(doubt.item for doubt in mark.doubts), *mark.overridden}
    if work.absence == "unreadable":
        doubted.add(TOTAL)
    elif work.refusals or None in doubted:  # any task that lost points may be the victim
        short = [task for task in tasks if work.points(task.name) != task.points]
        doubted.update(task.name for task in short or tasks[:1])
    is_open = mark.status != "graded" and not mark.has_typed(TOTAL)
    return [
        StudentAnswer(mark, item, name in mark.outdated or (is_open and not mark.has_typed(name)))
        for name, item in work.assignment.items.items()
        if name in doubted
    ]
