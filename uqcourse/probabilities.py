"""From a network's logits to probabilities, and from probabilities to decisions."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from uqcourse._internal import blocks, checks, in_place, names
from uqcourse._internal.checks import Bools, Floats, Ints


@np.errstate(over="ignore")  # a masked class may reach -inf
def softmax(logits: ArrayLike, temperature: float = 1.0) -> Floats:
    """p_k = exp(z_k / T) / sum_j exp(z_j / T), along the last axis.

    A logit of -inf masks its class. The result is float64, since float32 would round every
    confident row to exactly 1, and its rivals to 0.
    """
    z = checks.floats(logits, "logits")
    if z.ndim == 0 or z.shape[-1] < 2:
        raise ValueError(
            f"logits needs two or more classes on its last axis; got {z.shape}. "
            "For a binary model's single logit, use scipy.special.expit."
        )
    temperature = checks.between(temperature, "temperature", 0, np.inf)
    table = z.reshape(-1, z.shape[-1])
    probs = np.empty(table.shape)

    def fill(rows: slice) -> None:
        top = checks.largest_logits(blocks.row_maxima(table[rows]))
        # Taking away the top logit leaves the same softmax, and exp cannot overflow.
        weights = in_place.exp_below_top(table[rows], top, temperature, out=probs[rows])
        weights /= blocks.row_sums(weights)

    blocks.each(fill, *table.shape)
    return probs.reshape(z.shape)


def class_numbers(labels: ArrayLike, class_names: Iterable[Any]) -> Ints:
    """Text labels as numbers. `class_names` lists the classes in the order of the columns."""
    return names.class_numbers(labels, class_names)


def top_label(probs: ArrayLike, labels: ArrayLike) -> tuple[Floats, Bools]:
    """(confidence, correct): each row's largest probability, and whether its class is the label.

    Of tied classes the first wins. (N,) values are a binary model's probability of class 1.
    """
    p, y = checks.labelled(probs, labels)
    if p.ndim == 1:
        p = checks.probabilities(p, rows=False).astype(np.float64)  # or 1 - p may round to 1
        return np.maximum(p, 1 - p), (p > 0.5) == y
    confidence, correct = np.empty(len(p), p.dtype), np.empty(len(p), bool)

    def fill(rows: slice) -> None:
        ranked = blocks.Ranked(p[rows])
        confidence[rows] = ranked.largest
        correct[rows] = ranked.argmax_is(y[rows])

    blocks.each(fill, *p.shape)
    return confidence, correct


def forecasts(probs: ArrayLike, labels: ArrayLike) -> tuple[Floats, Bools]:
    """The (stated probability, outcome) pairs on which calibration is judged.

    For (N, K) probabilities that is `top_label`; (N,) values are paired with their 0/1 labels.
    """
    if not (type(probs) is np.ndarray and probs.ndim == 2 and probs.shape[1] > 1):
        probs, labels = checks.labelled(probs, labels)
        if probs.ndim == 1:
            return checks.probabilities(probs, rows=False), labels.astype(bool)
    return top_label(probs, labels)
