"""The columns of a text file or a DataFrame as arrays. A bad cell is named with its line."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from uqcourse._internal.checks import Floats
from uqcourse.bars import progress
from uqcourse.report.read import roles
from uqcourse.report.read.arrays import require_within_limit
from uqcourse.report.read.names import Categories, listed

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
NUMBER = re.compile(r"\s*[-+]?(\d+[.,]?\d*|[.,]\d+|inf)(e[-+]?\d+)?\s*%?\s*", re.IGNORECASE)
FRACTION = re.compile(r"\s*[-+]?\d*([.,]\d*[1-9]\d*\s*%?|[.,]?\d*[eE]-\d+)\s*")
LINES_SEARCHED, MAX_LINE_CHARACTERS, CHUNK_VALUES = 100, 5_000_000, 500_000
ENCODING = "utf-8-sig"


class Table:
    """The named columns of a DataFrame, such as pandas reads from JSON lines or Parquet."""

    _decimal = "."
    _first_row = ("Row", 1)  # what a person would call it

    def __init__(self, frame: pd.DataFrame) -> None:
        if frame.empty:
            raise ValueError("The table has no rows.")
        frame = frame.reset_index(drop=True)
        frame = pd.concat([_spread(str(name), cells) for name, cells in frame.items()], axis=1)
        self.header, self._most_rows = list(frame.columns), len(frame)
        self.notes: list[str] = []  # on how it was read
        numbers = frame.head(100).select_dtypes("number")
        self.numeric = set(numbers.columns)  # the columns that hold numbers
        self.fractional = set(numbers.columns[(numbers % 1 > 0).any()])
        self._frame = frame.set_axis(range(len(self.header)), axis=1)

    def _chunks(self, text_columns: list[int]) -> Iterable[pd.DataFrame]:
        """The rows, with columns numbered from 0, and those of `text_columns` as text."""
        return [self._frame.astype(dict.fromkeys(text_columns, "string"))]

    def read(self, numbers: list[str], texts: list[str], label: str) -> tuple[Floats, roles.Texts]:
        """The first columns as one array, and the others as categories. Empty rows are skipped."""
        twice = [name for name, count in Counter(self.header).items() if name and count > 1]
        if twice:
            raise ValueError(f"More than one column is called {listed(twice)}.")
        require_within_limit((self._most_rows - 1) * len(numbers))
        place = {name: index for index, name in enumerate(self.header)}
        values, filled, empty = np.empty((self._most_rows, len(numbers))), 0, 0
        codes = {name: np.empty(self._most_rows, np.intp) for name in texts}
        seen: dict[str, dict[str, int]] = {name: {} for name in texts}
        for chunk in self._chunks([place[name] for name in texts]):
            rows = chunk.dropna(how="all") if chunk[place[label]].hasnans else chunk
            span = slice(filled, filled + len(rows))
            values[span] = self._numbers(rows[[place[name] for name in numbers]])
            if rows[place[label]].hasnans:
                where = self._place(rows[place[label]].isna().idxmax())
                raise ValueError(f"{where} has no label. Fix or delete it.")
            for name, known in seen.items():
                in_chunk, names = pd.factorize(rows[place[name]].fillna("(none)"))
                in_all = [known.setdefault(each.strip(), len(known)) for each in names]
                codes[name][span] = np.array(in_all, int)[in_chunk]
            filled, empty = span.stop, empty + len(chunk) - len(rows)
        self.notes += [f"Empty rows skipped: {empty:,}."] if empty else []
        return values[:filled], {n: Categories(codes[n][:filled], tuple(seen[n])) for n in seen}

    def _place(self, row: int) -> str:
        return f"{self._first_row[0]} {self._first_row[1] + row}"

    def _numbers(self, cells: pd.DataFrame) -> Floats:
        numbers = cells.copy(deep=False)
        for column in cells.select_dtypes(exclude="number"):
            text = cells[column].astype(str).str.strip().str.replace(self._decimal, ".")
            percent = np.where(text.str.endswith("%", na=False), 100, 1)
            numbers[column] = pd.to_numeric(text.str.rstrip("% "), errors="coerce") / percent
        array = numbers.to_numpy(np.float64, na_value=np.nan)
        if np.isnan(array).any():
            row, column = np.argwhere(np.isnan(array))[0]
            cell, name = cells.iat[row, column], self.header[cells.columns[column]]
            found = "is empty" if pd.isna(cell) is True else f"holds {cell!r}, and not a number"
            raise ValueError(f"{self._place(cells.index[row])}: '{name}' {found}.")
        return array


class TextTable(Table):
    """A delimited text file, read a chunk at a time. It may have title lines and decimal commas."""

    def __init__(self, path: Path, label: str | None) -> None:
        self._path = path
        try:
            with path.open(encoding=ENCODING) as stream:
                capped_lines = iter(lambda: stream.readline(MAX_LINE_CHARACTERS), "")
                lines = list(islice(capped_lines, LINES_SEARCHED))
            self._header_line, self._separator, self.header = _find_header(lines, label)
            sample = list(csv.reader(lines[self._header_line :], delimiter=self._separator))
        except (UnicodeDecodeError, csv.Error) as error:
            raise self._unreadable(error) from None
        if not any(map(any, sample)):
            raise ValueError(f"{path.name} has a header but no rows.")
        cells = (pair for row in sample for pair in zip(self.header, row, strict=False))
        numbers = [(name, cell) for name, cell in cells if NUMBER.fullmatch(cell)]
        self.numeric = {name for name, _ in numbers}
        self.fractional = {name for name, cell in numbers if FRACTION.fullmatch(cell)}
        marks = SEPARATORS[self._separator]
        if any("," in cell for _, cell in numbers):
            self._decimal, marks = ",", f"{marks}, with decimal commas"
        self.notes = [f"The header is on line {self._header_line}; cells are separated by {marks}."]
        self._first_row = ("Line", self._header_line + 1)
        with path.open("rb") as raw:
            pieces = iter(lambda: raw.read(1 << 20), b"")
            self._most_rows = sum(max(each.count(b"\n"), each.count(b"\r")) for each in pieces)

    def _chunks(self, text_columns: list[int]) -> Iterator[pd.DataFrame]:
        spare = len(self.header)  # a column that catches rows that are too long
        try:
            reader = pd.read_csv(
                self._path,
                sep=self._separator,
                decimal=self._decimal,
                skiprows=self._header_line,
                names=range(spare + 1),
                index_col=False,
                dtype=dict.fromkeys(text_columns, str),
                keep_default_na=False,  # "NA" and "None" can be classes
                na_values=[""],
                skipinitialspace=True,
                skip_blank_lines=False,  # so that a row's index gives its line
                low_memory=False,
                chunksize=max(CHUNK_VALUES // spare, 1000),
                encoding=ENCODING,
            )
            for chunk in progress(reader, "Reading"):
                if chunk[spare].notna().any():
                    place = self._place(chunk[spare].first_valid_index())
                    raise ValueError(f"{place} has more cells than the header's {spare}.")
                yield chunk
        except (UnicodeDecodeError, pd.errors.ParserError) as error:
            raise self._unreadable(error) from None

    def _unreadable(self, error: Exception) -> ValueError:
        if isinstance(error, UnicodeDecodeError):
            return ValueError(f"{self._path.name} is not UTF-8 text. Save it as CSV UTF-8.")
        return ValueError(f"{self._path.name} is not a regular table: {str(error).strip()}")


def _find_header(lines: list[str], label: str | None) -> tuple[int, str, list[str]]:
    """The header's line, separator and cells.

    A header has a word and no fraction. Of such lines, it is the first of the widest that name a
    column of labels, since a title may use the same word.
    """
    labels = [roles.NAMES[roles.LABEL], roles.NAMES[roles.IS_RIGHT]]
    labels = [re.escape(roles.plain(label))] if label else labels
    best, header = (False, 1), None
    for number, line in enumerate(lines, 1):
        splits = {each: next(csv.reader([line], delimiter=each), []) for each in SEPARATORS}
        has_fraction = any(FRACTION.fullmatch(cell) for row in splits.values() for cell in row)
        if has_fraction or not re.search(r"[^\W\deE]", line):
            continue
        for separator, row in splits.items():
            cells = [cell.strip() for cell in row]
            width = max((place for place, cell in enumerate(cells, 1) if cell), default=0)
            rank = (bool(roles.matching(cells, *labels)), width)
            if width > 1 and rank > best:
                best, header = rank, (number, separator, cells)
    if header is None:
        raise ValueError("The file has no header row that names its columns.")
    return header


def read_frame(path: Path) -> pd.DataFrame:
    """Reads a Parquet file, or a file with one JSON object on each line."""
    is_parquet = path.suffix.lower() == ".parquet"
    try:
        if is_parquet:
            return pd.read_parquet(path)
        rows = pd.read_json(path, lines=True, dtype=False, precise_float=True, encoding=ENCODING)
        if len(rows) == 1:  # one array or object that holds the whole table
            raise ValueError('it has a single line. Use to_json(orient="records", lines=True).')
        return rows
    except ImportError:
        raise ValueError("Reading Parquet needs pyarrow: pip install pyarrow") from None
    except (ValueError, TypeError, AttributeError) as error:
        form = "Parquet" if is_parquet else "one JSON object on each line"
        raise ValueError(f"{path.name} is damaged, or is not {form}: {error}") from None


def _spread(name: str, cells: pd.Series) -> pd.DataFrame:
    """`probs` holding [0.2, 0.8], or {"cat": 0.2, "dog": 0.8}, becomes a column for each class."""
    first = cells.iloc[0]
    is_list = isinstance(first, list | np.ndarray) and np.ndim(first[:1]) == 1
    if not (is_list or isinstance(first, dict)):
        return cells.to_frame(name)
    if not (roles.kind_by_name(name) or roles.matching([name], roles.SCORE)):  # such as tokens
        return cells.astype(str).to_frame(name)
    require_within_limit(len(cells) * len(first))
    is_alike = cells.map(lambda cell: type(cell) is type(first) and len(cell) == len(first))
    if not is_alike.all():
        row = int(is_alike.to_numpy().argmin()) + 1
        raise ValueError(f"Row {row}: '{name}' does not hold {len(first)} values, as row 1 does.")
    return pd.DataFrame(cells.tolist()).add_prefix(f"{name}_")
