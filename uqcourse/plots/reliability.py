"""The reliability diagram."""

import numpy as np
import scipy
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from numpy.typing import ArrayLike

from uqcourse._internal import checks
from uqcourse._internal.checks import Floats, Ints
from uqcourse.metrics import Bins, calibration_bins
from uqcourse.plots.style import MUTED, RAW, TRUTH, axes_or_new

STRIP_FLOOR, STRIP_HEIGHT = -0.24, 0.14


class ReliabilityArtists:
    """The diagram's fixed frame, and its `moving` parts, which `show` sets."""

    def __init__(self, ax: Axes, color: str = RAW) -> None:
        ax.plot([0, 1], [0, 1], "--", color=TRUTH, linewidth=1)
        ax.axhline(-0.025, color=MUTED, linewidth=0.6)
        ax.set(xlim=(0, 1.02), ylim=(STRIP_FLOOR, 1.15), xlabel="confidence", ylabel="accuracy")
        ticks, strip = np.linspace(0, 1, 6), STRIP_FLOOR + STRIP_HEIGHT / 2
        ax.set_yticks([strip, *ticks], ["count", *(f"{t:g}" for t in ticks)])
        self.counts = PolyCollection([], facecolor=MUTED, edgecolor="white", linewidth=0.5)
        ax.add_collection(self.counts, autolim=False)
        (self.bands,) = ax.plot([], [], color=MUTED, label="95% range if calibrated")
        self.bands.set(linewidth=6, alpha=0.45, solid_capstyle="butt")
        (self.curve,) = ax.plot([], [], "o-", color=color)
        ax.legend(loc="upper left", handlelength=1.2, borderaxespad=0.1)
        self.moving = [self.counts, self.bands, self.curve]

    def show(self, bins: Bins) -> None:
        """Redraw the diagram for these bins."""
        self.curve.set_data(bins.confidence, bins.accuracy)
        ends = [_binomial_quantile(tail, bins.size, bins.confidence) for tail in (0.025, 0.975)]
        hits = np.array([*ends, np.full(len(bins.size), np.nan)])  # NaN lifts the pen between bins
        self.bands.set_data(np.repeat(bins.confidence, 3), (hits / bins.size).T.ravel())
        corners = zip(bins.low, bins.high, _strip_tops(bins), strict=True)
        floor = STRIP_FLOOR
        self.counts.set_verts([[(a, floor), (a, t), (b, t), (b, floor)] for a, b, t in corners])


def reliability_diagram(
    probs: ArrayLike,
    labels: ArrayLike,
    n_bins: int = 15,
    binning: str = "width",
    *,
    color: str = RAW,
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """Accuracy against confidence, bin by bin, above a strip with the bins' sizes.

    A calibrated model's point falls inside its grey bar about 95 times in 100.
    """
    bins = calibration_bins(probs, labels, n_bins, binning)
    ax = axes_or_new(ax, (5.2, 4.4))
    ReliabilityArtists(ax, color).show(bins)
    if checks.predictions(probs).ndim == 1:
        ax.set(xlabel="stated probability", ylabel="observed frequency")
    _write_counts(bins, ax)
    ax.set_title(title)
    return ax


def _write_counts(bins: Bins, ax: Axes) -> None:
    for low, high, size, top in zip(bins.low, bins.high, bins.size, _strip_tops(bins), strict=True):
        pixels = (high - low) * ax.bbox.width
        if pixels > 12:
            upright = pixels < 22
            count = f"{size / 1000:.0f}k" if size >= 10_000 else str(size)
            inside = upright and top > STRIP_FLOOR + STRIP_HEIGHT / 2  # no room above a tall bar
            x, y = (low + high) / 2, (STRIP_FLOOR if inside else top) + 0.01
            ax.text(x, y, count, fontsize=7, ha="center", va="bottom", rotation=90 * upright)


def _binomial_quantile(level: float, n: Ints, p: Floats) -> Floats:
    """scipy.stats has this too, but it is slow to import."""
    k = scipy.special.bdtrik(level, n, np.clip(p, 1e-12, 1 - 1e-12))
    return np.clip(np.ceil(np.nan_to_num(k)), 0, n)


def _strip_tops(bins: Bins) -> Floats:
    return STRIP_FLOOR + STRIP_HEIGHT * bins.size / bins.size.max()
