"""Slips that show in the results alone, by the rules in `results.toml`."""

import tomllib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from uqcourse.tasks.engine.comparing import Array, as_numbers, close, flat
from uqcourse.tasks.engine.credit import Case

RULES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
A_CONSTANT = "Is a constant missing, or is there one too many?"
MIN_FACTOR = 1e-3  # below it the results are just noise around 0
MIN_VALUES_TO_FIT = 3  # different ones; a factor or an offset would fit fewer by chance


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
    fitting = (
        words for these, those, words in _readings(got, wanted, cases) if agree(these, those)
    )
    return next(fitting, "")


def n_different(values: Sequence[Any]) -> int:
    """How many different numbers the results hold, NaN and rounding errors aside."""
    numbers = flat(list(values)).round(9)
    return len(np.unique(numbers[~np.isnan(numbers)]))


def _arrays(values: Sequence[Any]) -> list[Array]:
    """Empty unless all are numbers."""
    arrays = [array for array in map(as_numbers, values) if array is not None and array.size]
    return [array.astype(float) for array in arrays] if len(arrays) == len(values) else []


def _readings(
    got: list[Array], rights: list[Array], cases: Sequence[Case]
) -> Iterator[tuple[list[Array], Iterable[Array], str]]:
    """For each rule, two series of results that agree if it fits, and its words."""
    for side, these, others in ("theirs", got, rights), ("right", rights, got):
        for formula, words in RULES[side].items():
            yield these, map(eval(f"lambda x: {formula}"), others), words
    shapes = [[n for value in case for n in getattr(value, "shape", ())] for case in cases]
    for counts, (formula, words) in product(zip(*shapes, strict=False), RULES["counted"].items()):
        yield got, map(eval(f"lambda x, n: {formula}"), rights, counts), words
    theirs, wanted = flat(got), flat(rights)
    if theirs.shape == wanted.shape and n_different(rights) >= MIN_VALUES_TO_FIT:
        largest = np.where(np.isfinite(wanted), abs(wanted), 0).argmax()
        factor, offset = theirs[largest] / wanted[largest], theirs[largest] - wanted[largest]
        if abs(factor) > MIN_FACTOR:
            yield got, (factor * x for x in rights), f"{factor:.4g} times {{}}. {A_CONSTANT}"
        yield got, (x + offset for x in rights), f"{{}} plus {offset:.4g}. {A_CONSTANT}"
