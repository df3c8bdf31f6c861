"""The loss that `VectorScaling` minimises, with its slope and curvature, a block at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from uqcourse._internal import blocks, scaling
from uqcourse._internal.checks import Floats, Ints
from uqcourse._internal.threads import Map

SAFE_EXPONENT = {4: 40, 8: 300}  # by a float's bytes: exp of plus or minus this is far inside range


class Loss:
    """The mean cross-entropy of a (2, K) `line`: the scale and bias of x = z - centre."""

    def __init__(self, z: Floats, y: Ints, mask_gap: float, smoothing: float, run: Map) -> None:
        self.z, self.run_each, own_precision = z, run, np.result_type(z, np.float32)
        self.ones = blocks.for_row_reductions(np.ones(z[self._parts(float)[0]].shape))
        self.mask_gap = mask_gap if scaling.has_masks(z, mask_gap) else None
        self.centre = np.zeros(z.shape[1])
        total, present = self._mean(lambda x, allowed: _moments(x, allowed, 1))
        present = np.maximum(present, 1 / len(z))
        self.centre = (total / present).astype(own_precision).astype(float)  # exact in both
        self.reach = np.maximum(z.max() - self.centre, self.centre - z.min())  # no |x| is larger

        def plain_and_even(x: Floats, allowed: Floats) -> Floats:
            share = 1 / (allowed @ np.ones(z.shape[1]))
            return np.array([np.einsum("nk,nk->k", x, x), share @ x, share @ allowed])

        squares, *even = self._mean(plain_and_even)
        self.variance = squares / present
        self.varies = np.sqrt(self.variance) > 1e-12 * np.abs(self.centre)  # or it has only a bias
        is_in_range = np.all(abs(np.log10(self.variance[self.varies])) < 20)  # of float32's squares
        self.precision: np.dtype[Any] = own_precision if is_in_range else np.dtype(float)
        at_label = z[np.arange(len(y)), y] - self.centre[y]
        labels = [np.bincount(y, at_label, z.shape[1]), np.bincount(y, minlength=z.shape[1])]
        self.targets = (1 - smoothing) * np.array(labels) / len(z) + smoothing * np.array(even)

    def value_and_gradient(
        self, line: Floats, precision: DTypeLike = float
    ) -> tuple[float, Floats]:
        def sums(x: Floats, allowed: Floats) -> Floats:
            weights, by_class, shift = self._weights(line, x, allowed)
            share = 1 / (weights @ by_class)
            mass = by_class * (share @ weights)
            weights *= x
            moment = by_class * (share @ weights)
            return np.concatenate([moment, mass, [shift - np.log(share).sum()]])

        means = self._mean(sums, precision)
        value = means[-1] - np.vdot(line, self.targets)
        return float(value), means[:-1].reshape(2, -1) - self.targets

    def even_units(self, line: Floats, precision: DTypeLike = float) -> Floats:
        """For each class, two moves of (scale, bias) that are uncorrelated and of curvature 1."""

        def curvature(x: Floats, allowed: Floats) -> Floats:
            p, by_class, _ = self._weights(line, x, allowed)
            p *= by_class
            p /= blocks.row_sums(p)
            return _moments(x, p * (1 - p), 2)

        squares, total, mass = self._mean(curvature, precision)
        floor = 1 / self.z.size  # keeps the moves of a class that is never in doubt finite
        squares, mass = squares + floor * self.variance, mass + floor
        middle = total / mass
        tilt = np.where(self.varies, squares - middle * total, np.inf) ** -0.5
        return np.array([[tilt, np.zeros_like(tilt)], [-middle * tilt, mass**-0.5]])

    def _weights(self, line: Floats, x: Floats, allowed: Floats) -> tuple[Floats, Floats, float]:
        """exp(score - its row's shift) as an (n, K) and a (K,) factor, and the shifts' sum."""
        scale, bias = line.astype(x.dtype)
        scores = x * scale
        safe = SAFE_EXPONENT[x.itemsize]
        if self.mask_gap is None and np.max(abs(scale) * self.reach + abs(bias)) < safe:
            return np.exp(scores, out=scores), np.exp(bias), 0.0
        scores += bias
        if self.mask_gap is not None:
            scores[allowed == 0] = -np.inf
        top = scores.max(axis=1, keepdims=True)
        scores -= top
        return np.exp(scores, out=scores), np.ones_like(bias), top.sum()

    def _mean(
        self, summed: Callable[[Floats, Floats], Floats], precision: DTypeLike = float
    ) -> Floats:
        """The mean over rows, given a block's sum. A masked logit has x = 0 and allowed = 0."""

        def of_block(rows: slice) -> Floats:
            z = blocks.for_row_reductions(self.z[rows])
            x = np.subtract(z, self.centre, dtype=precision)
            if self.mask_gap is None:
                return summed(x, self.ones[: len(x)])
            allowed = np.isfinite(scaling.masked(z, self.mask_gap))
            return summed(np.where(allowed, x, 0), allowed.astype(precision))

        sums = self.run_each(of_block, self._parts(precision))
        return np.sum(sums, axis=0, dtype=float) / len(self.z)

    def _parts(self, precision: DTypeLike) -> list[slice]:
        values = blocks.SHARED_VALUES * 4 // np.dtype(precision).itemsize
        return list(blocks.row_blocks(len(self.z), self.z.shape[1], values))


def _moments(x: Floats, weights: Floats, highest: int) -> Floats:
    """Each column's sum of weights * x^power, from the highest power down to 0."""
    ones = np.ones(len(x), x.dtype)
    sums = [ones @ weights]
    for _ in range(highest):
        weights = weights * x
        sums.append(ones @ weights)
    return np.array(sums[::-1])
