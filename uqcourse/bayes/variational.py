"""Mean-field variational inference. Blundell et al. 2015."""

import numpy as np

from uqcourse.bayes.exact import Gaussian
from uqcourse.bayes.model import Model, require_settled
from uqcourse.training import Adam

STEPS, DRAWS_PER_STEP = 4000, 16


def mean_field(model: Model, seed: int = 0) -> Gaussian:
    """Independent Gaussian weights that minimise the mean of U(w) - sum(log sd).

    Writing w = mean + sd * e, with e ~ N(0, I), lets U's gradient reach both mean and sd.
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
    require_settled(slopes.mean(axis=0), np.exp(log_sd))
    return Gaussian(mean, np.diag(np.exp(2 * log_sd)))
