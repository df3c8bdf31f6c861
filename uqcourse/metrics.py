"""How good are predicted probabilities? Accuracy, calibration errors and proper scores.

`probs` is (N, K), judged by its top label, or (N,), the probability that a 0/1 label is 1.
"""

from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from uqcourse._internal import checks
from uqcourse._internal.blocks import by_row_blocks, row_pick
from uqcourse._internal.checks import Bools, Floats, Ints
from uqcourse.probabilities import forecasts, top_label

MAX_BINS = 1_000_000


class Bins(NamedTuple):
    """The bins that hold at least one row, from left to right."""

    low: Floats
    high: Floats
    size: Ints
    confidence: Floats
    accuracy: Floats


class SliceGaps(NamedTuple):
    """The calibration gap of each slice, with NaN where a slice is empty."""

    gap: Floats  # mean confidence - accuracy
    standard_error: Floats  # of the gap, if the model is calibrated


def accuracy(probs: ArrayLike, labels: ArrayLike) -> float:
    """The share of examples whose most probable class is the label."""
    return float(top_label(probs, labels)[1].mean())


def assign_bins(confidence: Floats, n_bins: int, binning: str) -> tuple[Ints, Floats]:
    """Each value's bin number, and the n_bins + 1 edges. Bins are (low, high]; 0 joins the first.

    "width" spaces the edges evenly. "mass" puts equal numbers of rows in the bins, as nearly as
    is possible while tied values stay together.
    """
    n_bins = checks.count(n_bins, "n_bins", most=MAX_BINS)
    if checks.option(binning, "binning", ("width", "mass")) == "width":
        return _even_bins(confidence, n_bins), np.arange(n_bins + 1) / n_bins
    last_row_of_bin = (np.arange(1, n_bins) * len(confidence) - 1) // n_bins
    inner_edges = np.sort(confidence)[last_row_of_bin]
    return np.searchsorted(inner_edges, confidence), np.concatenate([[0.0], inner_edges, [1.0]])


def calibration_bins(
    probs: ArrayLike, labels: ArrayLike, n_bins: int = 15, binning: str = "width"
) -> Bins:
    """The table behind a reliability diagram: each bin's size, mean confidence and accuracy."""
    confidence, correct = forecasts(probs, labels)
    index, edges = assign_bins(confidence, n_bins, binning)
    size = np.bincount(index)
    used = np.flatnonzero(size)
    mean_confidence = np.bincount(index, confidence)[used] / size[used]
    share_correct = np.bincount(index, correct)[used] / size[used]
    return Bins(edges[used], edges[used + 1], size[used], mean_confidence, share_correct)


def ece(probs: ArrayLike, labels: ArrayLike, n_bins: int = 15, binning: str = "width") -> float:
    """Expected calibration error: sum_b (n_b / N) |accuracy_b - confidence_b|.

    It has no sign, and is above 0 even for a calibrated model: see `calibration_test`.
    Naeini, Cooper and Hauskrecht 2015; Guo et al. 2017.
    """
    confidence, correct = forecasts(probs, labels)
    bin_index, _ = assign_bins(confidence, n_bins, binning)
    gaps = _bin_gaps(confidence, correct, bin_index, n_bins)  # n_b (accuracy_b - confidence_b)
    return float(np.abs(gaps).sum() / len(correct))


def mce(probs: ArrayLike, labels: ArrayLike, n_bins: int = 15, binning: str = "width") -> float:
    """Maximum calibration error: max_b |accuracy_b - confidence_b|, however small the bin."""
    bins = calibration_bins(probs, labels, n_bins, binning)
    return float(np.abs(bins.accuracy - bins.confidence).max())


def classwise_ece(
    probs: ArrayLike, labels: ArrayLike, n_bins: int = 15, binning: str = "width"
) -> float:
    """The mean over classes k of the ECE of column k against "the label is k". Kull et al. 2019."""
    p, y = checks.labelled(checks.floats(probs, "probs", {2: "(N, K)"}), labels)
    checks.probabilities(p)
    return float(np.mean([ece(p[:, k].copy(), y == k, n_bins, binning) for k in range(p.shape[1])]))


def smooth_ece(probs: ArrayLike, labels: ArrayLike) -> float:
    """ECE without bins. Błasiok and Nakkiran 2023.

    Smooth the residuals (correct - confidence) along the confidence axis with a Gaussian of width
    s, reflected at 0 and 1, and integrate the absolute value. The answer is the s at which that
    integral equals s.
    """
    confidence, correct = forecasts(probs, labels)
    cells = 4096
    index = np.minimum(confidence * np.float32(cells), cells - 1).astype(np.intp)
    residuals = _bin_gaps(confidence, correct, index, cells)
    # In a cosine series, smoothing with a reflected Gaussian only damps each term.
    series = scipy.fft.dct(residuals / len(index))
    damping = -0.5 * (np.pi * np.arange(cells)) ** 2

    def excess(width: float) -> float:
        return float(np.abs(scipy.fft.idct(series * np.exp(damping * width**2))).sum() - width)

    return float(scipy.optimize.brentq(excess, 0, 1.001, xtol=1e-8))


def gap_by_slice(
    probs: ArrayLike, labels: ArrayLike, slices: ArrayLike, n_slices: int | None = None
) -> SliceGaps:
    """Each slice's mean confidence minus its accuracy. `slices` numbers each row's slice from 0.

    A calibrated row is a coin of variance c (1 - c), so n rows have se = sqrt(sum c (1 - c)) / n.
    """
    confidence, correct = forecasts(probs, labels)
    confidence = np.minimum(confidence, 1, dtype=np.float64)
    index = checks.labels(slices, len(correct), n_slices, "slices")
    count = np.bincount(index, minlength=n_slices or 0)
    size = np.where(count > 0, count, np.nan)
    surplus = np.bincount(index, confidence - correct, len(size))
    variance = np.bincount(index, confidence * (1 - confidence), len(size))
    return SliceGaps(surplus / size, np.sqrt(variance) / size)


def row_nll(probs: ArrayLike, labels: ArrayLike) -> Floats:
    """The negative log-likelihood of each example: -log p(label), in nats."""
    p, y = checks.labelled(probs, labels)
    given = row_pick(checks.probabilities(checks.two_columns(p)), y)
    with np.errstate(divide="ignore"):
        return 0.0 - np.log(given.clip(0, 1), dtype=np.float64)


def nll(probs: ArrayLike, labels: ArrayLike) -> float:
    """Negative log-likelihood: the mean of -log p(label). Infinite if a label was given 0."""
    return float(row_nll(probs, labels).mean())


def row_brier(probs: ArrayLike, labels: ArrayLike) -> Floats:
    """The Brier score of each example: sum_k (p_k - [label is k])^2."""
    p, y = checks.labelled(probs, labels)
    checks.probabilities(p, rows=p.ndim == 2)
    if p.ndim == 1:
        return np.subtract(p, y, dtype=np.float64) ** 2
    p_y, squares = row_pick(p, y).astype(np.float64), np.einsum("nk,nk->n", p, p, dtype=np.float64)
    return (squares - p_y**2) + (1 - p_y) ** 2


def brier(probs: ArrayLike, labels: ArrayLike) -> float:
    """Brier score: the mean squared error of the probabilities, summed over the columns given.

    So a binary model scores twice as much as (N, 2) as it does as (N,). Brier 1950.
    """
    return float(row_brier(probs, labels).mean())


@by_row_blocks(summed=True, values=1 << 18)
def _bin_gaps(confidence: Floats, correct: Bools, bin_index: Ints, n_bins: int) -> Floats:
    """The sum of (correct - confidence) in each bin."""
    return np.asarray(np.bincount(bin_index, np.subtract(correct, confidence, dtype=float), n_bins))


@by_row_blocks(values=1 << 18)
def _even_bins(values: Floats, n_bins: int) -> Ints:
    """np.searchsorted(np.arange(1, n_bins) / n_bins, values), by quicker arithmetic."""
    # Compare with the nearest edge in the input's own precision: 0.07 * 100 is not quite 7.
    nearest = np.rint(values * np.float32(n_bins))
    nearest -= values <= (nearest / n_bins).astype(values.dtype, copy=False)
    # numpy has a quick conversion from floats to int32, and none to int64.
    return nearest.clip(0, n_bins - 1, out=nearest).astype(np.int32).astype(np.intp)
