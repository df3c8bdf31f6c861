"""Small formulas that run in inner loops, written to make as few arrays as they can."""

import numpy as np

from uqcourse._internal import blocks, checks
from uqcourse._internal.checks import Bools, Floats, Ints

LEAST_EXPONENT = -87  # of a float32 with all its digits
QUICK_TEMPERATURE = 10  # a hotter one could round logits that differ to the same float32 weight


def search_even_edges(values: Floats, n_bins: int) -> Ints:
    """np.searchsorted(np.arange(1, n_bins) / n_bins, values), by arithmetic."""
    if len(values) > blocks.BLOCK_VALUES:
        index = np.empty(len(values), np.intp)
        for rows in blocks.row_blocks(len(values), 1):
            index[rows] = search_even_edges(values[rows], n_bins)
        return index
    # Compare with the nearest edge in the input's own precision: 0.07 * 100 is not quite 7.
    nearest = np.rint(values * np.float32(n_bins))
    at_or_below = values <= (nearest / n_bins).astype(values.dtype, copy=False)
    nearest -= at_or_below
    # numpy has a quick conversion from floats to int32, and none to int64.
    return nearest.clip(0, n_bins - 1, out=nearest).astype(np.int32).astype(np.intp)


def exp_below_top(logits: Floats, top: Floats, temperature: float, out: Floats) -> Floats:
    """exp((logits - top[:, None]) / temperature), into a float64 `out`.

    For float32 logits exp runs in float32, three times as quickly, and its error is of the size of
    their own rounding. What float32 would lose to underflow is done again in float64.
    """
    is_quick = logits.itemsize <= 4 and 1 / QUICK_TEMPERATURE <= temperature <= QUICK_TEMPERATURE
    if is_quick:
        gaps = np.subtract(logits, top[:, None], dtype=np.float32)
    else:
        gaps = np.subtract(logits, top.astype(np.float64)[:, None], out=out)
    if temperature != 1:
        gaps /= temperature
    np.exp(gaps, out=out)
    if is_quick and gaps.min() < LEAST_EXPONENT:
        np.exp(gaps, out=out, where=gaps < LEAST_EXPONENT, dtype=np.float64)
    return out


@np.errstate(over="ignore")  # a masked class may reach -inf
def log_sum_exp(logits: Floats) -> Floats:
    """log(sum(exp(logits))) of each row, in float64."""
    top = checks.largest_logits(blocks.row_maxima(logits))
    weights = exp_below_top(logits, top, 1, out=np.empty(logits.shape))
    return top + np.log(blocks.row_sums(weights)[:, 0])


def reweighted(probs: Floats, weights: Floats) -> tuple[float, Floats]:
    """With evidence = probs @ weights: the means of log(evidence), and of each row / evidence."""
    log_evidence, per_weight = 0.0, np.zeros(len(weights))
    for rows in blocks.row_blocks(*probs.shape):
        block = probs[rows].astype(np.float64, copy=False)
        evidence = np.maximum(block @ weights, 1e-100)
        log_evidence += np.log(evidence).sum()
        per_weight += (1 / evidence) @ block
    return log_evidence / len(probs), per_weight / len(probs)


def relu(values: Floats) -> None:
    """values = max(values, 0). numpy compares with an array of zeros quicker than with a 0."""
    is_small = values.size <= blocks.BLOCK_VALUES
    np.maximum(values, np.zeros(values.shape, values.dtype) if is_small else 0, out=values)


def one_hot(labels: Ints, n_classes: int) -> Bools:
    """(M, N, K) from (M, N), stored class by class like the result of `softmax_for_training`."""
    return (labels[:, None] == np.arange(n_classes)[:, None]).mT


def decay_and_add(total: Floats, decay: float, new: Floats) -> None:
    """total = decay * total + new."""
    total *= decay
    total += new


def over_root(top: Floats, under_root: Floats, epsilon: float, out: Floats) -> Floats:
    """top / (sqrt(under_root) + epsilon)."""
    np.sqrt(under_root, out=out)
    out += epsilon
    return np.divide(top, out, out=out)


def zero_the_tiny(*arrays: Floats) -> None:
    """Dead units decay into subnormal numbers, on which arithmetic is slow."""
    for values in arrays:
        values[np.abs(values) < 1e-25] = 0


def softmax_for_training(logits: Floats) -> Floats:
    """The softmax of (M, N, K) logits, unchecked and in their own precision."""
    by_class = logits.mT.copy()  # numpy reduces short rows slowly
    by_class -= np.maximum.reduce(by_class, axis=1, keepdims=True)
    np.maximum(by_class, -30, out=by_class)  # no subnormal numbers
    np.exp(by_class, out=by_class)
    by_class /= np.add.reduce(by_class, axis=1, keepdims=True)
    return by_class.mT
