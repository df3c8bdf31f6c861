"""Split conformal prediction: sets and intervals that hold the truth with probability 1 - alpha.

That probability is an average over calibration rows and new rows, which must be exchangeable.
Where they are not, `track_quantile` gives a weaker guarantee, about the long run.
"""

import math
from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from uqcourse._internal import checks, names
from uqcourse._internal.blocks import by_row_blocks, row_pick
from uqcourse._internal.checks import Bools, Floats, Ints, Seed


def conformal_quantile(scores: ArrayLike, alpha: float) -> float:
    """The ceil((n + 1)(1 - alpha))-th smallest of n scores, or inf if there are too few.

    A new score is at most this with probability 1 - alpha or more. Vovk, Gammerman and Shafer 2005.
    """
    values = checks.floats(scores, "scores", {1: "(N,)"})
    if np.isnan(values).any():
        raise ValueError("scores contains NaN; drop or repair those rows.")
    return ranked_score(values, checks.between(alpha, "alpha", 0, 1))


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
        self._rng = np.random.default_rng(seed)

    def fit(self, probs: ArrayLike, labels: ArrayLike) -> Self:
        """Find the conformal quantile of the true labels' scores, on held-out examples."""
        p, y = checks.labelled(probs, labels)
        true_conformity = conformity(p, y, draws(len(p), self.method, self._rng))
        self.least_fit_ = _cutoffs(true_conformity, y, self.alpha, p, self.class_conditional)
        self.row_shape_, self._columns = p.shape[1:], names.of_columns(probs)
        return self

    def predict_sets(self, probs: ArrayLike) -> Bools:
        """(N, K): the labels whose score is within that quantile. One (K,) row gives (K,).

        A DataFrame's columns are matched by name, and the result has them in the fitted order.
        """
        if not hasattr(self, "least_fit_"):
            raise ValueError("This Conformal is not fitted; call fit(probs, labels).")
        row = checks.predictions(probs)
        if row.shape == self.row_shape_:
            to_frame = getattr(probs, "to_frame", None)  # a DataFrame's row keeps its names
            return self.predict_sets(to_frame().T if to_frame else row[None])[0]
        p = checks.like_fitted(probs, "probs", self.row_shape_, self._columns)
        return sets_from_cutoff(p, draws(len(p), self.method, self._rng), cutoff=self.least_fit_)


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
    """Prediction sets, (N, K), that hold the true label with probability 1 - alpha.

    "lac" scores label k by 1 - p_k, and its sets can be empty. Sadinle, Lei and Wasserman 2019.
    "aps" scores it by (the sum of all p_j > p_k) + u p_k, with one uniform u for each row. Romano,
    Sesia and Candès 2020. The top label is then always added, which raises the coverage.
    `class_conditional` gives each class a quantile of its own, and so its own guarantee. A class
    with too few calibration rows is then in every set. Vovk 2012.

    APS needs a new u for every row, so it draws afresh unless you give a `seed`. A number repeats
    its draws on every call: for rows that arrive over many calls, use one `Conformal`.
    """
    alpha, rng = checks.between(alpha, "alpha", 0, 1), np.random.default_rng(seed)
    cal_p, cal_y = checks.labelled(cal_probs, cal_labels)
    p = checks.like_fitted(probs, "probs", cal_p.shape[1:], names.of_columns(cal_probs))

    # 1. Score the true label of each calibration example. Its conformity is 1 - score.
    true_conformity = conformity(cal_p, cal_y, draws(len(cal_p), method, rng))
    # 2. Find the cutoff that all but a share alpha of them reach.
    cutoff = _cutoffs(true_conformity, cal_y, alpha, cal_p, class_conditional)
    # 3. For each new example, keep every label that reaches the cutoff.
    return sets_from_cutoff(p, draws(len(p), method, rng), cutoff=cutoff)


def draws(n: int, method: str, seed: Seed = None) -> Floats | None:
    """The uniform u of each of n examples for "aps". "lac" has none."""
    is_lac = checks.option(method, "method", ("lac", "aps")) == "lac"
    return None if is_lac else np.random.default_rng(seed).random(n)


@by_row_blocks(values=1 << 18)
def conformity(probs: Floats, y: Ints, u: Floats | None) -> Floats:
    """1 - the conformal score of each true label. The score would round a tiny p_y away.

    It is p_y for LAC. For APS, which has `draws` u, it is (the sum of all p_j <= p_y) - u p_y.
    """
    p = checks.probabilities(checks.two_columns(probs))
    p_y = row_pick(p, y)
    if u is None:
        return p_y
    return (np.einsum("nk,nk->n", p, p <= p_y[:, None]) - u * p_y).astype(p.dtype)


@by_row_blocks()
def sets_from_cutoff(probs: Floats, u: Floats | None, *, cutoff: Floats) -> Bools:
    """(N, K): the labels whose `conformity` reaches the one cutoff, or their own of K cutoffs."""
    p = checks.probabilities(checks.two_columns(probs))
    if u is None:
        return p >= cutoff
    u, rising = u.astype(p.dtype)[:, None], np.sort(p, axis=1)
    sums = rising.cumsum(axis=1)
    if len(cutoff) == 1:  # conformity grows with p_k, so find the smallest p_k that passes
        passes = sums - u * rising >= cutoff
        passes[:, -1] = True  # the top label is always in
        return p >= row_pick(rising, passes.argmax(axis=1))[:, None]
    sums[:, :-1][rising[:, :-1] == rising[:, 1:]] = np.inf  # tied labels share their last sum
    sums, tail = np.minimum.accumulate(sums[:, ::-1], axis=1)[:, ::-1], np.empty_like(p)
    np.put_along_axis(tail, p.argsort(axis=1), sums, axis=1)
    return (tail - u * p >= cutoff) | (p == rising[:, -1:])


def coverage_by_group(sets: ArrayLike, labels: ArrayLike, groups: ArrayLike) -> Floats:
    """For groups numbered from 0, the share of rows whose set holds the label; NaN if empty."""
    chosen = checks.numbers(sets, "sets")
    if chosen.ndim != 2 or not (chosen.dtype == bool or np.isin(chosen, (0, 1)).all()):
        raise ValueError("sets must be (N, K), True or False, as from conformal_sets.")
    truth = checks.labels(labels, len(chosen), chosen.shape[1])
    index = checks.labels(groups, len(chosen), None, "groups")
    size = np.bincount(index)
    return np.bincount(index, row_pick(chosen, truth)) / np.where(size > 0, size, np.nan)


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
    y, lower = checks.targets(cal_y, "cal_y"), checks.targets(low, "low")
    too_low = checks.targets(cal_low, "cal_low", len(y)) - y
    too_high = y - checks.targets(cal_high, "cal_high", len(y))
    margin = conformal_quantile(np.maximum(too_low, too_high), alpha)
    return lower - margin, checks.targets(high, "high", len(lower)) + margin


def track_quantile(
    rounds: Iterable[ArrayLike], alpha: float, start: float, step: float, delay: int = 0
) -> tuple[Floats, Floats]:
    """Online conformal prediction: (thresholds, miss rates), one of each for every round of scores.

    A round, such as a day, has one score or several. Its threshold is set before they are seen, and
    then moves by step * (miss rate - alpha), in the scores' units. That move waits for `delay`
    further rounds, as when labels come late. The scores may drift in any way: if they are bounded,
    the mean of the rounds' miss rates tends to alpha. Nothing is guaranteed in one round.
    Quantile tracking, from Angelopoulos, Candès and Tibshirani 2023, after Gibbs and Candès 2021.
    """
    alpha = checks.between(alpha, "alpha", 0, 1)
    step = checks.between(step, "step", 0, np.inf, from_low=True)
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


def ranked_score(scores: Floats, alpha: float) -> float:
    """The `conformal_quantile` of scores that are already checked. There may be none."""
    # The nudge undoes rounding: 10 * (1 - 0.7) is 3.0000000000000004, and its rank is 3.
    rank = max(1, math.ceil((len(scores) + 1) * (1 - alpha - 1e-14)))
    return float(np.partition(scores, rank - 1)[rank - 1]) if rank <= len(scores) else math.inf


def _cutoffs(conformity: Floats, y: Ints, alpha: float, p: Floats, by_class: bool) -> Floats:
    """The conformal quantile, as the least conformity that passes: one, or one for each class."""
    n_classes = p.shape[1] if p.ndim == 2 else 2
    groups = [conformity[y == k] for k in range(n_classes)] if by_class else [conformity]
    return np.array([-ranked_score(-group, alpha) for group in groups], conformity.dtype)
