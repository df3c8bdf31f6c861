"""Prior to Posterior."""

from collections.abc import Iterable
from functools import cache

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from uqcourse import bayes
from uqcourse._internal.checks import Floats
from uqcourse.demos.base import Demo, readout
from uqcourse.demos.controls import menu, slider, steps
from uqcourse.plots import EPISTEMIC, TRUTH

GRID = np.linspace(-4, 4, 81)
CURVES, HEIGHT = 6, 4.0
# Places on the grid, alternating between the clusters from -2 to -1 and from 1 to 2.
PLACES = np.add.outer([5, 0, 10, 2, 8, 4, 6, 1, 9, 3], [20, 50]).ravel()
PRIORS = ("smooth curves", "rough curves", "wide ReLU network", "straight lines")


def kernel(prior: str, length: float) -> Floats:
    """The prior covariance of the function's values on the grid."""
    x = GRID[:, None] / length
    if prior == "smooth curves":
        return bayes.rbf_kernel(x, x, 1.0)
    if prior == "rough curves":
        return np.exp(-np.abs(x - x.T))
    if prior == "straight lines":
        return (1 + x * x.T) / 4
    # One endless hidden layer: the mean of relu(w x + b) relu(w x' + b) over N(0, 1) weights.
    angle = np.abs(np.arctan(x) - np.arctan(x.T))
    lengths = np.hypot(1, x) * np.hypot(1, x.T)
    return lengths * (np.sin(angle) + (np.pi - angle) * np.cos(angle)) / (2 * np.pi)


@cache
def _prior(prior: str, length: float, seed: int) -> tuple[Floats, Floats]:
    belief = bayes.Gaussian(np.zeros(len(GRID)), kernel(prior, length))
    return belief.covariance, belief.draw(CURVES, seed)


class PriorToPosterior(Demo):
    """Functions drawn from a prior, beside the same functions bent to fit the measurements."""

    size = (8.8, 3.5)

    def __init__(self, seed: int = 0) -> None:
        self._seed = seed
        self._errors = np.random.default_rng(seed).standard_normal(len(PLACES))
        self.memory = (), 0  # the added points, and the number of new draws
        super().__init__(
            prior=menu("prior", PRIORS),
            length=steps("length scale", 0.8, [0.2, 0.3, 0.5, 0.8, 1.2, 2.0, 3.0]),
            noise=slider("assumed noise", 0.2, 0.05, 1.0, 0.05),
            rows=slider("measurements", 4, 0, len(PLACES), 1),
            x=slider("cursor x", 0.0, -4.0, 4.0, 0.1),
            y=slider("cursor y", 2.0, -HEIGHT, HEIGHT, 0.1),
            add=self.button("Add a point at the cursor", self._add),
            forget=self.button("Remove added points", self._forget),
            redraw=self.button("Draw new functions", self._redraw),
        )

    def _cursor_place(self) -> int:
        return int(np.abs(GRID - self["x"]).argmin())

    def _add(self) -> None:
        added, redraws = self.memory
        self.memory = tuple(sorted([*added, (self._cursor_place(), self["y"])])), redraws

    def _forget(self) -> None:
        self.memory = (), self.memory[1]

    def _redraw(self) -> None:
        self.memory = self.memory[0], self.memory[1] + 1

    def click(self, x: float, y: float) -> None:
        self.controls["x"].value, self.controls["y"].value = round(x, 1), round(y, 1)
        self._add()

    def draw(self, figure: Figure) -> Iterable[Artist]:
        axes = figure.subplots(1, 2, sharey=True)
        self._bands = [Polygon([(0, 0)], color=EPISTEMIC, alpha=0.25, lw=0) for _ in axes]
        self._curves = [LineCollection([], colors=EPISTEMIC, linewidths=1.2) for _ in axes]
        titles = "Prior: before any data", "Posterior: click to add a measurement"
        for ax, band, curves, title in zip(axes, self._bands, self._curves, titles, strict=True):
            ax.add_patch(band)
            ax.add_collection(curves)
            ax.set(xlim=(-4, 4), ylim=(-HEIGHT, HEIGHT), xlabel="$x$", title=title)
        axes[0].set_ylabel("$y$")
        self.click_axes = axes[1]
        (self._points,) = axes[1].plot([], [], "o", color=TRUTH, markersize=4)
        (self._cursor,) = axes[1].plot([], [], "+", color=TRUTH, markersize=12)
        return [*self._bands, *self._curves, self._points, self._cursor]

    def update(self) -> str:
        added, seed = list(self.memory[0]), self._seed + self.memory[1]
        covariance, draws = _prior(self["prior"], self["length"], seed)
        given = zip(PLACES, np.sin(2 * GRID[PLACES]) + 0.2 * self._errors, strict=True)
        points = np.reshape(list(given)[: self["rows"]] + added, (-1, 2))
        at, y = points[:, 0].astype(int), points[:, 1]
        scatter = self["noise"] ** 2 * np.eye(len(at))
        gain = np.linalg.solve(covariance[np.ix_(at, at)] + scatter, covariance[at])
        before = bayes.Gaussian(np.zeros(len(GRID)), covariance)
        after = bayes.Gaussian(y @ gain, covariance - covariance[at].T @ gain)
        # A prior draw, corrected by how far its own noisy readings miss y, is a posterior draw.
        errors = np.random.default_rng([seed, 1]).normal(0, self["noise"], (len(at), CURVES))
        bent = draws + (y - draws[:, at] - errors.T) @ gain

        for side, (belief, functions) in enumerate([(before, draws), (after, bent)]):
            edge = np.r_[belief.mean - 2 * belief.sd, (belief.mean + 2 * belief.sd)[::-1]]
            self._bands[side].set_xy(np.c_[np.r_[GRID, GRID[::-1]], edge])
            self._curves[side].set_segments([np.c_[GRID, function] for function in functions])
        self._points.set_data(GRID[at], y)
        self._cursor.set_data([self["x"]], [self["y"]])
        place = self._cursor_place()
        numbers = {
            "points": str(len(at)),
            "at the cursor's x: prior sd": f"{before.sd[place]:.2f}",
            "posterior sd": f"{after.sd[place]:.2f}",
            "posterior mean": f"{after.mean[place]:+.2f}",
        }
        misses = np.abs(y - after.mean[at]) / self["noise"]
        return readout(numbers, _remark(after.sd / before.sd, misses))


def _remark(sd_share_left: Floats, misses_in_sd: Floats) -> str:
    if len(misses_in_sd) == 0:
        return "With no measurements, the posterior is the prior."
    badly_missed = np.sum(misses_in_sd > 3)
    if badly_missed:
        return (
            f"The mean misses {badly_missed} of the points by over three times the assumed noise. "
            "The band does not get wider."
        )
    return (
        f"The band keeps between {sd_share_left.min():.0%} and {sd_share_left.max():.0%} "
        "of the prior's width."
    )
