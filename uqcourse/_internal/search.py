"""Minimising a smooth loss, to the end or not at all."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy

from uqcourse._internal import in_place
from uqcourse._internal.checks import Floats

MAX_STEPS = 15_000
UNSETTLED = f"The fit had not settled after {MAX_STEPS:,} steps; give it more rows."


def descend(
    loss_and_gradient: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    steps: int,
    flat_slope: float = 1e-8,
    least_gain: float = 1e-13,
) -> Any:
    """L-BFGS, until the loss is flat, a step gains under `least_gain`, or `steps` run out."""
    options = {"ftol": least_gain, "gtol": flat_slope, "maxiter": steps, "maxfun": 2 * MAX_STEPS}
    return scipy.optimize.minimize(
        loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options
    )


def likeliest_shares(probs: Floats, prior: Floats) -> Floats:
    """The class shares w that maximise the mean of log(probs @ (w / prior)).

    Charging sum(w) makes the best w sum to 1, and searching over its roots keeps it from going
    below 0, so the search needs no constraints.
    """

    def loss_and_gradient(roots: Floats) -> tuple[float, Floats]:
        log_evidence, slope = in_place.reweighted(probs, roots**2 / prior)
        return float(roots @ roots - log_evidence), 2 * roots * (1 - slope / prior)

    fit = descend(loss_and_gradient, np.sqrt(prior), MAX_STEPS, least_gain=1e-15)
    if fit.status == 1:
        raise ValueError(UNSETTLED)
    return fit.x**2
