"""A demo of conformal prediction sets."""

from collections.abc import Iterable

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

import uqcourse as uq
from uqcourse._internal.checks import Floats, Ints
from uqcourse.conformal import coverage_by_group
from uqcourse.corruptions import STRENGTHS, corrupt
from uqcourse.demos.base import Demo, readout
from uqcourse.demos.controls import menu, steps
from uqcourse.plots import CALIBRATED, RAW, TRUTH

CLASSES, SHOWN, TUNING_ROWS, CALIBRATION_ROWS = 10, 8, 1000, 2000
SHORTFALL = 0.05  # of coverage, at which a class turns orange
ANGLES = (0, *STRENGTHS["rotate"])
ALPHAS = (0.005, 0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3)
# Each photograph comes from one of these stretches of the ranking by confidence.
STRETCHES = (0, 20, 45, 80, 130, 200, 300, 500, 1000)
IN_SET, LEFT_OUT = to_rgba("#A8D1EA"), to_rgba("#F4F4F4")


class ShortlistDesk(Demo):
    """Eight images above their prediction sets, beside the coverage of each class."""

    size = (8.8, 4.4)

    def __init__(self, seed: int = 0) -> None:
        logits, labels = uq.datasets.convnet_logits("validation", seed)
        temperature = uq.fit_temperature(logits[0, :TUNING_ROWS], labels[:TUNING_ROWS])
        self._held_out = uq.softmax(logits[0, TUNING_ROWS:], temperature), labels[TUNING_ROWS:]
        self._tests = {}
        for severity, angle in enumerate(ANGLES):
            corruption = "rotate" if severity else None
            logits, labels = uq.datasets.convnet_logits("test", seed, corruption, severity)
            self._tests[angle] = uq.softmax(logits[0], temperature), labels
        self._images = uq.datasets.fashion_mnist("test", seed)[0][: STRETCHES[-1]]
        self._ranking = self._tests[0][0][: STRETCHES[-1]].max(axis=1).argsort()
        self._seed = seed
        self.memory = 0, 0  # the numbers of new images and of new calibration sets
        super().__init__(
            alpha=steps("α", 0.05, [(f"{alpha:.1%}", alpha) for alpha in ALPHAS]),
            method=menu("score", [("LAC", "lac"), ("APS", "aps")]),
            by_class=menu("threshold", [("one for all", False), ("one for each class", True)]),
            rows=steps("examples, n", 1000, [20, 50, 100, 200, 500, 1000, CALIBRATION_ROWS]),
            angle=steps("rotation", 0, [(f"{angle}°", angle) for angle in ANGLES]),
            photographs=self.button("New images", self._new_photographs),
            resample=self.button("New calibration set", self._resample),
        )

    def _new_photographs(self) -> None:
        self.memory = self.memory[0] + 1, self.memory[1]

    def _resample(self) -> None:
        self.memory = self.memory[0], self.memory[1] + 1

    def _choose_images(self, draw: int, angle: int) -> tuple[Ints, Floats]:
        """The positions of eight test images, and a strip of them at this angle."""
        ranks = np.random.default_rng(self._seed + draw).integers(STRETCHES[:-1], STRETCHES[1:])
        shown = self._ranking[ranks][::-1]
        squares = corrupt(self._images[shown], "rotate", angle).reshape(-1, 28, 28)
        return shown, np.hstack(list(np.pad(squares, [(0, 0), (0, 0), (3, 3)])))

    def draw(self, figure: Figure) -> Iterable[Artist]:
        (top, key), (table, bars) = figure.subplots(
            2, 2, width_ratios=[2.6, 1], height_ratios=[1, 5]
        )
        blank = np.zeros((28, 34 * SHOWN))
        self._photos = top.imshow(
            blank, "gray_r", vmin=0, vmax=1, origin="upper", aspect="auto", interpolation="nearest"
        )
        top.set_title("From an easy image to a hard one")
        edges = np.arange(SHOWN + 1), np.arange(CLASSES + 1) - 0.5
        self._cells = table.pcolormesh(*edges, np.zeros((CLASSES, SHOWN, 4)), ec="white", lw=2)
        self._probs = _bars(table, "#6B6B6B", 4)
        (self._truth,) = table.plot([], [], "o", color=TRUTH, markersize=7)
        table.set(xticks=[], xlabel="one column for each image")
        table.spines[:].set_visible(False)
        self._coverage = _bars(bars, CALIBRATED, 12)
        self._target = bars.axvline(0, color=TRUTH, ls="--", linewidth=1.2)
        bars.set(xlim=(0, 1.02), xlabel="coverage of each class")
        for ax in (table, bars):
            ax.set_yticks(range(CLASSES), uq.datasets.FASHION_CLASSES)
            ax.set_ylim(CLASSES - 0.5, -0.5)
        key.plot([], [], color=IN_SET, linewidth=10, label="in the set")
        key.plot([], [], color="#6B6B6B", linewidth=4, label="probability")
        key.plot([], [], "o", color=TRUTH, label="true label")
        key.plot([], [], "--", color=TRUTH, linewidth=1.2, label="1 − α")
        key.legend(loc="center", ncols=2, columnspacing=0.8, handlelength=1.2).set_in_layout(False)
        top.set_axis_off()
        key.set_axis_off()
        return [self._photos, self._cells, self._probs, self._truth, self._coverage, self._target]

    def update(self) -> str:
        shown, strip = self._choose_images(self.memory[0], self["angle"])
        order = np.random.default_rng([self._seed, self.memory[1]]).permutation(CALIBRATION_ROWS)
        chosen = np.sort(order[: self["rows"]]) if self.memory[1] else np.arange(self["rows"])
        cal_probs, cal_labels = (part[chosen] for part in self._held_out)
        (probs, labels), alpha = self._tests[self["angle"]], self["alpha"]
        options = alpha, self["method"], self._seed
        sets = uq.conformal_sets(
            cal_probs, cal_labels, probs, *options, class_conditional=self["by_class"]
        )
        covered, sizes = sets[np.arange(len(labels)), labels], sets.sum(axis=1)
        by_class = coverage_by_group(sets, labels, groups=labels)

        self._photos.set_data(strip)
        self._cells.set_array(np.where(sets[shown].T[..., None], IN_SET, LEFT_OUT))
        column, label = np.indices((SHOWN, CLASSES)).reshape(2, -1)
        _set_bars(self._probs, column + 0.25, 0.68 * probs[shown].ravel(), label)
        self._truth.set_data(np.arange(SHOWN) + 0.13, labels[shown])
        _set_bars(self._coverage, np.zeros(CLASSES), by_class, np.arange(CLASSES))
        falls_short = by_class < 1 - alpha - SHORTFALL
        self._coverage.set_color([RAW if short else CALIBRATED for short in falls_short])
        self._target.set_xdata([1 - alpha] * 2)
        numbers = {
            "asked for": f"{1 - alpha:.1%}",
            "coverage": f"{covered.mean():.1%}",
            "worst class": f"{by_class.min():.1%}",
            "mean size": f"{sizes.mean():.2f}",
            "empty sets": f"{np.mean(sizes == 0):.1%}",
        }
        notes = []
        if self["angle"]:
            notes.append("Calibrated upright: no guarantee applies.")
        elif sets.all(axis=0).any():
            notes.append("Too few examples: some labels are never ruled out.")
        if falls_short.any():
            notes.append("Orange: over 0.05 short of 1 − α.")
        self.controls["resample"].disabled = self["rows"] == CALIBRATION_ROWS
        if self["rows"] == CALIBRATION_ROWS:
            notes.append("To draw a new calibration set, lower n.")
        return readout(numbers, " ".join(notes) or "No class is over 0.05 short of 1 − α.")


def _bars(ax: Axes, color: str, width: float) -> LineCollection:
    bars = LineCollection([], colors=color, linewidths=width, capstyle="butt")
    ax.add_collection(bars)
    return bars


def _set_bars(bars: LineCollection, left: Floats, length: Floats, height: Ints) -> None:
    segments = np.stack([left, height, left + length, height], axis=1).reshape(-1, 2, 2)
    bars.set_segments(list(segments))
