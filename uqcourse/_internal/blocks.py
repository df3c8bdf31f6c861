"""Run a formula over cache-sized blocks of rows, and reduce rows quickly."""

from collections.abc import Callable, Iterator
from functools import wraps
from inspect import signature
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from uqcourse._internal.checks import Floats, Ints, floats
from uqcourse._internal.threads import side_by_side

Formula = TypeVar("Formula", bound=Callable[..., Any])
BLOCK_VALUES = 1 << 17
FEW_BLOCKS = 4  # fewer are done before threads would pay for their start
PRODUCT_ROWS = 256  # a matrix product of fewer rows runs well below full speed
FEW_CLASSES = 32  # numpy reduces rows this short slowly, so we reduce them column by column


def row_blocks(n_rows: int, row_size: int, values: int = BLOCK_VALUES // 2) -> Iterator[slice]:
    """Cut the rows into slices that each hold about this many `values`."""
    step = max(1, values // row_size)
    return (slice(start, start + step) for start in range(0, n_rows, step))


def by_row_blocks(
    read: Callable[[Any, str], Floats] | None = None,
    *,
    summed: bool = False,
    values: int = BLOCK_VALUES,
) -> Callable[[Formula], Formula]:
    """Make a formula run on blocks of rows, on every core, with no large temporary arrays.

    Each positional array is cut into rows: it is (N,), or (..., N, K). Pass any other array by
    keyword. `read` first turns a user's input into an array, and a (K,) result is then one row.
    The blocks' results, which may be tuples of arrays, are joined, or else added if `summed`.
    """

    def decorate(formula: Formula) -> Formula:
        name = next(iter(signature(formula).parameters))

        @wraps(formula)
        def blockwise(*given: Any, **settings: Any) -> Any:
            table, *others = given or [settings.pop(name, None)]
            table = read(table, name) if read else table
            if table.size <= values or (read and table.ndim == 1):
                return formula(table, *others, **settings)

            def run(rows: slice) -> Any:
                return formula(*(_take(each, rows) for each in (table, *others)), **settings)

            n_rows = table.shape[-2:][0]
            parts = list(row_blocks(n_rows, table.size // n_rows, values))
            with side_by_side(len(parts) if len(parts) >= FEW_BLOCKS else 1) as run_each:
                if summed:
                    return np.sum(run_each(run, parts), axis=0, dtype=np.float64)
                first = run(slice(1))  # shows the type and shape of the result
                is_tuple = isinstance(first, tuple)
                results = [_room(each, table) for each in (first if is_tuple else [first])]

                def fill(rows: slice) -> None:
                    for result, block in zip(
                        results, run(rows) if is_tuple else [run(rows)], strict=True
                    ):
                        _take(result, rows, table.ndim)[...] = block

                run_each(fill, parts)
            return getattr(first, "_make", tuple)(results) if is_tuple else results[0]

        return cast(Formula, blockwise)

    return decorate


def _take(array: Any, rows: slice, table_ndim: int = 0) -> Any:
    """Some rows. They are on the last axis of an array that has fewer axes than the table."""
    if not getattr(array, "ndim", 0):
        return array
    return array[..., rows, :] if array.ndim >= max(table_ndim, 2) else array[..., rows]


def _room(one_row: NDArray[Any], table: NDArray[Any]) -> NDArray[Any]:
    shape = list(one_row.shape)
    shape[-2 if one_row.ndim >= max(table.ndim, 2) else -1] = table.shape[-2:][0]
    return np.empty(shape, one_row.dtype)


@by_row_blocks(floats, values=2 * BLOCK_VALUES)
def row_max(table: Floats) -> Floats:
    """table.max(axis=-1, keepdims=True), in at least float32."""
    precision = np.result_type(table, np.float32)
    if table.shape[-1] <= FEW_CLASSES:
        return np.asfortranarray(table, precision).max(axis=-1, keepdims=True)
    values, starts = np.asarray(table, precision).ravel(), np.arange(0, table.size, table.shape[-1])
    return np.maximum.reduceat(values, starts).reshape(*table.shape[:-1], 1)


def row_top(table: Floats) -> tuple[Ints, Floats]:
    """table.argmax(axis=1) and table.max(axis=1). Of tied columns the first wins."""
    if table.shape[1] > FEW_CLASSES or len(table) < 2000:
        winner = table.argmax(axis=1)
        return winner, row_pick(table, winner)
    columns = np.ascontiguousarray(table.T)
    top = columns.max(axis=0)
    places_to_the_right = np.arange(len(columns), dtype=np.uint8)[::-1, None]
    return len(columns) - 1 - ((columns == top).view("u1") * places_to_the_right).max(axis=0), top


def row_sum(table: Floats) -> Floats:
    """table.sum(axis=-1, keepdims=True)."""
    return np.einsum("...k->...", table)[..., None]


def row_dot(left: Floats, right: Floats) -> Floats:
    """(left * right).sum(axis=-1)."""
    return np.einsum("...k,...k->...", left, right)


def row_pick(table: Floats, columns: Ints) -> Floats:
    """table[np.arange(N), columns]: one value from each row."""
    if not table.flags.c_contiguous:
        return table[np.arange(len(table)), columns]
    return table.take(np.arange(0, table.size, table.shape[1]) + columns)


def row_top_two(table: Floats) -> tuple[Floats, Floats]:
    """Each row's largest value, and its second largest."""
    if table.shape[1] == 2:
        return np.maximum(*table.T), np.minimum(*table.T)
    rest = table.copy()
    at_top = np.arange(len(rest)), rest.argmax(axis=1)
    top, rest[at_top] = rest[at_top], -np.inf
    return top, row_max(rest)[:, 0]
