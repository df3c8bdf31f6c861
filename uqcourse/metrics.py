"""How good are predicted probabilities? Accuracy, calibration errors and proper scores.

`probs` is (N, K), judged by its top label, or (N,), the probability that a 0/1 label is 1.
"""

from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from uqcourse._internal import blocks, checks, in_place
from uqcourse._internal.checks import Bools, Floats, Ints
from uqcourse.probabilities import forecasts, top_label

MAX_BINS = 1_000_000
FEW_BINS = 1_000


class Bins(NamedTuple):
    """The bins that hold at least one row, from left to right."""

    low: Floats
    high: Floats
    size: Ints
    confidence: Floats
    accuracy: Floats


class SliceGaps(NamedTuple):
    """One value for each slice; NaN where a slice is empty."""

    gap: Floats  # mean confidence - accuracy
    standard_error: Floats  # of the gap, if the model is calibrated


def accuracy(probs: ArrayLike, labels: ArrayLike) -> float:
    """The share of rows whose most probable class is the label."""
    return float(top_label(probs, labels)[1].mean())


def assign_bins(confidence: Floats, n_bins: int, binning: str) -> tuple[Ints, Floats]:
    """Each value's bin number, and the n_bins + 1 edges. Bins are (low, high]; 0 joins the first.

    "width" spaces the edges evenly. "mass" puts equal numbers of rows in the bins, as nearly as
    is possible while tied values stay together.
    """
    n_bins = checks.count(n_bins, "n_bins", most=MAX_BINS)
    if checks.option(binning, "binning", ("width", "mass")) == "width":
        edges = np.arange(n_bins + 1) / n_bins
        return in_place.search_even_edges(confidence, n_bins), edges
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

    def gaps(confidence: Floats, correct: Bools) -> Floats:
        index, _ = assign_bins(confidence, n_bins, binning)
        # n_b (accuracy_b - confidence_b) is the bin's sum of (correct - confidence).
        return blocks.gap_sums(index, correct, confidence, n_bins)

    p, y = checks.labelled(probs, labels)
    # Even bins are the same for all rows, so the rows can be taken a block at a time.
    if binning == "width" and checks.count(n_bins, "n_bins", most=MAX_BINS) <= FEW_BINS:
        total = sum(blocks.each_forecast(gaps, p, y))
    else:
        total = gaps(*forecasts(p, y))
    return float(np.abs(total).sum() / len(p))


def mce(probs: ArrayLike, labels: ArrayLike, n_bins: int = 15, binning: str = "width") -> float:
    """Maximum calibration error: max_b |accuracy_b - confidence_b|, however small the bin."""
    bins = calibration_bins(probs, labels, n_bins, binning)
    return float(np.abs(bins.accuracy - bins.confidence).max())


def classwise_ece(
    probs: ArrayLike, labels: ArrayLike, n_bins: int = 15, binning: str = "width"
) -> float:
    """The mean over classes k of the ECE of column k against "the label is k". Kull et al. 2019."""
    p, y = checks.labelled_probs(checks.floats(probs, "probs", {2: "(N, K)"}), labels)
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
    residuals = blocks.gap_sums(index, correct, confidence, cells)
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
    """Each row's -log p(label), in nats."""
    p, y = checks.labelled_probs(probs, labels)
    given = p[np.arange(len(y)), y] if p.ndim == 2 else np.where(y, p, 1 - p.astype(np.float64))
    with np.errstate(divide="ignore"):
        return 0.0 - np.log(given.clip(0, 1), dtype=np.float64)


def nll(probs: ArrayLike, labels: ArrayLike) -> float:
    """Negative log-likelihood: the mean of -log p(label). Infinite if a label was given 0."""
    return float(row_nll(probs, labels).mean())


def row_brier(probs: ArrayLike, labels: ArrayLike) -> Floats:
    """Each row's sum_k (p_k - [label is k])^2."""
    p, y = checks.labelled_probs(probs, labels)
    if p.ndim == 1:
        return np.square(np.subtract(p, y, dtype=np.float64))
    scores = np.empty(len(y))
    for rows in blocks.row_blocks(*p.shape):
        errors = p[rows].astype(np.float64)
        errors[np.arange(len(errors)), y[rows]] -= 1
        scores[rows] = np.einsum("nk,nk->n", errors, errors)
    return scores


def brier(probs: ArrayLike, labels: ArrayLike) -> float:
    """Brier score: the mean squared error of the probabilities, summed over the columns given.

    So a binary model scores twice as much as (N, 2) as it does as (N,). Brier 1950.
    """
    return float(row_brier(probs, labels).mean())
