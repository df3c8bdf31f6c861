"""The Fault Clinic."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

import uqcourse as uq
from uqcourse._internal.checks import Floats, Ints
from uqcourse.demos.base import Demo, readout
from uqcourse.demos.controls import menu, steps
from uqcourse.plots.audit import GapArtists
from uqcourse.plots.reliability import ReliabilityArtists

ROWS, CLASSES, GROUPS = 3000, ("cat", "dog", "fox", "owl"), ("north", "south", "west")
GROUP_SHARES = (0.45, 0.4, 0.15)
MYSTERY = "a mystery"
FAULTS = ("class bias", "overconfident", "underconfident", "bad group", "softmax twice", "no fault")
REPAIRS = ("none", "one temperature", "vector scaling", "a temperature for each group")


class FaultClinic(Demo):
    """A model with a planted fault: its reliability diagram, and its gaps by class and by group."""

    size = (8.8, 3.6)

    def __init__(self, seed: int = 0) -> None:
        rng = np.random.default_rng(seed)
        # Repairs are fitted on the first ROWS rows, and the rest are audited.
        self._honest, self._labels = uq.datasets.simulated_logits(
            2 * ROWS, 1, len(CLASSES), seed=rng
        )
        self._groups = rng.choice(len(GROUPS), 2 * ROWS, p=GROUP_SHARES)
        self._mysteries = np.cumsum(rng.integers(1, len(FAULTS), 100)) % len(FAULTS)  # no repeats
        self._probs = lru_cache(64)(self._repaired)
        super().__init__(
            fault=menu("fault", [*FAULTS, MYSTERY]),
            repair=menu("repair", REPAIRS),
            strength=steps("strength", 2.0, [0.25, 0.5, 1.0, 2.0, 3.0], live=False),
            rows=steps("examples audited", ROWS, [50, 100, 300, 1000, ROWS]),
            deal=self.button("Deal a mystery", self._deal),
        )

    def _deal(self) -> None:
        self.count_press()
        self.controls["fault"].value, self.controls["repair"].value = MYSTERY, "none"

    def _faulty(self, fault: str, strength: float) -> Floats:
        z = self._honest
        return {
            "class bias": z + strength * (np.arange(len(CLASSES)) == 1),
            "overconfident": z * (1 + strength),
            "underconfident": z / (1 + strength),
            "bad group": z * (1 + strength * (self._groups[:, None] == len(GROUPS) - 1)),
            "softmax twice": uq.softmax(z) - 1,  # the same model, but a calibrator will accept it
            "no fault": z,
        }[fault]

    def _repaired(self, fault: str, strength: float, repair: str) -> Floats:
        past, logits = np.split(self._faulty(fault, strength), 2)
        if repair == "none":
            return uq.softmax(logits)
        calibrator = uq.VectorScaling if repair == "vector scaling" else uq.TemperatureScaling
        parts: Ints = self._groups if repair == REPAIRS[-1] else np.zeros_like(self._groups)
        probs = np.empty_like(logits)
        for part in np.unique(parts):
            fitted, applied = np.split(parts == part, 2)
            model = calibrator().fit(past[fitted], self._labels[:ROWS][fitted])
            probs[applied] = model.predict_proba(logits[applied])
        return probs

    def draw(self, figure: Figure) -> Iterable[Artist]:
        left, middle, right = figure.subplots(1, 3, width_ratios=[1.35, 1, 1])
        self._diagram = ReliabilityArtists(left)
        self._by_class = GapArtists(middle, CLASSES, 0.35)
        self._by_group = GapArtists(right, GROUPS, 0.35)
        left.set_title("All examples")
        middle.set_title("By predicted class")
        right.set_title("By group")
        return [*self._diagram.moving, *self._by_class.moving, *self._by_group.moving]

    def update(self) -> str:
        n, chosen = self["rows"], self["fault"]
        hidden = FAULTS[self._mysteries[self.memory % len(self._mysteries)]]
        fault = hidden if chosen == MYSTERY else chosen
        probs = self._probs(fault, self["strength"], self["repair"])[:n]
        labels, groups = self._labels[ROWS:][:n], self._groups[ROWS:][:n]
        confidence, correct = uq.top_label(probs, labels)
        self._diagram.show(uq.calibration_bins(confidence, correct))
        off = self._by_class.show(confidence, correct, probs.argmax(axis=1))
        off += self._by_group.show(confidence, correct, groups)
        numbers = {
            "accuracy": f"{correct.mean():.1%}",
            "ECE": f"{uq.ece(confidence, correct):.3f}",
            "noise floor": f"{uq.ece_noise_floor(confidence, repeats=40):.3f}",
            "NLL": f"{uq.nll(probs, labels):.3f}",
            "highest confidence": f"{confidence.max():.1%}",
            "slices beyond luck": f"{off} of {len(CLASSES) + len(GROUPS)}",
        }
        if chosen == MYSTERY:
            advice = "Try the repairs. Then give your diagnosis in the fault menu."
            return readout(numbers, advice if self.memory else "To play, press Deal a mystery.")
        if self.memory:
            opening = "Right" if chosen == hidden else "This fault is not the mystery"
            return readout(numbers, f"{opening}. The mystery was: {hidden}.")
        if fault in FAULTS[-2:]:
            return readout(numbers, "Strength has no effect on this case.")
        return readout(numbers, "A dot to the right of its grey bar is an overconfident slice.")
