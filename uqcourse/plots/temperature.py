"""Figures for temperature scaling and the other calibrators."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator
from numpy.typing import ArrayLike

from uqcourse._internal.checks import Floats
from uqcourse.plots.style import CALIBRATED, MUTED, RAW, TRUTH, axes_or_new

# All four are repairs, and so are blue; markers and dashes tell them apart.
LINES = {"temperature": "o-", "vector": "s--", "Platt": "^:", "isotonic": "x-."}


def temperature_axis(*, ax: Axes | None = None) -> Axes:
    """A logarithmic x axis, on which halving and doubling T are equal steps. Call it first."""
    ax = axes_or_new(ax)
    ax.set(xscale="log", xlabel="temperature $T$")
    ax.xaxis.set_ticks([], minor=True)
    ax.xaxis.set_major_locator(LogLocator(base=2))
    ax.xaxis.set_major_formatter("{x:g}")
    return ax


def probability_bars(probs: Floats, temperature: float, *, ax: Axes | None = None) -> Axes:
    """One row's probabilities, for classes named A, B, C and so on."""
    ax = axes_or_new(ax)
    names = [chr(ord("A") + k) for k in range(len(probs))]
    ax.bar_label(ax.bar(names, probs, color=RAW if temperature == 1 else CALIBRATED), fmt="%.2f")
    ax.set(title=f"T = {temperature:g}", xlabel="class", ylabel="probability", ylim=(0, 1.15))
    return ax


def rival_curves(temperatures: Floats, ece: Floats, nll: Floats, *, ax: Axes | None = None) -> Axes:
    """One sample's ECE and NLL at each temperature, each measured from its own minimum."""
    ax = axes_or_new(ax)
    for name, curve, color in [("ECE", ece, MUTED), ("NLL", nll, CALIBRATED)]:
        ax.plot(temperatures, curve - curve.min(), color=color, label=name)
    ax.set(title="one sample", xlabel="temperature $T$", ylabel="score above its minimum")
    ax.set_ylim(0, 0.12)
    ax.legend()
    return ax


def rival_choices(
    temperatures: Floats,
    ece: Floats,
    nll: Floats,
    truth: float | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Where each sample's curve is lowest. `ece` and `nll` are (samples, temperatures)."""
    ax = axes_or_new(ax)
    # Edges between the grid's values put equally many of them in every bar.
    between = np.sqrt(temperatures[:-1] * temperatures[1:])
    edges = np.concatenate([temperatures[:1], between[1::2], temperatures[-1:]])
    by_ece, by_nll = (np.histogram(temperatures[c.argmin(axis=1)], edges)[0] for c in (ece, nll))
    ax.stairs(by_ece, edges, fill=True, color=MUTED, label="by ECE")
    ax.stairs(by_nll, edges, color=CALIBRATED, linewidth=2, label="by NLL")
    if truth is not None:
        ax.axvline(truth, color=TRUTH, linestyle="--", linewidth=1, label="truth")
    ax.set(title=f"{len(ece)} samples", xlabel="chosen temperature", ylabel="samples")
    ax.legend()
    return ax


def spread_by_size(
    sizes: ArrayLike, values: ArrayLike, label: str, *, ax: Axes | None = None
) -> Axes:
    """The median and the middle 90% of each row of `values`, against validation examples."""
    ax = _size_axis(sizes, label, ax)
    low, median, high = np.nanquantile(np.asarray(values), [0.05, 0.5, 0.95], axis=1)
    ax.fill_between(np.asarray(sizes), low, high, color=CALIBRATED, alpha=0.2, label="9 fits in 10")
    ax.plot(sizes, median, "o-", color=CALIBRATED, label="median")
    return ax


def learning_curves(
    sizes: ArrayLike, scores: Mapping[str, ArrayLike], label: str, *, ax: Axes | None = None
) -> Axes:
    """Each calibrator's score against validation examples. The names are those of `LINES`."""
    ax = _size_axis(sizes, label, ax)
    for name, score in scores.items():
        width = 2.8 if name == "temperature" else 1.2
        ax.plot(sizes, score, LINES[name], color=CALIBRATED, linewidth=width, label=name)
    return ax


def calibration_maps(
    log_odds: ArrayLike, maps: Mapping[str, ArrayLike], *, ax: Axes | None = None
) -> Axes:
    """The probability that the "Platt" and the "isotonic" map give to each log-odds."""
    ax = axes_or_new(ax)
    ax.plot(log_odds, maps["Platt"], "--", color=CALIBRATED, label="Platt")
    ax.plot(log_odds, maps["isotonic"], color=TRUTH, linewidth=1.4, label="isotonic")
    ax.set(xlabel="log-odds $s$", ylabel="probability")
    return ax


def _size_axis(sizes: ArrayLike, label: str, ax: Axes | None) -> Axes:
    ax = axes_or_new(ax)
    ax.set(xscale="log", xlabel="validation examples", ylabel=label)
    ax.set_xticks(np.asarray(sizes), [f"{size:,}" for size in np.asarray(sizes)])
    ax.xaxis.set_ticks([], minor=True)
    return ax


def data_splits(*, ax: Axes | None = None) -> Axes:
    """A diagram of the three sets of images, and of what each one is used for."""
    ax = axes_or_new(ax, (9, 1.7))
    splits = [
        ("1. training set\n10,000 images", "fits the network's weights", RAW, 0, 4.4),
        ("2. validation set\n3,000 images", "fits temperature\nand threshold", CALIBRATED, 4.5, 2),
        ("3. test set\n3,000 images", "only measures\nthe result", TRUTH, 6.6, 2),
    ]
    for name, job, color, left, width in splits:
        ax.barh(1, width, 1, left, color=color)
        ax.text(left + width / 2, 1, name, ha="center", va="center", color="white", weight="bold")
        ax.text(left + width / 2, 0.4, job, ha="center", va="top")
    ax.set(title="Each set of images has one job", xlim=(0, 8.6), ylim=(-0.1, 1.55))
    ax.set_axis_off()
    return ax
