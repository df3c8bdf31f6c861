"""The two sheets that hold what markers typed. Rows are added to them, and never taken away."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from uqcourse.grading.files import back_up, digest, listed, save
from uqcourse.grading.read.tables import Row, Table, as_text, from_text, number, plain, read_table
from uqcourse.grading.store import KEPT, Store
from uqcourse.grading.work import TOTAL, Mark, Typed, Work

MARKING, OVERRIDES = "marking.csv", "overrides.csv"
HEADINGS = {
    MARKING: "student assignment item max mark comment answer rubric key version ticks",
    OVERRIDES: "student assignment item max mark comment key version",
}
NOT_FOUND = "[The answer's cell was not found. Look in the notebook.]"
TO_BE_CHECKED = "vanother"  # as a row's version, this asks for a review of its mark


class Sheet:
    """One sheet as it stands, with any of our columns that it lacks."""

    def __init__(self, path: Path) -> None:
        if path.is_symlink() and not path.exists():
            raise ValueError(f"{path} is a link to {path.readlink()}, which is not there.")
        self.table = read_table(path, "student, item, mark") if path.exists() else Table(path, [])
        self.path, self.rows, self._as_read = path, self.table.rows, self.table.encoded()
        self._last_copy = path.parent / KEPT / path.name
        for name in HEADINGS[path.name].split():
            if self.table.headings.count(name) > 1:
                raise ValueError(f"{path} has two columns called {name}. Rename one of them.")
            if name not in self.table.headings:
                self.table.add_column(name)

    def save(self, backup: bool) -> None:
        """Writes the sheet only if it has changed, since it may be open in a spreadsheet."""
        if (data := self.table.encoded()) != self._as_read:
            save(self.path, data, backup=backup)

    @cached_property
    def lost(self) -> list[str]:
        """What was typed in the last copy and is gone, as when an older file is saved over it."""

        def typed(row: Row) -> set[object]:
            whose = row["key"] or row["student"], plain(row["item"])
            mark: set[object] = {(whose, _number(row["mark"]))} if row["mark"] else set()
            return mark | {whose} if row["comment"] else mark

        now = set[object]().union(*map(typed, self.rows))
        gone = [row for row in Sheet(self._last_copy).rows if not typed(row) <= now]
        texts = [f"{r['student']}, {r['item']}, had {r['mark']} {r['comment']}" for r in gone]
        return [from_text(text.strip()) for text in texts]

    def remember(self) -> list[str]:
        """Makes this the last copy, and returns a warning if that loses anything."""
        copy = self.lost and back_up(self.path.parent, self._last_copy)
        save(self._last_copy, self.path.read_bytes(), like=self.path)
        return listed({f"Gone or changed in {self.path}, which was {copy}": self.lost})


class Sheets:
    """Both sheets of a folder, with each row matched to its work and item."""

    def __init__(self, store: Store) -> None:
        self.both = {name: Sheet(store.out / name) for name in HEADINGS}
        self.warnings: list[str] = []
        self._store = store
        self._rows: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
        by_name = defaultdict(list)
        for work in store.works.values():
            for spelling in {work.student.label, as_text(work.student.label), work.student.name}:
                by_name[spelling.strip()].append(work)
        for sheet in self.both.values():
            for row in sheet.rows:
                self._match(row, by_name[row["student"]])
            if (workbook := sheet.path.with_suffix(".xlsx")).exists():
                self.warnings.append(f"{workbook} is not read. Save it as {sheet.path.name}.")

    def marks(self) -> list[Mark]:
        """Every work's mark, in order of student. Rows are added and brought up to date."""
        works = sorted(self._store.works.values(), key=lambda work: work.assignment.name)
        works.sort(key=lambda work: (work.student.label.casefold(), work.student.label))
        return [self.mark_of(work) for work in works]

    def mark_of(self, work: Work) -> Mark:
        """One work's mark. Its rows are added and brought up to date."""
        for item in [*work.answers, TOTAL] if work.assignment.items else []:
            self._own_row(work, item)
        rows, items = self._rows[work.key], work.assignment.items
        typed = {item: _typed(rows[item], items[item].points) for item in rows}
        mark = Mark(work, {item: each for item, each in typed.items() if each != Typed()})
        outdated = {}
        for item in rows:
            for row in rows[item]:
                is_written = row.table.path.name == MARKING and item in work.answers
                if cause := (_check_written if is_written else _check_override)(row, item, mark):
                    advice = f"or clear its version in {row.table.path.name}."
                    outdated[item] = f"{cause} Keep or change it in marking.ipynb, {advice}"
            if "\ufffd" in mark.typed(item).comment:
                outdated[item] = 'The comment lost letters. Retype it, and save as "CSV UTF-8".'
        return replace(mark, outdated=outdated, is_current=self._store.is_current(work))

    def version_of(self, work: Work, item: str) -> str:
        """What an item's typed mark was given for; empty if it has none."""
        return next((row["version"] for row in self._rows[work.key][item] if row["mark"]), "")

    def enter(self, work: Work, item: str, typed: Typed, version: str = "") -> None:
        """Types a mark and a comment in. Without a `version` they are for the work as it is now."""
        for sheet in self.both.values():
            _ = sheet.lost  # found now, so that this change is not taken for a loss
        for row in self._rows[work.key][item]:
            row.put(mark="", comment="")
        row = self._own_row(work, item)
        row.put(mark=number(typed.points), comment=typed.comment, version=version)
        if item in work.answers:
            row.put(ticks=" ".join(map(str, sorted(typed.ticks or ()))))

    def save(self, backup: bool = True) -> list[Mark]:
        """Saves both sheets, in which each mark now says what it was given for. Returns `marks`."""
        marks = self.marks()
        for sheet in self.both.values():
            sheet.save(backup)
        return marks

    def _own_row(self, work: Work, item: str) -> Row:
        table = self.both[MARKING if item in work.answers else OVERRIDES].table
        rows, about = self._rows[work.key][item], work.assignment.items[item]
        if not any(row.table is table for row in rows):
            rows.append(new := table.add_row())
            new.put(student=work.student.label, assignment=work.assignment.name, key=work.key)
            new.put(item=item, max=about.points)
            if item in work.answers:
                new.put(rubric="\n".join(f"1 point: {line}" for line in about.rubric))
        return next(row for row in rows if row.table is table)

    def _match(self, row: Row, namesakes: list[Work]) -> None:
        named = [work for work in namesakes if row["assignment"] in ("", work.assignment.name)]
        labelled = [work for work in named if work.student.label == from_text(row["student"])]
        # The key comes first, since a spreadsheet turns the student 007 into 7.
        owner = self._store.works.get(row["key"])
        if owner and labelled and owner not in labelled:
            raise ValueError(f"{row.where}: its key is another student's. Clear or restore it.")
        if owner is None and len(labelled or named) == 1:
            owner = (labelled or named)[0]
        items = list(owner.assignment.items) if owner else []
        spellings = {plain(item): item for item in items}
        item = row["item"] if row["item"] in items else spellings.get(plain(row["item"]))
        if owner and item:
            self._rows[owner.key][item].append(row)
        elif row["mark"] or row["comment"]:
            cause = f"its item is none of {', '.join(items)}" if items else "no work matches it"
            self.warnings.append(f"{row.where}: kept but not counted, since {cause}.")


def points_in(text: str, most: int, where: str) -> float | None:
    """The points that a marker typed, or None for an empty text."""
    points = _number(text)
    if text and (points is None or points > most):
        raise ValueError(f"{where}: the mark {text!r} is not a number from 0 to {most}.")
    return points


def _number(text: str) -> float | None:
    return float(text.replace(",", ".")) if re.fullmatch(r"\d+|\d*[.,]\d+", text) else None


def _typed(rows: list[Row], most: int) -> Typed:
    points, ticks = None, None
    for row in rows:
        given = points_in(row["mark"], most, row.where)
        if given is not None:
            if points not in (None, given):
                raise ValueError(f"{row.where}: this item already has another mark. Keep only one.")
            lines = frozenset(map(int, re.findall(r"\d{1,3}", row["ticks"])))
            points, ticks = given, lines if len(lines) == given else None
    comments = dict.fromkeys(from_text(row["comment"]) for row in rows if row["comment"])
    return Typed(points, "\n".join(comments), ticks)


def _check_written(row: Row, item: str, mark: Mark) -> str:
    """Updates the row's answer and version, and says why its mark is out of date, if it is."""
    answer = mark.work.answers[item]
    version = f"v{digest(answer)}"
    if not mark.work.version or row["version"] == version:  # 0.1.0 kept the answer only here
        return ""
    row.put(answer=NOT_FOUND if answer is None else answer)
    if row["mark"] and row["version"]:
        return "The answer changed after this mark was given."
    row.put(version=version)
    return ""


def _check_override(row: Row, item: str, mark: Mark) -> str:
    """Updates the row's version, and says why its override is out of date, if it is.

    A version is three digests: of the work, of the override, and of what the override replaces.
    """
    work = mark.work
    if not row["mark"]:
        row.put(version=f"v{work.version}")
        return ""
    parts = [mark.earned(name) for name in work.assignment.items if item == TOTAL != name]
    override = digest(item, mark.typed(item).points)[:4]
    replaced = digest(parts, work.points(item), work.refusals)[:6]
    old_work, old_override, old_replaced, *_ = [*row["version"].split("-"), "", ""]
    is_outdated = old_work not in ("", "v", f"v{work.version}") or (
        # The second is how earlier releases wrote it.
        old_override == override and old_replaced not in (replaced, digest(parts)[:6])
    )
    row.put(version=f"v{work.version}-{override}-{'check' if is_outdated else replaced}")
    cause = "This override was given before the work or its marks changed, or in another copy."
    return cause if is_outdated else ""
