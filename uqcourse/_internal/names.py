"""Match labels and a DataFrame's columns by name. Where names exist, they match or we stop."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from uqcourse._internal import frameworks

Names = list[Any] | None


def of_columns(table: object) -> Names:
    """A DataFrame's column names. None for an array, and for the default names 0, 1, 2, ..."""
    names = list(getattr(table, "columns", []))
    return None if names == list(range(len(names))) else names


def class_numbers(labels: ArrayLike, class_names: Iterable[Any]) -> NDArray[np.intp]:
    """Each label's place in `class_names`. The label 1 matches 1, 1.0, True and "1"."""
    names, given = list(class_names), frameworks.as_array(labels).ravel()
    if given.dtype.kind in "biuf":
        known = np.array([_number(name) for name in names])
    else:
        given, known = given.astype(str, copy=False), np.array([str(name) for name in names], str)
    order = known.argsort()
    known = known[order]
    if (known[1:] == known[:-1]).any():
        raise ValueError(f"Two classes have the same name, among {listed(names)}.")
    places = np.searchsorted(known, given).clip(max=len(known) - 1)
    strays = given[known[places] != given] if names else given
    if len(strays):
        raise ValueError(f"The label {strays.item(0)!r} is not among the classes {listed(names)}.")
    return order[places]


def classes_of_columns(table: object, labels: ArrayLike) -> Names:
    """The class that each column is named after, as in `cat` or `prob_cat`.

    None if there is nothing to match: the columns have no names, or they are words while the
    labels are class numbers, which count the columns from 0.
    """
    names = of_columns(table)
    if names is None or len(names) < 2:
        return None
    given = frameworks.as_array(labels)
    prefix = str(names[0]).partition("_")[0] + "_"
    has_prefix = all(str(name).startswith(prefix) for name in names)
    if has_prefix and given.flat[0] not in names:
        names = [name.removeprefix(prefix) for name in names]
    if frameworks.is_text(given):
        return [str(name) for name in names]
    numbers = np.array([_number(name) for name in names])
    if np.isnan(numbers).all():
        return None
    return [int(number) if number % 1 == 0 else number for number in numbers.tolist()]


def in_order(table: Any, fitted: Names) -> Any:
    """A DataFrame with its columns in the `fitted` order. An array is returned as it is."""
    if fitted is None or not hasattr(table, "columns") or list(table.columns) == fitted:
        return table
    given = list(table.columns)
    if len(given) != len(fitted) or set(given) != set(fitted) or len(set(given)) < len(given):
        missing = [name for name in fitted if name not in given]
        unknown = [name for name in given if name not in fitted]
        raise ValueError(
            f"Expected the columns {listed(fitted)}, once each and in any order. "
            f"Missing: {listed(missing)}. Not expected: {listed(unknown)}."
        )
    return table[fitted]


def _number(name: object) -> float:
    try:
        return float({"true": "1", "false": "0"}.get(str(name).lower(), str(name)))
    except ValueError:
        return np.nan


def listed(names: list[Any]) -> str:
    """The first ten names, for a message."""
    return "[" + ", ".join(map(str, names[:10])) + (", ...]" if len(names) > 10 else "]")
