"""A search of all rows for the near ones, by matrix products."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from uqcourse._internal import blocks
from uqcourse._internal.checks import Floats

KNOWN_ROWS = 1024  # a product of more rows leaves the cache
# A float32 product is twice as quick, and off by about 1e-7 for rows of length 1. Short rows are
# quick anyway, and squared distances under CLOSE would lose too many digits.
LONG_ROW, CLOSE = 32, 0.01


class Search:
    """Distances to the `known` rows. Both they and the new rows pass through `prepare` first.

    |h - g|^2 = |h|^2 + (h, 1) . (-2 g, |g|^2), so one product ranks every g for every h.
    """

    def __init__(self, known: Floats, prepare: Callable[[Floats], Floats]) -> None:
        self._prepare, self._known = prepare, np.empty((len(known), known.shape[1] + 1))
        for rows in blocks.row_blocks(*known.shape):
            g = prepare(known[rows])
            self._known[rows, :-1], self._known[rows, -1] = -2 * g, np.vecdot(g, g)

    def distance(self, new: Floats, rank: int) -> Floats:
        """From each new row to its `rank`-th nearest known row."""
        is_quick = new.itemsize <= 4 and new.shape[1] >= LONG_ROW

        @blocks.by_row_blocks(values=blocks.PRODUCT_ROWS * new.shape[1])
        def distances(rows: Floats) -> Floats:
            h = self._prepare(rows)
            squared = self._squared(h, rank, np.float32 if is_quick else np.float64)
            if is_quick and (is_close := squared < CLOSE).any():
                squared[is_close] = self._squared(h[is_close], rank, np.float64)
            return np.sqrt(np.maximum(squared, 0))

        return distances(new)

    def _squared(self, h: Floats, rank: int, precision: DTypeLike) -> Floats:
        with_one = np.c_[h, np.ones(len(h))].astype(precision)
        least = np.full((len(h), rank), np.inf, precision)  # so far, with the largest of them last
        for some in blocks.row_blocks(len(self._known), 1, max(KNOWN_ROWS, rank)):
            products = with_one @ self._known[some].astype(precision, copy=False).T
            contenders = np.hstack([least, _below(products, least[:, -1:])])
            contenders.partition(rank - 1, axis=1)
            least = contenders[:, :rank]
        return np.vecdot(h, h) + least[:, -1]


def _below(values: Floats, bounds: Floats) -> Floats:
    """Each row's values under its bound, padded with inf. All the values, if that drops few."""
    with np.errstate():  # puts the buffer's size back afterwards
        np.setbufsize(16)  # or numpy would first copy each bound along its row
        is_below = values < bounds
    if np.count_nonzero(is_below) > values.size // 16:
        return values
    found = np.flatnonzero(is_below)
    rows = found // values.shape[1]
    places = np.arange(len(rows)) - np.searchsorted(rows, rows)
    packed = np.full((len(values), places.max(initial=0) + 1), np.inf, values.dtype)
    packed[rows, places] = values.take(found)
    return packed
