"""The last step of each project: its cases, its measures, and the systems that set its tiers."""

from typing import Any

import numpy as np

from uqcourse._internal.checks import Floats


def arrays(result: Any, *shapes: tuple[int, ...]) -> list[Floats] | None:
    """The parts of a result, if they are finite numbers in these shapes."""
    if not isinstance(result, list) or len(result) != len(shapes):
        return None
    parts = [np.asarray(part, float) for part in result]
    fits = all(part.shape == shape for part, shape in zip(parts, shapes, strict=True))
    return parts if fits and all(np.isfinite(part).all() for part in parts) else None
