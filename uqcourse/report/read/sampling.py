"""How the examples were sampled. Related examples, or unequal weights, tell less than others."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from uqcourse._internal.checks import Bools, Floats, Ints

RESAMPLED_ROWS, MAX_COPIES = 200_000, 50


@dataclass(frozen=True)
class Sampling:
    """The examples' clusters and weights, and the statistics that allow for them."""

    clusters: Ints | None = None  # examples with one number are related, such as one patient's
    weights: Floats | None = None  # with a mean of 1
    weighted_by_label: bool = False  # as after sampling one class more heavily

    @property
    def is_plain(self) -> bool:
        """Whether the examples are independent, and count equally."""
        return self.clusters is None and self.weights is None

    @cached_property
    def unit_sizes(self) -> Floats:
        """The weight of each independent unit: a cluster if there are any, or else an example."""
        if self.clusters is not None:
            return np.bincount(self.clusters, self.weights).astype(np.float64)
        return np.ones(1) if self.weights is None else self.weights

    def of(self, rows: Ints | slice) -> "Sampling":
        """The sampling of some of the examples."""
        clusters, weights = self.clusters, self.weights
        if clusters is not None:
            clusters = np.unique(clusters[rows], return_inverse=True)[1]
        if weights is not None:
            weights = weights[rows] / max(weights[rows].mean(), 1e-300)
        return replace(self, clusters=clusters, weights=weights)

    def mean(self, values: Floats | Bools) -> float:
        """The weighted mean."""
        if self.weights is None:
            return float(values.mean())
        counted = self.weights > 0  # or an infinite loss with no weight would give NaN
        return float(values[counted] @ self.weights[counted] / len(values))

    def effect(self, errors: Floats, outcomes: Bools | None = None, tail: float = 0.025) -> float:
        """The design effect: how many of these examples are worth one independent one. Kish 1965.

        It is 1 if a cluster's errors cancel as often as chance has it, and its size if they
        agree. A fault that all clusters share is no sign of that, so the mean is taken off, but not
        in a cluster whose `outcomes` are all the same: that may be one event, seen many times.
        """
        if self.is_plain or not np.isfinite(errors).all() or not errors.any():
            return 1.0
        if self.clusters is not None and outcomes is not None:
            share = np.bincount(self.clusters, outcomes) / np.bincount(self.clusters)
            errors = errors - self.mean(errors) * (share % 1 > 0)[self.clusters]
        weighted = errors if self.weights is None else self.weights * errors
        sums = weighted if self.clusters is None else np.bincount(self.clusters, weighted)
        return float(self.cautious(sums @ sums / max(float(weighted @ errors), 1e-300), tail))

    def worth(self, happened: Bools, tail: float = 0.025) -> int:
        """How many independent examples would measure the rate of `happened` as well as these."""
        # If it never varies, nothing shows how alike a cluster's examples are: assume the worst.
        varies = 0 < np.count_nonzero(happened) < len(happened)
        errors = happened - self.mean(happened) if varies else np.ones(len(happened))
        return max(round(len(happened) / self.effect(errors, tail=tail)), 1)

    def cautious(self, measured: Floats | float, tail: float) -> Floats:
        """Raises a design effect by what its own error may hide, in a test with this `tail`."""
        least = 1.0  # and heavy examples that happened to be right might have been wrong:
        if self.weights is not None:
            least = 1e-9 if self.weighted_by_label else float(np.mean(self.weights**2))
        effect, sizes = np.maximum(measured, least), self.unit_sizes
        if self.clusters is None:
            return effect
        if_copies = sizes @ sizes / max(sizes.sum(), 1e-300)  # no dependence can be worse
        freedom = max(sizes.sum() / max(if_copies, 1e-300) - 1, 0.5)
        student = (scipy.special.stdtrit(freedom, tail) / scipy.special.ndtri(tail)) ** 2
        return np.maximum(effect, np.minimum(effect * student * (1 + 1 / freedom), if_copies))

    def halves(self, labels: Ints) -> Ints:
        """0 or 1 for each example, at random. Each class is split evenly, and no cluster is."""
        units = np.arange(len(labels)) if self.clusters is None else self.clusters
        label_of_unit = np.empty(units.max() + 1, np.min_scalar_type(labels.max()))
        label_of_unit[units] = labels
        order = np.random.default_rng(0).permutation(len(label_of_unit))
        side = np.zeros(len(order), np.int8)
        side[order[np.argsort(label_of_unit[order], kind="stable")][1::2]] = 1
        return side[units]

    def resampled(self, n_rows: int, at_most: int = RESAMPLED_ROWS) -> Ints | slice:
        """Each example as often as its weight asks, for a method that takes no weights."""
        if self.weights is None:
            return slice(None)
        return self.spaced(np.arange(n_rows), max(n_rows, min(MAX_COPIES * n_rows, at_most)))

    def spaced(self, order: Ints, size: int) -> Ints:
        """`size` examples at equal steps of weight along `order`, and then shuffled."""
        ends = np.cumsum(np.ones(len(order)) if self.weights is None else self.weights[order])
        places = np.searchsorted(ends, (np.arange(size) + 0.5) * ends[-1] / size)
        return np.random.default_rng(0).permutation(order[places])
