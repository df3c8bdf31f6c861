"""The Band Sketchpad."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from uqcourse import regression
from uqcourse._internal.checks import Floats
from uqcourse.demos.base import Demo, readout
from uqcourse.demos.controls import menu, slider, steps
from uqcourse.plots import ENSEMBLE, MUTED, RAW, TRUTH

REACH, HEIGHT, MEMBERS, STEPS = 5.0, 4.0, 5, 500
GRID = np.linspace(-REACH, REACH, 201)
LEVELS = np.array([0.025, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.975])
MEDIAN = len(LEVELS) // 2
BANDS = {"50%": 3, "80%": 2, "90%": 1, "95%": 0}  # the index of each band's lower level
METHODS = {"Gaussian ensemble": ENSEMBLE, "one Gaussian network": RAW, "one quantile network": RAW}
STARTS = ("growing noise", "a gap", "skewed noise", "three points")
Stroke = tuple[float, float, int]  # the pen's x and y, and the number of points


class Fit(NamedTuple):
    """A fitted model's forecasts, on the grid and at the data."""

    on_grid: Floats  # quantiles, (levels, grid)
    at_data: Floats  # quantiles, (levels, points)
    gaussians: tuple[Floats, Floats] | None  # means and sds, (members, grid)


def starting_points(name: str, seed: int) -> Floats:
    """Simulate the named set of (x, y) points."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(-3, 3, 120)
    noise = (0.1 + 0.12 * (x + 3)) * rng.standard_normal(len(x))
    if name == "skewed noise":
        noise = 0.7 * (rng.standard_exponential(len(x)) - 1)
    elif name == "a gap":
        x, noise = x / 2 + 2 * np.sign(x), 0.2 * rng.standard_normal(len(x))
    points = np.column_stack([x, np.clip(np.sin(x) + noise, -HEIGHT, HEIGHT)])
    return points[:3] if name == "three points" else points


def drawn_points(strokes: tuple[Stroke, ...], seed: int) -> Floats:
    """Scatter points around each stroke. The first of them lands exactly on the pen."""
    clusters = [np.empty((0, 2))]
    for at, (x, y, count) in enumerate(strokes):
        repeats = strokes[:at].count((x, y, count))
        rng = np.random.default_rng([seed, repeats, abs(hash((x, y)))])
        clusters.append(np.add([x, y], np.vstack([[0, 0], rng.normal(0, 0.2, (count - 1, 2))])))
    return np.vstack(clusters)


@lru_cache(maxsize=16)
def fit(method: str, start: str, strokes: tuple[Stroke, ...], seed: int) -> Fit:
    """Train the model. The seed is always the same, so any change comes from the data."""
    x, y = np.vstack([starting_points(start, seed), drawn_points(strokes, seed)]).T
    members = MEMBERS if method == "Gaussian ensemble" else 1
    options = {"members": members, "epochs": STEPS, "batch_size": len(x), "seed": seed}
    places, gaussians = np.append(GRID, x), None
    if method == "one quantile network":
        quantiles = regression.fit_quantiles(x, y, LEVELS, **options)(places)
    else:
        means, sds = regression.fit_gaussian(x, y, **options)(places)
        quantiles = regression.quantiles(means, sds, LEVELS)
        gaussians = means[:, : len(GRID)], sds[:, : len(GRID)]
    return Fit(quantiles[:, : len(GRID)], quantiles[:, len(GRID) :], gaussians)


class BandSketchpad(Demo):
    """Points that you draw, the band that a network fits to them, and its forecast at the pen."""

    size = (8.8, 4.2)

    def __init__(self, seed: int = 0) -> None:
        self._seed = seed
        self.memory: tuple[Stroke, ...] = ()
        super().__init__(
            start=menu("starting data", STARTS),
            method=menu("method", METHODS),
            x=slider("pen x", 2.0, -REACH, REACH, 0.05),
            y=slider("pen y", -2.0, -HEIGHT, HEIGHT, 0.05),
            spray=steps("points a click", 5, [1, 5, 20]),
            band=steps("band", "90%", BANDS),
            add=self.button("Draw at the pen", self._add),
            clear=self.button("Erase my points", self._clear),
        )

    def _add(self) -> None:
        self.memory = tuple(sorted([*self.memory, (self["x"], self["y"], self["spray"])]))

    def _clear(self) -> None:
        self.memory = ()

    def click(self, x: float, y: float) -> None:
        self.controls["x"].value, self.controls["y"].value = round(x, 2), round(y, 2)
        self._add()

    def draw(self, figure: Figure) -> Iterable[Artist]:
        ax, side = figure.subplots(1, 2, sharey=True, width_ratios=[4, 1])
        self.click_axes = ax
        ax.set(xlim=(-REACH, REACH), ylim=(-HEIGHT, HEIGHT), xlabel="x", ylabel="y")
        ax.set_title("Click to draw points; the network is trained again")
        side.set(xlim=(0, 1.1), xticks=[], xlabel="density", title="Forecast at the pen")
        self._band, self._shape = (Polygon([[0, 0]], alpha=0.3, linewidth=0) for _ in range(2))
        ax.add_patch(self._band)
        side.add_patch(self._shape)
        (self._members,) = ax.plot([], [], linewidth=0.7)
        (self._median,) = ax.plot([], [])
        (self._given,) = ax.plot([], [], ".", color=TRUTH, markersize=4)
        (self._own,) = ax.plot([], [], "o", color=TRUTH, markerfacecolor="white")
        (self._pen,) = ax.plot([], [], "+", color="black", markersize=16, markeredgewidth=1.5)
        self._slice = ax.axvline(0, color=MUTED, linewidth=1)
        (self._outline,) = side.plot([], [], linewidth=1.5)
        self._coloured = [self._band, self._members, self._median, self._shape, self._outline]
        self.backdrop = [self._band, self._members, self._median, self._given, self._own]
        return [*self.backdrop, self._slice, self._pen, self._shape, self._outline]

    def update(self) -> str:
        given = starting_points(self["start"], self._seed)
        drawn = drawn_points(self.memory, self._seed)
        points, settings = np.vstack([given, drawn]), (self["method"], self["start"], self.memory)
        self._fit = fit(*settings, self._seed)
        self.backdrop_key = settings, self["band"]
        ends = [BANDS[self["band"]], -1 - BANDS[self["band"]]]
        low, high = self._fit.on_grid[ends]
        for artist in self._coloured:
            artist.set(color=METHODS[self["method"]])
        self._band.set_xy(np.column_stack([np.r_[GRID, GRID[::-1]], np.r_[low, high[::-1]]]))
        self._median.set_data(GRID, self._fit.on_grid[MEDIAN])
        self._show_members()
        self._given.set_data(*given.T)
        self._own.set_data(*drawn.T)
        self._pen.set_data([self["x"]], [self["y"]])
        self._slice.set_xdata([self["x"]] * 2)
        at = int(np.abs(GRID - self["x"]).argmin())
        self._show_density(at, low[at], high[at])

        below, above = self._fit.at_data[ends]
        inside = (below <= points[:, 1]) & (points[:, 1] <= above)
        numbers = {
            "band at the pen": f"{low[at]:.2f} to {high[at]:.2f}",
            "training points inside": f"{inside.sum()} of {len(points)}",
            "a click adds": str(self["spray"]),
        }
        if self._fit.gaussians and self["method"] == "Gaussian ensemble":
            parts = regression.decompose(*self._fit.gaussians)
            share = parts.epistemic[at] / parts.total[at]
            numbers["epistemic share of variance"] = f"{share:.0%}"
        if np.abs(points[:, 0] - self["x"]).min() > 0.5:
            return readout(numbers, "No data near the pen: nothing has tested the band here.")
        return readout(numbers, "The band was fitted to these points, so it may miss new ones.")

    def _show_members(self) -> None:
        means = self._fit.gaussians[0] if self._fit.gaussians else np.empty((0, len(GRID)))
        broken = np.pad(means, [(0, 0), (0, 1)], constant_values=np.nan)  # NaN lifts the pen
        self._members.set_data(np.tile(np.append(GRID, np.nan), len(means)), broken.ravel())

    def _show_density(self, at: int, low: float, high: float) -> None:
        """Scaled to its peak, and shaded between the band's ends."""
        quantiles = self._fit.on_grid[:, at]
        if self._fit.gaussians:
            mu, sd = (part[:, at, None] for part in self._fit.gaussians)
            y = np.sort(np.append(mu + sd * np.linspace(-4, 4, 41), [low, high]))
            density = (np.exp(-(((y - mu) / sd) ** 2) / 2) / sd).mean(axis=0)
        else:  # each step spreads its probability evenly between two quantiles
            y = quantiles.repeat(2)
            heights = np.diff(LEVELS) / np.maximum(np.diff(quantiles), 1e-6)
            # Two quantiles that nearly meet would make a spike that flattens all the rest.
            tallest = 4 / np.maximum(np.ptp(quantiles), 1e-6)
            density = np.pad(np.minimum(heights, tallest).repeat(2), 1)
        outline = np.column_stack([density / density.max(), y])
        self._outline.set_data(*outline.T)
        self._shape.set_xy(np.vstack([[0, low], outline[(low <= y) & (y <= high)], [0, high]]))
