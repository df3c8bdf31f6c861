"""Beliefs about a function of one input, and about two weights."""

import numpy as np
from matplotlib.axes import Axes

from uqcourse._internal.checks import Floats
from uqcourse.bayes import Gaussian
from uqcourse.plots.style import EPISTEMIC, MUTED, TRUTH, axes_or_new


def curves(
    grid: Floats,
    draws: Floats,
    *,
    data: tuple[Floats, Floats] | None = None,
    truth: Floats | None = None,
    color: str = EPISTEMIC,
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """Each row of `draws` as a thin curve, under the (X, y) `data` and the true function."""
    ax = axes_or_new(ax)
    ax.plot(grid, draws.T, color=color, linewidth=1, alpha=0.8)
    if truth is not None:
        ax.plot(grid, truth, "--", color=TRUTH, linewidth=1.2, label="true function")
    if data is not None:
        ax.plot(*data, "o", color=TRUTH, markersize=3.5)
    ax.set(xlim=(grid.min(), grid.max()), ylim=(-4, 4), xlabel="$x$", ylabel="$y$", title=title)
    ax.label_outer()
    return ax


def band(
    grid: Floats,
    mean: Floats,
    sd: Floats,
    *,
    data: tuple[Floats, Floats] | None = None,
    truth: Floats | None = None,
    reference: tuple[Floats, Floats] | None = None,
    color: str = EPISTEMIC,
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """The mean and two standard deviations either side. A (mean, sd) `reference` is outlined."""
    ax = axes_or_new(ax)
    low, high = mean - 2 * sd, mean + 2 * sd
    ax.fill_between(grid.ravel(), low, high, color=color, alpha=0.4, lw=0, label="mean ± 2 sd")
    if reference is not None:
        edges = reference[0][:, None] + np.outer(reference[1], [-2, 2])
        ax.plot(grid, edges, color=TRUTH, linewidth=0.7)
    return curves(grid, mean[None], data=data, truth=truth, color=color, title=title, ax=ax)


def weight_plane(
    exact: Gaussian, draws: Floats | None = None, *, title: str = "", ax: Axes | None = None
) -> Axes:
    """A line's posterior as rings one, two and three standard deviations out, and (n, 2) draws."""
    ax = axes_or_new(ax)
    angles = np.linspace(0, 2 * np.pi, 100)
    ring = np.linalg.cholesky(exact.covariance) @ [np.cos(angles), np.sin(angles)]
    for radius in (1, 2, 3):
        ax.plot(*(exact.mean[:, None] + radius * ring), color=MUTED, linewidth=1)
    if draws is not None:
        ax.plot(*draws.T, ".", color=EPISTEMIC, markersize=3)
    ax.set(xlabel="slope $w_1$", ylabel="intercept $w_2$", title=title)
    ax.label_outer()
    return ax


def by_distance(
    radii: Floats, values: Floats, *, color: str, label: str, ax: Axes | None = None
) -> Axes:
    """Plot the lowest and the median of (radii, directions) uncertainties against distance."""
    ax = axes_or_new(ax)
    ax.plot(radii, np.median(values, axis=1), ":", color=color)
    ax.semilogx(radii, values.min(axis=1), color=color, label=label)
    ax.set_xticks([1, 2, 5, 10, 50], ["1", "2", "5", "10", "50"])
    ax.set(xlabel="distance from the centre of the moons", ylabel="epistemic (nats)")
    return ax
