"""Figures for active learning: what was labelled, and what it bought."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from uqcourse._internal.checks import Floats, Ints
from uqcourse.nets import Network
from uqcourse.plots.plane import Grid, class_markers, plane_map
from uqcourse.plots.style import ALEATORIC, ENSEMBLE, EPISTEMIC, MUTED, TRUTH, axes_or_new
from uqcourse.uncertainty import decompose

GRID = Grid(reach=2.0, side=70)
LOOKS = {
    "random": (MUTED, "o"),
    "entropy": (ALEATORIC, "s"),  # the score that noise attracts
    "margin": (ENSEMBLE, "^"),
    "BALD": (EPISTEMIC, "D"),
}


def model_map(model: Network, kind: str) -> Floats:
    """The model's "prediction", "total" or "epistemic" value at each point of `GRID`."""
    members = model.sample_proba(GRID.points)
    values = members[..., 1].mean(0) if kind == "prediction" else getattr(decompose(members), kind)
    return np.asarray(values)


def pool_map(
    model: Network,
    X: Floats,
    y: Ints,
    labelled: Ints,
    kind: str = "prediction",
    *,
    wanted: Ints | None = None,
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """The pool as specks on a map, with its `labelled` rows marked and `wanted` rows ringed."""
    ax = plane_map(GRID, model_map(model, kind), kind, title=title, ax=ax)
    ax.images[-1].set_interpolation("bilinear")
    ax.scatter(X[:, 0], X[:, 1], s=3, c=TRUTH, alpha=0.3, linewidths=0)
    class_markers(X[labelled], y[labelled], ax, size=55)
    if wanted is not None:
        ax.scatter(X[wanted, 0], X[wanted, 1], s=45, facecolors="none", edgecolors="black")
    ax.set(xticks=[-2, 0, 2], yticks=[-2, 0, 2])
    return ax


def band(
    x: ArrayLike, repeats: Floats, method: str, *, variant: str = "", ax: Axes | None = None
) -> Axes:
    """The mean of (R, len(x)) results, give or take two standard errors. A variant is dashed."""
    ax = axes_or_new(ax)
    color, marker = LOOKS[method]
    mean, reach = repeats.mean(axis=0), 2 * repeats.std(axis=0, ddof=1) / np.sqrt(len(repeats))
    ax.fill_between(np.asarray(x), mean - reach, mean + reach, color=color, alpha=0.18, lw=0)
    style, face = ("--", "white") if variant else ("-", color)
    ax.plot(x, mean, ls=style, marker=marker, color=color, mfc=face, label=f"{method} {variant}")
    return ax


def learning_curves(sizes: Ints, accuracy: Mapping[str, Floats], *, ax: Axes | None = None) -> Axes:
    """Each method's (R, len(sizes)) accuracies, in per cent."""
    ax = axes_or_new(ax)
    for method, repeats in accuracy.items():
        band(sizes, repeats, method, ax=ax)
    ax.set(xlabel="labels", ylabel="test accuracy (%)")
    ax.legend(loc="lower right")
    return ax


def gain_curves(sizes: Ints, accuracy: Mapping[str, Floats], *, ax: Axes | None = None) -> Axes:
    """Each method's accuracy minus that of "random" in the same repeat."""
    ax = axes_or_new(ax)
    ax.axhline(0, color=MUTED)
    for method, repeats in accuracy.items():
        if method != "random":
            band(sizes, repeats - accuracy["random"], method, ax=ax)
    ax.set(xlabel="labels", ylabel="gain over random (percentage points)")
    return ax


def repeat_bars(
    results: Mapping[str, Floats], ylabel: str, *, title: str = "", ax: Axes | None = None
) -> Axes:
    """A bar for each method's mean, and a dot for each of its repeats."""
    ax = axes_or_new(ax)
    for place, (method, repeats) in enumerate(results.items()):
        ax.bar(place, repeats.mean(), 0.7, color=LOOKS[method][0])
        spread = np.linspace(-0.25, 0.25, len(repeats))
        ax.plot(place + spread, repeats, ".", color=TRUTH, clip_on=False)
    ax.set_xticks(range(len(results)), list(results))
    ax.set(ylabel=ylabel, title=title)
    return ax
