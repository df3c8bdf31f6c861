"""Split conformal prediction: sets and intervals that hold the truth with probability 1 - alpha.

That probability is an average over calibration rows and new rows, which must be exchangeable.
Where they are not, `track_quantile` keeps a weaker promise, about the long run.
"""

import math
from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from uqcourse._internal import checks, label_fit, names
from uqcourse._internal.checks import Bools, Floats, Ints, Seed


def conformal_quantile(scores: ArrayLike, alpha: float) -> float:
    """The ceil((n + 1)(1 - alpha))-th smallest of n scores, or inf if there are too few.

    A new score is at most this with probability 1 - alpha or more. Vovk, Gammerman and Shafer 2005.
    """
    values = checks.floats(scores, "scores", {1: "(N,)"})
    if np.isnan(values).any():
        raise ValueError("scores contains NaN; drop or repair those rows.")
    return _quantile(values, checks.between(alpha, "alpha", 0, 1))


class Conformal:
    """The sets of `conformal_sets`, fitted once to serve any number of new rows, in any batches."""

    def __init__(
        self,
        alpha: float = 0.1,
        method: str = "lac",
        seed: Seed = None,
        *,
        class_conditional: bool = False,
    ) -> None:
        self.alpha = checks.between(alpha, "alpha", 0, 1)
        self.method = checks.option(method, "method", ("lac", "aps"))
        self.class_conditional = class_conditional
        # We rank by fit = 1 - score, because 1 - p would round every tiny probability to 1.
        self._score = label_fit.named(method, seed)

    def fit(self, probs: ArrayLike, labels: ArrayLike) -> Self:
        """Takes the conformal quantile of the true labels' scores, on held-out rows."""
        given, y = checks.labelled(probs, labels)
        held_out = _two_columns(given)
        true_fit = self._score.fit_of_true_labels(held_out, y)
        n_classes = held_out.shape[1]
        self.least_fit_ = _cutoffs(true_fit, y, self.alpha, n_classes, self.class_conditional)
        self.row_shape_, self._columns = given.shape[1:], names.of_columns(probs)
        return self

    def predict_sets(self, probs: ArrayLike) -> Bools:
        """(N, K): the labels whose score is within that quantile. One (K,) row gives (K,).

        A DataFrame's columns are matched by name, and the result has them in the fitted order.
        """
        if not hasattr(self, "least_fit_"):
            raise ValueError("This Conformal is not fitted; call fit(probs, labels).")
        new = checks.predictions(probs)
        if new.shape != self.row_shape_:
            return self._sets(probs)
        to_frame = getattr(probs, "to_frame", None)  # one row of a DataFrame keeps its names
        return self._sets(to_frame().T if to_frame else new[None])[0]

    def _sets(self, probs: ArrayLike) -> Bools:
        classes = np.arange(self.row_shape_[0] if self.row_shape_ else 2)
        new = checks.predictions(names.in_class_order(probs, self._columns, classes))
        new = _two_columns(checks.like_fitted(new, self.row_shape_, "probs"))
        return self._score.labels_that_reach(self.least_fit_, new)


def conformal_sets(
    cal_probs: ArrayLike,
    cal_labels: ArrayLike,
    probs: ArrayLike,
    alpha: float = 0.1,
    method: str = "lac",
    seed: Seed = None,
    *,
    class_conditional: bool = False,
) -> Bools:
    """(N, K): the labels whose score is at most the conformal quantile of the true labels' scores.

    "lac" scores label k by 1 - p_k, and its sets can be empty. Sadinle, Lei and Wasserman 2019.
    "aps" scores it by (the sum of all p_j > p_k) + u p_k, with one uniform u for each row. Romano,
    Sesia and Candès 2020. The top label is then always added, which raises the coverage.
    `class_conditional` gives each class a quantile of its own, and so its own guarantee. A class
    with too few calibration rows is then in every set. Vovk 2012.

    APS needs a new u for every row, so it draws afresh unless you give a `seed`. A number repeats
    its draws on every call: for rows that arrive over many calls, use one `Conformal`.
    """
    conformal = Conformal(alpha, method, seed, class_conditional=class_conditional)
    conformal.fit(cal_probs, cal_labels)  # the quantile of the true labels' scores
    return conformal._sets(probs)  # every label that scores within it


def coverage_by_group(sets: ArrayLike, labels: ArrayLike, groups: ArrayLike) -> Floats:
    """For groups numbered from 0, the share of rows whose set holds the label; NaN if empty."""
    chosen = checks.numbers(sets, "sets")
    if chosen.ndim != 2 or not (chosen.dtype == bool or np.isin(chosen, (0, 1)).all()):
        raise ValueError("sets must be (N, K), True or False, as from conformal_sets.")
    truth = checks.labels(labels, len(chosen), chosen.shape[1])
    index = checks.labels(groups, len(chosen), None, "groups")
    covered = chosen[np.arange(len(truth)), truth]
    size = np.bincount(index)
    return np.bincount(index, covered) / np.where(size > 0, size, np.nan)


def conformal_intervals(
    cal_low: ArrayLike,
    cal_high: ArrayLike,
    cal_y: ArrayLike,
    low: ArrayLike,
    high: ArrayLike,
    alpha: float = 0.1,
) -> tuple[Floats, Floats]:
    """Conformalised quantile regression: (low - q, high + q). Romano, Patterson and Candès 2019.

    q is the conformal quantile of max(cal_low - cal_y, cal_y - cal_high). It is negative if the
    bands were too wide, and an interval whose ends then cross is empty.
    """
    below, above, y = _columns(cal_low=cal_low, cal_high=cal_high, cal_y=cal_y)
    lower, upper = _columns(low=low, high=high)
    margin = conformal_quantile(np.maximum(below - y, y - above), alpha)
    return lower - margin, upper + margin


def track_quantile(
    rounds: Iterable[ArrayLike], alpha: float, start: float, step: float, delay: int = 0
) -> tuple[Floats, Floats]:
    """Online conformal prediction: (thresholds, miss rates), one of each for every round of scores.

    A round, such as a day, has one score or several. Its threshold is set before they are seen, and
    then moves by step * (miss rate - alpha), in the scores' units. That move waits for `delay`
    further rounds, as when labels come late. The scores may drift in any way: if they are bounded,
    the mean of the rounds' miss rates tends to alpha. Nothing is promised of any one round.
    Quantile tracking, from Angelopoulos, Candès and Tibshirani 2023, after Gibbs and Candès 2021.
    """
    alpha, step = (
        checks.between(alpha, "alpha", 0, 1),
        checks.between(step, "step", 0, np.inf, True),
    )
    threshold = checks.between(start, "start", -np.inf, np.inf)
    delay = checks.count(delay, "delay", least=0)
    thresholds, miss_rates = [], []
    for now, given in enumerate(rounds):
        scores = checks.finite(given, f"Round {now}", {0: "()", 1: "(N,)"})
        thresholds.append(threshold)
        miss_rates.append(np.count_nonzero(scores > threshold) / scores.size)
        if now >= delay:
            threshold += step * (miss_rates[now - delay] - alpha)
    return np.array(thresholds), np.array(miss_rates)


def _quantile(scores: Floats, alpha: float) -> float:
    # The nudge undoes rounding: 10 * (1 - 0.7) is 3.0000000000000004, and its rank is 3.
    rank = max(1, math.ceil((len(scores) + 1) * (1 - alpha - 1e-14)))
    return float(np.partition(scores, rank - 1)[rank - 1]) if rank <= len(scores) else math.inf


def _cutoffs(fit: Floats, labels: Ints, alpha: float, n_classes: int, by_class: bool) -> Floats:
    """The conformal quantile, as the least fit that passes: one for all, or one for each class."""
    groups = [fit[labels == k] for k in range(n_classes)] if by_class else [fit]
    return np.array([-_quantile(-group, alpha) for group in groups], fit.dtype)


def _two_columns(p: Floats) -> Floats:
    """A binary model's (N,) probabilities become (N, 2)."""
    if p.ndim == 2:
        return p
    p = checks.probabilities(p, rows=False).astype(np.float64)  # or 1 - p may round to 1
    return np.stack([1 - p, p], axis=1)


def _columns(**named: ArrayLike) -> list[Floats]:
    arrays = [checks.finite(values, name, {1: "(N,)"}) for name, values in named.items()]
    if len(set(map(len, arrays))) > 1:
        raise ValueError(f"Lengths differ: {', '.join(named)} have {list(map(len, arrays))} rows.")
    return [array.astype(np.float64, copy=False) for array in arrays]
