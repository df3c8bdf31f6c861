"""Figures for distribution shift and unfamiliar inputs."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from uqcourse._internal.checks import Floats, Ints
from uqcourse.corruptions import STRENGTHS
from uqcourse.datasets import FASHION_CLASSES
from uqcourse.ood import threshold95
from uqcourse.plots.style import CALIBRATED, ENSEMBLE, EPISTEMIC, MUTED, RAW, TRUTH, axes_or_new
from uqcourse.selective import roc_curve

DISTANCE = "#332288"  # scores that look at a network's features, not at its output
LOOKS: dict[str, dict[str, Any]] = {
    "accuracy": {"color": TRUTH},
    "one net": {"color": RAW},
    "one net, scaled": {"color": CALIBRATED},
    "ensemble": {"color": ENSEMBLE, "linestyle": ":"},
    "ensemble, scaled": {"color": ENSEMBLE},
    "max probability": {"color": RAW},
    "energy": {"color": RAW, "linestyle": "--"},
    "mutual information": {"color": EPISTEMIC},
    "Mahalanobis": {"color": DISTANCE},
    "neighbours": {"color": DISTANCE, "linestyle": "--"},
}
UNITS = {"rotate": "rotation (degrees)", "noise": "noise (sd)", "blur": "blur (pixels)"}


def severity_curves(kind: str, curves: Mapping[str, Any], *, ax: Axes | None = None) -> Axes:
    """Each named curve has five values: on clean images, and at the four severities of `kind`."""
    ax = axes_or_new(ax)
    for name, values in curves.items():
        ax.plot(values, marker="o", label=name, **LOOKS[name])
    ax.set_xticks(range(5), ["clean", *map(str, STRENGTHS[kind])])
    ax.set(xlabel=UNITS[kind])
    return ax


def shifted_world(
    old_x: Floats,
    new_x: Floats,
    new_y: Ints,
    model: Callable[[Floats], Floats],
    *,
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """A model of P(y = 1 | x) against what now happens, above the old and new inputs."""
    ax = axes_or_new(ax)
    edges = np.linspace(-4, 4, 21)
    centres = (edges[1:] + edges[:-1]) / 2
    old, new, ones = (np.histogram(x, edges)[0] for x in (old_x, new_x, new_x[new_y == 1]))
    ax.stairs(2 * old / len(old_x), edges, fill=True, color=MUTED, alpha=0.5, label="old inputs")
    ax.stairs(2 * new / len(new_x), edges, color=TRUTH, label="new inputs")
    fine = np.linspace(-4, 4, 200)
    ax.plot(fine, model(fine), color=CALIBRATED, label="the model")
    filled = new >= 30
    ax.plot(centres[filled], ones[filled] / new[filled], "o", color=TRUTH, label="new share ill")
    ax.set(xlabel="test result x", title=title, ylim=(0, 1.04))
    return ax


def accepted_region(
    score: Callable[[Floats], Floats], features: Floats, name: str, *, ax: Axes | None = None
) -> Axes:
    """Shades the part of the plane where `score` is as high as on 95% of the 2-D `features`."""
    ax = axes_or_new(ax)
    ticks = np.linspace(-6.5, 6.5, 150)
    plane = np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2)
    margin = score(plane).reshape(150, 150) - threshold95(score(features))
    ax.contourf(ticks, ticks, margin, [0, np.inf], colors=LOOKS[name]["color"], alpha=0.3)
    ax.plot(*features.T, ".", color=TRUTH, markersize=1.5, alpha=0.5)
    ax.set(title=name, aspect="equal", xticks=[], yticks=[], xlabel="feature 1")
    ax.spines[:].set_visible(True)
    return ax


def score_histograms(clothes: Floats, digits: Floats, name: str, *, ax: Axes | None = None) -> Axes:
    """One score on both kinds of image, and the threshold that accepts 95% of the clothes."""
    ax = axes_or_new(ax)
    edges = np.histogram_bin_edges(np.r_[clothes, digits], 45)
    familiar, unfamiliar = (np.histogram(s, edges)[0] / len(s) for s in (clothes, digits))
    ax.stairs(familiar, edges, fill=True, color=MUTED, label="clothes")
    ax.stairs(unfamiliar, edges, color=LOOKS[name]["color"], linewidth=2, label="digits")
    ax.axvline(threshold95(clothes), color=TRUTH, ls="--", lw=1, label="threshold")
    ax.set(xlabel=f"{name} score", ylabel="share of its group")
    ax.legend(loc="upper left")
    return ax


def roc_curves(
    familiar: Mapping[str, Floats], unfamiliar: Mapping[str, Floats], *, ax: Axes | None = None
) -> Axes:
    """One ROC curve for each named score, with the familiar inputs as positives."""
    ax = axes_or_new(ax)
    for name, scores in familiar.items():
        both = np.r_[scores, unfamiliar[name]]
        curve = roc_curve(both, np.arange(len(both)) < len(scores))
        ax.plot(curve.false_positive_rate, curve.true_positive_rate, label=name, **LOOKS[name])
    ax.plot([0, 1], [0, 1], color=MUTED, lw=1, label="guessing")
    ax.axhline(0.95, color=TRUTH, ls=":", lw=1, label="TPR = 95%")
    ax.set(xlabel="unfamiliar accepted (FPR)", ylabel="familiar accepted (TPR)")
    ax.legend(loc="lower right", frameon=True, edgecolor="none", framealpha=1)
    return ax


def auroc_dots(aurocs: Mapping[str, Any], *, title: str = "", ax: Axes | None = None) -> Axes:
    """For each named score, a bar from chance to its mean AUROC, and a dot for every repeat."""
    ax = axes_or_new(ax)
    for row, (name, values) in enumerate(aurocs.items()):
        ax.barh(row, np.mean(values) - 0.5, 0.6, 0.5, color=LOOKS[name]["color"], alpha=0.55)
        ax.plot(values, [row] * len(values), "o", color=TRUTH, markersize=3.5)
    ax.axvline(0.5, color=TRUTH, lw=1)
    ax.set_yticks(range(len(aurocs)), list(aurocs))
    ax.set(xlim=(0.4, 1.02), ylim=(len(aurocs) - 0.5, -0.5), xlabel="AUROC", title=title)
    return ax


def class_shares(
    labels: Ints, predictions: Ints, estimate: Floats, *, ax: Axes | None = None
) -> Axes:
    """The true share of each kind of clothing, beside two estimates that use no labels."""
    ax = axes_or_new(ax)
    true, counted = (np.bincount(y, minlength=10) / len(y) for y in (labels, predictions))
    bars = [("truth", true, TRUTH), ("predictions", counted, RAW), ("EM", estimate, CALIBRATED)]
    for place, (name, shares, color) in enumerate(bars):
        ax.bar(np.arange(10) + 0.27 * (place - 1), shares, 0.27, color=color, label=name)
    ax.set_xticks(range(10), FASHION_CLASSES, fontsize=8.5)
    ax.set(ylabel="share of the images")
    ax.legend(loc="upper left")
    return ax
