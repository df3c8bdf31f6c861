"""Post-hoc calibrators: maps from a model's output to better probabilities.

Each takes (N, K) logits, or a binary model's (N,) log-odds, and gives (N, K) probabilities.
With `kind="probs"` it takes probabilities instead. A class may be masked with a logit of -inf,
or with a stand-in for it such as -1e9. Fit on examples that the model did not train on.
"""

import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from uqcourse._internal import checks, frameworks, names, scaling, vector_fit
from uqcourse._internal.blocks import by_row_blocks, row_max, row_pick, row_sum
from uqcourse._internal.checks import Bools, Floats, Ints
from uqcourse.probabilities import softmax
from uqcourse.temperature import fit_temperature

LEAST_PROBABILITY = 1e-15  # a probability of 0 has no logit


@dataclass(eq=False)
class Calibrator(ABC):
    """What the calibrators share: scikit-learn's interface, and matching classes by name.

    The columns of `predict_proba` follow `classes_`, which is sorted as in scikit-learn.
    """

    kind: str = "logits"
    _estimator_type = "classifier"  # how scikit-learn before 1.6 asks
    _needs_fitted_form = False

    def fit(self, logits: ArrayLike, labels: ArrayLike) -> Self:
        """Learn the map. Labels name a DataFrame's columns, or else sort into column order."""
        named = _class_names(logits, labels)
        numbered = labels if named is None else names.class_numbers(labels, named)
        table = logits if named is None else checks.predictions(logits, "logits")
        given, y = checks.labelled(table, numbered, "logits")
        z = self._logits(given, can_tell=True)
        classes = np.arange(z.shape[1]) if named is None else np.array(named)
        if len(classes) != z.shape[1]:
            raise ValueError(
                f"There are {z.shape[1]} classes, but the labels have {len(classes)} names. "
                "Name the columns of a DataFrame, or use uq.class_numbers(labels, class_names)."
            )
        order = classes.argsort()
        self._order = order if (np.diff(order) < 0).any() else slice(None)  # a slice saves a copy
        self._fit(z[:, self._order], y if named is None else order.argsort()[y])
        self.classes_, self.n_classes_ = classes[order], len(classes)
        self._columns, self._row_shape = names.of_columns(logits), given.shape[1:]
        return self

    def predict_proba(self, logits: ArrayLike) -> Floats:
        """The calibrated probabilities, with one column for each of `classes_`."""
        if not hasattr(self, "classes_"):
            # Code that catches NotFittedError, which is a ValueError, has already imported it.
            error = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", ValueError)
            raise error(f"This {type(self).__name__} is not fitted; call fit(logits, labels).")
        given = checks.like_fitted(logits, "logits", self._row_shape, self._columns, self.classes_)
        if self._needs_fitted_form and given.shape[1:] != self._row_shape:
            raise ValueError("Give two logits or their log-odds, in the form it was fitted on.")
        # A few log-odds can lie in [0, 1] by chance.
        z = self._logits(given, can_tell=given.ndim == 2 or len(given) >= checks.TELLING_VALUES)
        return self._predict(z[:, self._order])

    def predict(self, logits: ArrayLike) -> NDArray[Any]:
        """The most probable class of each example."""
        winners = self.predict_proba(logits).argmax(axis=1)
        return self.classes_[winners]

    def score(
        self, logits: ArrayLike, labels: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """The accuracy, as scikit-learn expects. To compare calibrators, use the NLL."""
        correct = self.predict(logits) == frameworks.as_array(labels).ravel()
        weights = None if sample_weight is None else checks.finite(sample_weight, "sample_weight")
        return float(np.average(correct, weights=weights))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings, by name."""
        return {"kind": self.kind}

    def set_params(self, **settings: Any) -> Self:
        """Change the settings."""
        if unknown := settings.keys() - self.get_params():
            raise ValueError(f"{type(self).__name__} has no setting {', '.join(unknown)}.")
        vars(self).update(settings)
        return self

    def get_metadata_routing(self) -> Any:
        """Tell scikit-learn that only `score` takes weights."""
        request = import_module("sklearn.utils.metadata_routing").MetadataRequest(repr(self))
        request.score.add_request(param="sample_weight", alias=True)
        return request

    def __sklearn_tags__(self) -> Any:
        utils = import_module("sklearn.utils")  # only scikit-learn calls this, so it is there
        return utils.Tags("classifier", utils.TargetTags(True), None, utils.ClassifierTags())

    def _logits(self, given: Floats, can_tell: bool) -> Floats:
        """Checked (N, K) logits, from the `kind` of input that this calibrator was told of."""
        if checks.option(self.kind, "kind", ("logits", "probs")) == "probs":
            p = checks.probabilities(checks.two_columns(given))
            return np.log(np.maximum(p, LEAST_PROBABILITY, dtype=np.float64))
        z = checks.class_logits(checks.not_probabilities(given) if can_tell else given)
        if not np.isfinite([given.min(), given.max()]).all():
            checks.largest_logits(row_max(z))
        return z

    @abstractmethod
    def _fit(self, z: Floats, y: Ints) -> None: ...

    @abstractmethod
    def _predict(self, z: Floats) -> Floats: ...


class TemperatureScaling(Calibrator):
    """Temperature scaling: softmax(z / T), which changes no prediction. Guo et al. 2017."""

    def _fit(self, z: Floats, y: Ints) -> None:
        self.temperature_ = fit_temperature(z, y)

    def _predict(self, z: Floats) -> Floats:
        return softmax(z, self.temperature_)


class VectorScaling(Calibrator):
    """Vector scaling: softmax(scale * z + bias), with both for each class. Guo et al. 2017.

    One row's worth of label is spread evenly over the classes, which keeps the fit finite when a
    class is absent or never confused.
    """

    _needs_fitted_form = True  # it scales a binary model's two logits separately

    def _fit(self, z: Floats, y: Ints) -> None:
        self._mask_gap = scaling.mask_gap(z, y)
        if np.isinf(row_pick(z, y)).any():
            raise ValueError("A row's true class has logit -inf, so no scaling can reach it.")
        try:
            start = 1 / fit_temperature(z, y)
        except ValueError:  # there is no best temperature
            start = 0.0
        self.scale_, self.bias_ = vector_fit.scale_and_bias(z, y, self._mask_gap, start)

    def _predict(self, z: Floats) -> Floats:
        z = scaling.masked(z, self._mask_gap)
        return softmax(scaling.scaled(z, self.scale_, self.bias_))


class OneAgainstRest(Calibrator):
    """Calibrates each class's log-odds on its own, then rescales each row to sum to 1."""

    def _fit(self, z: Floats, y: Ints) -> None:
        self._mask_gap = scaling.mask_gap(z, y)
        z = scaling.masked(z, self._mask_gap)
        self.curves_ = [self._fit_curve(s, y == k) for k, s in scaling.log_odds_by_class(z)]

    def _predict(self, z: Floats) -> Floats:
        z = scaling.masked(z, self._mask_gap)
        probs = np.empty(z.shape)
        for curve, (k, s) in zip(self.curves_, scaling.log_odds_by_class(z), strict=True):
            probs[:, k] = self._apply_curve(curve, s)
        if self.n_classes_ == 2:
            probs[:, 0] = 1 - probs[:, 1]
        allowed = np.isfinite(z)
        probs[~allowed] = 0
        unclaimed = row_sum(probs)[:, 0] == 0
        probs[unclaimed] = allowed[unclaimed]  # shared evenly
        probs /= row_sum(probs)
        return probs

    @abstractmethod
    def _fit_curve(self, log_odds: Floats, positive: Bools) -> Floats: ...

    @abstractmethod
    def _apply_curve(self, curve: Floats, log_odds: Floats) -> Floats: ...


class PlattScaling(OneAgainstRest):
    """Platt scaling: sigmoid(a s + b) of the log-odds s, with (a, b) in `curves_`. Platt 1999.

    As in the paper, the targets are (n1 + 1) / (n1 + 2) and 1 / (n0 + 2), not 1 and 0.
    """

    def _fit_curve(self, log_odds: Floats, positive: Bools) -> Floats:
        n1, n0 = np.count_nonzero(positive), np.count_nonzero(~positive)
        usable = np.isfinite(log_odds)  # masks alone decide the others
        if not usable.any():
            return np.array([1.0, 0.0])
        targets = np.take([1 / (n0 + 2), (n1 + 1) / (n1 + 2)], positive[usable])
        s = log_odds[usable]
        centre, spread = s.mean(), s.std()
        if spread <= 1e-12 * abs(centre):  # a constant has only an intercept
            return np.array([0.0, scipy.special.logit(targets.mean())])
        a, b = _logistic_regression((s - centre) / spread, targets)
        return np.array([a / spread, b - a * centre / spread])

    def _apply_curve(self, curve: Floats, log_odds: Floats) -> Floats:
        return np.asarray(scipy.special.expit(scaling.scaled(log_odds, curve[0], curve[1])))


class IsotonicCalibration(OneAgainstRest):
    """The best-fitting non-decreasing curve of the log-odds. Zadrozny and Elkan 2002.

    `curves_` holds each curve's corners: a row of log-odds, and a row of heights. It can answer
    exactly 0 or 1, and one such answer that is wrong makes the NLL infinite.
    """

    def _fit_curve(self, log_odds: Floats, positive: Bools) -> Floats:
        usable = np.isfinite(log_odds)
        if not usable.any():
            return np.array([[0.0], [positive.mean()]])
        # Sorted halves are quick to merge. In a tie the positives come first, so they get pooled.
        halves = usable & positive, usable & ~positive
        scores = np.concatenate([np.sort(log_odds.compress(y)) for y in halves])
        order = scores.argsort(kind="stable")
        fit = scipy.optimize.isotonic_regression(order < np.count_nonzero(halves[0]))
        ends = np.union1d(fit.blocks[:-1], fit.blocks[1:] - 1)  # of each flat piece
        knots, first = np.unique(scores[order[ends]], return_index=True)
        return np.stack([knots, np.clip(fit.x[ends[first]], 0, 1)])

    def _apply_curve(self, curve: Floats, log_odds: Floats) -> Floats:
        return np.asarray(np.interp(log_odds, curve[0], curve[1]))


def _logistic_regression(x: Floats, targets: Floats) -> Floats:
    """The (a, b) that minimise the cross-entropy of sigmoid(a x + b), by Newton's method."""
    line = np.array([0.0, scipy.special.logit(targets.mean())])
    # A sample gives a good first step. A mean loss above 1 is worse than a constant's.
    step = line - _logistic_regression(x[::11], targets[::11]) if len(x) > 20_000 else 0 * line
    loss = len(x)
    for _ in range(200):
        sums = _logistic_sums(x, targets, line=line - step)
        if sums[0] > loss * (1 + 1e-13):
            step /= 2
            continue
        line, loss, gradient, curvature = line - step, sums[0], sums[1:3], sums[3:].reshape(2, 2)
        step = np.linalg.lstsq(curvature, gradient)[0]
        if step @ gradient < 1e-11 * loss:  # each step doubles the correct digits
            return line - step
    raise ValueError("The fit had not settled after 200 steps; give it more examples.")


@by_row_blocks(summed=True, values=10_000)  # BLAS would wake its threads for a longer product
def _logistic_sums(x: Floats, targets: Floats, line: Floats) -> Floats:
    """The loss, its two slopes and its four second derivatives."""
    u = line[0] * x + line[1]
    odds = np.exp(-np.abs(u))  # of the less likely outcome
    likelier = 1 / (1 + odds)
    error = 0.5 + np.copysign(likelier - 0.5, u) - targets
    loss = np.log1p(odds).sum() + ((u > 0) - targets) @ u
    variance = odds * likelier**2
    mixed = variance @ x
    return np.array([loss, error @ x, error.sum(), variance @ x**2, mixed, mixed, variance.sum()])


def _class_names(logits: ArrayLike, labels: ArrayLike) -> names.Names:
    """The class of each column, or None if the labels are to be read as column numbers."""
    truth, table = frameworks.as_array(labels), checks.floats(logits, "logits")
    if table.ndim not in (1, 2) or truth.size != len(table):
        return None  # a list of batches, or a mistake that the checks will name
    n_classes = 2 if table.size == len(table) else table.shape[1]
    if table.size > len(table) and names.of_columns(logits):
        return names.classes_of_columns(logits, truth)
    if frameworks.is_text(truth):
        return np.unique(truth.astype(str)).tolist()
    low, high = checks.extremes(checks.numbers(truth, "labels"))
    if (low >= 0 and high < n_classes) or low == checks.PADDING:
        return None
    found = np.unique(truth)  # such as 1 to K, or -1 and +1
    return found.tolist() if len(found) == n_classes and not (found % 1).any() else None
