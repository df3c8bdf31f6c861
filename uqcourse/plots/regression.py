"""Figures of forecasts for a number: bands, PIT histograms and coverage."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from scipy.special import ndtr

from uqcourse._internal.checks import Bools, Floats
from uqcourse.plots import ALEATORIC, CALIBRATED, ENSEMBLE, EPISTEMIC, MUTED, RAW, TRUTH
from uqcourse.plots.style import axes_or_new

Interval = tuple[Floats, Floats] | Floats  # the low ends, then the high ends


def band(
    x: Floats,
    y: Floats,
    interval: Interval,
    color: str = RAW,
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """An interval at each x, and the labels: grey dots inside it, dark crosses outside."""
    ax, (low, high), order = axes_or_new(ax), interval, np.argsort(x)
    inside = (low <= y) & (y <= high)
    ax.fill_between(x[order], low[order], high[order], color=color, alpha=0.3, lw=0, label="band")
    ax.plot(x[inside], y[inside], ".", color=MUTED, ms=3, zorder=0, label="inside")
    ax.plot(x[~inside], y[~inside], "x", color=TRUTH, ms=3.5, mew=0.8, label="missed")
    ax.set_title(title)
    return ax


def journeys(
    hour: Floats,
    minutes: Floats,
    interval: Interval,
    color: str = RAW,
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """The prediction intervals and true travel times of the first 600 journeys."""
    shown = slice(600)
    ax = band(hour[shown], minutes[shown], np.asarray(interval)[:, shown], color, title, ax)
    ax.set(xlabel="hour of departure", ylabel="minutes")
    ax.legend(loc="upper right")
    return ax


def hourly_coverage(
    hour: Floats, inside: Bools, target: float, color: str = RAW, ax: Axes | None = None
) -> Axes:
    """The share of `inside` in the hour around each whole hour."""
    ax, nearest = axes_or_new(ax), np.rint(hour)
    hours = np.unique(nearest)
    bars = ax.bar(hours, [inside[nearest == h].mean() for h in hours], color=color)
    ax.bar_label(bars, fmt="{:.0%}", label_type="center", color="white", weight="bold", size=9)
    ax.axhline(target, color=TRUTH, ls="--", lw=1.2)
    ax.set(xlabel="hour of departure", ylabel="coverage", ylim=(0, 1.03))
    ax.set_title(f"coverage overall: {inside.mean():.0%}")
    ax.yaxis.set_major_formatter("{x:.0%}")
    return ax


def member_means(
    hours: Floats, means: Floats, hour: Floats, minutes: Floats, ax: Axes | None = None
) -> Axes:
    """Each member's curve over `hours`, and the journeys that it was trained on."""
    ax = axes_or_new(ax)
    ax.plot(hours, means.T, color=ENSEMBLE, lw=1)
    ax.plot(hour, minutes, ".", color=TRUTH, ms=4)
    ax.set(xlabel="hour of departure", ylabel="minutes", title="each member's mean")
    return ax


def two_spreads(
    hours: Floats, aleatoric: Floats, epistemic: Floats, ax: Axes | None = None
) -> Axes:
    """The two parts of a variance, each as a standard deviation."""
    ax = axes_or_new(ax)
    ax.plot(hours, np.sqrt(aleatoric), color=ALEATORIC, label="aleatoric")
    ax.plot(hours, np.sqrt(epistemic), color=EPISTEMIC, ls="--", label="epistemic")
    ax.set(xlabel="hour of departure", ylabel="standard deviation, minutes", ylim=(0, None))
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0)
    return ax


def pit_histogram(pit: Floats, color: str = RAW, title: str = "", ax: Axes | None = None) -> Axes:
    """A histogram of PIT values, with a line at the height that a calibrated forecast gives."""
    ax = axes_or_new(ax)
    ax.hist(pit, 10, range=(0, 1), weights=np.full(len(pit), 1 / len(pit)), color=color, ec="white")
    ax.axhline(0.1, color=TRUTH, ls="--", lw=1.2)
    ax.set(title=title, xlabel="PIT", ylabel="share of examples", xticks=[0, 0.5, 1])
    ax.yaxis.set_major_formatter("{x:.0%}")
    if ax.get_shared_y_axes().get_siblings(ax) != [ax]:
        ax.label_outer()
    return ax


def interval_calibration(
    levels: Floats, curves: Mapping[str, Floats], ax: Axes | None = None
) -> Axes:
    """Observed against stated coverage of central intervals. The first curve is drawn as honest."""
    ax = axes_or_new(ax)
    ax.plot([0, 1], [0, 1], color=TRUTH, ls="--", lw=1.2)
    for index, (name, coverage) in enumerate(curves.items()):
        color, marker = RAW if index else CALIBRATED, "ov^s"[index % 4]
        ax.plot(levels, coverage, marker=marker, color=color, lw=1.2, ms=6, label=name)
    ax.set(xlabel="stated coverage", ylabel="observed coverage")
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def crps_gap(mean: float, sd: float, y: float, title: str = "", ax: Axes | None = None) -> Axes:
    """A Gaussian's cumulative curve, the step at the outcome, and their squared gap, shaded."""
    ax, t = axes_or_new(ax), np.linspace(y - 20, y + 20, 801)
    curve = ndtr((t - mean) / sd)
    squared_gap = (curve - (t >= y)) ** 2
    ax.fill_between(t, squared_gap, color=RAW, alpha=0.35, lw=0, label="squared gap")
    ax.plot(t, curve, color=RAW, label="forecast")
    ax.plot(t, t >= y, color=TRUTH, lw=1.2, label="outcome")
    ax.set(title=title, xlabel="minutes, $t$")
    return ax


def coverage_of_runs(
    coverage: Mapping[str, Floats], colors: list[str], target: float, ax: Axes | None = None
) -> Axes:
    """A row of dots for each name, one dot for each run, with a bar at their mean."""
    ax = axes_or_new(ax)
    for row, (values, color) in enumerate(zip(coverage.values(), colors, strict=True)):
        ax.plot(values, row + np.linspace(-0.2, 0.2, len(values)), "o", color=color, alpha=0.7)
        ax.vlines(values.mean(), row - 0.33, row + 0.33, color=TRUTH)
    ax.axvline(target, color=TRUTH, ls="--", lw=1.2)
    ax.set_yticks(range(len(coverage)), list(coverage))
    ax.set(xlabel="coverage of each run (bar: mean)", ylim=(len(coverage) - 0.5, -0.5))
    ax.xaxis.set_major_formatter("{x:.0%}")
    return ax
