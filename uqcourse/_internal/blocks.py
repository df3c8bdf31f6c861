"""Run a formula over cache-sized blocks of rows, and reduce rows quickly."""

from collections.abc import Callable, Iterator
from functools import wraps
from inspect import signature
from math import ceil
from threading import Lock
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from uqcourse._internal.checks import Bools, Floats, Ints, floats
from uqcourse._internal.threads import side_by_side

Formula = TypeVar("Formula", bound=Callable[..., Any])
BLOCK_VALUES = 1 << 17
PRODUCT_ROWS = 256  # a matrix product of fewer rows runs well below full speed
FEW_CLASSES = 16  # numpy reduces rows this short slowly, so we reduce them column by column
# glibc keeps freed memory up to twice the largest array freed so far (see `man mallopt`). Without
# this one, each block would wait for fresh pages, which can take longer than its arithmetic.
np.empty(1 << 24, np.uint8)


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
            n_blocks = 2 * ceil(table.size / (2 * values))  # an even number is shared evenly
            parts = list(row_blocks(n_rows, 1, ceil(n_rows / n_blocks)))
            if summed:
                return np.sum(side_by_side(run, parts), axis=0, dtype=np.float64)
            results, one_at_a_time = list[NDArray[Any]](), Lock()

            def fill(rows: slice) -> type:
                found = run(rows)
                blocks = found if isinstance(found, tuple) else [found]
                with one_at_a_time:  # the first block to finish shows the results' type and shape
                    if not results:
                        results.extend(_room(block, table) for block in blocks)
                for result, block in zip(results, blocks, strict=True):
                    _take(result, rows, table.ndim)[...] = block
                return type(found)

            kind = side_by_side(fill, parts)[0]
            return getattr(kind, "_make", tuple)(results) if issubclass(kind, tuple) else results[0]

        return cast(Formula, blockwise)

    return decorate


def _take(array: Any, rows: slice, table_ndim: int = 0) -> Any:
    """Some rows. They are on the last axis of an array that has fewer axes than the table."""
    if not getattr(array, "ndim", 0):
        return array
    return array[..., rows, :] if array.ndim >= max(table_ndim, 2) else array[..., rows]


def _room(block: NDArray[Any], table: NDArray[Any]) -> NDArray[Any]:
    shape = list(block.shape)
    shape[-2 if block.ndim >= max(table.ndim, 2) else -1] = table.shape[-2:][0]
    return np.empty(shape, block.dtype)


def quick_layout(table: Floats) -> Floats:
    """The same table, stored column by column if its rows are short."""
    return np.asfortranarray(table) if table.shape[-1] <= FEW_CLASSES else table


@by_row_blocks(floats, values=2 * BLOCK_VALUES)
def row_max(table: Floats) -> Floats:
    """table.max(axis=-1, keepdims=True), in at least float32."""
    values = quick_layout(np.asarray(table, np.result_type(table, np.float32)))
    if values.flags.f_contiguous:
        return values.max(axis=-1, keepdims=True)
    starts = np.arange(0, table.size, table.shape[-1])
    return np.maximum.reduceat(values.ravel(), starts).reshape(*table.shape[:-1], 1)


def row_top(p: Floats, labels: Ints) -> tuple[Floats, Bools]:
    """p.max(axis=1) and p.argmax(axis=1) == labels, for rows of probabilities."""
    if p.flags.f_contiguous:  # of tied classes, the first has the most places to its right
        top, last = p.max(axis=1), p.shape[1] - 1
        places = np.arange(last + 1, dtype=np.min_scalar_type(last))[::-1, None]
        return top, last - ((top == p.T).view("u1") * places).max(axis=0) == labels
    bits = p.ravel().view(f"i{p.itemsize}")  # in the same order as p, and quicker to compare
    top = np.maximum.reduceat(bits, np.arange(0, p.size, p.shape[1])).view(p.dtype)
    wins = row_pick(p, labels) == top
    may_tie = np.flatnonzero(wins & (top < 0.6))  # two classes cannot both hold more
    wins[may_tie] = p.take(may_tie, axis=0).argmax(axis=1) == labels[may_tie]
    return top, wins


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
    second, top = np.partition(table, -2, axis=1)[:, -2:].T
    return top, second
