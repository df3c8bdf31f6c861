"""The Temperature Valley."""

from collections.abc import Iterable

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

import uqcourse as uq
from uqcourse._internal.checks import Floats, Ints
from uqcourse.demos.base import Demo, readout
from uqcourse.demos.controls import menu, slider, steps
from uqcourse.metrics import row_nll
from uqcourse.plots import CALIBRATED, MUTED, RAW, TRUTH
from uqcourse.plots.reliability import ReliabilityArtists
from uqcourse.plots.temperature import temperature_axis

ROWS = 3000
COLDEST, HOTTEST = 0.25, 10.0
GRID = np.geomspace(COLDEST, HOTTEST, 40)
SHIRT_BIAS = 8.0 * (np.array(uq.datasets.FASHION_CLASSES) == "Shirt")


class Split:
    """Logits and labels, with each row's NLL at every temperature of the grid."""

    def __init__(self, logits: Floats, labels: Ints) -> None:
        self.logits, self.labels = logits, labels
        self.losses = np.stack([row_nll(uq.softmax(logits, t), labels) for t in GRID], axis=1)


def _real(split: str, seed: int, bias: Floats | float = 0.0) -> Split:
    logits, labels = uq.datasets.convnet_logits(split, seed)
    return Split(logits[0, :ROWS] + bias, labels[:ROWS])


class TemperatureValley(Demo):
    """NLL against temperature, beside the test set's reliability diagram at the chosen one."""

    def __init__(self, seed: int = 0) -> None:
        self._seed, rng = seed, np.random.default_rng(seed)
        test = _real("test", seed)
        # A wide spread makes the simulator about as accurate as the net, so one axis serves both.
        timid = (uq.datasets.simulated_logits(ROWS, 0.5, spread=7, seed=rng) for _ in (0, 1))
        self._cases = {  # (rows to fit on, test rows)
            "real convnet": [_real("validation", seed), test],
            "convnet, fit on training": [_real("train", seed), test],
            "convnet, shirt bias": [_real(s, seed, SHIRT_BIAS) for s in ("validation", "test")],
            "simulated, true T = 0.5": [Split(*data) for data in timid],
        }
        super().__init__(
            temperature=slider("temperature", 1.0, COLDEST, HOTTEST, 0.01),
            rows=steps("examples to fit on", 300, [10, 30, 100, 300, 1000, ROWS]),
            case=menu("case", self._cases),
            fit=self.button("Fit T", self._fit),
            resample=self.button("Draw new examples and fit", self._resample),
        )

    def _sample(self) -> tuple[Split, Ints]:
        # New examples are drawn with replacement, so that even the largest samples differ.
        drawn = np.random.default_rng([self._seed, self.memory]).integers(ROWS, size=self["rows"])
        return self._cases[self["case"]][0], drawn if self.memory else np.arange(self["rows"])

    def _best(self) -> float | None:
        split, rows = self._sample()
        try:
            return uq.fit_temperature(split.logits[rows], split.labels[rows])
        except ValueError:  # the curve has no bottom
            return None

    def _set_temperature(self, value: float) -> None:
        self.controls["temperature"].value = min(max(round(value, 2), COLDEST), HOTTEST)

    def _fit(self) -> None:
        split, rows = self._sample()
        # Without a bottom, go where an optimiser would: to the lower end of the curve.
        self._set_temperature(self._best() or GRID[split.losses[rows].mean(axis=0).argmin()])

    def _resample(self) -> None:
        self.count_press()
        self._fit()

    def click(self, x: float, y: float) -> None:
        self._set_temperature(x)

    def draw(self, figure: Figure) -> Iterable[Artist]:
        left, right = figure.subplots(1, 2)
        self.click_axes = temperature_axis(ax=left)
        left.set(xlim=(0.9 * COLDEST, 1.1 * HOTTEST), ylim=(-0.04, 1.6), ylabel="NLL")
        left.set_title("Choose T here (or click)")
        (self._test,) = left.plot([], [], color=MUTED, label="test set")
        (self._fitting,) = left.plot([], [], color=CALIBRATED, label="examples to fit on")
        (self._bottom,) = left.plot([], [], "o", color=CALIBRATED, markersize=9, label="fitted T")
        self._chosen = left.axvline(1, color=TRUTH, linewidth=1.2, label="your T")
        figure.legend(*left.get_legend_handles_labels(), loc="outside lower left", ncols=4)
        self._diagram = ReliabilityArtists(right)
        right.set_title("See what it does to the test set")
        return [self._test, self._fitting, self._bottom, self._chosen, *self._diagram.moving]

    def update(self) -> str:
        (split, rows), test = self._sample(), self._cases[self["case"]][1]
        curve, best = split.losses[rows].mean(axis=0), self._best()
        self._fitting.set_data(GRID, curve)
        self._test.set_data(GRID, test.losses.mean(axis=0))
        bottom = [] if best is None else [best]
        self._bottom.set_data(bottom, np.interp(bottom, GRID, curve))
        self._chosen.set_xdata([self["temperature"]] * 2)
        probs = uq.softmax(test.logits, self["temperature"])
        confidence, correct = uq.top_label(probs, test.labels)
        self._diagram.show(uq.calibration_bins(confidence, correct))
        self._diagram.curve.set_color(RAW if self["temperature"] == 1 else CALIBRATED)
        mistakes = int((split.logits[rows].argmax(axis=1) != split.labels[rows]).sum())
        numbers = {
            "your T": f"{self['temperature']:.2f}",
            "gives test NLL": f"{uq.nll(probs, test.labels):.3f}",
            "test ECE": f"{uq.ece(confidence, correct):.3f}",
            "test accuracy": f"{correct.mean():.1%}",
        }
        remark = f"Mistakes among the {len(rows):,} examples to fit on: {mistakes}."
        if best is not None:
            remark += f" Their fitted T is {best:.2f}."
        elif mistakes == 0:
            remark += " A lower T always looks better, so there is no best one."
        return readout(numbers, remark)
