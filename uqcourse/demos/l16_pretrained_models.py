"""The Complaints Desk. It reads stored outputs, and needs no torch."""

from collections.abc import Iterable

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

import uqcourse as uq
from uqcourse._internal.checks import Floats
from uqcourse.demos.base import Demo, readout
from uqcourse.demos.controls import menu, slider
from uqcourse.plots import CLASSES, MUTED, TRUTH
from uqcourse.plots.reliability import ReliabilityArtists

DOMAINS = ("products", "tweets", "editorials", "film")
REPAIRS = ("none", "film's temperature", "fitted on clear sentences", "fitted on all sentences")
EDGES = np.linspace(0, 1, 21)


class ComplaintsDesk(Demo):
    """A reliability diagram for "negative", beside a count of what the raters really said."""

    def __init__(self, seed: int = 0) -> None:
        rated = uq.datasets.rated_sentences()
        self._logits = rated[["logit_positive", "logit_negative"]].to_numpy()  # 1 is negative
        votes = rated[["negative", "neutral", "positive"]].to_numpy()
        self._negative, _, self._positive = (2 * votes > votes.sum(axis=1, keepdims=True)).T
        self._domain, self._clear = (
            rated["domain"].to_numpy(),
            rated["rating"].abs().to_numpy() >= 1,
        )
        self._fits = np.random.default_rng(seed).random(len(rated)) < 0.5
        self._chances = {
            (domain, repair): self._repaired(domain, repair)
            for domain in DOMAINS
            for repair in REPAIRS
        }
        super().__init__(
            domain=menu("domain", DOMAINS),
            repair=menu("calibrator", REPAIRS),
            arriving=menu("what arrives", ["clear sentences", "all sentences"]),
            threshold=slider("pass on above", 0.7, 0.05, 0.95, 0.05),
        )

    def _repaired(self, domain: str, repair: str) -> Floats:
        if repair == "none":
            return uq.softmax(self._logits)[:, 1]
        from_film = repair == "film's temperature"
        rows = self._fits & (self._domain == ("film" if from_film else domain))
        if repair != "fitted on all sentences":
            rows &= self._clear
        calibrator = uq.TemperatureScaling() if from_film else uq.PlattScaling()
        calibrator.fit(self._logits[rows], self._negative[rows])
        return calibrator.predict_proba(self._logits)[:, 1]

    def draw(self, figure: Figure) -> Iterable[Artist]:
        left, right = figure.subplots(1, 2)
        self._diagram = ReliabilityArtists(left)
        stated = 'stated probability of "negative"'
        left.set(xlabel=stated, ylabel="share negative", title="Can you believe it?")
        flat = np.zeros(len(EDGES) - 1)
        layers = {"positive": CLASSES[1], "neither": MUTED, "negative": CLASSES[0]}
        self._layers = [
            right.stairs(flat, EDGES, fill=True, color=color, label=name)
            for name, color in layers.items()
        ]
        self._cut = right.axvline(0, ymax=0.88, color=TRUTH, linestyle="--", linewidth=1.2)
        right.set(xlim=(0, 1), ylim=(0, 75), xlabel=stated, ylabel="sentences (%)")
        right.set_title("What most raters said")
        right.legend(loc="upper center", ncols=3, columnspacing=1, handlelength=1)
        return [*self._diagram.moving, *self._layers, self._cut]

    def update(self) -> str:
        rows = ~self._fits & (self._domain == self["domain"])
        if self["arriving"] == "clear sentences":
            rows &= self._clear
        chance = self._chances[self["domain"], self["repair"]][rows]
        negative, positive = self._negative[rows], self._positive[rows]
        self._diagram.show(uq.calibration_bins(chance, negative, 10))
        # Each layer is drawn over the one before, so it counts its own kind and all later ones.
        for layer, part in zip(
            self._layers, [chance, chance[~positive], chance[negative]], strict=True
        ):
            layer.set_data(100 * np.histogram(part, EDGES)[0] / len(chance))
        self._cut.set_xdata([self["threshold"]] * 2)

        escalated = chance > self["threshold"]
        numbers = {
            "Brier score": f"{uq.brier(chance, negative):.3f}",
            "passed on": f"{escalated.mean():.0%}",
            "negative ones caught": f"{escalated[negative].mean():.0%}",
        }
        if not escalated.any():
            return readout(numbers, "No sentence reaches this threshold.")
        promised, found = chance[escalated].mean(), negative[escalated].mean()
        remark = (
            f"It says that {promised:.0%} of those passed on are negative, and {found:.0%} are."
        )
        return readout(numbers, remark)
