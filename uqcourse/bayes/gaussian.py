"""A belief about several numbers at once: weights, or a function's values."""

from typing import NamedTuple

import numpy as np

from uqcourse._internal import checks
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
