"""From a network's logits to probabilities, and from probabilities to predictions."""

import numpy as np
from numpy.typing import ArrayLike

from uqcourse._internal import checks
from uqcourse._internal.blocks import by_row_blocks, quick_layout, row_max, row_sum, row_top
from uqcourse._internal.checks import Bools, Floats, Ints
from uqcourse._internal.names import class_numbers as class_numbers


@by_row_blocks(checks.logit_rows)
@np.errstate(over="ignore")  # a masked class may reach -inf
def softmax(logits: ArrayLike, temperature: float = 1.0) -> Floats:
    """Turn logits into probabilities: p_k = exp(z_k / T) / sum_j exp(z_j / T), on the last axis.

    A logit of -inf masks its class. The result is float64, since float32 would round every
    confident prediction to exactly 1.
    """
    z = np.array(logits, np.float64, order="C")
    z -= checks.largest_logits(row_max(np.asarray(logits)))  # so that exp cannot overflow
    z /= checks.between(temperature, "temperature", 0, np.inf)
    weights = np.exp(z, out=z)
    weights *= 1 / row_sum(weights)  # quicker than dividing each one
    return weights


def top_label(probs: ArrayLike, labels: ArrayLike) -> tuple[Floats, Bools]:
    """(confidence, correct): each row's largest probability, and whether its class is the label.

    Of tied classes the first wins. (N,) values are a binary model's probability of class 1.
    """
    p, y = checks.labelled(probs, labels)
    return _top_label(checks.two_columns(p), y)


def forecasts(probs: ArrayLike, labels: ArrayLike) -> tuple[Floats, Bools]:
    """The (stated probability, outcome) pairs on which calibration is judged.

    For (N, K) probabilities that is `top_label`; (N,) values are paired with their 0/1 labels.
    """
    p, y = checks.labelled(probs, labels)
    if p.ndim == 2:
        return _top_label(p, y)
    return checks.probabilities(p, rows=False).astype(p.dtype, copy=False), y.astype(bool)


@by_row_blocks(values=600_000)
def _top_label(probs: Floats, labels: Ints) -> tuple[Floats, Bools]:
    confidence, correct = row_top(checks.probabilities(quick_layout(probs)), labels)
    confidence[confidence > 1] = 1  # rounding can leave it just above
    return confidence.astype(probs.dtype, copy=False), correct
