"""Loops over cache-sized blocks of rows: quick, and never a full-sized temporary array."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from uqcourse._internal import checks
from uqcourse._internal.checks import Bools, Floats, Ints
from uqcourse._internal.threads import side_by_side

Result = TypeVar("Result")
BLOCK_VALUES = 1 << 16
SHARED_VALUES = 1 << 18  # in a thread's block: over smaller ones, threads mostly wait for the GIL
MIN_BLOCKS_FOR_THREADS = 4  # fewer are done before threads would pay for their start
PRODUCT_ROWS = 256  # a matrix product of fewer rows runs well below full speed
# numpy reduces short rows slowly, so few classes and many take different routes.
FEW_CLASSES = 32
FEW_VALUES = 1 << 14  # below this, the number of numpy calls is what costs
# Read as unsigned integers, non-negative floats keep their order, while NaN and negative values
# rank above 1. So a search for the maximum is also a range check. The key is a float's bytes.
ONE_AS_BITS = {size: np.ones(1, f"f{size}").view(f"u{size}")[0] for size in (4, 8)}


def row_blocks(n_rows: int, row_size: int, values: int = BLOCK_VALUES) -> Iterator[slice]:
    step = max(1, values // row_size)
    return (slice(start, start + step) for start in range(0, n_rows, step))


def tiles(n_members: int, n_rows: int, row_size: int) -> list[tuple[slice, slice]]:
    """(members, rows) blocks. Members share one only if that leaves rows for a quick product."""
    stack = min(n_members, max(1, BLOCK_VALUES // (min(n_rows, PRODUCT_ROWS) * row_size)))
    values = max(BLOCK_VALUES, PRODUCT_ROWS * row_size)
    stacks, rows = row_blocks(n_members, 1, stack), row_blocks(n_rows, stack * row_size, values)
    return list(product(stacks, rows))


def each(
    job: Callable[[slice], Result], n_rows: int, row_size: int, values: int = SHARED_VALUES
) -> list[Result]:
    """[job(rows) for rows in row_blocks(...)], on every core if there are many blocks."""
    if n_rows * row_size <= values:
        return [job(slice(0, n_rows))]
    parts = list(row_blocks(n_rows, row_size, values))
    with side_by_side(n_jobs(len(parts))) as run_each:
        return run_each(job, parts)


def each_forecast(
    job: Callable[[Floats, Bools], Result], probs: Floats, labels: Ints
) -> list[Result]:
    """job(*forecasts(probs, labels)), for each block of rows."""

    def of_block(rows: slice) -> Result:
        if probs.ndim == 1:
            return job(checks.probabilities(probs[rows], rows=False), labels[rows].astype(bool))
        ranked = Ranked(probs[rows])
        return job(ranked.largest.astype(probs.dtype, copy=False), ranked.argmax_is(labels[rows]))

    return each(of_block, len(probs), probs.size // len(probs))


def n_jobs(n_blocks: int) -> int:
    return n_blocks if n_blocks >= MIN_BLOCKS_FOR_THREADS else 1


def widened(block: Floats) -> Floats:
    """Contiguous, and at least float32."""
    return np.ascontiguousarray(block, np.float64 if block.itemsize == 8 else np.float32)


def for_row_reductions(block: Floats) -> Floats:
    """The same values, stored column by column if the rows are short."""
    return np.asfortranarray(block) if block.shape[1] <= FEW_CLASSES else block


def row_maxima(values: Floats) -> Floats:
    """values.max(axis=1)."""
    if values.size <= SHARED_VALUES:
        return _maxima(widened(values))
    return np.concatenate([_maxima(widened(values[rows])) for rows in row_blocks(*values.shape)])


def top_two(block: Floats) -> tuple[Floats, Floats]:
    """Each row's second largest value, and its largest."""
    if block.shape[1] == 2:
        return np.minimum(*block.T), np.maximum(*block.T)
    rest = block.copy()
    at_top = np.arange(len(rest)), rest.argmax(axis=1)
    top, rest[at_top] = rest[at_top], -np.inf
    return _maxima(rest), top


def row_sums(values: Floats) -> Floats:
    """values.sum(axis=1, keepdims=True)."""
    return np.einsum("nk->n", values)[:, None]


def row_dots(left: Floats, right: Floats) -> Floats:
    """(left * right).sum(axis=-1), as float64."""
    if left.shape[-1] <= FEW_CLASSES:
        return np.einsum("...k,...k->...", left, right).astype(np.float64, copy=False)
    return np.vecdot(left, right).astype(np.float64, copy=False)


def of_probabilities(probs: Floats) -> Iterator[tuple[slice, Floats]]:
    """(rows, block), each block checked while it is in the cache."""
    for rows in row_blocks(len(probs), probs.shape[1], 2 * BLOCK_VALUES):
        yield rows, checked(probs[rows])


def checked(probs: Floats) -> Floats:
    """A block of probabilities, `widened`, after a quicker form of `checks.probabilities`."""
    block = widened(probs)
    one = ONE_AS_BITS[block.itemsize]
    if block.view(one.dtype).max() > one or not checks.sums_to_one(block):
        checks.probabilities(probs)
    return block


def gap_sums(index: Ints, correct: Bools, confidence: Floats, n_bins: int) -> Floats:
    """np.bincount(index, correct - confidence, n_bins), in float64."""
    if len(index) <= BLOCK_VALUES:
        gaps = np.subtract(correct, confidence, dtype=np.float64)
        return np.asarray(np.bincount(index, gaps, n_bins))
    sums = np.zeros(n_bins)
    for rows in row_blocks(len(index), 1):
        sums += gap_sums(index[rows], correct[rows], confidence[rows], n_bins)
    return sums


class Ranked:
    """Some rows of probabilities, checked by the same pass that finds each row's `largest`."""

    def __init__(self, probs: Floats) -> None:
        block = widened(probs)
        one = ONE_AS_BITS[block.itemsize]
        laid_out = block if block.size <= FEW_VALUES else for_row_reductions(block)
        largest = self._rank(laid_out.view(one.dtype))
        if largest[largest.argmax()] > one or not checks.sums_to_one(laid_out):
            checks.probabilities(probs)  # lets -0.0 and rounding through
            laid_out = np.minimum(laid_out, 1)
            largest = self._rank(laid_out)
        self._block, self.largest = laid_out, largest.view(block.dtype)

    def _rank(self, block: NDArray[Any]) -> NDArray[Any]:
        if block.size > FEW_VALUES:
            return _maxima(block)
        self._winner: Ints = block.argmax(axis=1)
        return at_labels(block, self._winner)

    def argmax_is(self, labels: Ints) -> Bools:
        """probs.argmax(axis=1) == labels."""
        if self._block.size <= FEW_VALUES:
            return self._winner == labels
        n_classes = self._block.shape[1]
        if n_classes <= FEW_CLASSES:
            # Of the classes that reach the maximum, the first has the most places to its right.
            to_the_right = np.arange(n_classes, dtype=np.uint8)[::-1, None]
            is_top = self.largest == self._block.T
            return n_classes - 1 - (is_top.view(np.uint8) * to_the_right).max(axis=0) == labels
        hit = at_labels(self._block, labels) == self.largest
        # Two classes cannot both hold well over a half, so the slow argmax settles only the rest.
        may_tie = np.flatnonzero(hit & (self.largest < 0.51))
        hit[may_tie] = self._block.take(may_tie, axis=0).argmax(axis=1) == labels[may_tie]
        return hit


def at_labels(block: Floats, labels: Ints) -> Floats:
    """block[np.arange(len(block)), labels], for a contiguous block."""
    return block.take(np.arange(0, block.size, block.shape[1]) + labels)


def _maxima(block: NDArray[Any]) -> NDArray[Any]:
    if block.shape[1] <= FEW_CLASSES:
        return np.asfortranarray(block).max(axis=1)
    return np.maximum.reduceat(block.ravel(), np.arange(0, block.size, block.shape[1]))
