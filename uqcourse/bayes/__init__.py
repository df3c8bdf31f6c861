"""Posteriors: two that are exact, one sampler, and two Gaussian approximations."""

from uqcourse.bayes.approximations import laplace as laplace
from uqcourse.bayes.approximations import mean_field as mean_field
from uqcourse.bayes.exact import Gaussian as Gaussian
from uqcourse.bayes.exact import fourier_features as fourier_features
from uqcourse.bayes.exact import gaussian_process as gaussian_process
from uqcourse.bayes.exact import linear_posterior as linear_posterior
from uqcourse.bayes.exact import rbf_kernel as rbf_kernel
from uqcourse.bayes.hamiltonian import effective_draws as effective_draws
from uqcourse.bayes.hamiltonian import hmc as hmc
from uqcourse.bayes.hamiltonian import r_hat as r_hat
from uqcourse.bayes.model import Model as Model
