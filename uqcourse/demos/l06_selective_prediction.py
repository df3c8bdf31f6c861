"""The Triage Desk."""

from collections.abc import Iterable

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

import uqcourse as uq
from uqcourse._internal.checks import Bools, Floats, Ints
from uqcourse.demos.base import Demo, readout
from uqcourse.demos.controls import steps
from uqcourse.plots import CLASSES, MUTED
from uqcourse.plots.selective import TriageArtists

FOLDS = 10
# In reviews. Each cost has its own threshold, 1 / cost, among the sliders' stops.
COSTS = (2, 3, 5, 10, 20, 50, 100, 200, 1000)
POLICIES = ("top label", "your desk", "defer all")
CHARGES = {"missed cancers": CLASSES[1], "false alarms": CLASSES[0], "reviews": MUTED}


def out_of_fold(X: Floats, y: Ints, seed: int) -> Floats:
    """Each row's probability of class 1, from an ensemble that was trained without it."""
    fold, p = np.random.default_rng(seed).permutation(len(y)) % FOLDS, np.empty(len(y))
    for k in range(FOLDS):
        train = fold != k
        scaled = (X - X[train].mean(axis=0)) / X[train].std(axis=0)
        model = uq.train_ensemble(
            scaled[train], y[train], hidden=(64,), epochs=40, weight_decay=1e-3, seed=seed
        )
        p[~train] = model.predict_proba(scaled[~train])[:, 1]
    return p


def _percentages(values: Iterable[float]) -> list[tuple[str, float]]:
    return [(f"{100 * value:.3g}%", value) for value in values]


class TriageDesk(Demo):
    """Biopsies that are cleared, deferred or flagged, beside the cost of three policies."""

    def __init__(self, seed: int = 0) -> None:
        X, y, _ = uq.datasets.breast_cancer()
        self._p, self._malignant = out_of_fold(X, y, seed), y == 1
        super().__init__(
            low=steps("clear below", 1 / 5, _percentages(1 / cost for cost in COSTS[::-1])),
            high=steps("flag from", 1 - 1 / 10, _percentages(1 - 1 / cost for cost in COSTS)),
            miss=steps("miss costs", 50, COSTS),
            alarm=steps("alarm costs", 5, COSTS),
            slips=steps("doctor errs", 0, _percentages([0, 0.01, 0.02, 0.05, 0.1, 0.2])),
            chow=self.button("Set thresholds from costs", self._follow_costs),
        )

    def _follow_costs(self) -> None:
        self.controls["low"].value = 1 / self["miss"]
        self.controls["high"].value = 1 - 1 / self["alarm"]

    def draw(self, figure: Figure) -> Iterable[Artist]:
        left, right = figure.subplots(1, 2, width_ratios=[3, 2])
        self._strip = TriageArtists(left, self._p, self._malignant)
        left.set_title("Patients in the grey band go to the doctor", pad=22)
        self._bars = [
            right.bar(POLICIES, 0, 0.6, color=color, label=name) for name, color in CHARGES.items()
        ]
        right.set(ylim=(0, 1.35), ylabel="cost, relative to the highest", yticks=[0, 0.5, 1])
        right.set_title("Where the cost comes from", pad=22)
        right.legend(loc="upper left", ncols=2, columnspacing=1, handlelength=1, borderaxespad=0)
        return [self._strip.band, *(bar for bars in self._bars for bar in bars)]

    def _counts(self, cleared: Bools, flagged: Bools) -> list[float]:
        """Misses, false alarms and reviews. The doctor's errors count at their expectation."""
        deferred, ill = ~cleared & ~flagged, self._malignant
        slips = self["slips"] * deferred
        return [(cleared + slips)[ill].sum(), (flagged + slips)[~ill].sum(), deferred.sum()]

    def update(self) -> str:
        p, low, high = self._p, self["low"], self["high"]
        self._strip.show(low, high)
        nobody = np.zeros(len(p), bool)
        policies = [(p < 0.5, p >= 0.5), (p < low, p >= high), (nobody, nobody)]
        counts = np.array([self._counts(*policy) for policy in policies])
        costs = counts * [self["miss"], self["alarm"], 1] / len(p)
        totals = costs.sum(axis=1)
        heights = costs / totals.max()
        bottoms = heights.cumsum(axis=1) - heights
        for (policy, charge), height in np.ndenumerate(heights):
            self._bars[charge][policy].set(y=bottoms[policy, charge], height=height)
        missed, alarms, reviews = counts[1]
        numbers = {
            "reviews": f"{reviews:.0f} ({reviews / len(p):.0%})",
            "missed cancers": f"{round(missed, 1):g}",
            "false alarms": f"{round(alarms, 1):g}",
            "cost per patient": f"{totals[1]:.2f}",
        }
        others = f"The top label costs {totals[0]:.2f}, and deferring everyone {totals[2]:.2f}."
        return readout(numbers, f"{others} One review costs 1.")
