"""Slips that show in the results alone, as one rule that turns each right result into theirs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from uqcourse.tasks.engine.comparing import Array, as_numbers, close, flat
from uqcourse.tasks.engine.credit import Case

Rule = Callable[[Array], Any]
OFF_AN_END = "Is a range off by one?"
A_CONSTANT = "Look for a constant that is lost or extra."
MIN_FACTOR = 1e-3  # below it the results are just noise around 0
MIN_VALUES_TO_FIT = 3  # different ones; a factor or an offset would fit fewer by chance
# What the right result becomes, and the words that complete "Each of your results is ...".
RULES: list[tuple[Rule, str]] = [
    (lambda x: 100 * x, "100 times {}. Return a fraction, not a percentage."),
    (lambda x: x / 100, "a hundredth of {}. Is a fraction read as a percentage?"),
    (np.negative, "{} with its sign flipped."),
    (lambda x: 1 - x, "the complement of {}: one minus it. Which of the two events is asked for?"),
    (lambda x: x + 1, "one more than {}. Look for a count or an index that is off by one."),
    (lambda x: x - 1, "one less than {}. Look for a count or an index that is off by one."),
    (lambda x: x / np.log(2), "{} in bits. Use the natural logarithm, `np.log`."),
    (lambda x: x / np.log(10), "{} with logarithms to base 10. Use the natural one, `np.log`."),
    (np.transpose, "the transpose of {}: its axes are in the opposite order."),
    (lambda x: x[::-1], "{} in reverse order."),
    (np.sort, "{}, sorted. Put the values back in the order of the input."),
    (np.abs, "{} without its sign."),
    (np.square, "the square of {}. Is a square root missing?"),
    (np.sqrt, "the square root of {}. Is a square missing?"),
    (np.reciprocal, "one over {}. Is a fraction upside down?"),
    (np.exp, "`exp` of {}. Is a logarithm missing?"),
    (np.log, "the logarithm of {}. Is an `exp` missing?"),
    (np.mean, "the mean of {}. Return all the values, without averaging them."),
    (np.sum, "the sum of {}. Return all the values, without adding them up."),
    (lambda x: x[1:], "{} without its first entry. " + OFF_AN_END),
    (lambda x: x[:-1], "{} without its last entry. " + OFF_AN_END),
    (np.flatnonzero, "the indices at which {} is true. Return True or False for every row."),
    (np.trunc, "{} cut to a whole number. Is it stored in an array of integers?"),
    *[
        (partial(np.round, decimals=decimals), "{}, rounded. Return it with all its digits.")
        for decimals in range(6)
    ],
]
# The same, where it is their result that has a step left to go.
UNFINISHED: list[tuple[Rule, str]] = [
    (np.squeeze, "{} with an extra axis of length 1."),
    (np.mean, "one step short of {}: it still has to be averaged."),
    (np.sum, "one step short of {}: it still has to be added up."),
    (lambda x: x[1:], "{} with an extra entry at the start. " + OFF_AN_END),
    (lambda x: x[:-1], "{} with an extra entry at the end. " + OFF_AN_END),
    (np.flatnonzero, "a mask where {} holds indices."),
    (np.diag, "a square table with {} on its diagonal, as when `[:, labels]` takes whole columns "
     "or an (N, 1) array meets an (N,) one. One entry of each row is `[np.arange(N), labels]`."),
]  # fmt: skip
COUNT_POWERS = [
    (1.0, "{} times the number of values. That is a sum where a mean is needed."),
    (-1.0, "{} over the number of values. That is a mean where a sum is needed."),
    (-0.5, "{} over the square root of the number of values."),
    (0.5, "{} times the square root of the number of values."),
]


@np.errstate(all="ignore")
def slip_in_results(
    theirs: Sequence[Any], rights: Sequence[Any], cases: Sequence[Case], tolerance: float
) -> str:
    """Completes "Each of your results is ...", with {} for the right result. Empty if none fits."""
    got, wanted = _arrays(theirs), _arrays(rights)

    def agree(these: list[Array], those: Iterable[Array]) -> bool:
        with suppress(ValueError, IndexError):  # the rule is not for results of this shape
            pairs = zip(these, those, strict=True)
            return all(a.shape == np.shape(b) and close(a, b, tolerance).all() for a, b in pairs)
        return False

    if not got or not wanted or n_different(got) < 2 or agree(got, wanted):
        return ""
    found = [words for rule, words in RULES if agree(got, map(rule, wanted))]
    found += [words for rule, words in UNFINISHED if agree(wanted, map(rule, got))]
    found += [words for results, words in _rescaled(got, wanted, cases) if agree(got, results)]
    return next(iter(found), "")


def n_different(values: Sequence[Any]) -> int:
    """How many different numbers the results hold, NaN aside."""
    numbers = flat(list(values))
    return len(np.unique(numbers[~np.isnan(numbers)]))


def _arrays(values: Sequence[Any]) -> list[Array]:
    """Empty unless all are numbers."""
    arrays = [array for array in map(as_numbers, values) if array is not None and array.size]
    return [array.astype(float) for array in arrays] if len(arrays) == len(values) else []


def _rescaled(
    got: list[Array], rights: list[Array], cases: Sequence[Case]
) -> Iterator[tuple[list[Array], str]]:
    """The right results, changed by the length of an argument's axis or by a constant."""
    shapes = [[n for value in case for n in getattr(value, "shape", ())] for case in cases]
    for counts, (power, words) in product(zip(*shapes, strict=False), COUNT_POWERS):
        yield [x * np.float64(n) ** power for x, n in zip(rights, counts, strict=True)], words
    theirs, wanted = flat(got), flat(rights)
    if theirs.shape == wanted.shape and n_different(rights) >= MIN_VALUES_TO_FIT:
        largest = np.where(np.isfinite(wanted), abs(wanted), 0).argmax()
        factor, offset = theirs[largest] / wanted[largest], theirs[largest] - wanted[largest]
        if abs(factor) > MIN_FACTOR:
            yield [factor * x for x in rights], f"{factor:.4g} times {{}}. {A_CONSTANT}"
        yield [x + offset for x in rights], f"{{}} plus {offset:.4g}. {A_CONSTANT}"
