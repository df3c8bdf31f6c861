"""Figures of a year of flights."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from uqcourse._internal.checks import Floats
from uqcourse.plots.style import CALIBRATED, MUTED, RAW, TRUTH, axes_or_new

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
FIRST_DAYS = (1, 32, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335)
METHOD_COLORS = {"fixed in March": RAW, "last seven days": MUTED, "online": CALIBRATED}


def month_axis(ax: Axes) -> Axes:
    """Marks the start of each month on an axis that counts the days of the year."""
    limits = ax.get_xlim()
    ax.set_xticks(FIRST_DAYS, MONTHS)
    ax.set_xlim(limits)
    return ax


def study_intervals(intervals: Floats, truth: float, *, ax: Axes | None = None) -> Axes:
    """One upright line for each (low, high) row, in orange where it misses the truth."""
    ax = axes_or_new(ax)
    low, high = intervals.T
    colors = np.where((low <= truth) & (truth <= high), CALIBRATED, RAW).tolist()
    ax.vlines(np.arange(1, len(low) + 1), low, high, colors=colors, linewidth=3)
    ax.axhline(truth, color=TRUTH, linestyle="--", linewidth=1)
    ax.yaxis.set_major_formatter("{x:.0%}")
    ax.set_xlabel("study")
    return ax


def monthly_coverage(
    by_method: Mapping[str, Any], target: float, *, ax: Axes | None = None
) -> Axes:
    """A line for each of the `METHOD_COLORS`, from a pandas series indexed by month, 1 to 12."""
    ax = axes_or_new(ax)
    for name, coverage in by_method.items():
        months = [MONTHS[month - 1] for month in coverage.index]
        ax.plot(months, coverage.to_numpy(), "o-", color=METHOD_COLORS[name], label=name)
    ax.axhline(target, color=TRUTH, linestyle="--", linewidth=1, zorder=0)
    ax.yaxis.set_major_formatter("{x:.0%}")
    ax.locator_params(axis="y", steps=[1, 2, 5])
    ax.set_ylabel("coverage")
    ax.legend(loc="upper left")
    return ax
