"""Gaussians, and the posteriors that have a formula. Rasmussen and Williams 2006, chapter 2."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from uqcourse._internal import checks, names
from uqcourse._internal.checks import Floats, Seed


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
