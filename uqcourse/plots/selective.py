"""Figures about abstaining: risk against coverage, cost against threshold, and a triage desk."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import NullLocator, PercentFormatter
from numpy.typing import ArrayLike

from uqcourse.plots.style import CLASSES, MUTED, RAW, axes_or_new
from uqcourse.selective import risk_coverage

MAX_POINTS = 2000  # more than a figure has pixels across
SUREST = 1e-4  # a log-odds axis cannot reach 0 or 1
DIAGNOSES = ("benign", "malignant")


def risk_coverage_curve(
    confidence: ArrayLike,
    correct: ArrayLike,
    *,
    label: str = "",
    color: str = RAW,
    ax: Axes | None = None,
) -> Axes:
    """The error rate among the most confident rows, against their share of all rows.

    `confidence` is any score for which higher means surer; pass `correct` as the score to draw the
    oracle. Tied rows share their errors evenly, as in `aurc`. Curves on one `ax` share a legend.
    """
    curve, rows = risk_coverage(confidence, correct), np.size(confidence)
    coverage = np.rint(np.linspace(1, rows, min(rows, MAX_POINTS))) / rows
    errors = np.interp(coverage, np.r_[0, curve.coverage], np.r_[0, curve.coverage * curve.risk])
    ax = axes_or_new(ax)
    ax.plot(coverage, errors / coverage, marker="o" if rows == 1 else "", color=color, label=label)
    # The risk axis is left to autoscale, so that a later and higher curve still fits.
    ax.set(xlim=(0, 1), xlabel="coverage: share answered", ylabel="risk: errors among answers")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    if label:
        ax.legend(loc="best")
    return ax


def cost_curve(
    confidence: ArrayLike,
    correct: ArrayLike,
    defer_cost: float,
    *,
    label: str = "",
    color: str = RAW,
    ax: Axes | None = None,
) -> Axes:
    """The mean cost at each threshold, where an error costs 1. A dot marks the lowest."""
    coverage, risk, threshold = risk_coverage(confidence, correct)
    cost = coverage * risk + (1 - coverage) * defer_cost
    ax = axes_or_new(ax)
    ax.plot(threshold, cost, "o-", markevery=[cost.argmin()], ms=8, color=color, label=label)
    ax.set(xlabel=r"threshold $\tau$", ylabel="cost per case")
    if label:
        ax.legend(loc="lower left")
    return ax


class TriageArtists:
    """Patients along a log-odds axis, and the `band` of those deferred, which `show` sets."""

    def __init__(self, ax: Axes, p_malignant: ArrayLike, malignant: ArrayLike) -> None:
        place, row = np.clip(p_malignant, SUREST, 1 - SUREST), np.asarray(malignant, dtype=int)
        height = row + np.random.default_rng(0).uniform(-0.35, 0.35, len(row))
        ax.set_xscale("logit")
        ax.scatter(place, height, 12, np.take(CLASSES, row), alpha=0.7, linewidths=0)
        self.band = Rectangle((0.5, -0.5), 0, 2, color=MUTED, alpha=0.3)
        ax.add_patch(self.band)
        ax.set(xlim=(SUREST / 1.5, 1 - SUREST / 1.5), ylim=(-0.5, 1.5))
        ax.set_xticks([0.001, 0.02, 0.5, 0.98, 0.999], ["0.1%", "2%", "50%", "98%", "99.9%"])
        ax.xaxis.set_minor_locator(NullLocator())
        ax.set_yticks([0, 1], DIAGNOSES, rotation=90, va="center")
        ax.set(xlabel="predicted probability of malignancy", ylabel="true diagnosis")
        ax.text(0, 1.02, "← cleared", ha="left", transform=ax.transAxes)
        ax.text(1, 1.02, "flagged →", ha="right", transform=ax.transAxes)

    def show(self, low: float, high: float) -> None:
        """Move the band of deferred patients to lie between `low` and `high`."""
        self.band.set_bounds(low, -0.5, high - low, 2)


def triage_strip(
    p_malignant: ArrayLike, malignant: ArrayLike, low: float, high: float, *, ax: Axes | None = None
) -> Axes:
    """One dot for each patient. Those between `low` and `high`, in the grey band, are deferred."""
    ax = axes_or_new(ax)
    TriageArtists(ax, p_malignant, malignant).show(low, high)
    return ax
