"""The gap between confidence and accuracy, slice by slice."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from uqcourse._internal.checks import Bools, Floats, Ints
from uqcourse.metrics import gap_by_slice
from uqcourse.plots.style import MUTED, RAW, TRUTH, axes_or_new

LUCK = 3  # standard errors


class GapArtists:
    """A dot for each named slice, on a grey bar that shows the range due to chance."""

    def __init__(self, ax: Axes, names: Sequence[str], reach: float, color: str = RAW) -> None:
        self._places, self._reach = np.arange(len(names)), reach
        ax.axvline(0, color=TRUTH, ls="--", linewidth=1)
        ax.set_yticks(self._places, names)
        ax.set(xlim=(-1.08 * reach, 1.08 * reach), ylim=(len(names) - 0.5, -0.5))
        ax.set_xlabel("confidence - accuracy")
        (self.bars,) = ax.plot([], [], color=MUTED, lw=9, alpha=0.45, solid_capstyle="butt")
        (self.dots,) = ax.plot([], [], "o", color=color, markersize=8)
        self.moving = [self.bars, self.dots]

    def show(self, confidence: Floats, correct: Bools, slices: Ints) -> int:
        """Move the dots, clipped to `reach`, and return how many lie outside their bars."""
        gap, standard_error = gap_by_slice(confidence, correct, slices, len(self._places))
        luck = LUCK * standard_error
        self.dots.set_data(gap.clip(-self._reach, self._reach), self._places)
        ends = np.outer(luck, [-1, 1, np.nan])  # NaN lifts the pen between slices
        self.bars.set_data(ends.ravel(), np.repeat(self._places, 3))
        return int(np.sum(np.abs(gap) > luck))


def gaps_by_slice(
    confidence: Floats,
    correct: Bools,
    slices: ArrayLike,
    *,
    reach: float = 0.5,
    color: str = RAW,
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """Mean confidence minus accuracy in each slice. `slices` names the slice of each row."""
    names, codes = np.unique(slices, return_inverse=True)
    ax = axes_or_new(ax)
    GapArtists(ax, names.astype(str).tolist(), reach, color).show(confidence, correct, codes)
    ax.set_title(title)
    return ax
