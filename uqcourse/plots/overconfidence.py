"""Figures about the gap between confidence and accuracy."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from uqcourse.plots.style import MUTED, RAW, TRUTH, axes_or_new

PATIENTS_PER_ROW = 50


def patients(
    correct: ArrayLike, referred: ArrayLike, *, title: str = "", ax: Axes | None = None
) -> Axes:
    """One mark for each patient: a cross for a wrong answer, on a shaded tile if referred."""
    ax = axes_or_new(ax)
    right, seen = np.asarray(correct, dtype=bool), np.asarray(referred, dtype=bool)
    row, column = np.divmod(np.arange(len(right)), PATIENTS_PER_ROW)
    ax.scatter(column[seen], row[seen], 48, "#DDDDDD", marker="s", lw=0, label="sent to a doctor")
    ax.scatter(column[right], row[right], 5, MUTED, lw=0, label="right")
    ax.scatter(column[~right], row[~right], 20, RAW, marker="x", lw=1.6, label="wrong")
    ax.set(title=title, aspect="equal", xlim=(-1, PATIENTS_PER_ROW), ylim=(row.max() + 1, -1))
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, markerscale=1.5)
    ax.set_axis_off()
    return ax


def gap_bars(
    names: Sequence[object],
    accuracy: ArrayLike,
    confidence: ArrayLike,
    *,
    xlabel: str = "",
    ax: Axes | None = None,
) -> Axes:
    """For each named model, a bar from its accuracy to its mean confidence."""
    ax = axes_or_new(ax)
    places = np.arange(len(names))
    ax.vlines(places, accuracy, confidence, color=RAW, alpha=0.25, linewidth=9)
    ax.plot(places, confidence, "o", color=RAW, markersize=7, label="mean confidence")
    ax.plot(places, accuracy, "_", color=TRUTH, markersize=15, mew=2.5, label="accuracy")
    ax.set_xticks(places, [str(name) for name in names])
    ax.set(xlabel=xlabel, ylabel="on the test set", xlim=(-0.5, len(names) - 0.5))
    ax.yaxis.set_major_formatter("{x:.0%}")
    return ax


def gap_curves(
    epochs: ArrayLike,
    accuracy: ArrayLike,
    confidence: ArrayLike,
    *,
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """Accuracy and mean confidence during training, shaded where confidence is the higher."""
    ax = axes_or_new(ax)
    over = (np.asarray(confidence) > np.asarray(accuracy)).tolist()
    ax.fill_between(epochs, accuracy, confidence, over, True, color=RAW, alpha=0.15, lw=0)
    ax.plot(epochs, confidence, color=RAW, label="mean confidence")
    ax.plot(epochs, accuracy, color=TRUTH, label="accuracy")
    ax.set(title=title, xlabel="epochs", ylabel="on the test set", xscale="log", ylim=(0.5, 1))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.yaxis.set_major_formatter("{x:.0%}")
    ax.legend(loc="lower right")
    return ax
