"""The Calibration Workshop."""

from collections.abc import Iterable

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

import uqcourse as uq
from uqcourse.demos.base import Demo, readout
from uqcourse.demos.controls import menu, slider, steps
from uqcourse.plots import MUTED, RAW, TRUTH
from uqcourse.plots.reliability import ReliabilityArtists

ROWS = 3000
SIMULATED = {"overconfident": 2.6, "underconfident": 0.5, "calibrated": 1.0}
EDGES = np.linspace(0, 1, 26)


class CalibrationWorkshop(Demo):
    """A reliability diagram beside the confidences of right and wrong predictions."""

    def __init__(self, seed: int = 0) -> None:
        logits, labels = uq.datasets.convnet_logits("test", seed)
        self._models = {"real convnet": (logits[0], labels)} | {
            f"simulated, {name}": uq.datasets.simulated_logits(ROWS, temperature, seed=seed)
            for name, temperature in SIMULATED.items()
        }
        self._seed = seed
        super().__init__(
            temperature=slider("temperature", 1.0, 0.25, 6.0, 0.05),
            bins=slider("bins", 15, 1, 40, 1),
            rows=steps("sample size", ROWS, [50, 100, 250, 500, 1000, ROWS]),
            model=menu("model", self._models),
            binning=menu("binning", [("equal width", "width"), ("equal mass", "mass")]),
            resample=self.button("Draw a new sample", self.count_press),
        )

    def draw(self, figure: Figure) -> Iterable[Artist]:
        left, right = figure.subplots(1, 2)
        self._diagram = ReliabilityArtists(left)
        left.set_title("Below the diagonal is overconfident")
        flat = np.zeros(len(EDGES) - 1)
        self._right = right.stairs(flat, EDGES, fill=True, color=MUTED, label="right answers")
        self._wrong = right.stairs(flat, EDGES, color=RAW, linewidth=2, label="wrong answers")
        self._accuracy = right.axvline(0, color=TRUTH, linewidth=1.2, label="accuracy")
        self._confidence = right.axvline(0, color=RAW, ls=":", label="mean confidence")
        right.set(xlim=(0, 1.02), ylim=(0, 1), xlabel="confidence", ylabel="share of its group")
        right.set_title("How sure is it when it is wrong?")
        right.legend(loc="upper left")
        return [*self._diagram.moving, self._right, self._wrong, self._accuracy, self._confidence]

    def update(self) -> str:
        order = np.random.default_rng([self._seed, self.memory]).permutation(ROWS)
        logits, labels = (
            part[np.sort(order[: self["rows"]])] for part in self._models[self["model"]]
        )
        probs = uq.softmax(logits, self["temperature"])
        confidence, correct = uq.top_label(probs, labels)
        binning = self["bins"], self["binning"]
        self._diagram.show(uq.calibration_bins(confidence, correct, *binning))
        for stairs, group in [(self._right, correct), (self._wrong, ~correct)]:
            stairs.set_data(np.histogram(confidence[group], EDGES)[0] / max(group.sum(), 1))
        self._accuracy.set_xdata([correct.mean()] * 2)
        self._confidence.set_xdata([confidence.mean()] * 2)
        test = uq.calibration_test(confidence, correct, *binning, repeats=99)
        numbers = {
            "ECE": f"{test.ece:.3f}",
            "noise floor": f"{test.noise_floor:.3f}",
            "MCE": f"{uq.mce(confidence, correct, *binning):.3f}",
            "NLL": f"{uq.nll(probs, labels):.3f}",
            "accuracy": f"{correct.mean():.1%}",
            "mean confidence": f"{confidence.mean():.1%}",
        }
        if test.p_value > 0.05:
            verdict = "A calibrated model could get this ECE on a sample of this size."
        else:
            verdict = "A calibrated model would rarely get such a high ECE."
        self.controls["resample"].disabled = is_all = self["rows"] == ROWS
        return readout(numbers, verdict + is_all * " To draw a new sample, lower the sample size.")
