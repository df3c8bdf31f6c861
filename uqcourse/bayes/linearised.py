"""The linearised Laplace approximation. MacKay 1992; Immer et al. 2021."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from uqcourse._internal import checks, names
from uqcourse._internal.checks import Floats
from uqcourse.bayes.exact import Gaussian
from uqcourse.bayes.model import Model, require_settled
from uqcourse.nets import Network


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
    """
    (peak,) = model.fit(model.draw_prior(1, seed))
    f, J = tangent(model, peak, model.X)
    h = expit(f) * expit(-f) if model.noise is None else 1 / model.noise**2
    precision = J.T * h @ J + np.diag(model.prior_sd**-2)
    require_settled(model.gradient(peak[None]), precision.diagonal() ** -0.5)
    return Laplace(model, Gaussian(peak, np.linalg.inv(precision)))
