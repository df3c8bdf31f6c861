"""CSV files that may have been through a spreadsheet."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

MAX_TABLE_BYTES = 100_000_000
MAX_LINES_TO_HEADER = 20
BOM = "\ufeff"  # without it, Excel takes UTF-8 for the local code page
# Also after a separator, where a spreadsheet set to another language would start a new cell.
FORMULA = re.compile(r"^(?=\s*[=+\-@])|(?<=[;\t\r\n])(?=[ \"]*(?:=|[+\-@]\S))")


@dataclass(eq=False)
class Row:
    """A row of a table, whose cells are read and written by their headings."""

    table: "Table"
    cells: list[str]
    where: str  # for messages

    def __getitem__(self, headings: str | tuple[str, ...]) -> str:
        """The cell under the first of these headings that the table has, or else empty."""
        at = self.table.column(*([headings] if isinstance(headings, str) else headings))
        return "" if at is None else self.cells[at].strip()

    def put(self, **cells: object) -> None:
        """Writes into the named cells."""
        for heading, value in cells.items():
            self.cells[self.table.headings.index(heading)] = as_text(value)


class Table:
    """A CSV file's cells, and how to write them back in the same form."""

    def __init__(
        self, path: Path, header: Sequence[str], above: Sequence[str] = (BOM,), separator: str = ","
    ) -> None:
        self.path, self.header, self.rows = path, list(header), list[Row]()
        self.headings = list(map(plain, header))
        self.above, self.separator = above, separator  # any byte-order mark, and then any lines

    def column(self, *names: str) -> int | None:
        """Where the first of these headings is that the table has."""
        return next((self.headings.index(n) for n in map(plain, names) if n in self.headings), None)

    def add_row(self, cells: Sequence[str] = ()) -> Row:
        """Adds a row, which is made at least as long as the header."""
        where = f"{self.path}, row {len(self.above) + len(self.rows) + 1}"
        self.rows.append(Row(self, [*cells, *[""] * (len(self.header) - len(cells))], where))
        return self.rows[-1]

    def add_column(self, heading: str) -> None:
        """Adds a column after everything, even after a remark beyond the last heading."""
        lines = [self.header, *(row.cells for row in self.rows)]
        width = max(map(len, lines))
        for cells in lines:
            cells += [""] * (width + 1 - len(cells))
        self.header[-1] = heading
        self.headings = list(map(plain, self.header))

    def encoded(self) -> bytes:
        """The bytes of the file."""
        text, rows = io.StringIO(), (row.cells for row in self.rows)
        text.writelines(self.above)
        csv.writer(text, delimiter=self.separator).writerows([self.header, *rows])
        return text.getvalue().encode(errors="surrogateescape")


def read_table(path: Path, needed: str, fits: Callable[[set[str]], object] | None = None) -> Table:
    """Reads a CSV file from the first line with the `needed` headings, or whose headings fit."""
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise ValueError(f"{path} is larger than {MAX_TABLE_BYTES // 10**6} MB.")
    # Keys and marks are ASCII. Other bytes pass through as they are, whatever their encoding.
    text = path.read_bytes().decode("utf-8", "surrogateescape")
    if "\0" in text:
        raise ValueError(f'{path} is a workbook or UTF-16 text. Save it as "CSV UTF-8".')
    lines = io.StringIO(text.removeprefix(BOM), newline="").readlines()
    fits, usual_limit = fits or set(needed.split(", ")).issubset, csv.field_size_limit(10**9)
    try:
        # The first line that fits: a student's answer below it can say anything.
        for at, separator in product(range(min(len(lines), MAX_LINES_TO_HEADER)), ",;\t|"):
            if fits(set(map(plain, next(csv.reader([lines[at]], delimiter=separator))))):
                break
        else:
            raise ValueError(f"{path} has no row of headings with {needed}.")
        # Strict, or an unclosed quote would swallow the rows below it.
        header, *rows = csv.reader(lines[at:], delimiter=separator, strict=True)
    except csv.Error as error:
        raise ValueError(f"{path} is not valid CSV ({error}). Check its quotes.") from None
    finally:
        csv.field_size_limit(usual_limit)
    table = Table(path, header, [BOM * text.startswith(BOM), *lines[:at]], separator)
    for cells in rows:
        table.add_row(cells)
    return table


def as_text(cell: object) -> str:
    """A cell that no spreadsheet will run as a formula."""
    return FORMULA.sub("'", str(cell).encode(errors="replace").decode().replace("\0", ""))


def from_text(cell: str) -> str:
    """Undoes `as_text`, with a replacement mark for each byte that was not UTF-8."""
    return re.sub(FORMULA.pattern.replace("(?=", "'(?="), "", legible(cell))


def legible(text: str) -> str:
    """The text with a replacement mark for each byte that was not UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def number(value: float | None) -> str:
    """A mark as it is written: to four decimals at most, and empty for None."""
    return "" if value is None else f"{value:.4f}".rstrip("0").removesuffix(".")


def plain(text: str) -> str:
    """The text without case or extra spaces."""
    return " ".join(text.split()).casefold()
