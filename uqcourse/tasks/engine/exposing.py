"""A task whose answer is an input on which a colleague's plausible function goes wrong."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from uqcourse.tasks.engine.calling import call
from uqcourse.tasks.engine.comparing import as_numbers, same
from uqcourse.tasks.engine.credit import Inputs
from uqcourse.tasks.engine.definition import Mistake, Task
from uqcourse.tasks.engine.showing import shown

MAX_INPUT_VALUES = 10_000


def expose(
    *,
    name: str,
    title: str,
    points: int,
    inputs: Inputs,
    reference: Callable[..., Any],
    faulty: Callable[..., Any],
    right: Callable[..., Any],
    objection: Callable[..., str | None],
    hints: tuple[str, ...] = (),
    mistakes: tuple[Mistake, ...] = (),
    praise: str = "",
    tolerance: float = 1e-3,
) -> Task:
    """The answer takes a case's arguments, such as a size, and returns arguments for `faulty`.

    `objection(found, *case)` says why those are not allowed, or gives None.
    """
    parameters = list(inspect.signature(right).parameters)

    def fault(value: Any, *case: Any) -> str | None:
        parts = [value] if len(parameters) == 1 else value
        if not isinstance(parts, list) or len(parts) != len(parameters):
            return f"Return {len(parameters)} values: {', '.join(parameters)}."
        found = []
        for parameter, part in zip(parameters, parts, strict=True):
            array = as_numbers(part)
            if array is None or array.size > MAX_INPUT_VALUES or not np.isfinite(array).all():
                return f"`{parameter}` must hold finite numbers, {MAX_INPUT_VALUES:,} at most."
            found.append(array if array.ndim else array.item())
        if why_not := objection(tuple(found), *case):
            return why_not
        theirs, truth = call(faulty, tuple(found)), call(right, tuple(found))
        if truth.kind != "value":
            return "That input has no right result, so it cannot show a wrong one."
        if theirs.kind == "value" and same(theirs.value, truth.value, tolerance):
            return f"There your colleague's function gives `{shown(theirs.value)}`, which is right."
        return None

    return Task(
        name=name,
        title=title,
        points=points,
        inputs=inputs,
        reference=reference,
        fault=fault,
        shows_reference=False,
        hints=hints,
        mistakes=mistakes,
        praise=praise,
    )
