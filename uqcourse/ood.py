"""Noticing unfamiliar inputs, and adapting to new class frequencies.

Every score is higher for a more familiar input. An input is accepted if score >= threshold.
"""

import numpy as np
import scipy
from numpy.typing import ArrayLike

from uqcourse._internal import checks, names
from uqcourse._internal.blocks import PRODUCT_ROWS, by_row_blocks, row_blocks, row_max, row_sum
from uqcourse._internal.checks import Floats
from uqcourse._internal.nearest import squared_distance


def energy_score(logits: ArrayLike) -> Floats:
    """Minus the energy: log sum_k exp(z_k) for each (N, K) row. Liu et al. 2020."""
    z = checks.not_probabilities(checks.floats(logits, "logits", {2: "(N, K)"}))
    checks.count(z.shape[1], "The number of classes", least=2)
    return _log_sum_exp(z)


class Mahalanobis:
    """score(h) = -min_k sqrt((h - mean_k)' C^-1 (h - mean_k)). After Lee et al. 2018.

    C is the covariance of the training `features` about their class means. A unit that never fires
    would leave C without an inverse, so each variance gains `ridge` times the average one. A
    feature in small units would drown in that, and gains only `ridge` times its own.
    """

    def __init__(self, features: ArrayLike, labels: ArrayLike, ridge: float = 1e-3) -> None:
        h, ridge = checks.features(features, "features"), checks.between(ridge, "ridge", 0, np.inf)
        classes, y = np.unique(checks.labels(labels, len(h), None), return_inverse=True)
        means = np.array([h[y == k].mean(axis=0, dtype=np.float64) for k in range(len(classes))])
        covariance = np.zeros((h.shape[1], h.shape[1]))
        for rows in row_blocks(len(h), 1, PRODUCT_ROWS):
            residuals = h[rows] - means[y[rows]]
            covariance += residuals.T @ residuals
        covariance /= len(h)

        variances = covariance.diagonal()
        mean_squares = variances + np.bincount(y) @ means**2 / len(h)
        varies = variances > 1e-24 * mean_squares  # by more than rounding
        if not varies.any():
            raise ValueError("The features do not vary within any class; give more training rows.")
        gain = ridge * np.where(varies, np.minimum(variances, variances.mean()), variances.mean())
        # With C = L L', the distance is the plain one after multiplying by the inverse of L'.
        self._whiten = np.linalg.inv(np.linalg.cholesky(covariance + np.diag(gain))).T
        self._means, self._columns = means @ self._whiten, names.of_columns(features)

    def score(self, features: ArrayLike) -> Floats:
        """Minus each example's distance to the nearest class mean."""
        h = checks.features(names.in_order(features, self._columns), "features", len(self._whiten))

        @by_row_blocks(values=PRODUCT_ROWS * h.shape[1])
        def to_nearest_mean(h: Floats) -> Floats:
            return scipy.spatial.distance.cdist(h @ self._whiten, self._means).min(axis=1)

        return -to_nearest_mean(h)


class Neighbours:
    """score(h) = -(distance to the `rank`-th nearest training row). Sun et al. 2022.

    All rows are first scaled to length 1. A row of zeros stays as it is.
    """

    def __init__(self, features: ArrayLike, rank: int = 10) -> None:
        known, self._columns = checks.features(features, "features"), names.of_columns(features)
        self._width, self._rank = known.shape[1], checks.count(rank, "rank", most=len(known))
        self._known = _unit_length(known)

    def score(self, features: ArrayLike) -> Floats:
        """Minus each example's distance to its `rank`-th nearest training example."""
        new = checks.features(names.in_order(features, self._columns), "features", self._width)
        # float32 is twice as quick for long rows, but it loses the digits of a small distance.
        precision = "float32" if new.itemsize <= 4 and self._width >= 8 else "float64"
        known = self._known.astype(precision, copy=False)

        @by_row_blocks(values=self._width * np.clip((len(new) + 1) // 2, 100, 2 * PRODUCT_ROWS))
        def distance(rows: Floats) -> Floats:
            h = _unit_length(rows)[:, :-1]
            squared = squared_distance(h, known, self._rank, precision)
            if precision == "float32" and (close := squared < 0.01).any():
                squared[close] = squared_distance(h[close], self._known, self._rank, "float64")
            return np.sqrt(squared)

        return -distance(new)


def threshold95(familiar_scores: ArrayLike) -> float:
    """The highest threshold that accepts at least 95% of these familiar inputs."""
    scores = checks.finite(familiar_scores, "familiar_scores", {1: "(N,)"})
    return float(np.sort(scores)[len(scores) // 20])


def fpr95(scores: ArrayLike, familiar: ArrayLike) -> float:
    """The share of unfamiliar rows accepted at `threshold95`: familiar rows are the positives.

    Some libraries make the unfamiliar rows positive, which gives a different number.
    """
    values, is_familiar = checks.scored(scores, familiar, ("scores", "familiar"))
    if is_familiar.all() or not is_familiar.any():
        raise ValueError("FPR95 needs familiar and unfamiliar rows; only one kind is present.")
    return float(np.mean(values[~is_familiar] >= threshold95(values[is_familiar])))


def shift_prior(probs: ArrayLike, old_prior: ArrayLike, new_prior: ArrayLike) -> Floats:
    """Bayes' rule under label shift: p_k new_k / old_k, with each row rescaled to sum to 1."""
    p, old = _probs_and_prior(probs, old_prior)
    weighted = p * (_prior(new_prior, "new_prior", probs, len(old)) / old)
    evidence = row_sum(weighted)
    if not evidence.all():
        raise ValueError("new_prior is 0 for every class that some row allows; keep it above 0.")
    return np.divide(weighted, evidence, out=weighted)


def estimate_prior(probs: ArrayLike, old_prior: ArrayLike, steps: int | None = None) -> Floats:
    """The class frequencies of unlabelled rows: the `new` that is the mean of its `shift_prior`.

    EM repeats new = mean of shift_prior(probs, old, new), and needs `probs` to be calibrated under
    the old prior. Saerens et al. 2002. `steps` stops it early; by default you get its limit.
    """
    p, old = _probs_and_prior(probs, old_prior)
    if steps is not None:
        new = old
        for _ in range(checks.count(steps, "steps")):
            new = shift_prior(p, old, new).mean(axis=0)
        return new

    # EM can crawl for thousands of steps, so we search for its limit: the shares w that maximise
    # the mean of log(p @ (w / old)) - sum(w). They sum to 1, and as squares they stay above 0.
    def loss_and_gradient(roots: Floats) -> tuple[float, Floats]:
        means = _evidence(p, weights=roots**2 / old) / len(p)
        return float(roots @ roots - means[0]), 2 * roots * (1 - means[1:] / old)

    search = {"jac": True, "method": "L-BFGS-B", "options": {"ftol": 1e-15, "gtol": 1e-8}}
    fit = scipy.optimize.minimize(loss_and_gradient, np.sqrt(old), **search)
    if fit.status == 1:
        raise ValueError(f"The estimate had not settled after {fit.nit:,} steps.")
    weights = fit.x**2 / old  # a last step of EM gives an absent class exactly 0
    return weights * _evidence(p, weights=weights)[1:] / len(p)


@by_row_blocks()
@np.errstate(over="ignore")  # a masked class may reach -inf
def _log_sum_exp(z: Floats) -> Floats:
    top = checks.largest_logits(row_max(z))
    return (top + np.log(row_sum(np.exp(z - top).astype(np.float64))))[:, 0]


@by_row_blocks(summed=True)
def _evidence(probs: Floats, weights: Floats) -> Floats:
    """With evidence = probs @ weights: the sum of log(evidence), then those of probs / evidence."""
    p = probs.astype(np.float64, copy=False)
    evidence = np.maximum(p @ weights, 1e-100)
    return np.append(np.log(evidence).sum(), (1 / evidence) @ p)


def _unit_length(h: Floats) -> Floats:
    """Each row scaled to length 1, and then its squared length, which is 0 for a row of zeros."""
    unit = np.hstack([h, np.zeros((len(h), 1))])
    unit[:, -1] = lengths = np.sqrt(np.vecdot(unit, unit))  # the division makes this column 1
    return np.divide(unit, np.where(lengths > 0, lengths, 1)[:, None], out=unit)


def _prior(values: ArrayLike, name: str, probs: ArrayLike, n_classes: int) -> Floats:
    prior = checks.finite(values, name, {1: "(K,)"}).astype(np.float64)
    if len(prior) != n_classes or prior.min() < 0 or not checks.sums_to_one(prior):
        raise ValueError(f"{name} must be {n_classes} class shares that sum to 1; got {prior}.")
    if hasattr(values, "to_frame"):  # a Series, such as value_counts() gives, names its classes
        classes = values.to_frame().index
        named = names.classes_of_columns(probs, classes)
        if named or set(classes) == set(range(n_classes)):
            return prior[names.class_numbers(classes, named or range(n_classes)).argsort()]
    return prior


def _probs_and_prior(probs: ArrayLike, old_prior: ArrayLike) -> tuple[Floats, Floats]:
    p = checks.probabilities(checks.floats(probs, "probs", {2: "(N, K)"}))
    old = _prior(old_prior, "old_prior", probs, p.shape[1])
    if not old.all():
        raise ValueError("old_prior has a 0: a class that never occurred cannot be reweighted.")
    return p, old
