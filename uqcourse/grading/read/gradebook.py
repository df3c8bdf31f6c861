"""A Canvas or Moodle export: whose each row is, and which column is an assignment's."""

import re
import unicodedata
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

from uqcourse.grading.read.tables import Row, legible, plain, read_table
from uqcourse.grading.work import Student

NEEDED = (
    "Student and ID (Canvas), or Identifier or Email address (Moodle). "
    "In another language, name the column to fill with --column"
)
CANVAS, MOODLE = [{"id", "student"}, {"id", "lastname"}], [{"identifier"}, {"email address"}]
LOGINS = ("SIS Login ID", "SIS User ID", "ID", "Username", "ID number", "Email address")
FIRST_NAME, LAST_NAME = ("First name", "FirstName"), ("Last name", "LastName", "Surname")
# A list of groups has the headings of Canvas's export of a group set, or plain ones.
GROUP = ("group_name", "group name", "group")
MEMBER = ("login_id", "login id", "student", "canvas_user_id")
ASSIGNMENT_HEADING = re.compile(r"(.+) \(\d+\)|Assignment: (.+) \(Real\)", re.IGNORECASE)
KIND = r"(?:homework|hw|exercise|assignment|lab|week|notebook|problem set)(?: ?\d+)?"


class Gradebook:
    """An exported gradebook."""

    def __init__(self, path: Path, column: str | None = None, groups: Path | None = None) -> None:
        def fits(headings: set[str]) -> bool:
            known = any(map(headings.issuperset, CANVAS + MOODLE))
            return known or (column is not None and len(headings) > 2 and plain(column) in headings)

        self.table, self._wanted, self._groups = read_table(path, NEEDED, fits), column, groups
        self._platform = "canvas" if any(c <= {*self.table.headings} for c in CANVAS) else "moodle"
        self.rows = list(filter(self._logins, self.table.rows))
        if not self.rows:
            raise ValueError(f"{path} lists no students with an id, a username or an email.")
        others = (row for row in self.table.rows if not row["ID"])
        self._maxima = [r for r in others if "points possible" in plain(r["Student", "LastName"])]
        self._by_id, self._by_name = defaultdict(set), defaultdict(set)
        self._by_login, self._by_group = defaultdict(set), defaultdict(set)
        for row in self.rows:
            self._by_id[self._id(row)].add(row)
            if row["Group"] and not groups:
                self._by_group[plain(row["Group"])].add(row)
            for login in map(plain, self._logins(row)):
                self._by_login[login].add(row)
                self._by_login[login.partition("@")[0]].add(row)
            name = row["Student", "Full name"] or f"{row[LAST_NAME]}, {row[FIRST_NAME]}"
            last, _, first = name.partition(",")
            self._by_name[_joined(last + first)].add(row)
            self._by_name[_joined(first + last)].add(row)
        self._listed = {self.student_in(row).label: row for row in self.rows}
        if groups:
            self._read_groups(groups)
        if column:
            self.column_for()  # a misspelt name should not wait for the whole class

    def rows_of(self, student: Student) -> tuple[set[Row], bool]:
        """The rows that may be this student's, and whether that is sure."""
        if not student.platform and student.label in self._listed:  # as `student_in` names them
            return {self._listed[student.label]}, True
        name = student.name
        groups = [rows for group, rows in self._by_group.items() if _joined(group) == _joined(name)]
        if student.platform == "canvas" and (len(groups) > 1 or not _joined(name)):
            groups = [rows for rows in groups if rows & self._by_id[student.id]]  # by a member's id
        if groups and (self._groups or student.platform.startswith("moodle")):
            return set().union(*groups), len(groups) == 1
        if student.platform == "moodle-group":
            return set(), False
        if student.platform != self._platform or not self._id(self.rows[0]):
            rows = self._by_login[plain(name)] or self._by_name[_joined(name)]
        elif student.platform == "moodle":  # it names a group's files like a person's
            rows = {row for row in self._by_id[student.id] if _is_named(row, student)}
        else:  # what looked like the group `lee_16` may be Lee, with the id 16
            person, _, number = name.rpartition("_")
            rows = self._by_id[number] & self._by_name[_joined(person)] or self._by_id[student.id]
        return rows, len(rows) == 1 and bool(_joined(name) or student.platform == "canvas")

    def student_in(self, row: Row) -> Student:
        """The student whom a row names, for someone who handed nothing in."""
        both, login = f"{row[FIRST_NAME]} {row[LAST_NAME]}".strip(), self._logins(row)[0]
        return Student(legible(f"{row['Student', 'Full name'] or both or plain(login)}_{login}"))

    def column_for(self, *titles: str) -> int:
        """The column named with --column, or the only one that surely has one of the titles."""
        header, headings = self.table.header, self.table.headings
        matches = enumerate(ASSIGNMENT_HEADING.fullmatch(heading.strip()) for heading in header)
        offered = {at: plain(match[1] or match[2]) for at, match in matches if match}
        is_worksheet = self._platform == "moodle" and "grade" in headings
        if wanted := plain(self._wanted or "grade" * is_worksheet):
            fitting = [at for at, heading in enumerate(headings) if heading == wanted]
            fitting = fitting or [at for at in offered if offered[at] == wanted]
        else:
            fitting = [at for at in offered if is_titled(offered[at], *titles)]
        if len(fitting) != 1:
            names = legible(", ".join(f'"{header[at]}"' for at in offered or range(len(header))))
            raise ValueError(f"Say with --column which column of the gradebook to fill: {names}.")
        return fitting[0]

    def maximum(self, row: Row, column: int) -> str:
        """A cell's maximum as the export writes it; empty if it gives none."""
        return self._maxima[0].cells[column].strip() if self._maxima else row["Maximum Grade"]

    def _read_groups(self, path: Path) -> None:
        needed = "group_name and login_id, or group and student"
        table = read_table(path, needed, lambda found: found & {*GROUP} and found & {*MEMBER})
        for row in (row for row in table.rows if row[GROUP]):
            member = next(filter(None, (row[heading] for heading in MEMBER)), "")
            rows = self._by_id[row["canvas_user_id"] or "-"] or self.rows_of(Student(member))[0]
            if len(rows) != 1:
                raise ValueError(f"{row.where}: {member!r} is not one row of {self.table.path}.")
            self._by_group[plain(row[GROUP])] |= rows
        if not self._by_group:
            raise ValueError(f"{path} puts nobody in a group.")

    def _id(self, row: Row) -> str:
        if self._platform == "canvas":
            return re.sub(r"[.,]0+$", "", row["ID"])
        match = re.fullmatch(r"\D+(\d+)", _identifier(row))
        return match[1] if match and self.table.column(*FIRST_NAME) is None else ""

    def _logins(self, row: Row) -> list[str]:
        """Empty for a row that is nobody's, such as the maxima."""
        return list(filter(None, [self._id(row), *(row[heading] for heading in LOGINS)]))


def _identifier(row: Row) -> str:
    """A Moodle worksheet's first column holds "Participant 12" in any language."""
    return row.cells[row.table.column("Identifier") or 0].strip()


def _is_named(row: Row, student: Student) -> bool:
    if _joined(student.label) == _joined(_identifier(row)):  # anonymous marking
        return True
    in_sheet, name = row["Full name"] or row.cells[1], student.name
    if legible(in_sheet) != in_sheet:  # not saved as UTF-8, so only ASCII can be compared
        in_sheet, name = (text.encode("ascii", "ignore").decode() for text in (in_sheet, name))
    # Moodle 3 puts the group's name before each member's.
    return set() < set(_words(in_sheet)) <= set(_words(name)) or _joined(in_sheet) == _joined(name)


@lru_cache(maxsize=4_096)
def _joined(text: str) -> str:
    return "".join(_words(text))


def _words(text: str) -> list[str]:
    """Without case, accents or apostrophes, which a download's file names may have lost."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return re.findall(r"[^\W_]+", re.sub(r"['\u2019`\u0300-\u036f]", "", letters))


def is_titled(heading: str, *titles: str) -> bool:
    """Whether a heading has one of the titles: "Lab 3: Entropy" has, "Entropy quiz" has not."""
    patterns = (rf"(?:{KIND} |\d+ )?{' '.join(_words(title))}(?: {KIND})?" for title in titles)
    return any(re.fullmatch(pattern, " ".join(_words(heading))) for pattern in patterns)
