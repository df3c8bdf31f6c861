"""The Recipe Tasting."""

from collections.abc import Iterable

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

import uqcourse as uq
from uqcourse._internal.checks import Floats
from uqcourse.demos.base import Demo, readout
from uqcourse.demos.controls import menu, slider
from uqcourse.plots import MUTED, RAW
from uqcourse.plots.reliability import ReliabilityArtists

COVERAGES = np.linspace(0.1, 1, 91)


class RecipeTasting(Demo):
    """One training recipe's reliability diagram, and its risk-coverage curve among plain nets'."""

    def __init__(self, seed: int = 0) -> None:
        self._validation, self._validation_labels = uq.datasets.recipe_logits("validation", seed)
        self._test, self._labels = uq.datasets.recipe_logits("test", seed)
        recipes = menu("recipe", self._test)
        recipes.value = "label smoothing"
        super().__init__(
            temperature=slider("temperature", 1.0, 0.3, 3.0, 0.02),
            recipe=recipes,
            run=slider("training run", 1, 1, len(self._test["plain"]), 1),
            fit=self.button("Fit T on validation data", self._fit),
        )

    def _fit(self) -> None:
        logits = self._validation[self["recipe"]][self["run"] - 1]
        best = uq.fit_temperature(logits, self._validation_labels)
        self.controls["temperature"].value = round(best, 2)

    def _risks(self, probs: Floats) -> Floats:
        curve = uq.risk_coverage(*uq.top_label(probs, self._labels))
        return np.interp(COVERAGES, curve.coverage, curve.risk)

    def draw(self, figure: Figure) -> Iterable[Artist]:
        left, right = figure.subplots(1, 2)
        self._diagram = ReliabilityArtists(left)
        left.set_title("Calibration: a temperature moves this")
        for logits, held_out in zip(self._test["plain"], self._validation["plain"], strict=True):
            probs = uq.softmax(logits, uq.fit_temperature(held_out, self._validation_labels))
            (plain,) = right.plot(COVERAGES, self._risks(probs), color=MUTED, linewidth=1)
        plain.set_label("four plain nets, each with its T")
        (self._curve,) = right.plot([], [], color=RAW, label="this network")
        right.set(xlim=(0.1, 1), ylim=(0, 0.15), title="Ranking: it hardly moves this")
        right.set(xlabel="coverage: share answered", ylabel="risk: errors among answers")
        for axis in (right.xaxis, right.yaxis):
            axis.set_major_formatter("{x:.0%}")
        right.legend(loc="upper left")
        return [*self._diagram.moving, self._curve]

    def update(self) -> str:
        probs = uq.softmax(self._test[self["recipe"]][self["run"] - 1], self["temperature"])
        confidence, correct = uq.top_label(probs, self._labels)
        self._diagram.show(uq.calibration_bins(confidence, correct))
        self._curve.set_data(COVERAGES, self._risks(probs))
        numbers = {
            "accuracy": f"{correct.mean():.1%}",
            "mean confidence": f"{confidence.mean():.1%}",
            "ECE": f"{uq.ece(confidence, correct):.3f}",
            "NLL": f"{uq.nll(probs, self._labels):.3f}",
            "AURC": f"{uq.aurc(confidence, correct):.4f}",
        }
        sure = confidence >= 0.95
        remark = "No answer is 95% sure."
        if sure.any():
            wrong = 1 - correct[sure].mean()
            remark = f"A threshold of 95% answers {sure.mean():.0%} of cases, {wrong:.1%} wrongly."
        return readout(numbers, remark)
