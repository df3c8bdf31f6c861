"""How much of a measured score is the luck of the sample?"""

from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from uqcourse import metrics
from uqcourse._internal import blocks, checks, names
from uqcourse._internal.checks import Bools, Floats, Ints
from uqcourse.probabilities import forecasts, top_label

SCORES = ("accuracy", "nll", "brier", "ece")
ENOUGH_CASES = 10  # fewer mistakes or disagreements cannot show how far two models' losses differ


class Interval(NamedTuple):
    """An estimate, and the ends of its confidence interval."""

    value: float
    low: float
    high: float


class CalibrationTest(NamedTuple):
    """The result of `calibration_test`."""

    ece: float
    noise_floor: float  # the mean of `simulated`
    p_value: float
    simulated: Floats  # the ECEs of a calibrated model with the same confidences


def calibration_test(
    probs: ArrayLike,
    labels: ArrayLike,
    n_bins: int = 15,
    binning: str = "width",
    repeats: int = 999,
    seed: int = 0,
) -> CalibrationTest:
    """Test whether the ECE is larger than a calibrated model's on this many examples.

    Keeps the confidences and draws each outcome with the stated probability, `repeats`
    times: the consistency resampling of Bröcker and Smith 2007, with the confidences held fixed.
    """
    confidence, correct = forecasts(probs, labels)
    observed = metrics.ece(confidence, correct, n_bins, binning)
    index = metrics.assign_bins(confidence, n_bins, binning)[0]
    rng, repeats = np.random.default_rng(seed), checks.count(repeats, "repeats")
    simulated = _calibrated_eces(confidence, index, repeats, rng)
    p_value = (1 + np.sum(simulated >= observed - 1e-12)) / (1 + repeats)
    return CalibrationTest(observed, float(simulated.mean()), float(p_value), simulated)


def ece_noise_floor(
    probs: ArrayLike, n_bins: int = 15, binning: str = "width", repeats: int = 200, seed: int = 0
) -> float:
    """The mean ECE of a perfectly calibrated model with these confidences. Needs no labels."""
    p = checks.predictions(probs)
    return calibration_test(p, np.zeros(len(p), int), n_bins, binning, repeats, seed).noise_floor


def interval(metric: str, probs: ArrayLike, labels: ArrayLike, level: float = 0.95) -> Interval:
    """A confidence interval for "accuracy", "nll", "brier" or "ece" (15 equal-width bins).

    It covers the luck of the test rows, not of the training run.
    """
    checks.option(metric, "metric", SCORES)
    tail = (1 - checks.between(level, "level", 0, 1)) / 2
    if metric == "accuracy":
        correct = top_label(probs, labels)[1]
        return proportion_interval(int(correct.sum()), len(correct), level)
    if metric == "ece":
        return _ece_interval(*forecasts(probs, labels), tail)
    losses = metrics.row_nll if metric == "nll" else metrics.row_brier
    return mean_loss_interval(losses(probs, labels), tail)


def compare(
    score: str, probs_a: ArrayLike, probs_b: ArrayLike, labels: ArrayLike, level: float = 0.95
) -> Interval:
    """Model A's score minus model B's on the same examples, with a confidence interval.

    `score` is "accuracy", "nll", "brier" or "ece". Hard examples are hard for both models, so
    this paired interval can exclude 0 even where the two models' own intervals overlap.
    """
    checks.option(score, "score", SCORES)
    tail = (1 - checks.between(level, "level", 0, 1)) / 2
    a, y = checks.labelled(probs_a, labels, "probs_a")
    if a.ndim == 2 and not names.classes_of_columns(probs_b, labels):
        probs_b = names.in_order(probs_b, names.of_columns(probs_a))
    b, y_b = checks.labelled(probs_b, labels, "probs_b")
    if a.shape != b.shape:
        raise ValueError(f"probs_a and probs_b must have one shape; got {a.shape} and {b.shape}.")
    if score == "ece":
        (clear_a, rest_a), (clear_b, rest_b) = _ece_parts(a, y, tail), _ece_parts(b, y_b, tail)
        _, low, high = _mean_difference(clear_a - clear_b, 1, tail)
        value = metrics.ece(a, y) - metrics.ece(b, y_b)
        return Interval(value, max(low - rest_b, -1.0), min(high + rest_a, 1.0))
    if score == "accuracy":
        differences = top_label(a, y)[1].astype(float) - top_label(b, y_b)[1]
        value, low, high = _mean_difference(differences, 1, tail)
        return Interval(value, max(low, -1.0), min(high, 1.0))

    losses = metrics.row_nll if score == "nll" else metrics.row_brier
    loss_a, loss_b = losses(a, y), losses(b, y_b)
    largest = max(loss_a.max(), loss_b.max(), np.log(len(y) + 1) if score == "nll" else 1)
    if np.isinf(largest):
        raise ValueError('A true class has probability 0, so an NLL is infinite. Compare "brier".')
    # A sample with few cases may lack those that matter, so we allow for one as bad as any.
    differences = loss_a - loss_b
    if min(np.sum(~top_label(a, y)[1]), np.sum(abs(differences) > 1e-6)) >= ENOUGH_CASES:
        largest = abs(differences).max()
    return _mean_difference(differences, largest, tail)


def proportion_interval(hits: int, n: int, level: float = 0.95) -> Interval:
    """The exact interval for a rate seen as `hits` out of `n`. Clopper and Pearson 1934."""
    n = checks.count(n, "n")
    hits = checks.count(hits, "hits", least=0, most=n)
    tail = (1 - checks.between(level, "level", 0, 1)) / 2
    miss_bound, hit_bound = rate_upper_bound(np.array([n - hits, hits]), n, tail).tolist()
    return Interval(hits / n, 1 - miss_bound, hit_bound)


def rate_upper_bound(hits: Ints, n: Ints | int, tail: float) -> Floats:
    """The rate at which `hits` or fewer out of `n` has probability `tail`."""
    return np.where(hits < n, scipy.special.betaincinv(hits + 1, n - hits, 1 - tail), 1.0)


def mean_loss_interval(losses: Floats, tail: float) -> Interval:
    """A confidence interval for a mean: Student's, corrected for skew as in Hall 1992."""
    n, mean = len(losses), float(losses.mean())
    if n < 2:
        raise ValueError("An interval for a mean needs at least two rows.")
    if np.isinf(mean) or np.ptp(losses) == 0:
        return Interval(mean, mean, mean)
    spread = losses.std(ddof=1)
    standard = (losses - mean) / spread
    skewness = np.einsum("n,n,n->", standard, standard, standard) / n  # ** 3 is far slower
    bend = skewness / (3 * np.sqrt(n))
    # With s the mean's error in standard errors, s + bend s^2 + bend^2 s^3 / 3 + bend / 2 follows
    # Student's t closely. Solve that cubic for s at both of Student's limits.
    t = scipy.special.stdtrit(n - 1, np.array([1 - tail, tail])) - bend / 2
    root = np.cbrt(1 + 3 * bend * t)
    s = 3 * t / (root**2 + root + 1)  # (root - 1) / bend, but safe where bend is 0
    low, high = mean - s * spread / np.sqrt(n)
    return Interval(mean, float(max(low, 0) if losses.min() >= 0 else low), float(high))


def _mean_difference(differences: Floats, largest: float, tail: float) -> Interval:
    """The interval for a mean, after adding one win of the `largest` size for each model.

    The two extra examples stand for the rare disagreements that a sample can miss. For accuracy,
    this is the adjustment of Bonett and Price 2012.
    """
    value, padded = float(differences.mean()), np.append(differences, [largest, -largest])
    margin = -scipy.special.stdtrit(len(padded) - 1, tail) * scipy.stats.sem(padded)
    _, low, high = mean_loss_interval(padded, tail)  # reaches further on the side of a long tail
    low, high = min(low, padded.mean() - margin, value), max(high, padded.mean() + margin, value)
    return Interval(value, float(low), float(high))


def _ece_parts(probs: Floats, labels: Ints, tail: float) -> tuple[Floats, float]:
    """An ECE as the mean of a term for each example, plus a rest between 0 and the bound given.

    Where the sign of a bin's gap is clear, |gap| is a plain sum. The other bins make the rest.
    """
    confidence, correct = forecasts(probs, labels)
    index = metrics.assign_bins(confidence, 15, "width")[0]
    residuals = np.subtract(correct, confidence, dtype=np.float64)
    gaps = np.bincount(index, residuals)
    # A bin that happens to hold no errors still varies, by about one error.
    variances = [np.bincount(index, v) for v in (residuals**2, confidence * (1 - confidence))]
    sds = np.sqrt(np.maximum(*variances) + (np.bincount(index) > 0))
    signs = np.sign(gaps) * (abs(gaps) > 2 * sds)
    noise = scipy.special.ndtri(1 - tail) * np.linalg.norm(sds[signs == 0])
    return signs[index] * residuals, float(abs(gaps[signs == 0]).sum() + noise) / len(index)


def _calibrated_eces(
    confidence: Floats, bin_index: Ints, repeats: int, rng: np.random.Generator
) -> Floats:
    """The ECEs of `repeats` sets of outcomes, each drawn with the stated probabilities."""
    # Rows of one bin whose confidences agree to within 1/256 share one binomial draw.
    cell = bin_index + (confidence * np.float32(256)).astype(np.intp)
    size = np.bincount(cell)
    used = np.flatnonzero(size)
    size, promised = size[used], np.bincount(cell, confidence)[used]
    bin_of_cell = np.bincount(cell, bin_index)[used] / size
    first_cell_of_bin = np.unique(bin_of_cell, return_index=True)[1]
    eces = np.empty(repeats)
    for some in blocks.row_blocks(repeats, len(used)):
        hits = rng.binomial(size, np.minimum(promised / size, 1), (len(eces[some]), len(used)))
        gaps = np.add.reduceat(hits - promised, first_cell_of_bin, axis=1)
        eces[some] = np.abs(gaps).sum(axis=1) / len(confidence)
    return eces


def _ece_interval(confidence: Floats, correct: Bools, tail: float) -> Interval:
    """Noise e_b in the bins raises ECE by at most sum |e_b|, and lowers it by at most a signed sum.

    So the interval reaches further down than up, and unlike the bootstrap's it can reach 0.
    """
    bins, n = metrics.calibration_bins(confidence, correct), len(correct)
    value = metrics.ece(confidence, correct)
    rate = (bins.accuracy * bins.size + 1) / (bins.size + 2)  # a bin with no errors still varies
    variance = np.maximum(rate * (1 - rate), bins.confidence * (1 - bins.confidence))
    spread = np.sqrt(bins.size * variance) / n
    inflation = np.abs(np.random.default_rng(0).standard_normal((4000, len(spread)))) @ spread
    low = value - np.quantile(inflation, 1 - tail)
    high = value + scipy.special.ndtri(1 - tail) * np.linalg.norm(spread)
    return Interval(value, max(float(low), 0.0), min(float(high), 1.0))
