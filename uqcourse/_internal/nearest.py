"""A search of all rows for the near ones, by matrix products."""

import numpy as np

from uqcourse._internal.blocks import row_blocks
from uqcourse._internal.checks import Floats

KNOWN_ROWS = 1024  # a product of more rows leaves the cache


def squared_distance(h: Floats, known: Floats, rank: int, precision: str) -> Floats:
    """From each row of h to its `rank`-th nearest g, where a row of `known` is (g, |g|^2).

    |h - g|^2 = |h|^2 + (-2 h, 1) . (g, |g|^2), so one product ranks every g for every h.
    """
    factors = np.c_[-2 * h, np.ones(len(h))].astype(precision)
    least = np.full((len(h), rank), np.inf, precision)  # so far, with the largest of them last
    for some in row_blocks(len(known), 1, max(KNOWN_ROWS, rank)):
        products = factors @ known[some].astype(precision, copy=False).T
        contenders = np.hstack([least, _below(products, least[:, -1:])])
        contenders.partition(rank - 1, axis=1)
        least = contenders[:, :rank]
    return np.maximum(np.vecdot(h, h) + least[:, -1], 0)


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
