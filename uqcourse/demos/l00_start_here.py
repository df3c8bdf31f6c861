"""One slider that repairs a network's confidence."""

from collections.abc import Iterable

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

import uqcourse as uq
from uqcourse.demos.base import Demo, readout
from uqcourse.demos.controls import slider
from uqcourse.plots import RAW, TRUTH


class HonestySlider(Demo):
    """The mistakes that a network expects to make beside those it makes, in four groups."""

    size = (7.6, 3.4)

    def __init__(self, seed: int = 0) -> None:
        logits, self._labels = uq.datasets.convnet_logits("test", seed)
        self._logits = logits[0]
        confidence, self._correct = uq.top_label(uq.softmax(self._logits), self._labels)
        self._group = np.digitize(confidence, [0.7, 0.9, 0.99])
        super().__init__(temperature=slider("temperature", 1.0, 0.5, 6.0, 0.1))

    def draw(self, figure: Figure) -> Iterable[Artist]:
        ax, places = figure.subplots(), np.arange(4)
        made = np.bincount(self._group, ~self._correct)
        self._bars = ax.bar(places - 0.2, 0, 0.4, color=RAW, label="mistakes it expects")
        ax.bar(places + 0.2, made, 0.4, color=TRUTH, label="mistakes it makes")
        ax.set_xticks(places, ["under 70%", "70 to 90%", "90 to 99%", "over 99%"])
        ax.set(ylim=(0, 2.2 * made.max()), xlabel="confidence as trained", ylabel="photographs")
        ax.set_title("Can you make the bars agree?")
        ax.legend(loc="upper left")
        return list(self._bars)

    def update(self) -> str:
        probs = uq.softmax(self._logits, self["temperature"])
        confidence, correct = uq.top_label(probs, self._labels)
        expected, made = np.bincount(self._group, 1 - confidence), np.sum(~correct)
        for bar, height in zip(self._bars, expected, strict=True):
            bar.set_height(height)
        numbers = {
            "mistakes it expects": f"{expected.sum():.0f}",
            "mistakes it makes": str(made),
            "accuracy": f"{correct.mean():.1%}",
        }
        if abs(expected.sum() / made - 1) < 0.1:
            return readout(numbers, "The totals agree: it now knows about how often it is wrong.")
        return readout(numbers, "Too sure of itself." if expected.sum() < made else "Too timid.")
