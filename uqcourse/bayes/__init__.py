"""Posteriors: two that are exact, one sampler, and two Gaussian approximations."""

from uqcourse.bayes.diagnostics import effective_draws, r_hat
from uqcourse.bayes.exact import (
    Gaussian,
    fourier_features,
    gaussian_process,
    linear_posterior,
    rbf_kernel,
)
from uqcourse.bayes.hamiltonian import hmc
from uqcourse.bayes.linearised import laplace
from uqcourse.bayes.model import Model
from uqcourse.bayes.variational import mean_field

__all__ = [
    "Gaussian",
    "Model",
    "effective_draws",
    "fourier_features",
    "gaussian_process",
    "hmc",
    "laplace",
    "linear_posterior",
    "mean_field",
    "r_hat",
    "rbf_kernel",
]
