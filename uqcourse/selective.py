"""Answer when confident, abstain otherwise. A row is answered if confidence >= threshold.

`confidence` is any score for which higher means surer; `correct` is 0/1 or boolean.
"""

from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from uqcourse._internal import checks
from uqcourse._internal.checks import Floats, Ints

MAX_ROWS_SET_ASIDE = 200  # their scores are thresholds about half a point of coverage apart
FIRST_START_MARGIN = 2  # room for one error, or for answering fewer rows than expected


class RiskCoverage(NamedTuple):
    """A risk-coverage curve, with a point for each distinct confidence from the highest down."""

    coverage: Floats  # the share of rows answered
    risk: Floats  # the error rate among them
    threshold: Floats


class RocCurve(NamedTuple):
    """A ROC curve, with a point for accepting nothing and one for each distinct score."""

    false_positive_rate: Floats
    true_positive_rate: Floats
    threshold: Floats


def risk_coverage(confidence: ArrayLike, correct: ArrayLike) -> RiskCoverage:
    """The risk-coverage curve. El-Yaniv and Wiener 2010."""
    threshold, answered, errors = _count_at_thresholds(confidence, correct)
    return RiskCoverage(answered / answered[-1], errors / answered, threshold)


def aurc(confidence: ArrayLike, correct: ArrayLike) -> float:
    """Area under the risk-coverage curve: the mean risk over coverages 1/N, 2/N, ..., 1.

    Tied rows share their errors evenly. `aurc(correct, correct)` is the oracle's score.
    Geifman, Uziel and El-Yaniv 2019.
    """
    _, answered, errors = _count_at_thresholds(confidence, correct)
    tie_size, tie_errors = np.diff(answered, prepend=0), np.diff(errors, prepend=0)
    errors_so_far = np.repeat(tie_errors / tie_size, tie_size).cumsum()
    return float(np.mean(errors_so_far / np.arange(1, len(errors_so_far) + 1)))


def roc_curve(scores: ArrayLike, positive: ArrayLike) -> RocCurve:
    """The shares of negative and of positive rows that score at least each threshold."""
    highs, lows = _sorted_by_kind(scores, positive)
    threshold = np.union1d(highs, lows)[::-1]
    false_rate = 1 - np.searchsorted(lows, threshold) / len(lows)
    true_rate = 1 - np.searchsorted(highs, threshold) / len(highs)
    return RocCurve(np.r_[0, false_rate], np.r_[0, true_rate], np.r_[np.inf, threshold])


def auroc(scores: ArrayLike, positive: ArrayLike) -> float:
    """The chance that a random positive row outscores a random negative one; ties count half."""
    highs, lows = _sorted_by_kind(scores, positive)
    beaten = np.searchsorted(lows, highs, "left") + np.searchsorted(lows, highs, "right")
    return float(beaten.mean() / (2 * len(lows)))


def chow_threshold(defer_cost: float, error_cost: float) -> float:
    """The confidence above which answering costs less than deferring, if calibrated. Chow 1970."""
    defer_cost = checks.between(defer_cost, "defer_cost", 0, np.inf, from_low=True)
    return max(1 - defer_cost / checks.between(error_cost, "error_cost", 0, np.inf), 0.0)


def risk_threshold(
    confidence: ArrayLike, correct: ArrayLike, target_risk: float, delta: float = 0.05
) -> float:
    """A low threshold whose true risk is at most `target_risk`, with probability 1 - delta.

    The rows must be independent draws from the source of future rows. Gives inf, which answers
    nothing, if no threshold is shown to be safe, and -inf if answering everything is.

    This is fixed-sequence testing with several starts, as in Learn then Test (Angelopoulos et al.
    2025). A tenth of the rows, at most 200, only supply the thresholds, so the list is fixed before
    the other rows test it. They are picked by position: another order gives another, equally valid,
    threshold. Each start holds a share of delta, which a pass hands on and a failure loses. Until
    an unsafe threshold passes, each share is staked on at most one unsafe threshold, so the chance
    that any passes is at most delta. Scores may tie, and the risk need not be monotone.
    """
    target_risk = checks.between(target_risk, "target_risk", 0, 1)
    delta = checks.between(delta, "delta", 0, 1)
    scores, right = checks.scored(confidence, correct, ("confidence", "correct"))
    if np.isposinf(scores).any():
        raise ValueError("confidence contains inf, which no threshold can withhold; clip it.")

    n_aside = min(len(scores) // 10, MAX_ROWS_SET_ASIDE)
    aside = np.random.default_rng(0).choice(len(scores), n_aside, replace=False)
    thresholds = np.append(np.sort(scores[aside])[::-1], -np.inf)
    scores, right = np.delete(scores, aside), np.delete(right, aside)
    answered = _count_reaching(scores, thresholds)
    errors = _count_reaching(scores[~right], thresholds)
    shares = _shares_of_delta(len(thresholds), len(scores), target_risk, delta)

    lowest_safe, level = np.inf, 0.0
    for threshold, share, n, n_errors in zip(thresholds, shares, answered, errors, strict=True):
        level += share
        p_value = scipy.special.bdtr(n_errors, n, target_risk)  # of so few errors, at the target
        if p_value < level:
            lowest_safe = float(threshold)
        else:
            level = 0.0
    return lowest_safe


def _shares_of_delta(n_thresholds: int, n_rows: int, target_risk: float, delta: float) -> Floats:
    """Equal shares at the starts, and 0 elsewhere. They depend on no row's score or outcome.

    No test can pass on fewer rows than a faultless record needs, so the first start is expected to
    answer twice that. Each further start doubles the rows again, and revives a failed walk.
    """
    faultless_rows = np.log(delta) / np.log1p(-target_risk)
    first = min(FIRST_START_MARGIN * faultless_rows / n_rows, 1)
    coverages = first * 2 ** np.arange(1 + int(-np.log2(first)))
    starts = np.ceil(coverages * n_thresholds).astype(int) - 1
    return np.bincount(starts, minlength=n_thresholds) * delta / len(starts)


def _count_reaching(scores: Floats, thresholds: Floats) -> Ints:
    return len(scores) - np.searchsorted(np.sort(scores), thresholds)


def _sorted_by_kind(scores: ArrayLike, positive: ArrayLike) -> tuple[Floats, Floats]:
    """The positive rows' scores and the negative rows', each ascending."""
    values, is_positive = checks.scored(scores, positive, ("scores", "positive"))
    highs, lows = np.sort(values.compress(is_positive)), np.sort(values.compress(~is_positive))
    if not len(highs) or not len(lows):
        raise ValueError("AUROC needs both positive and negative rows; only one kind is present.")
    return highs, lows


def _count_at_thresholds(confidence: ArrayLike, correct: ArrayLike) -> tuple[Floats, Ints, Ints]:
    """Each distinct confidence, descending, with the rows and the errors at or above it."""
    scores, right = checks.scored(confidence, correct, ("confidence", "correct"))
    threshold, size = np.unique(scores, return_counts=True)
    errors = _count_reaching(scores.compress(~right), threshold)
    return threshold[::-1], np.cumsum(size[::-1]), errors[::-1]
