"""Uncertainty about a number: networks that give Gaussians or quantiles, and how to judge them.

A Gaussian forecast is `means, sds`. Both are (N,), or (M, N) for an equal mixture of M members.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, ndtr, ndtri

from uqcourse import training
from uqcourse._internal import checks, names
from uqcourse._internal.blocks import by_row_blocks
from uqcourse._internal.checks import Floats
from uqcourse.uncertainty import Decomposition

MIXTURE_VALUES = 1 << 15  # in one block
MIN_SD_SHARE = 1e-3  # of the spread of y; without it the NLL has no minimum


class OneRow(np.ndarray[Any, Any]):
    """Marks an (M, 1) array as M members' forecasts for one row, and not a column of M rows."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        plain = np.asarray(array)  # the results of arithmetic are ordinary arrays and numbers
        return plain[()] if return_scalar else plain


def fit_gaussian(
    X: ArrayLike, y: ArrayLike, **options: Any
) -> Callable[[ArrayLike], tuple[Floats, Floats]]:
    """Trains by Gaussian NLL, and returns predict(X) -> (means, sds), each (M, N).

    X is (N, D) or (N,), in any units; `options` as in `train_ensemble`. Nix and Weigend 1994.
    """
    run, centre, spread = _fit(gaussian_slope, X, y, 2, options)

    def predict(X: ArrayLike) -> tuple[Floats, Floats]:
        outputs = run(X)
        means, sds = centre + spread * outputs[..., 0], spread * _sd(outputs)
        return (means.view(OneRow), sds.view(OneRow)) if means.shape[1] == 1 else (means, sds)

    return predict


def fit_quantiles(
    X: ArrayLike, y: ArrayLike, levels: ArrayLike, **options: Any
) -> Callable[[ArrayLike], Floats]:
    """Trains by pinball loss, and returns predict(X) -> one row of N quantiles for each level.

    The members' quantiles are averaged, then sorted, so that they never cross.
    """
    rising = _levels(levels)
    if (np.diff(rising) <= 0).any():
        raise ValueError(f"levels must be in rising order; got {rising}.")
    slope = partial(pinball_slope, levels=rising.astype(np.float32))
    run, centre, spread = _fit(slope, X, y, len(rising), options)
    return lambda X: centre + spread * np.sort(run(X).mean(axis=0)).T


def gaussian_slope(outputs: Floats, y: Floats) -> Floats:
    """The slope of the Gaussian NLL, log sd + r^2 / 2, at outputs (mean, sd before softplus)."""
    sd = _sd(outputs)
    r = (y - outputs[..., 0]) / sd
    return np.stack([-r / sd, (1 - r**2) / sd * expit(outputs[..., 1])], axis=-1) / y.shape[-1]


def pinball_slope(outputs: Floats, y: Floats, levels: Floats) -> Floats:
    """The slope of each level's mean pinball loss: ([y < quantile] - level) / N."""
    return ((y[..., None] < outputs) - levels) / y.shape[-1]


def pinball_loss(quantile: ArrayLike, y: ArrayLike, level: float) -> float:
    """The mean of max(level e, (level - 1) e), with e = y - quantile. Koenker and Bassett 1978."""
    guess = checks.targets(quantile, "quantile")
    error, level = checks.targets(y, "y", len(guess)) - guess, checks.between(level, "level", 0, 1)
    return float(np.maximum(level * error, (level - 1) * error).mean())


def decompose(means: ArrayLike, sds: ArrayLike) -> Decomposition:
    """Variance = mean of sd^2 + variance of the means. Lakshminarayanan et al. 2017."""
    mu, sd = _mixture(means, sds)
    noise, disagreement = (sd**2).mean(axis=0), mu.var(axis=0)
    return Decomposition(noise + disagreement, noise, disagreement)


def pit(means: ArrayLike, sds: ArrayLike, y: ArrayLike) -> Floats:
    """F(y), the forecast's probability below y: uniform if calibrated. Gneiting et al. 2007."""
    return _each_row(lambda error, sd: ndtr(error / sd).mean(axis=0), means, sds, y)


def quantiles(means: ArrayLike, sds: ArrayLike, levels: ArrayLike) -> Floats:
    """One row for each level: the q with F(q) = level, by bisection between the members' own."""
    (mu, sd), wanted = _mixture(means, sds), _levels(levels)[:, None]

    @by_row_blocks(values=MIXTURE_VALUES // len(wanted))
    def bisect(mu_rows: Floats, sd_rows: Floats) -> Floats:
        mu, sd = mu_rows.T, sd_rows.T
        own = mu + sd * ndtri(wanted[..., None])
        low, high = own.min(axis=1), own.max(axis=1)
        for _ in range(40 if len(mu) > 1 else 0):
            middle = (low + high) / 2
            short = ndtr((middle[:, None] - mu) / sd).mean(axis=1) < wanted
            low, high = np.where(short, middle, low), np.where(short, high, middle)
        return (low + high).T / 2

    return bisect(mu.T, sd.T).T


def interval_coverage(means: ArrayLike, sds: ArrayLike, y: ArrayLike, levels: ArrayLike) -> Floats:
    """For each level, the share of y in that central interval: |F(y) - 1/2| <= level / 2."""
    return (np.abs(pit(means, sds, y) - 0.5) <= _levels(levels)[:, None] / 2).mean(axis=1)


def nll(means: ArrayLike, sds: ArrayLike, y: ArrayLike) -> float:
    """The mean of -log(density at y). It depends on the units of y, and can be negative."""

    @np.errstate(divide="ignore")
    def log_density(error: Floats, sd: Floats) -> Floats:
        exponent = -((error / sd) ** 2) / 2
        top = exponent.max(axis=0, initial=-1e300)  # taken out, or far from y every density is 0
        return top + np.log((np.exp(exponent - top) / sd).mean(axis=0) / np.sqrt(2 * np.pi))

    return -float(_each_row(log_density, means, sds, y).mean())


def crps(means: ArrayLike, sds: ArrayLike, y: ArrayLike) -> float:
    """Mean of the integral of (F(t) - [y <= t])^2 dt, in the units of y.

    It equals E|Y - y| - E|Y - Y'| / 2 for independent draws Y, Y'. Gneiting and Raftery 2007.
    """

    def score(error: Floats, sd: Floats) -> Floats:
        # Y - Y' has the same size in either order, so each pair of members is taken once.
        half_apart = sd.sum(axis=0) / np.sqrt(np.pi)  # from pairs of draws of the same member
        for m in range(1, len(sd)):
            half_apart += _mean_size(error[:m] - error[m], np.hypot(sd[:m], sd[m])).sum(axis=0)
        return _mean_size(error, sd).mean(axis=0) - half_apart / len(sd) ** 2

    return float(_each_row(score, means, sds, y).mean())


def _each_row(
    score: Callable[[Floats, Floats], Floats], means: ArrayLike, sds: ArrayLike, y: ArrayLike
) -> Floats:
    """score(y - means, sds), which turns two (M, N) arrays into N values, a block at a time."""
    mu, sd = _mixture(means, sds, y)
    scores = by_row_blocks(values=MIXTURE_VALUES)(lambda mu, sd, y: score(y - mu.T, sd.T))
    return scores(mu.T, sd.T, checks.targets(y, "y", mu.shape[1]))


def _mean_size(mu: Floats, sd: Floats) -> Floats:
    """E|Y| for Y ~ N(mu, sd^2)."""
    r = mu / sd
    return mu * (2 * ndtr(r) - 1) + sd * np.sqrt(2 / np.pi) * np.exp(-(r**2) / 2)


def _sd(outputs: Floats) -> Floats:
    return np.logaddexp(0, outputs[..., 1]) + MIN_SD_SHARE


def _fit(
    slope: training.Slope, X: ArrayLike, y: ArrayLike, n_outputs: int, options: dict[str, Any]
) -> tuple[Callable[[ArrayLike], Floats], float, float]:
    """Trains on standardised data. Returns X -> outputs, and the centre and spread of y."""
    inputs, columns = _table(X), names.of_columns(X)
    targets = checks.targets(y, "y", len(inputs))
    middle, scale = inputs.mean(axis=0), np.where(np.ptp(inputs, axis=0), inputs.std(axis=0), 1)
    centre, spread = float(targets.mean()), float(targets.std()) if np.ptp(targets) else 1.0

    def standard(X: ArrayLike) -> Floats:
        rows = _table(names.in_order(X, columns), len(middle))
        return ((rows - middle) / scale).astype(np.float32)

    scaled = ((targets - centre) / spread).astype(np.float32)
    net = training.minimise(slope, standard(inputs), scaled, n_outputs, **options)
    return lambda X: net.sample_logits(standard(X)).astype(np.float64), centre, spread


def _table(X: ArrayLike, width: int | None = None) -> Floats:
    rows = checks.floats(X, "X", {1: "(N,)", 2: "(N, D)"})
    return checks.features(rows.reshape(len(rows), -1), "X", width).astype(np.float64)


def _mixture(means: ArrayLike, sds: ArrayLike, y: ArrayLike | None = None) -> tuple[Floats, Floats]:
    shapes = {1: "(N,)", 2: "(M, N)"}
    mu, sd = checks.finite(means, "means", shapes), checks.finite(sds, "sds", shapes)
    if mu.shape != sd.shape:
        raise ValueError(f"means and sds must have one shape; got {mu.shape} and {sd.shape}.")
    is_column = mu.shape[1:] == (1,) and len(mu) > 1
    is_marked = isinstance(means, OneRow) or isinstance(sds, OneRow)
    if is_column and y is not None and checks.numbers(y, "y").size > 1:
        mu, sd = mu[:, 0], sd[:, 0]
    if is_column and y is None and not is_marked:
        raise ValueError(
            f"means and sds have shape {mu.shape}. If that is one forecast for each of {len(mu)} "
            f"rows, flatten both with .ravel(). If it is {len(mu)} members' forecasts for one row, "
            "pass means.view(regression.OneRow)."
        )
    if sd.min() <= 0:
        raise ValueError(f"sds must be positive standard deviations; found {sd.min():.4g}.")
    return np.atleast_2d(np.asarray(mu, np.float64)), np.atleast_2d(np.asarray(sd, np.float64))


def _levels(levels: ArrayLike) -> Floats:
    listed = checks.floats(levels, "levels", {1: "(L,), such as [0.05, 0.95]"})
    return np.array([checks.between(level, "Each level", 0, 1) for level in listed.tolist()])
