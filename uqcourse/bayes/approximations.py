"""Two Gaussian approximations to a posterior: linearised Laplace, and mean-field VI."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from uqcourse._internal import checks, names
from uqcourse._internal.checks import Floats
from uqcourse.bayes.exact import Gaussian
from uqcourse.bayes.model import Model
from uqcourse.nets import Network
from uqcourse.training import Adam

STEPS, DRAWS_PER_STEP = 4000, 16
MAX_SDS_FROM_FLAT = 20  # at a ReLU's kink, even a trained net keeps a slope of a few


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
    for step in range(STEPS):
        offsets = np.exp(log_sd) * rng.standard_normal((DRAWS_PER_STEP, len(mean)))
        slopes = model.gradient(mean + offsets)
        adam.learning_rate = 0.03 * (1 - step / STEPS)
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
