"""The calibrators that a report tries. To offer another, add an entry to `CALIBRATORS`.

Saved repairs hold these names and parameters, so a released entry keeps both.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy

import uqcourse as uq
from uqcourse._internal import checks, scaling
from uqcourse._internal.checks import Floats, Ints

NONE = "none"
ROWS_PER_CLASS = 30
MAX_VECTOR_VALUES = 500_000  # more would slow the report without changing the choice
Parameters = dict[str, Any]  # numbers, and lists of numbers


class Option(NamedTuple):
    """A calibrator whose fitted parameters are plain numbers, so that JSON can store them."""

    name: str
    suits: Callable[[int, int], bool]  # given k classes, and n examples to fit on
    fit: Callable[[Floats, Ints], Parameters]  # from (N, K) logits and labels
    apply: Callable[..., Floats]  # from logits and those parameters to (N, K) probabilities


def _fit_temperature(logits: Floats, labels: Ints) -> Parameters:
    return {"temperature": uq.fit_temperature(logits, labels)}


def _vector_has_enough_rows(n_classes: int, n_rows: int) -> bool:
    usable = min(n_rows, MAX_VECTOR_VALUES // n_classes)
    return n_classes > 2 and usable >= ROWS_PER_CLASS * n_classes


def _fit_vector(logits: Floats, labels: Ints) -> Parameters:
    some = slice(MAX_VECTOR_VALUES // logits.shape[1])
    fitted = uq.VectorScaling().fit(logits[some], labels[some])
    return {"scale": fitted.scale_.tolist(), "bias": fitted.bias_.tolist()}


def _apply_vector(logits: Floats, scale: list[float], bias: list[float]) -> Floats:
    return uq.softmax(scaling.scaled(logits, np.array(scale), np.array(bias)))


def _fit_platt(logits: Floats, labels: Ints) -> Parameters:
    slope, intercept = uq.PlattScaling().fit(logits, labels).curves_[0].tolist()
    return {"slope": slope, "intercept": intercept}


def _apply_platt(logits: Floats, slope: float, intercept: float) -> Floats:
    log_odds = scaling.scaled(_log_odds(logits), np.array(slope), np.array(intercept))
    return scipy.special.expit(np.c_[-log_odds, log_odds])


def _fit_isotonic(logits: Floats, labels: Ints) -> Parameters:
    knots, heights = uq.IsotonicCalibration().fit(logits, labels).curves_[0]
    least = 1 / (len(labels) + 2)  # so many examples cannot show a certainty
    return {"knots": knots.tolist(), "heights": heights.clip(least, 1 - least).tolist()}


def _apply_isotonic(logits: Floats, knots: list[float], heights: list[float]) -> Floats:
    return checks.two_columns(np.interp(_log_odds(logits), knots, heights))


def _log_odds(logits: Floats) -> Floats:
    return np.subtract(logits[:, 1], logits[:, 0], dtype=np.float64)


# The simplest first. With two classes a temperature is not offered: it has no bias term, so it
# moves a rare event's rate as a side effect.
CALIBRATORS = (
    Option("temperature scaling", lambda k, n: k > 2, _fit_temperature, uq.softmax),
    Option("vector scaling", _vector_has_enough_rows, _fit_vector, _apply_vector),
    Option("Platt scaling", lambda k, n: k == 2, _fit_platt, _apply_platt),
    Option("isotonic calibration", lambda k, n: k == 2, _fit_isotonic, _apply_isotonic),
)
APPLY = {NONE: uq.softmax} | {option.name: option.apply for option in CALIBRATORS}
