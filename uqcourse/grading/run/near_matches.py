"""Converts results that may be right in another form, so that they can be judged again."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from operator import itemgetter
from string import ascii_lowercase
from typing import Any

import numpy as np

from uqcourse.tasks.engine.calling import Outcome
from uqcourse.tasks.engine.comparing import FORM_ERRORS, Array, as_numbers, flat

NUMBER = re.compile(r"-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|\bnan\b|\binf\b|\bTrue\b|\bFalse\b")
NEARLY = 1e-3  # relative: single precision, or a small constant that guards a division
MAX_PRINTED_VALUES = 20  # more would not fit in what is kept of the output
MIN_SENTENCE_WORDS = MAX_EXTRA_VALUES = 4


def _squeezed(value: Any) -> Array:
    return flat(value) if as_numbers(value) is None else np.squeeze(value)


# How each form is undone.
FORMS: list[tuple[str, Callable[[Any], Any]]] = [
    ("is rounded, imprecise or in another shape", _squeezed),
    ("is in percent", lambda x: _squeezed(x) / 100),
    ("is transposed", np.transpose),
    ("is a mask in place of indices", lambda x: np.flatnonzero(x) if set(x) <= {0, 1} else x),
    ("gives the option by its number", lambda x: ascii_lowercase[x]),
    ("gives the option by its number", lambda x: ascii_lowercase[x - 1]),
    *[("comes with other values", itemgetter(at)) for at in range(MAX_EXTRA_VALUES)],
]


def other_forms(
    outcomes: Sequence[Outcome], expected: Sequence[Any]
) -> Iterator[tuple[str, list[Outcome]]]:
    """Each form that the results may be in, with what they become when it is undone."""
    if all(each.kind != "value" for each in outcomes):
        return
    pairs, values = list(zip(outcomes, expected, strict=False)), [each.value for each in outcomes]
    readings = [("is printed, or put in words", [e if _says(o, e) else o.value for o, e in pairs])]
    readings += [(form, [_undone(undo, o.value, e) for o, e in pairs]) for form, undo in FORMS]
    for form, converted in readings:
        # A poor method may gain by chance from being divided by 100.
        if converted != values and ("percent" not in form or (abs(flat(values)) > 1).any()):
            yield form, [o._replace(value=v) for o, v in zip(outcomes, converted, strict=False)]


def _undone(undo: Callable[[Any], Any], value: Any, expected: Any) -> Any:
    """The value with a form undone, or the expected one if that comes close to it."""
    with suppress(*FORM_ERRORS), np.errstate(all="ignore"):
        value = undo(value)
        got, wanted = flat(value), flat(expected)
        if got.shape == wanted.shape and not _has_text(expected) and _close(got, wanted).all():
            return expected
    return value.tolist() if hasattr(value, "tolist") else value


def _has_text(value: Any) -> bool:
    is_mixed = isinstance(value, list) and as_numbers(value) is None
    return any(map(_has_text, value)) if is_mixed else isinstance(value, str)


def _close(got: Array, wanted: Array) -> Array:
    close = np.isclose(got, wanted, rtol=NEARLY, atol=NEARLY / 100, equal_nan=True)
    for decimals in range(1, 7):
        close |= np.isclose(got, wanted.round(decimals), rtol=1e-6, atol=0)
    return close


def _says(outcome: Outcome, expected: Any) -> bool:
    """Whether the text that it returns, or prints in place of a result, holds the expected one."""
    text = outcome.printed if outcome.value is None else outcome.value
    if isinstance(expected, str):
        named = re.search(rf"(?i)(?<!\w){re.escape(expected)}(?!\w)", str(text))
        return bool(named) or (isinstance(text, str) and len(text.split()) >= MIN_SENTENCE_WORDS)
    if not isinstance(text, str) or not text:
        return False
    words = [{"True": "1", "False": "0"}.get(word, word) for word in NUMBER.findall(text)]
    said, wanted = np.array(words, dtype=float), flat(expected)
    wanted = wanted[:1] if wanted.size > MAX_PRINTED_VALUES else wanted
    return bool(_close(said[:, None], wanted).any(axis=0).all())
