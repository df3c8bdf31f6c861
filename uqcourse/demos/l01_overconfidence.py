"""Walk a point away from the training data."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

import uqcourse as uq
from uqcourse._internal.checks import Floats
from uqcourse.demos.base import Demo, readout
from uqcourse.demos.controls import menu, slider, steps
from uqcourse.plots import MUTED, RAW, TRUTH, Grid
from uqcourse.plots.plane import class_markers

REACH = 8.0
GRID = Grid(REACH, side=140)
DISTANCES = np.linspace(0, REACH, 241)
MODELS = {"small net": (16,), "large net": (64, 64, 64), "logistic regression": ()}
FAR = 1.0  # from the nearest training point
HESITANT = 0.75  # a confidence below this is worth calling hesitation


class Trained(NamedTuple):
    """A trained network, with what the demo draws of it."""

    net: uq.Network
    prediction: Floats  # on the map
    top_lead: float  # the largest lead that a walk can meet, rounded up


class WalkAway(Demo):
    """A point on a map of a network's predictions, and the confidence along its path."""

    size = (8.8, 4.1)

    def __init__(self, seed: int = 0) -> None:
        self._X, self._y = uq.datasets.two_moons(200, 0.35, seed)
        self._seed = seed
        self._trained = cache(self._train)
        super().__init__(
            distance=slider("distance", 0.5, 0.0, REACH, 0.05),
            direction=slider("direction (°)", 135, 0, 359, 1),
            model=menu("model", MODELS),
            epochs=steps("epochs", 300, [10, 30, 100, 300, 1000], live=False),
            decay=steps("weight decay", 0.0, [0.0, 0.001, 0.01, 0.03], live=False),
            restart=self.button("Train from another random start", self.count_press),
        )

    def _train(self, model: str, epochs: int, decay: float, seed: int) -> Trained:
        net = uq.train_ensemble(
            self._X,
            self._y,
            members=1,
            hidden=MODELS[model],
            epochs=epochs,
            batch_size=len(self._y),
            seed=seed,
            learning_rate=0.01,
            weight_decay=decay,
        )
        logits = net.sample_logits(GRID.points)[0]
        prediction = uq.softmax(logits)[:, 1].reshape(GRID.side, GRID.side)
        within_reach = np.linalg.norm(GRID.points, axis=1) <= REACH
        leads = np.abs(logits[within_reach, 1] - logits[within_reach, 0])
        return Trained(net, prediction, float(np.ceil(leads.max())))

    def draw(self, figure: Figure) -> Iterable[Artist]:
        axes = figure.subplot_mosaic([["map", "lead"], ["map", "confidence"]])
        plane, lead, confidence = axes["map"], axes["lead"], axes["confidence"]
        self.click_axes, self.backdrop_key = plane, None
        self._map = GRID.draw(np.zeros(GRID.side**2), "prediction", plane)
        self._map.set_interpolation("nearest")
        plane.set_title("Brown is class 0, teal class 1, white unsure")
        markers = class_markers(self._X, self._y, plane, size=7)
        (self._path,) = plane.plot([], [], color=TRUTH, linewidth=1, linestyle="--")

        lead.axhline(0, color=MUTED, linewidth=1)
        # Leads differ a hundredfold between networks, and an axis is drawn only once. So the curve
        # is drawn as a share of the network's top lead, and the two end labels change.
        lead.set(xlim=(0, REACH), ylim=(-1.15, 1.15))
        lead.set_yticks([-1, 0, 1], ["", "0", ""])
        lead.set_ylabel("lead $z_1 - z_0$", labelpad=26)
        beside_axis = lead.get_yaxis_transform()
        self._lead_labels = [
            lead.text(-0.025, end, "", transform=beside_axis, ha="right", va="center", size=9)
            for end in (-1, 1)
        ]
        lead.set_title("Along the dashed path")
        confidence.axhline(0.99, color=MUTED, linewidth=1)
        confidence.set(xlim=(0, REACH), ylim=(0.48, 1.04), ylabel="confidence")
        confidence.set_yticks([0.5, 0.75, 0.99], ["50%", "75%", "99%"])
        confidence.set_xlabel("distance from the centre of the data")
        self._curves = [ax.plot([], [], color=RAW)[0] for ax in (lead, confidence)]
        self._dots = [
            ax.plot([], [], "o", color=RAW, markeredgecolor=TRUTH, markersize=9)[0]
            for ax in (plane, lead, confidence)
        ]
        self.backdrop = [self._map, *markers, *self._lead_labels]
        return [*self.backdrop, self._path, *self._curves, *self._dots]

    def click(self, x: float, y: float) -> None:
        self.controls["distance"].value = min(np.hypot(x, y), REACH)
        self.controls["direction"].value = round(np.degrees(np.arctan2(y, x))) % 360

    def update(self) -> str:
        settings = self["model"], self["epochs"], self["decay"], self._seed + self.memory
        net, prediction, top_lead = self._trained(*settings)
        if self.backdrop_key != settings:
            self.backdrop_key = settings
            self._map.set_data(prediction)
            self._lead_labels[0].set_text(f"−{top_lead:.0f}")
            self._lead_labels[1].set_text(f"{top_lead:.0f}")
        angle, distance = np.radians(self["direction"]), self["distance"]
        # The path, and then the walker's own place on it.
        points = np.outer([*DISTANCES, distance], [np.cos(angle), np.sin(angle)])
        logits = net.sample_logits(points)[0].astype(np.float64)
        lead, confidence = logits[:, 1] - logits[:, 0], uq.softmax(logits).max(axis=1)

        self._path.set_data(*points[[0, -2]].T)
        self._dots[0].set_data(*points[-1:].T)
        for curve, dot, values in zip(
            self._curves, self._dots[1:], (lead / top_lead, confidence), strict=True
        ):
            curve.set_data(DISTANCES, values[:-1])
            dot.set_data([distance], values[-1:])

        nearest = np.linalg.norm(self._X - points[-1], axis=1).min()
        numbers = {
            "prediction": f"class {logits[-1].argmax()}",
            "confidence": "over 99.99%" if confidence[-1] > 0.9999 else f"{confidence[-1]:.2%}",
            "lead": f"{lead[-1]:+.1f}",
            "distance to the nearest training point": f"{nearest:.2f}",
        }
        return readout(numbers, _remark(nearest, confidence[-1]))


def _remark(nearest: float, confidence: float) -> str:
    if nearest < FAR:
        return "There are training points nearby, so the answer has some evidence behind it."
    if confidence > 0.99:
        return "It has never seen anything like this point, and it is over 99% sure."
    if confidence > HESITANT:
        return "It has never seen anything like this point, and it still clearly favours one class."
    return "No data here. It is unsure only because its two logits happen to be close."
