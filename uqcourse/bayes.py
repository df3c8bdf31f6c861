"""Bayesian posteriors: two that are exact, one sampler, and two Gaussian approximations.

For the exact ones, see chapter 2 of Rasmussen and Williams 2006.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from scipy.special import expit

from uqcourse._internal import checks, names
from uqcourse._internal.checks import Floats, Seed
from uqcourse.bars import progress
from uqcourse.nets import Network, layer_sizes
from uqcourse.training import Adam

VI_STEPS, DRAWS_PER_STEP = 4000, 16
MAX_SDS_FROM_FLAT = 20  # at a ReLU's kink, even a trained net keeps a slope of a few


class Gaussian(NamedTuple):
    """A multivariate normal distribution."""

    mean: Floats  # (P,)
    covariance: Floats  # (P, P)

    @property
    def sd(self) -> Floats:
        """The standard deviation of each variable."""
        return np.sqrt(np.maximum(self.covariance.diagonal(), 0))

    def draw(self, n: int, seed: Seed = None) -> Floats:
        """Draw (n, P) samples. The covariance may be singular."""
        variances, axes = np.linalg.eigh(self.covariance)
        root = axes * np.sqrt(np.maximum(variances, 0)) @ axes.T
        shape = checks.count(n, "n"), len(self.mean)
        return self.mean + np.random.default_rng(seed).standard_normal(shape) @ root


def linear_posterior(features: ArrayLike, y: ArrayLike, noise: float, prior_sd: float) -> Gaussian:
    """The weights of y ~ N(F w, noise^2), with the prior w ~ N(0, prior_sd^2 I).

    covariance = (F'F / noise^2 + I / prior_sd^2)^-1, and mean = covariance F'y / noise^2.
    """
    F = checks.features(features, "features").astype(np.float64)
    variance = checks.between(noise, "noise", 0, np.inf) ** 2
    prior_precision = np.eye(F.shape[1]) / checks.between(prior_sd, "prior_sd", 0, np.inf) ** 2
    covariance = np.linalg.inv(F.T @ F / variance + prior_precision)
    return Gaussian(covariance @ (F.T @ checks.targets(y, "y", len(F))) / variance, covariance)


def rbf_kernel(A: ArrayLike, B: ArrayLike, length: float) -> Floats:
    """k(a, b) = exp(-|a - b|^2 / (2 length^2)) for each row a of A and b of B."""
    a = checks.features(A, "A")
    b = checks.features(names.in_order(B, names.of_columns(A)), "B", a.shape[1])
    squares = cdist(a, b, "sqeuclidean")
    squares /= -2 * checks.between(length, "length", 0, np.inf) ** 2
    return np.exp(squares, out=squares)


def gaussian_process(
    X: ArrayLike, y: ArrayLike, X_new: ArrayLike, noise: float, length: float
) -> Gaussian:
    """The function's values at X_new, without the noise of a new measurement.

    With G = k(new, X) (k(X, X) + noise^2 I)^-1: mean = G y, covariance = k(new, new) - G k(X, new).
    """
    inputs, X_new = checks.features(X), names.in_order(X_new, names.of_columns(X))
    targets = checks.targets(y, "y", len(inputs))
    scatter = checks.between(noise, "noise", 0, np.inf) ** 2 * np.eye(len(inputs))
    cross = rbf_kernel(inputs, X_new, length)
    gain = np.linalg.solve(rbf_kernel(inputs, inputs, length) + scatter, cross).T
    return Gaussian(gain @ targets, rbf_kernel(X_new, X_new, length) - gain @ cross)


def fourier_features(X: ArrayLike, length: float, waves: int = 200, seed: int = 0) -> Floats:
    """sqrt(2) times the cosine and sine of random projections of X, (N, 2 waves).

    The mean product of two rows' features approaches `rbf_kernel`. Rahimi and Recht 2007.
    Use one seed for training and prediction.
    """
    inputs, rng = checks.features(X), np.random.default_rng(checks.count(seed, "seed", 0, 2**64))
    directions = rng.standard_normal((inputs.shape[1], checks.count(waves, "waves")))
    angles = inputs @ directions / checks.between(length, "length", 0, np.inf)
    return np.sqrt(2) * np.hstack([np.cos(angles), np.sin(angles)])


class Model:
    """y ~ N(f(x), noise^2) for a `Network` f; with `noise=None`, y is 0 or 1 and f(x) its log-odds.

    Each weight and bias has the prior N(0, scale^2 / inputs of its layer). Neal 1996.
    """

    def __init__(
        self, X: ArrayLike, y: ArrayLike, hidden: Sequence[int], noise: float | None, scale: float
    ) -> None:
        self.X, self.columns = checks.features(X).astype(np.float64), names.of_columns(X)
        self.y = checks.targets(y, "y", len(self.X)).copy()
        if noise is None:
            checks.labels(self.y, len(self.X), 2, "With noise=None, y")
        self.noise = None if noise is None else checks.between(noise, "noise", 0, np.inf)
        self.sizes = layer_sizes(self.X.shape[1], hidden, 1)
        inputs, outputs = np.array(self.sizes[:-1]), np.array(self.sizes[1:])
        layer_sd = checks.between(scale, "scale", 0, np.inf) / np.sqrt(inputs)
        self.prior_sd = np.repeat(layer_sd, (inputs + 1) * outputs)

    def draw_prior(self, n: int, seed: Seed = None) -> Floats:
        """Draw (n, P) weights from the prior."""
        shape = checks.count(n, "n"), len(self.prior_sd)
        return self.prior_sd * np.random.default_rng(seed).standard_normal(shape)

    def outputs(self, weights: ArrayLike, X: ArrayLike) -> Floats:
        """f(x) for (..., P) weights at N rows, as (..., N)."""
        w = self._weights(weights)
        net = Network(self.sizes, w.reshape(-1, w.shape[-1]), columns=self.columns)
        return net.sample_logits(X).reshape(*w.shape[:-1], -1)

    def energy(
        self, weights: Floats, dropout: float = 0.0, rng: np.random.Generator | None = None
    ) -> tuple[Floats, Floats]:
        """U(w) = -log likelihood - log prior + constant, and its gradient, for (M, P) weights."""
        f, gradient = self._outputs_and_gradient(weights, dropout, rng)
        if self.noise is None:
            misfit = np.logaddexp(0, f) - self.y * f
        else:
            misfit = ((f - self.y) / self.noise) ** 2 / 2
        return misfit.sum(axis=1) + np.sum((weights / self.prior_sd) ** 2, axis=1) / 2, gradient

    def gradient(self, weights: Floats) -> Floats:
        """The gradient of U alone, which is all that a step needs."""
        return self._outputs_and_gradient(weights)[1]

    def _outputs_and_gradient(
        self, weights: Floats, dropout: float = 0.0, rng: np.random.Generator | None = None
    ) -> tuple[Floats, Floats]:
        net, gradient = Network(self.sizes, weights, dropout), np.empty_like(weights)
        layers = net.forward(self.X, rng)
        f = layers[-1][..., 0]
        slope = expit(f) - self.y if self.noise is None else (f - self.y) / self.noise**2
        net.backward(layers, slope[..., None], Network(self.sizes, gradient))
        gradient += weights / self.prior_sd**2
        return f, gradient

    def fit(self, start: ArrayLike, steps: int = 2000, dropout: float = 0, seed: int = 0) -> Floats:
        """Ordinary training: Adam takes each row of the (M, P) weights `start` downhill in U."""
        rng, steps = np.random.default_rng(seed), checks.count(steps, "steps")
        checks.between(dropout, "dropout", 0, 1, from_low=True)
        weights = self._weights(checks.floats(start, "start", {2: "(M, P)"})).astype("d", "C")
        adam = Adam(weights, 0)
        for step in range(steps):
            adam.learning_rate = 0.03 * (1 - step / steps)
            adam.step(self._outputs_and_gradient(weights, dropout, rng)[1])
        return weights

    def _weights(self, weights: ArrayLike) -> Floats:
        w = checks.finite(weights, "weights")
        if w.shape[-1:] != self.prior_sd.shape:
            raise ValueError(f"weights must have shape (..., {len(self.prior_sd)}); got {w.shape}.")
        return w


class Chains(NamedTuple):
    """The samples that `hmc` drew, with its diagnostics."""

    weights: Floats  # (chains, draws, P), after warm-up
    acceptance: Floats  # (chains,): the share of moves that were kept
    divergences: int  # moves after warm-up whose simulation blew up


def leapfrog(model: Model, w: Floats, v: Floats, step: Floats, leaps: int) -> tuple[Floats, Floats]:
    """Simulate motion from position w and velocity v over the energy, in leapfrog steps."""
    v = v - step / 2 * model.gradient(w)
    for leap in range(1, leaps + 1):
        w = w + step * v
        v = v - (step if leap < leaps else step / 2) * model.gradient(w)
    return w, v


def hmc(
    model: Model,
    chains: int = 8,
    draws: int = 400,
    warm_up: int = 100,
    leaps: int = 150,
    seed: int = 0,
) -> Chains:
    """Sample the posterior, keeping each move with probability min(1, exp(-rise in energy)).

    Chains start at prior draws. Warm-up tunes the step, and is thrown away. Neal 2011.
    """
    rng, leaps = np.random.default_rng(seed), checks.count(leaps, "leaps")
    w = model.draw_prior(checks.count(chains, "chains"), rng)
    size, history = np.full(chains, 0.01), []
    warm_up, draws = checks.count(warm_up, "warm_up", 0), checks.count(draws, "draws")
    for turn in progress(range(-warm_up, draws), "HMC"):
        v = rng.standard_normal(w.shape)
        # A varying step keeps a puck from circling back to its start every time.
        step = np.outer(size * rng.uniform(0.7, 1.3, chains), model.prior_sd)
        with np.errstate(over="ignore", invalid="ignore"):
            new_w, new_v = leapfrog(model, w, v, step, leaps)
            rise = model.energy(new_w)[0] - model.energy(w)[0] + (new_v**2 - v**2).sum(axis=1) / 2
        rise[np.isnan(rise)] = np.inf
        chance = np.exp(-np.maximum(rise, 0))
        kept = rng.random(chains) < chance
        w = np.where(kept[:, None], new_w, w)
        if turn < 0:  # aim to keep 90% of moves, with ever smaller corrections
            size *= np.exp(2 * (chance - 0.9) / (1 + (turn + warm_up) / 5))
            # A rough start can shrink one chain's step for good, so the chains pool what they know.
            if turn % 25 == 24:
                size[:] = np.median(size)
        else:
            history.append((w, kept, rise > 1000))
    weights, accepted, diverged = (np.stack(part, axis=1) for part in zip(*history, strict=True))
    return Chains(weights, accepted.mean(axis=1), int(diverged.sum()))


def r_hat(values: ArrayLike) -> Floats:
    """How far (chains, draws, ...) values disagree between chains. Gelman and Rubin 1992.

    It is sqrt(overall variance / variance within half a chain), which is near 1 if they agree.
    """
    _, within, overall = _halves(values)
    with np.errstate(divide="ignore"):  # chains stuck at different places give infinity
        return np.sqrt(overall / within)


def effective_draws(values: ArrayLike) -> Floats:
    """How many independent draws would give as exact a mean: draws / (1 + 2 sum of correlations).

    The sum over lags stops at the first negative pair, and the result is at most the draws made.
    Vehtari et al. 2021.
    """
    halves, within, overall = _halves(values)
    n = halves.shape[1]
    power = np.abs(np.fft.rfft(halves - halves.mean(axis=1, keepdims=True), 2 * n, axis=1)) ** 2
    covariance = np.fft.irfft(power.mean(axis=0), axis=0)[: n - n % 2] / (n - 1)
    correlation = 1 - (within - covariance) / overall
    pairs = correlation[::2] + correlation[1::2]
    positive_so_far = np.logical_and.accumulate(pairs > 0, axis=0)
    draws_per_independent = 2 * pairs.sum(axis=0, where=positive_so_far) - 1
    return len(halves) * n / np.maximum(draws_per_independent, 1)


def _halves(values: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """Each chain cut in two, so that a drift shows, and the variances within and over them."""
    array = checks.finite(values, "values").astype(np.float64)
    if array.ndim < 2 or array.shape[1] < 4:
        raise ValueError(f"values must be (chains, 4 or more draws, ...); got {array.shape}.")
    if (np.ptp(array, axis=(0, 1)) == 0).any():
        raise ValueError("A value is the same in every draw, so its chains cannot be judged.")
    n = array.shape[1] // 2
    halves = np.concatenate([array[:, :n], array[:, -n:]])
    within = halves.var(axis=1, ddof=1).mean(axis=0)
    return halves, within, within * (n - 1) / n + halves.mean(axis=1).var(axis=0, ddof=1)


def tangent(model: Model, w: Floats, X: ArrayLike) -> tuple[Floats, Floats]:
    """f(x), (N,), and its slope J in each weight, (N, P). Each row gets a member of its own."""
    inputs = checks.features(names.in_order(X, model.columns), "X", model.sizes[0])
    net = Network(model.sizes, np.broadcast_to(w, (len(inputs), len(w))))
    layers, slopes = net.forward(inputs[:, None]), np.empty(net.parameters.shape)
    net.backward(layers, np.ones_like(layers[-1]), Network(model.sizes, slopes))
    return layers[-1].ravel(), slopes


class Laplace(NamedTuple):
    """A model with a Gaussian approximation to its posterior."""

    model: Model
    weights: Gaussian

    def predict(self, X: ArrayLike) -> tuple[Floats, Floats]:
        """Mean and standard deviation of f(x), taken as linear in w: variance = J covariance J'."""
        f, J = tangent(self.model, self.weights.mean, X)
        return f, np.sqrt(np.vecdot(J @ self.weights.covariance, J))


def laplace(model: Model, seed: int = 0) -> Laplace:
    """A Gaussian at a trained net, with covariance = (J' diag(h) J + diag(1 / prior_sd^2))^-1.

    h is the misfit's curvature in f: 1 / noise^2, or p (1 - p) for labels.
    MacKay 1992; Immer et al. 2021.
    """
    (peak,) = model.fit(model.draw_prior(1, seed))
    f, J = tangent(model, peak, model.X)
    h = expit(f) * expit(-f) if model.noise is None else 1 / model.noise**2
    precision = J.T * h @ J + np.diag(model.prior_sd**-2)
    _require_settled(model.gradient(peak[None]), precision.diagonal() ** -0.5)
    return Laplace(model, Gaussian(peak, np.linalg.inv(precision)))


def mean_field(model: Model, seed: int = 0) -> Gaussian:
    """Independent Gaussian weights that minimise the mean of U(w) - sum(log sd).

    Writing w = mean + sd * e, with e ~ N(0, I), lets U's gradient reach both mean and sd.
    Blundell et al. 2015.
    """
    rng = np.random.default_rng(seed)
    # Starting narrow at a trained net keeps the first gradients from being mostly noise.
    start = model.fit(model.draw_prior(1, rng), 500)
    parameters = np.vstack([start, np.log(0.01 * model.prior_sd)])
    (mean, log_sd), adam = parameters, Adam(parameters, 0)
    for step in range(VI_STEPS):
        offsets = np.exp(log_sd) * rng.standard_normal((DRAWS_PER_STEP, len(mean)))
        slopes = model.gradient(mean + offsets)
        adam.learning_rate = 0.03 * (1 - step / VI_STEPS)
        adam.step(np.stack([slopes.mean(axis=0), (slopes * offsets).mean(axis=0) - 1]))
    _require_settled(slopes.mean(axis=0), np.exp(log_sd))
    return Gaussian(mean, np.diag(np.exp(2 * log_sd)))


def _require_settled(slope: Floats, sd: Floats) -> None:
    """Refuse a fit whose slope shows that it is many standard deviations from the peak."""
    if not np.abs(slope * sd).max() < MAX_SDS_FROM_FLAT:
        raise ValueError(
            "Training stopped far short of the posterior's peak. "
            "Standardise X and y, give noise in the new units of y, and keep scale near 1."
        )
