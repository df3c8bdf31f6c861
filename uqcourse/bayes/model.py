"""A network, a prior on its weights, and data: all that defines a posterior."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from uqcourse._internal import checks, names
from uqcourse._internal.checks import Floats, Seed
from uqcourse.nets import Network, layer_sizes
from uqcourse.training import Adam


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
