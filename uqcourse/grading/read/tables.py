"""CSV files that may have been through a spreadsheet."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from pathlib import Path

MAX_TABLE_BYTES = 100_000_000
MAX_LINES_TO_HEADER = 20
BOM = "\ufeff"  # without it, Excel takes UTF-8 for the local code page
# Also after a separator, where a spreadsheet set to another language would start a new cell.
FORMULA = re.compile(r"^(?=\s*[=+\-@])|(?<=[;\t\r\n])(?=[ \"]*(?:=|[+\-@]\S))")


@dataclass(frozen=True)
class CsvTable:
    """A CSV file's cells, and how to write them back in the same form."""

    header: Sequence[str]
    rows: list[list[str]] = field(default_factory=list)  # none is shorter than the header
    above: Sequence[str] = ()  # the lines above the header, as they were
    separator: str = ","
    start: str = BOM

    @staticmethod
    def read(path: Path, *headings: str) -> "CsvTable":
        """Reads a CSV file that has these headings."""
        return read_table(path, set(headings).issubset, ", ".join(headings))

    @cached_property
    def headings(self) -> list[str]:
        """The header without case or extra spaces."""
        return [plain(heading) for heading in self.header]

    def column(self, *names: str) -> int | None:
        """Where the first of these headings is that the table has."""
        for name in map(plain, names):
            if name in self.headings:
                return self.headings.index(name)
        return None

    def cell(self, row: Sequence[str], *names: str) -> str:
        """A row's cell under the first of these headings that the table has, or else empty."""
        at = self.column(*names)
        return "" if at is None else row[at].strip()

    def numbered(self) -> Iterator[tuple[int, list[str]]]:
        """Each row with its number in a spreadsheet."""
        return enumerate(self.rows, len(self.above) + 2)

    def with_columns(self, headings: Sequence[str]) -> "CsvTable":
        """A copy with more columns, after everything, even a remark beyond the last heading."""
        width = max(map(len, [self.header, *self.rows])) if headings else 0
        header = [*self.header, *[""] * (width - len(self.header)), *headings]
        return replace(self, header=header, rows=[_padded(row, header) for row in self.rows])

    def encoded(self) -> bytes:
        """The bytes of the file."""
        text = io.StringIO()
        text.writelines([self.start, *self.above])
        csv.writer(text, delimiter=self.separator).writerows([self.header, *self.rows])
        return text.getvalue().encode(errors="surrogateescape")


def read_table(path: Path, is_header: Callable[[set[str]], bool], expected: str) -> CsvTable:
    """Reads a CSV file from the first line whose headings satisfy `is_header`."""
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise ValueError(f"{path} is larger than {MAX_TABLE_BYTES // 10**6} MB.")
    # Keys and marks are ASCII. Other bytes pass through as they are, whatever their encoding.
    text = path.read_bytes().decode("utf-8", "surrogateescape")
    if "\0" in text:
        raise ValueError(f'{path} is a workbook or UTF-16 text. Save it as "CSV UTF-8".')
    lines = io.StringIO(text.removeprefix(BOM), newline="").readlines()
    usual_limit = csv.field_size_limit(MAX_TABLE_BYTES)
    try:
        # The first line that fits: a student's answer below it can say anything.
        for at, separator in product(range(min(len(lines), MAX_LINES_TO_HEADER)), ",;\t|"):
            if is_header(set(map(plain, next(csv.reader([lines[at]], delimiter=separator))))):
                break
        else:
            raise ValueError(f"{path} has no row of headings with {expected}.")
        # Strict, or an unclosed quote would swallow the rows below it.
        header, *rows = csv.reader(lines[at:], delimiter=separator, strict=True)
    except csv.Error as error:
        raise ValueError(f"{path} is not valid CSV ({error}). Check its quotes.") from None
    finally:
        csv.field_size_limit(usual_limit)
    rows = [_padded(row, header) for row in rows]
    return CsvTable(header, rows, lines[:at], separator, BOM if text.startswith(BOM) else "")


def _padded(row: list[str], header: list[str]) -> list[str]:
    return row + [""] * (len(header) - len(row))


def as_text(cell: object) -> str:
    """A cell that no spreadsheet will run as a formula."""
    return FORMULA.sub("'", str(cell).encode(errors="replace").decode().replace("\0", ""))


def from_text(cell: str) -> str:
    """Undoes `as_text`."""
    return re.sub(FORMULA.pattern.replace("(?=", "'(?="), "", cell)


def legible(text: str) -> str:
    """The text with a replacement mark for each byte that was not UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def number(value: float | None) -> str:
    """A mark as it is written: to four decimals at most, and empty for None."""
    return "" if value is None else f"{value:.4f}".rstrip("0").removesuffix(".")


def plain(text: str) -> str:
    """The text without case or extra spaces."""
    return " ".join(text.split()).casefold()
