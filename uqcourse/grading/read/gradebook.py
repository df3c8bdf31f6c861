"""A Canvas or Moodle export: whose each row is, and which column is an assignment's."""

import re
import unicodedata
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

from uqcourse.grading.read.tables import legible, plain, read_table
from uqcourse.grading.work import Student

EXPECTED = (
    "Student and ID (Canvas), or Identifier or Email address (Moodle). "
    "In another language, name the column to fill with --column"
)
LOGINS = ("SIS Login ID", "SIS User ID", "ID", "Username", "ID number", "Email address")
FIRST_NAME, LAST_NAME = ("First name", "FirstName"), ("Last name", "LastName", "Surname")
# A list of groups has the headings of Canvas's export of a group set, or plain ones.
GROUP = ("group_name", "group name", "group")
MEMBER = ("canvas_user_id", "student", "login id", "login_id")
ASSIGNMENT_HEADING = re.compile(r"(.+) \(\d+\)|Assignment: (.+) \(Real\)", re.IGNORECASE)
KIND = r"(?:homework|hw|exercise|assignment|lab|week|notebook|problem set)(?: ?\d+)?"


class Gradebook:
    """An exported gradebook. A row is given by its position in `table.rows`."""

    def __init__(self, path: Path, column: str | None = None, groups: Path | None = None) -> None:
        def is_header(headings: set[str]) -> bool:
            known = _is_canvas(headings) or bool({"identifier", "email address"} & headings)
            return known or (column is not None and len(headings) > 2 and plain(column) in headings)

        self.path, self._wanted = path, column
        self.table = read_table(path, is_header, EXPECTED)
        self._platform = "canvas" if _is_canvas(set(self.table.headings)) else "moodle"
        self.rows = [row for row in range(len(self.table.rows)) if self._logins(row)]
        if not self.rows:
            raise ValueError(f"{path} lists no students with an id, a username or an email.")
        self._maxima = [
            cells
            for cells in self.table.rows
            if "points possible" in plain(self.table.cell(cells, "Student", "LastName"))
            and not self.table.cell(cells, "ID")
        ]
        self._by_id, self._by_name = defaultdict(set), defaultdict(set)
        self._by_login, self._by_group = defaultdict(set), defaultdict(set)
        for row in self.rows:
            self._by_id[self._id(row)].add(row)
            if self._cell(row, "Group"):
                self._by_group[plain(self._cell(row, "Group"))].add(row)
            for login in self._logins(row):
                self._by_login[plain(login)].add(row)
                self._by_login[plain(login.partition("@")[0])].add(row)
            last, _, first = self._name(row).partition(",")
            self._by_name[_joined(last + first)].add(row)
            self._by_name[_joined(first + last)].add(row)
        self._listed = {self.student_in(row).label: row for row in self.rows}
        self._has_group_list = groups is not None
        if groups:
            self._read_groups(groups)
        if column:
            self.column_for()  # a misspelt name should not wait for the whole class

    def rows_of(self, student: Student) -> tuple[set[int], bool]:
        """The rows that may be this student's, and whether that is sure."""
        if not student.platform and student.label in self._listed:  # as `student_in` names them
            return {self._listed[student.label]}, True
        name = student.name
        may_be_group = self._has_group_list or student.platform.startswith("moodle")
        groups = [rows for group, rows in self._by_group.items() if _joined(group) == _joined(name)]
        if student.platform == "canvas" and (len(groups) > 1 or not _joined(name)):
            groups = [rows for rows in groups if rows & self._by_id[student.id]]  # by a member's id
        if may_be_group and groups:
            return set().union(*groups), len(groups) == 1
        if student.platform == "moodle-group":
            return set(), False
        if student.platform == self._platform and self._id(self.rows[0]):
            rows = self._by_id.get(student.id, set())
            # Moodle names a group's files like a person's, with the group's id.
            if student.platform == "moodle":
                rows = {row for row in rows if self._is_named(row, name, student.id)}
            else:  # what looked like the group `lee_16` may be Lee, with the id 16
                person, _, number = name.rpartition("_")
                rows = self._by_id[number].intersection(self._by_name[_joined(person)]) or rows
        else:
            rows = self._by_login.get(plain(name)) or self._by_name.get(_joined(name), set())
        return rows, len(rows) == 1 and bool(_joined(name) or student.platform == "canvas")

    def student_in(self, row: int) -> Student:
        """The student whom a row names, for someone who handed nothing in."""
        both = f"{self._cell(row, *FIRST_NAME)} {self._cell(row, *LAST_NAME)}".strip()
        login = self._logins(row)[0]
        name = self._cell(row, "Student", "Full name") or both or plain(login)
        return Student(legible(f"{name}_{login}"))

    def column_for(self, *titles: str) -> int:
        """The column named with --column, or the only one that surely has one of the titles."""
        header, offered = self.table.header, {}
        for at, heading in enumerate(header):
            if match := ASSIGNMENT_HEADING.fullmatch(heading.strip()):
                offered[at] = match[1] or match[2]
        is_worksheet = self._platform == "moodle" and "grade" in self.table.headings
        wanted = self._wanted or ("Grade" if is_worksheet else None)
        if wanted:
            fitting = [at for at, heading in enumerate(header) if plain(heading) == plain(wanted)]
            fitting = fitting or [at for at in offered if plain(offered[at]) == plain(wanted)]
        else:
            fitting = [at for at in offered if is_titled(offered[at], *titles)]
        if len(fitting) != 1:
            names = legible(", ".join(f'"{header[at]}"' for at in offered or range(len(header))))
            raise ValueError(f"Say with --column which column of {self.path} to fill: {names}.")
        return fitting[0]

    def maximum(self, row: int, column: int) -> str:
        """A cell's maximum as the export writes it; empty if it gives none."""
        if self._maxima:
            return self._maxima[0][column].strip()
        return self._cell(row, "Maximum Grade")

    def _read_groups(self, path: Path) -> None:
        def is_header(headings: set[str]) -> bool:
            return all(headings & set(map(plain, names)) for names in (GROUP, MEMBER))

        table = read_table(path, is_header, "group_name and login_id, or group and student")
        self._by_group.clear()
        for line, cells in table.numbered():
            group = table.cell(cells, *GROUP)
            member = next(filter(None, (table.cell(cells, name) for name in MEMBER[::-1])), "")
            if not group:
                continue
            rows = self._by_id.get(table.cell(cells, MEMBER[0]) or "-")
            rows = rows or self.rows_of(Student(member))[0]
            if len(rows) != 1:
                raise ValueError(f"{path}, row {line}: {member!r} is not one row of {self.path}.")
            self._by_group[plain(group)] |= rows
        if not self._by_group:
            raise ValueError(f"{path} puts nobody in a group.")

    def _cell(self, row: int, *headings: str) -> str:
        return self.table.cell(self.table.rows[row], *headings)

    def _id(self, row: int) -> str:
        if self._platform == "canvas":
            return re.sub(r"[.,]0+$", "", self._cell(row, "ID"))
        if self.table.column(*FIRST_NAME) is not None:
            return ""
        match = re.fullmatch(r"\D+(\d+)", self._identifier(row))
        return match[1] if match else ""

    def _identifier(self, row: int) -> str:
        """A worksheet's first column holds "Participant 12" in any language."""
        return self.table.rows[row][self.table.column("Identifier") or 0].strip()

    def _logins(self, row: int) -> list[str]:
        """Empty for a row that is nobody's, such as the maxima."""
        logins = [self._id(row), *(self._cell(row, heading) for heading in LOGINS)]
        return [login for login in logins if login]

    def _name(self, row: int) -> str:
        """A whole name, or "last, first"."""
        both = f"{self._cell(row, *LAST_NAME)}, {self._cell(row, *FIRST_NAME)}"
        return self._cell(row, "Student", "Full name") or both

    def _is_named(self, row: int, name: str, participant: str) -> bool:
        if _joined(name + participant) == _joined(self._identifier(row)):  # anonymous marking
            return True
        in_sheet = self._cell(row, "Full name") or self.table.rows[row][1]
        if legible(in_sheet) != in_sheet:  # not saved as UTF-8, so only ASCII can be compared
            in_sheet, name = (text.encode("ascii", "ignore").decode() for text in (in_sheet, name))
        # Moodle 3 puts the group's name before each member's.
        is_part = bool(_words(in_sheet)) and set(_words(in_sheet)) <= set(_words(name))
        return is_part or _joined(in_sheet) == _joined(name)


def _is_canvas(headings: set[str]) -> bool:
    return "id" in headings and bool({"student", "lastname"} & headings)


@lru_cache(maxsize=4_096)
def _joined(text: str) -> str:
    return "".join(_words(text))


def _words(text: str) -> list[str]:
    """Without case, accents or apostrophes, which a download's file names may have lost."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    bare = re.sub(r"['\u2019`\u0300-\u036f]", "", letters)
    return re.findall(r"[^\W_]+", bare)


def is_titled(heading: str, *titles: str) -> bool:
    """Whether a heading has one of the titles: "Lab 3: Entropy" has, "Entropy quiz" has not."""
    text = " ".join(_words(heading))
    patterns = (rf"(?:{KIND} |\d+ )?{' '.join(_words(title))}(?: {KIND})?" for title in titles)
    return any(re.fullmatch(pattern, text) for pattern in patterns)
