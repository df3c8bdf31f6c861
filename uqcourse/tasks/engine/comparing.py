"""Compare: say when two plain results are the same, and when one call's outcome is right."""

from typing import Any

import numpy as np

from uqcourse._internal.frameworks import as_array
from uqcourse.tasks.engine.calling import Outcome
from uqcourse.tasks.engine.credit import Case
from uqcourse.tasks.engine.definition import Task

Array = np.ndarray[Any, Any]
WRONG_FORM = "That is not the form of result that the task asks for."
FORM_ERRORS = (TypeError, ValueError, IndexError, OverflowError)


def is_right(task: Task, case: Case, outcome: Outcome, expected: Any) -> bool:
    """Whether one call's outcome is acceptable, given the reference's result."""
    if task.may_raise and outcome.is_data_error:
        return task.may_raise(*case)
    if outcome.kind != "value" or outcome.value is None:
        return False
    if task.fault:
        return not fault_in(task, case, outcome)
    return same(outcome.value, expected, task.tolerance)


def fault_in(task: Task, case: Case, outcome: Outcome) -> str:
    """What a task with many right answers has against this result, if anything."""
    if task.fault is None or outcome.kind != "value" or outcome.value is None:
        return ""
    try:
        return task.fault(outcome.value, *case) or ""
    except FORM_ERRORS:
        return WRONG_FORM


def same(actual: Any, expected: Any, tolerance: float) -> bool:
    """Equal shapes and close numbers; text is compared without case, brackets or a full stop."""
    if isinstance(expected, str):
        return isinstance(actual, str) and _bare(actual) == _bare(expected)
    got, wanted = as_numbers(actual), as_numbers(expected)
    if got is not None and wanted is not None:
        fits = got.shape == wanted.shape or (wanted.ndim == 0 and got.size == 1)
        return fits and bool(close(got, wanted, tolerance).all())
    if isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        return all(same(a, e, tolerance) for a, e in zip(actual, expected, strict=True))
    return actual is None and expected is None


def close(got: Array, wanted: Array, tolerance: float) -> Array:
    """Which entries agree. A tenth of the relative tolerance is allowed as an absolute error."""
    return np.isclose(got, wanted, rtol=tolerance, atol=tolerance / 10, equal_nan=True)


def as_numbers(value: Any) -> Array | None:
    """The value as an array of numbers, or None if it is anything else."""
    try:
        array = as_array(value) if hasattr(value, "detach") else np.asarray(value)
    except (ValueError, RuntimeError):  # ragged, or holding tensors that track gradients
        return None
    return array if array.dtype.kind in "biuf" else None


def flat(value: Any) -> Array:
    """The numbers in nested lists, in order."""
    numbers = as_numbers(value)
    if numbers is not None:
        return numbers.astype(float).ravel()
    parts = [flat(item) for item in value] if isinstance(value, list) else []
    return np.concatenate([np.empty(0), *parts])


def _bare(text: str) -> str:
    return text.strip(" \n().").casefold()
