"""Two ways to split an ensemble's uncertainty into noise in the data and lack of knowledge."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from uqcourse._internal import blocks, checks
from uqcourse._internal.checks import Floats


class Decomposition(NamedTuple):
    """One value for each row; total = aleatoric + epistemic."""

    total: Floats
    aleatoric: Floats
    epistemic: Floats


def entropy(probs: ArrayLike) -> Floats:
    """H(p) = -sum_k p_k log p_k along the last axis, in nats, where 0 log 0 = 0."""
    p = np.atleast_1d(checks.floats(probs, "probs"))
    table = p.reshape(-1, p.shape[-1])
    parts = blocks.each(lambda rows: _entropy(blocks.checked(table[rows])), *table.shape)
    return np.concatenate(parts).reshape(p.shape[:-1])[()]


def decompose(member_probs: ArrayLike) -> Decomposition:
    """Entropy of the mean = mean entropy + mutual information, in nats. Depeweg et al. 2018.

    `member_probs` is (M, N, K): members, rows, classes.
    """
    return _split(member_probs, _entropy)


def decompose_variance(member_probs: ArrayLike) -> Decomposition:
    """The law of total variance for the one-hot label, summed over classes.

    Variance under the mean prediction = mean of p (1 - p) + variance of p among the members.
    These are not nats: never set one of them beside a part from `decompose`.
    """
    return _split(member_probs, _label_variance)


def _split(member_probs: ArrayLike, spread: Callable[[Floats], Floats]) -> Decomposition:
    members = checks.member_probs(member_probs)
    total, aleatoric = np.empty((2, members.shape[1]))

    def fill(rows: slice) -> None:
        p = blocks.checked(members[:, rows])
        total[rows] = spread(p.mean(axis=0, dtype=np.float64))
        aleatoric[rows] = spread(p).mean(axis=0)

    blocks.each(fill, len(total), members[:, 0].size)
    rounding = 8 * np.finfo(np.result_type(members, np.float32)).eps * total
    aleatoric = np.where(total - aleatoric > rounding, aleatoric, total)
    return Decomposition(total, aleatoric, total - aleatoric)


def _entropy(p: Floats) -> Floats:
    """Over twice as quick as scipy's entr, and the demos redraw it for every pixel of a map."""
    logs = p + np.finfo(p.dtype).tiny  # keeps the log of 0 finite
    np.log(logs, out=logs)
    return np.maximum(0.0 - blocks.row_dots(p, logs), 0.0)


def _label_variance(p: Floats) -> Floats:
    return np.maximum(blocks.row_dots(p, 1 - p), 0.0)
