"""Two ways to split an ensemble's uncertainty into noise in the data and lack of knowledge."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from uqcourse._internal import checks
from uqcourse._internal.blocks import by_row_blocks, row_dot
from uqcourse._internal.checks import Floats


class Decomposition(NamedTuple):
    """The uncertainty of each example, in parts: total = aleatoric + epistemic."""

    total: Floats
    aleatoric: Floats
    epistemic: Floats


@by_row_blocks(checks.floats)
def entropy(probs: ArrayLike) -> Floats:
    """The entropy H(p) = -sum_k p_k log p_k along the last axis, in nats, where 0 log 0 = 0."""
    p = checks.probabilities(probs)
    log_p = np.log(p + np.finfo(p.dtype).tiny)  # keeps the log of 0 finite
    return np.maximum(0.0 - row_dot(p, log_p), 0.0, dtype=np.float64)


@by_row_blocks(checks.member_probs)
def decompose(member_probs: ArrayLike) -> Decomposition:
    """Split the entropy of an ensemble's prediction into its two parts. Depeweg et al. 2018.

    `member_probs` is (M, N, K): members, examples, classes. The epistemic part is the mutual
    information between the label and the member. All three are in nats.
    """
    p = np.asarray(member_probs)
    aleatoric = entropy(p).mean(axis=0)  # the mean of the members' entropies
    mean = p.mean(axis=0, dtype=np.float64)
    log_mean = np.log(mean + np.finfo(float).tiny)
    total = np.maximum(0.0 - row_dot(mean, log_mean), 0.0)  # the entropy of their mean
    aleatoric = _up_to_rounding(aleatoric, total, p)
    return Decomposition(total, aleatoric, epistemic=total - aleatoric)


@by_row_blocks(checks.member_probs)
def decompose_variance(member_probs: ArrayLike) -> Decomposition:
    """Split the variance of the one-hot label, summed over classes, by the law of total variance.

    Variance under the mean prediction = mean of p (1 - p) + variance of p among the members.
    These are not nats, so do not compare them with the parts from `decompose`.
    """
    p = checks.probabilities(member_probs)
    mean = p.mean(axis=0, dtype=np.float64)
    total = np.maximum(row_dot(mean, 1 - mean), 0)
    aleatoric = np.maximum(row_dot(p, 1 - p), 0).mean(axis=0, dtype=np.float64)
    aleatoric = _up_to_rounding(aleatoric, total, p)
    return Decomposition(total, aleatoric, epistemic=total - aleatoric)


def _up_to_rounding(aleatoric: Floats, total: Floats, p: Floats) -> Floats:
    """The aleatoric part, or exactly the total where the members agree up to rounding."""
    rounding = 8 * np.finfo(np.result_type(p, np.float32)).eps * total
    return np.where(total - aleatoric > rounding, aleatoric, total)
