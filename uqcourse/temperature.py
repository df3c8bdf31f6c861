"""The temperature that minimises the negative log-likelihood."""

from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from uqcourse._internal import checks
from uqcourse._internal.blocks import by_row_blocks, quick_layout, row_max, row_pick
from uqcourse._internal.checks import Floats


def fit_temperature(logits: ArrayLike, labels: ArrayLike) -> float:
    """The T > 0 that minimises nll(softmax(logits, T), labels). Guo et al. 2017.

    Call a class's gap its distance below the top logit. The NLL is lowest where the mean gap that
    softmax(logits, T) expects equals the labels' mean gap. The expected gap grows with T.
    `logits` is (N, K), or (N,) log-odds of class 1. Fit on examples that were not trained on.
    """
    z, y = checks.labelled(logits, labels, "logits")
    z = checks.class_logits(checks.not_probabilities(z))
    top = checks.largest_logits(row_max(z))
    label_gaps = np.subtract(top[:, 0], row_pick(z, y), dtype=np.float64)
    label_gap = float(label_gaps.mean())
    if label_gap == np.inf:
        raise ValueError("A row's true class has logit -inf, so the NLL is infinite at every T.")
    if label_gap == 0:
        raise ValueError(
            "No finite best temperature: there are no mistakes to learn from, so the NLL keeps "
            "falling as T goes to 0. Use more examples, and not the training set."
        )

    T, too_cold, too_hot = 1.0, 0.0, np.inf
    if len(z) >= 1000 and z.size >= 50_000:
        with suppress(ValueError):  # a sample gives a good start, if it has a best temperature
            T = fit_temperature(z[::11], y[::11])
            T *= (label_gap / float(label_gaps[::11].mean())) ** 0.5  # gaps grow about as T^2
    for _ in range(200):  # Halley's method on log(expected gap / label gap) = 0, in log T
        mean, variance, skew = (_gap_moments(z, top, T) / len(z)).tolist()
        miss, slope = np.log(T * mean / label_gap), max(variance / mean, 1e-9)
        if miss < 0 and slope < 3e-6:
            raise ValueError(
                "No finite best temperature: these logits are no better than chance, so the NLL "
                "keeps falling as T grows. Check that the labels match the rows and the columns."
            )
        too_cold, too_hot = (T, too_hot) if miss < 0 else (too_cold, T)
        bend = skew / (mean * slope) - slope - 1  # the curvature, over the slope
        newton = -miss / slope
        step = newton / min(max(1 + newton * bend / 2, 0.5), 2)  # half to twice Newton's step
        T *= float(np.exp(min(max(step, -1.5), 1.5)))
        if abs(step) < 0.02 or too_hot < too_cold * (1 + 1e-9):  # the error is near step^3
            return T
        if not too_cold < T < too_hot:
            T = (too_cold * too_hot) ** 0.5
    raise ValueError("No best temperature within floating-point range; rescale the logits.")


@by_row_blocks(summed=True, values=1 << 18)
@np.errstate(over="ignore")
def _gap_moments(z: Floats, top: Floats, T: float) -> Floats:
    """The mean, variance and third central moment of gap / T under softmax(z, T), summed."""
    u = quick_layout(z) - top
    u /= T
    if u.min() < -60:  # masked classes would give 0 * inf, and subnormal numbers are slow
        np.maximum(u, -60, out=u)
    weights, ones = np.exp(u), np.ones(u.shape[1], u.dtype)
    total = weights @ ones  # the quickest way to sum each row
    mean = np.multiply(weights, u, out=weights) @ ones / total  # the softmax's mean of u
    square = np.multiply(weights, u, out=weights) @ ones / total  # of u^2
    cube = np.multiply(weights, u, out=weights) @ ones / total  # and of u^3
    variance = square - mean**2
    skew = cube - mean * (3 * variance + mean**2)
    return np.array([-mean.sum(), variance.sum(), -skew.sum()], np.float64)  # u is -gap / T
