"""Figures of prediction sets and their coverage."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import scipy
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from uqcourse._internal.checks import Bools, Floats, Ints
from uqcourse.corruptions import STRENGTHS
from uqcourse.datasets import FASHION_CLASSES
from uqcourse.plots.images import gallery
from uqcourse.plots.style import CALIBRATED, ENSEMBLE, MUTED, RAW, TRUTH, axes_or_new

ASKED_FOR: dict[str, Any] = {"color": TRUTH, "ls": "--", "linewidth": 1, "label": "asked for"}


def misses(alphas: Floats, missed: Floats, *, ax: Axes | None = None) -> Axes:
    """For each alpha, the misses that were allowed beside those that happened."""
    ax, places = axes_or_new(ax), np.arange(len(alphas))
    bars = [(-0.2, alphas, MUTED, "allowed"), (0.2, missed, RAW, "happened")]
    for shift, rate, color, name in bars:
        ax.bar_label(ax.bar(places + shift, 100 * rate, 0.4, color=color, label=name), fmt="%.1f")
    ax.set_xticks(places, [f"{1 - alpha:.0%}" for alpha in alphas])
    ax.set(xlabel="coverage asked for", ylabel="misses in 100 images", ymargin=0.1)
    ax.legend()
    return ax


def model_bars(
    names: Sequence[str], values: ArrayLike, xlabel: str, *, ax: Axes | None = None
) -> Axes:
    """One labelled bar each for a baseline, a single network and an ensemble."""
    ax = axes_or_new(ax)
    ax.bar_label(ax.barh(names, values, color=[MUTED, RAW, ENSEMBLE]), fmt="%.2f", padding=3)
    ax.set(xlabel=xlabel, xmargin=0.13)
    return ax


def coverage_spread(coverage: Floats, n: int, rank: int, *, ax: Axes | None = None) -> Axes:
    """The coverage of many calibration sets of n rows, under the Beta curve that predicts it."""
    ax, mean_miss_rate = axes_or_new(ax), 1 - rank / (n + 1)
    grid = np.linspace(max(1 - 4 * mean_miss_rate, 0), 1, 201)
    ax.hist(coverage, grid[::4].tolist(), density=True, color=CALIBRATED, label="simulated")
    ax.plot(grid, scipy.stats.beta.pdf(grid, rank, n + 1 - rank), color=TRUTH, label="Beta")
    ax.set(title=f"n = {n}", xlabel="coverage", ylabel="calibration sets", yticks=[])
    return ax


def group_coverage(
    results: Mapping[str, Mapping[str, Any]],
    alpha: float,
    title: str,
    *,
    edges: Sequence[float] = (0.7, 0.9),
    ax: Axes | None = None,
) -> Axes:
    """Two methods' coverage in "groups" of confidence cut at `edges`; "all" and "size" in a key."""
    between = [f"{100 * low:.0f} to {high:.0%}" for low, high in pairwise(edges)]
    ax, groups = axes_or_new(ax), [f"under {edges[0]:.0%}", *between, f"over {edges[-1]:.0%}"]
    styles: list[dict[str, Any]] = [
        {"color": MUTED, "marker": "o", "markersize": 11, "linewidth": 4},
        {"color": CALIBRATED, "marker": "s"},
    ]
    for (method, result), style in zip(results.items(), styles, strict=True):
        label = f"{method.upper()}: covers {result['all']:.0%}, mean size {result['size']:.2f}"
        ax.plot(groups, result["groups"], label=label, **style)
    ax.axhline(1 - alpha, **ASKED_FOR).set_label(f"{1 - alpha:.0%}")
    ax.set(title=title, xlabel="confidence", ylabel="coverage")
    ax.legend(loc="lower right")
    return ax


def under_rotation(
    stale: Floats,
    fresh: Floats,
    ylabel: str,
    target: float | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """A measure at severities 0 to 4, with the old threshold and with a new one for each."""
    ax, angles = axes_or_new(ax), [0, *STRENGTHS["rotate"]]
    ax.plot(angles, stale, "o-", color=RAW, label="old threshold")
    ax.plot(angles, fresh, "s-", color=CALIBRATED, label="new threshold")
    if target is not None:
        ax.axhline(target, **ASKED_FOR)
    ax.set(xlabel="rotation, degrees", ylabel=ylabel, ylim=(0, None))
    ax.legend()
    return ax


def set_gallery(
    images: Floats, sets: Bools, labels: Ints, *, title: str = "", ax: Axes | None = None
) -> Axes:
    """Photographs above their prediction sets. A tick marks the true label."""
    captions = []
    for chosen, label in zip(sets, labels, strict=True):
        names = list(FASHION_CLASSES)
        names[label] += " ✓"
        lines = [names[k] for k in np.flatnonzero(chosen)]
        missed = [] if chosen[label] else [f"(missed: {FASHION_CLASSES[label]})"]
        captions.append("\n".join(lines + missed))
    return gallery(images, captions, title=title, ax=ax)


def class_coverage(
    names: Sequence[str], shared: Floats, separate: Floats, alpha: float, *, ax: Axes | None = None
) -> Axes:
    """Each class's coverage with one shared threshold (hollow) and with its own (filled)."""
    ax = axes_or_new(ax)
    rows = np.arange(len(names))
    ax.hlines(rows, shared, separate, color=CALIBRATED, linewidth=1, alpha=0.4)
    ax.plot(shared, rows, "o", color=CALIBRATED, mfc="white", markersize=8, label="one threshold")
    ax.plot(separate, rows, "o", color=CALIBRATED, markersize=8, label="one for each class")
    ax.axvline(1 - alpha, **ASKED_FOR)
    ax.set_yticks(rows, names)
    ax.xaxis.set_major_formatter("{x:.0%}")
    ax.set(xlabel="coverage", ylabel="true class", ylim=(len(names) - 0.5, -0.5))
    ax.legend(loc="upper left")
    return ax
