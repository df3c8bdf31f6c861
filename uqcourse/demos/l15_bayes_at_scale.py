"""The Last Layer Lab."""

from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from scipy.special import expit

import uqcourse as uq
from uqcourse import bayes
from uqcourse._internal.checks import Floats
from uqcourse.demos.base import Demo, readout
from uqcourse.demos.controls import menu, slider, steps
from uqcourse.plots import EPISTEMIC, MUTED, TRUTH, Grid
from uqcourse.plots.plane import class_markers

GRID = Grid(reach=5.0, side=64)
DISTANCES = np.linspace(0, 5, 80)
ROWS, WAVES = 200, 100
LOGIT_REACH = 1000


class Fit(NamedTuple):
    """A feature map, and a Gaussian posterior over the last layer's weights."""

    features: Callable[[Floats], Floats]
    belief: bayes.Gaussian

    def logit(self, points: Floats) -> tuple[Floats, Floats]:
        """The logit's mean and standard deviation at each point. The last weight is the bias."""
        h = np.column_stack([self.features(points), np.ones(len(points))])
        return h @ self.belief.mean, np.sqrt(np.vecdot(h @ self.belief.covariance, h))


@lru_cache(maxsize=2)
def relu_features(seed: int) -> Callable[[Floats], Floats]:
    """Train a network, and return the map from points to its last hidden layer."""
    net = uq.train_ensemble(*uq.datasets.two_moons(ROWS, seed=seed), members=1, seed=seed)
    return lambda points: net.forward(points)[-2][0]


@lru_cache(maxsize=32)
def fit(length: float | None, scale: float, seed: int) -> tuple[Fit, tuple[Floats, Floats]]:
    """The last layer, and its logit over the map. With no length, the features are ReLU units."""
    features = relu_features(seed)
    if length is not None:
        features = partial(bayes.fourier_features, length=length, waves=WAVES, seed=seed)
    X, y = uq.datasets.two_moons(ROWS, seed=seed)
    last_layer = bayes.Model(features(X), y, hidden=(), noise=None, scale=scale)
    fitted = Fit(features, bayes.laplace(last_layer, seed).weights)
    return fitted, fitted.logit(GRID.points)


def confidence(logit: Floats, sd: Floats | float) -> Floats:
    """MacKay's approximation to the mean probability over draws of the logit."""
    return expit(np.abs(logit) / np.sqrt(1 + np.pi * sd**2 / 8))


class LastLayerLab(Demo):
    """Confidence around two moons, beside the logit and Laplace's band along a ray."""

    def __init__(self, seed: int = 0) -> None:
        self._seed = seed
        super().__init__(
            angle=slider("ray, degrees", 40, 0, 350, 10),
            features=menu("features", ["Fourier", "ReLU"]),
            weights=menu("the map uses", ["Laplace", "the best weights alone"]),
            scale=steps("prior scale", 4, [1, 4, 64], live=False),
            length=steps("Fourier length", 0.7, [0.3, 0.7, 1.5, 3.0], live=False),
        )

    def draw(self, figure: Figure) -> Iterable[Artist]:
        left, right = figure.subplots(1, 2)
        self._map = GRID.draw(np.ones(len(GRID.points)), "confidence", left)
        self._map.set_interpolation("bilinear")
        figure.colorbar(self._map, ax=left, label="confidence")
        left.set_title("Where is it sure?")
        self.backdrop = [
            self._map,
            *class_markers(*uq.datasets.two_moons(ROWS, seed=self._seed), left, 7),
        ]
        (self._ray,) = left.plot([], [], "--", color=TRUTH, linewidth=1.5)
        self._band = Polygon(np.zeros((2, 2)), color=EPISTEMIC, alpha=0.4, lw=0, label="± 2 sd")
        right.add_patch(self._band)
        right.axhline(0, color=MUTED, linewidth=1)
        (self._logit,) = right.plot([], [], color=TRUTH, label="best weights")
        right.set_yscale("symlog", linthresh=10, linscale=1.5)
        right.set_yticks(
            [-100, -10, -5, 0, 5, 10, 100], ["−100", "−10", "−5", "0", "5", "10", "100"]
        )
        right.set(xlim=(0, 5), ylim=(-LOGIT_REACH, LOGIT_REACH), title="The logit along the ray")
        right.set(xlabel="distance along the ray", ylabel="logit of the teal class")
        right.legend(loc="upper left")
        return [*self.backdrop, self._ray, self._band, self._logit]

    def update(self) -> str:
        length = self["length"] if self["features"] == "Fourier" else None
        self.controls["length"].disabled = length is None
        fitted, (map_logit, map_sd) = fit(length, self["scale"], self._seed)
        self.backdrop_key = length, self["scale"], self["weights"]
        on_map = confidence(map_logit, map_sd if self["weights"] == "Laplace" else 0.0)
        self._map.set_data(on_map.reshape(GRID.side, GRID.side))

        angle = np.radians(self["angle"])
        ray = np.outer(DISTANCES, [np.cos(angle), np.sin(angle)])
        logit, sd = fitted.logit(ray)
        self._ray.set_data(*ray[[0, -1]].T)
        self._logit.set_data(DISTANCES, logit)
        edge = np.concatenate([logit + 2 * sd, (logit - 2 * sd)[::-1]])
        self._band.set_xy(np.column_stack([np.concatenate([DISTANCES, DISTANCES[::-1]]), edge]))
        numbers = {
            "logit at the ray's end": f"{logit[-1]:.1f} ± {2 * sd[-1]:.1f}",
            "confidence there, best weights": f"{confidence(logit[-1], 0.0):.0%}",
            "with Laplace": f"{confidence(logit[-1], sd[-1]):.0%}",
        }
        return readout(numbers, f"It is over 90% sure on {np.mean(on_map > 0.9):.0%} of the map.")
