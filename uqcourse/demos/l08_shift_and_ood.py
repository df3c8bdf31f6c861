"""The Corruption Bench."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

import uqcourse as uq
from uqcourse import ood
from uqcourse._internal.checks import Floats, Ints
from uqcourse.corruptions import corrupt
from uqcourse.demos.base import Demo, readout
from uqcourse.demos.controls import menu, slider
from uqcourse.plots import TRUTH
from uqcourse.plots.shift import LOOKS, UNITS

SCORES = ("max probability", "energy", "mutual information", "Mahalanobis", "neighbours")
STRONGEST = {"rotate": 90, "noise": 0.45, "blur": 2.7}
LEVELS, BATCH, BROWSABLE = 9, 250, 20
ALARM = 0.95


class Batch(NamedTuple):
    """Some images, with the model's predictions and out-of-distribution scores."""

    images: Floats  # only the first few
    predicted: Ints
    confidence: Floats  # after temperature scaling
    oddness: Floats  # (scores, rows): the share of clean images that score higher


def _first_rows(n: int, split: str, seed: int) -> tuple[Floats, Ints]:
    X, y = uq.datasets.fashion_mnist(split, seed)
    return X[:n], y[:n]


class CorruptionBench(Demo):
    """A corrupted image, how odd five scores find it, and how many such they flag."""

    size = (8.8, 3.3)

    def __init__(self, seed: int = 0) -> None:
        X, y = _first_rows(4000, "train", seed)
        self._nets = uq.train_ensemble(X, y, hidden=(48,), epochs=10, seed=seed)
        known = self._nets.forward(X[:2000])[-2][0]
        self._distances = ood.Mahalanobis(known, y[:2000]), ood.Neighbours(known)
        X, y = _first_rows(1000, "validation", seed)
        logits, scores = self._look_at(X)
        self._temperature, self._clean = uq.fit_temperature(logits, y), np.sort(scores)
        X, self._labels = _first_rows(BATCH, "test", seed)
        self._batches = {
            (kind, level): self._judge(corrupt(X, kind, most * level / LEVELS, seed))
            for kind, most in STRONGEST.items()
            for level in range(LEVELS + 1)
        }
        super().__init__(
            kind=menu("corruption", STRONGEST),
            level=slider("strength", 3, 0, LEVELS, 1),
            photo=slider("image", 1, 1, BROWSABLE, 1),
        )

    def _look_at(self, images: Floats) -> tuple[Floats, Floats]:
        """The first net's logits, and the five scores."""
        *_, hidden, logits = self._nets.forward(images)
        probs = uq.softmax(logits.astype(np.float64))
        scores = [probs[0].max(axis=1), ood.energy_score(logits[0]), -uq.decompose(probs).epistemic]
        return logits[0], np.array(scores + [each.score(hidden[0]) for each in self._distances])

    def _judge(self, images: Floats) -> Batch:
        logits, scores = self._look_at(images)
        pairs = zip(self._clean, scores, strict=True)
        oddness = [1 - np.searchsorted(clean, new, "right") / len(clean) for clean, new in pairs]
        confidence = uq.softmax(logits, self._temperature).max(axis=1)
        shown = images[:BROWSABLE].copy()
        return Batch(shown, logits.argmax(axis=1), confidence, np.array(oddness))

    def draw(self, figure: Figure) -> Iterable[Artist]:
        photo, one, many = figure.subplots(1, 3, width_ratios=[1, 1.35, 1.35])
        self._image = photo.imshow(np.zeros((28, 28)), "gray_r", vmin=0, vmax=1, origin="upper")
        photo.set(xticks=[], yticks=[])
        photo.spines[:].set_visible(False)
        colors = [LOOKS[name]["color"] for name in SCORES]
        self._bars = [ax.barh(SCORES, 0, 0.6, color=colors, alpha=0.55) for ax in (one, many)]
        for ax in (one, many):
            ax.set(xlim=(0, 1), ylim=(4.5, -1.2), xticks=[0, 0.5, 1])
            ax.xaxis.set_major_formatter("{x:.0%}")
        one.set(title="This image", xlabel="rank among clean images")
        many.set(title=f"All {BATCH} images", xlabel="share flagged")
        alarm = one.axvline(ALARM, ymax=0.87, color=TRUTH, ls=":", label="flagged beyond here")
        self._errors = many.axvline(0, ymax=0.87, color=TRUTH, label="error rate")
        for ax in (one, many):
            ax.legend(loc="upper left", borderaxespad=0)
        return [self._image, *self._bars[0], *self._bars[1], alarm, self._errors]

    def update(self) -> str:
        kind, row = self["kind"], self["photo"] - 1
        batch = self._batches[kind, self["level"]]
        flagged, wrong = batch.oddness > ALARM, batch.predicted != self._labels
        self._image.set_data(batch.images[row].reshape(28, 28))
        lengths = batch.oddness[:, row], flagged.mean(axis=1)
        for bars, widths in zip(self._bars, lengths, strict=True):
            for bar, width in zip(bars, widths, strict=True):
                bar.set_width(width)
        self._errors.set_xdata([wrong.mean()] * 2)
        names = uq.datasets.FASHION_CLASSES
        numbers = {
            UNITS[kind]: f"{STRONGEST[kind] * self['level'] / LEVELS:g}",
            "truth": names[self._labels[row]],
            "answer": f"{names[batch.predicted[row]]}, {batch.confidence[row]:.0%} sure",
            f"accuracy on all {BATCH}": f"{1 - wrong.mean():.0%}",
            "mean scaled confidence": f"{batch.confidence.mean():.0%}",
        }
        alarms = ", ".join(np.array(SCORES)[flagged[:, row]]) or "no score"
        verdict = "wrong" if wrong[row] else "right"
        return readout(numbers, f"This answer is {verdict}, and is flagged by {alarms}.")
