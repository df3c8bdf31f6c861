"""Results as a table: HTML in a notebook, and aligned text anywhere else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from numbers import Integral, Real
from typing import Any

import numpy as np

USUAL_FORMAT = ".3f"
CELL = "padding:0.3em 0.55em;vertical-align:baseline"
WORDS = f"{CELL};text-align:left;white-space:normal"
NUMBERS = f"{CELL};text-align:right;white-space:nowrap;font-variant-numeric:tabular-nums"


@dataclass(frozen=True, repr=False)
class Table:
    """What `table` gives. It shows itself as a cell's last value, or else on `show()`."""

    headings: list[str]
    rows: list[list[str]]

    def __repr__(self) -> str:
        lines = [self.headings, *self.rows]
        columns = []
        for texts, is_words in zip(zip(*lines, strict=True), self._are_words(), strict=True):
            width = max(map(len, texts))
            columns.append([text.ljust(width) if is_words else text.rjust(width) for text in texts])
        return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))

    def _repr_html_(self) -> str:
        styles = [WORDS if is_words else NUMBERS for is_words in self._are_words()]
        wrapped = [f"{style};white-space:normal;vertical-align:bottom" for style in styles]
        head = _html_row("th", self.headings, wrapped)
        body = "".join(_html_row("td", row, styles) for row in self.rows)
        # Colours are left to the theme. The classes keep MathJax away from dollar signs.
        return (
            '<div class="uq-table tex2jax_ignore mathjax_ignore" style="overflow-x:auto">'
            '<table style="margin:0;table-layout:auto;font-size:inherit">'
            f"<thead>{head}</thead><tbody>{body}</tbody></table></div>"
        )

    def _are_words(self) -> list[bool]:
        """For each column, whether some entry starts with a letter."""
        columns = (set(column) - {"inf", "nan"} for column in zip(*self.rows, strict=True))
        return [any(text[:1].isalpha() for text in column) for column in columns]

    def show(self) -> None:
        """Display it below the current cell."""
        from IPython.display import display  # here, so that `import uqcourse` stays light

        display(self)


def table(rows: Any, formats: str | Mapping[Any, str] = USUAL_FORMAT, label: str = "") -> Table:
    """Shows results as a table.

    `rows` is a DataFrame, a dict from each row's name to a dict of its values, or a list of such
    dicts for rows without names. `label` heads the names. `formats` is a format such as ".1%" for
    all fractional numbers, or a dict that gives some columns their own.
    """
    if hasattr(rows, "columns"):
        label = label or ", ".join(str(name) for name in rows.index.names if name is not None)
        names, records = list(rows.index), rows.to_dict("records")
    elif isinstance(rows, Mapping):
        names, records = list(rows), list(rows.values())
    else:
        names, records = [], list(rows) if isinstance(rows, Sequence) else []
    if not records or not all(hasattr(record, "keys") for record in records):
        raise ValueError(
            "rows must be a DataFrame, or a dict or list with a dict for each row, such as "
            "{'ensemble': {'NLL': 0.34, 'ECE': 0.04}}, and must have at least one row."
        )
    records = [dict(record) for record in records]
    columns = list(dict.fromkeys(column for record in records for column in record))
    own, usual = ({}, formats) if isinstance(formats, str) else (formats, USUAL_FORMAT)
    if unknown := [column for column in own if column not in columns]:
        raise ValueError(f"formats names {unknown}, but the columns are {columns}.")

    headings = [_name(column) for column in columns]
    body = [[_entry(record.get(c), own.get(c), usual) for c in columns] for record in records]
    if not names:
        return Table(headings, body)
    named = [[_name(name), *row] for name, row in zip(names, body, strict=True)]
    return Table([label, *headings], named)


def _html_row(tag: str, texts: list[str], styles: list[str]) -> str:
    cells = zip(styles, map(escape, texts), strict=True)
    return "<tr>" + "".join(f'<{tag} style="{s}">{text}</{tag}>' for s, text in cells) + "</tr>"


def _name(name: object) -> str:
    if isinstance(name, tuple):
        return ", ".join(map(_name, name))
    if isinstance(name, Integral) and not isinstance(name, bool):
        return f"{name:,}"
    return f"{name:g}" if isinstance(name, float | np.floating) else str(name)


def _entry(value: object, own_format: str | None, usual_format: str) -> str:
    if value is None:
        return ""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if not isinstance(value, Real):
        return str(value)
    return format(value, own_format or ("," if isinstance(value, Integral) else usual_format))
