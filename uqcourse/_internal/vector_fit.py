"""The search behind `VectorScaling`. A `line` is (2, K): each class's scale and bias."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy

from uqcourse._internal import blocks, scaling
from uqcourse._internal.checks import Floats, Ints

MAX_ROUNDS, QUICK_STEPS, STEPS_PER_ROUND, REMEMBERED_STEPS = 150, 30, 100, 10
FLAT_SLOPE, LEAST_GAIN = 1e-7, 1e-11  # of a whole round
SAFE_EXPONENT = {4: 40, 8: 300}  # by a float's bytes: exp of plus or minus this is far inside range


@np.errstate(all="ignore")  # a step that overflows is shortened
def scale_and_bias(z: Floats, y: Ints, mask_gap: float, start: float) -> tuple[Floats, Floats]:
    """Minimise the cross-entropy of softmax(scale * z + bias) by L-BFGS, from the scale `start`.

    A search is quick where the loss curves equally in every direction, so we measure the
    parameters in units that make that nearly so. We stop on the slope, since scipy's search
    compares losses and would stall on the rounding of float32.
    """
    loss = Loss(z, y, mask_gap)
    line = np.stack([np.where(loss.varies, start, 0), start * loss.centre])
    steps, last_value = QUICK_STEPS, np.inf
    for _ in range(MAX_ROUNDS):
        line, value, is_flat = _descend(loss, line, steps)
        if is_flat or last_value - value < LEAST_GAIN:
            return line[0], line[1] - line[1].mean() - line[0] * loss.centre
        if steps == STEPS_PER_ROUND:
            last_value = value
        loss.precision, steps = np.dtype(float), STEPS_PER_ROUND  # a hard fit needs all the digits
    raise ValueError("The fit had not settled; give it more examples.")


def _descend(loss: "Loss", line: Floats, steps: int) -> tuple[Floats, float, bool]:
    """One round of L-BFGS: the new line, its loss, and whether the loss is flat there."""
    value, gradient = loss.value_and_gradient(line)
    rounding, travelled = 20 * np.finfo(loss.precision).eps, np.inf  # of a sum over a block
    history: deque[Floats] = deque(maxlen=REMEMBERED_STEPS)
    for _ in range(steps):
        if travelled > 1:  # the curvature has changed
            units, travelled = loss.even_units(line), 0.0
            history.clear()
        slope = _in_units(units, gradient)
        if (abs(slope) <= FLAT_SLOPE + rounding * _in_units(abs(units), abs(loss.targets))).all():
            return line, value, True
        if history:
            inverse_curvature = scipy.optimize.LbfgsInvHessProduct(*np.stack(history, axis=1))
            move = -inverse_curvature.matvec(slope.ravel()).reshape(2, -1)
        else:  # a class's share grows with exp of how far its scores move, so take the log
            reach = np.hypot(*slope) * units[1, 1] + 1e-300
            move = -slope * np.log1p(reach) / reach
        allowed = value + rounding * (1 + np.vdot(abs(line), abs(loss.targets)))
        for _ in range(100):
            new_line = line + np.einsum("ijk,jk->ik", units, move)
            value, gradient = loss.value_and_gradient(new_line)
            if -np.inf < value <= allowed:
                break
            move /= 3
        line, turn = new_line, _in_units(units, gradient) - slope
        if steps == QUICK_STEPS:
            travelled += (np.hypot(*move) * units[1, 1]).max()
        if np.vdot(move, turn) > 0:
            history.append(np.stack([move.ravel(), turn.ravel()]))
    return line, value, False


class Loss:
    """The mean cross-entropy of a `line`, which is the scale and bias of x = z - centre.

    One example's worth of label is spread evenly over the classes that are not masked.
    """

    def __init__(self, z: Floats, y: Ints, mask_gap: float) -> None:
        (n, n_classes), own_precision = z.shape, np.result_type(z, np.float32)
        self.z, self.mask_gap = z, mask_gap if scaling.has_masks(z, mask_gap) else None
        self.precision: np.dtype[Any] = np.dtype(float)
        self.centre = np.zeros(n_classes)
        total, present = self._mean(lambda x, allowed: _moments(x, allowed, 1))
        present = np.maximum(present, 1 / n)
        self.centre = (total / present).astype(own_precision).astype(float)  # exact in both
        self.reach = np.maximum(z.max() - self.centre, self.centre - z.min())  # no |x| is larger

        def squares_and_even_labels(x: Floats, allowed: Floats) -> Floats:
            share = 1 / blocks.row_sum(allowed)[:, 0]
            return np.array([np.einsum("nk,nk->k", x, x), share @ x, share @ allowed])

        squares, *even = self._mean(squares_and_even_labels)
        self.variance = squares / present
        self.varies = np.sqrt(self.variance) > 1e-12 * np.abs(self.centre)  # or it has only a bias
        if np.all(abs(np.log10(self.variance[self.varies])) < 20):  # float32 can hold the squares
            self.precision = own_precision
        at_label = blocks.row_pick(z, y) - self.centre[y]
        labels = [np.bincount(y, at_label, n_classes), np.bincount(y, minlength=n_classes)]
        self.targets = (np.array(labels) + even) / (n + 1)

    def value_and_gradient(self, line: Floats) -> tuple[float, Floats]:
        """The loss, and its (2, K) slope."""

        def sums(x: Floats, allowed: Floats) -> Floats:
            weights, by_class, shift = self._weights(line, x, allowed)
            share = 1 / (weights @ by_class)
            mass = by_class * (share @ weights)
            weights *= x
            moment = by_class * (share @ weights)
            return np.concatenate([moment, mass, [shift - np.log(share).sum()]])

        means = self._mean(sums)
        value = means[-1] - np.vdot(line, self.targets)
        return float(value), means[:-1].reshape(2, -1) - self.targets

    def even_units(self, line: Floats) -> Floats:
        """For each class, two moves of (scale, bias) that are uncorrelated and of curvature 1."""

        def curvature(x: Floats, allowed: Floats) -> Floats:
            p, by_class, _ = self._weights(line, x, allowed)
            p *= by_class
            p /= blocks.row_sum(p)
            return _moments(x, p * (1 - p), 2)

        squares, total, mass = self._mean(curvature)
        floor = 1 / self.z.size  # keeps the moves of a class that is never in doubt finite
        squares, mass = squares + floor * self.variance, mass + floor
        middle = total / mass
        tilt = np.where(self.varies, squares - middle * total, np.inf) ** -0.5
        return np.array([[tilt, np.zeros_like(tilt)], [-middle * tilt, mass**-0.5]])

    def _weights(self, line: Floats, x: Floats, allowed: Floats) -> tuple[Floats, Floats, float]:
        """exp(score - its row's shift) as an (n, K) and a (K,) factor, and the shifts' sum."""
        scale, bias = line.astype(x.dtype)
        scores = x * scale
        is_safe = np.max(abs(scale) * self.reach + abs(bias)) < SAFE_EXPONENT[x.itemsize]
        if self.mask_gap is None and is_safe:
            return np.exp(scores, out=scores), np.exp(bias), 0.0
        scores += bias
        if self.mask_gap is not None:
            scores[allowed == 0] = -np.inf
        top = blocks.row_max(scores)
        scores -= top
        return np.exp(scores, out=scores), np.ones_like(bias), top.sum()

    def _mean(self, summed: Callable[[Floats, Floats], Floats]) -> Floats:
        """The mean over rows, given a block's sum. A masked logit has x = 0 and allowed = 0."""

        @blocks.by_row_blocks(summed=True, values=2**20 // self.precision.itemsize)
        def total(z: Floats) -> Floats:
            x = np.subtract(blocks.quick_layout(z), self.centre, dtype=self.precision)
            if self.mask_gap is None:
                return summed(x, np.broadcast_to(np.ones(1, x.dtype), x.shape))
            allowed = np.isfinite(scaling.masked(z, self.mask_gap))
            return summed(np.where(allowed, x, 0), allowed.astype(x.dtype))

        return total(self.z).astype(float) / len(self.z)


def _moments(x: Floats, weights: Floats, highest: int) -> Floats:
    """Each column's sum of weights * x^power, from the highest power down to 0."""
    ones = np.ones(len(x), x.dtype)
    return np.array([ones @ (weights * x**power) for power in range(highest, -1, -1)])


def _in_units(units: Floats, gradient: Floats) -> Floats:
    return np.einsum("ijk,ik->jk", units, gradient)
