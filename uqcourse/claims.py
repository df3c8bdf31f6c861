"""The course checks its own prose: each empirical statement is computed from the run at hand."""

import os
from typing import SupportsFloat

import numpy as np
from numpy.typing import ArrayLike

from uqcourse._internal import checks
from uqcourse._internal.notes import Note

VALUES_LISTED = 4


def seed() -> int:
    """The seed for a notebook's data, splits and networks: UQCOURSE_SEED, or 0."""
    text = os.environ.get("UQCOURSE_SEED", "").strip() or "0"
    if not text.isdecimal():
        raise ValueError(f"UQCOURSE_SEED must be a whole number, 0 or more; got {text!r}.")
    return int(text)


def claim(
    text: str, holds: ArrayLike, *, above: float | None = None, below: float | None = None
) -> None:
    """Shows whether `text` holds in this run. With UQCOURSE_STRICT=1, raises if it does not.

    `holds` is a measured number, or several, which must all lie `above` or `below` a limit and are
    shown beside the text. Without a limit it is True or False.
    """
    if above is not None or below is not None:
        measured = checks.floats(holds, "The measured value")
        lowest, highest = -np.inf if above is None else above, np.inf if below is None else below
        holds = np.all((lowest < measured) & (measured < highest))
        span = f"{_short(measured.min())} to {_short(measured.max())}"
        values = ", ".join(map(_short, measured.flat)) if measured.size <= VALUES_LISTED else span
        limits = {"above": above, "below": below}
        needs = [f"{side} {_short(limit)}" for side, limit in limits.items() if limit is not None]
        text += f" (measured {values}; needs to be {' and '.join(needs)})"
    if not isinstance(holds, bool | np.bool_):
        raise ValueError(
            f"holds must be one True or False; got {type(holds).__name__}. Give a measured value "
            "a limit, with above= or below=, or reduce an array with .all() or .any()."
        )
    if holds:
        Note("good", text).show()
    elif os.environ.get("UQCOURSE_STRICT") == "1":
        raise AssertionError(f"This claim does not hold with seed {seed()}: {text}")
    else:
        advice = "If you changed a setting, you have found where the statement stops being true."
        Note("waiting", f"Not in this run: {text}\n{advice}").show()


def _short(value: SupportsFloat) -> str:
    """Three digits, or more where those would round a share up to 1."""
    number = float(value)
    if 0.9995 <= number < 1:
        return f"{number:.6g}"
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"
