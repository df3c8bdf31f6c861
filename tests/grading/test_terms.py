"""Plays random terms. After each step, the upload must be what a model of the rules gives."""

import copy
import random
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import pytest

from uqcourse.grading.merging import merge
from uqcourse.grading.store import Store
from uqcourse.grading.write.uploads import Uploads

IDS = (11, 12, 13)
BODIES = {
    "max": "return x.max()",
    "min": "return x.min()",
    "percent": "return 100 * x.max()",  # in doubt while the key says max
    "blank": "raise NotImplementedError()",
}


class Upload(NamedTuple):
    number: int  # Canvas gives a later upload a higher one
    code: str  # one of BODIES, or "cut" for a file that cannot be read
    answer: str


@dataclass
class Student:
    """The model of one student. A typed mark is stored with what it was given for."""

    work: Upload | None = None
    key: str = ""
    unreadable: set = field(default_factory=set)
    written: tuple | None = None
    total: tuple | None = None

    def hand_in(self, new):
        old = self.work
        if new.code == "cut":
            if not old or old.number < new.number:
                self.unreadable.add(new.number)
        elif not old:
            self.work = new
            if max(self.unreadable, default=0) < new.number:
                self.unreadable = set()
        else:
            self.work = max(old, new, key=lambda each: (each.code != "blank", each.number))

    def points(self):
        return 5 * (self.work.code == self.key)

    def state(self):
        work = self.work and (self.work[1:], self.points(), self.written and self.written[0])
        return work, sorted(self.unreadable)

    def notice_changes(self):
        if self.total and self.total[1] != self.state():
            self.total = self.total[0], "to be checked"

    def needs_review(self):
        if self.written and self.written[1] != self.work.answer:
            return True
        if self.total:
            return self.total[1] != self.state()
        return bool(self.unreadable) or (self.work.code, self.key) == ("percent", "max")

    def cell(self, key):
        is_current = self.key == key if self.work else self.total
        if not is_current or self.needs_review():
            return ""
        if self.total or self.written:
            return str(self.total[0] if self.total else self.points() + self.written[0])
        return "" if self.work.answer else str(self.points())


class Term:
    def __init__(self, kit, folder, rng, monkeypatch):
        self.kit, self.folder, self.rng, self.monkeypatch = kit, folder, rng, monkeypatch
        self.out, self.export = folder / "out", kit.export(folder, *(f"S,{n}," for n in IDS))
        self.students, self.other = {n: Student() for n in IDS}, None
        self.key, self.downloads = "min", []
        self.change_the_key()
        for number in range(4):
            who = rng.sample(IDS, rng.randint(1, 2)) if number else IDS
            self.downloads.append({n: self.upload(100 + number) for n in who})
        rng.shuffle(self.downloads)
        self.grade()

    def upload(self, number):
        code = self.rng.choice([*BODIES, "max", "cut"])
        return Upload(number, code, "" if code == "blank" else self.rng.choice(["", "So.", "No."]))

    def uploaded(self):
        merge(self.out, uploads=Uploads(self.export))
        return self.kit.uploaded(self.out)

    def expected(self):
        for student in self.students.values():
            student.notice_changes()
        return [student.cell(self.key) for student in self.students.values()]

    def change_the_key(self):
        self.key = {"max": "min", "min": "max"}[self.key]
        self.tasks = self.kit.tasks_file(self.folder, ("np.max", f"np.{self.key}"))

    def grade(self, stop_after=None):
        download, source = self.rng.choice(self.downloads), self.folder / "submissions"
        shutil.rmtree(source, ignore_errors=True)
        for n, (number, code, answer) in download.items():
            function = f"def largest(x):\n    {BODIES.get(code)}"
            text = "{" if code == "cut" else self.kit.notebook(function, answer=answer)
            self.kit.lay(source, {f"s_{n}_{number}_x.ipynb": text})
        before = self.expected()
        for n, student in self.students.items():
            student.key = self.key
            if n in download:
                student.hand_in(download[n])
        if stop_after is not None:
            self.start_and_stop(source, stop_after)
            for cell, *allowed in zip(self.uploaded(), before, self.expected(), strict=True):
                assert cell in ("", *allowed)
        self.kit.grade(source, self.out, assignments=[self.tasks], seed=0)

    def start_and_stop(self, source, n_saves):
        saves, put = [], Store.put

        def put_or_stop(*arguments):
            saves.append(put(*arguments))
            if len(saves) > n_saves:
                raise KeyboardInterrupt

        with self.monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr(Store, "put", put_or_stop)
            self.kit.grade(source, self.out, assignments=[self.tasks], seed=0)

    def interrupt(self):
        self.grade(stop_after=self.rng.randrange(3))

    def type_a_mark(self, out=None, students=None):
        out, students = out or self.out, students or self.students
        n, points = self.rng.choice(IDS), self.rng.choice([0, 1, 2, 2, None])
        student, cells = students[n], {"mark": "" if points is None else points, "version": ""}
        if student.work and self.rng.random() < 0.6:
            self.kit.type_in(out / "marking.csv", f"s_{n}", **cells)
            student.written = None if points is None else (points, student.work.answer)
        elif student.work or student.unreadable:
            self.kit.type_in(out / "overrides.csv", f"s_{n}", **cells)
            student.total = None if points is None else (points, student.state())

    def let_another_marker_work(self):
        if self.other is None:
            self.other = copy.deepcopy(self.students)
            shutil.copytree(self.out, self.folder / "copy")
        for _ in range(2):
            self.type_a_mark(self.folder / "copy", self.other)
            merge(self.folder / "copy")
            for student in self.other.values():
                student.notice_changes()

    def merge_their_copy(self):
        for n, theirs in (self.other or {}).items():
            ours = self.students[n]
            is_open = ours.unreadable if not ours.work else ours.needs_review()
            ours.written = ours.written or theirs.written
            if theirs.total and not ours.total:
                ours.total = theirs.total if is_open else (theirs.total[0], "to be checked")
        merge(self.out, [self.folder / "copy"] if self.other else [])


STEPS = ["grade", "type_a_mark"] * 3 + ["change_the_key", "interrupt"]
STEPS += ["let_another_marker_work", "merge_their_copy"]


@pytest.mark.parametrize("seed", range(12))
def test_a_term(kit, tmp_path, monkeypatch, pretend_to_run, seed):
    rng, steps = random.Random(seed), []
    term = Term(kit, tmp_path, rng, monkeypatch)
    for _ in range(16):
        steps.append(rng.choice(STEPS))
        getattr(term, steps[-1])()
        assert term.uploaded() == term.expected(), (steps, term.students)
