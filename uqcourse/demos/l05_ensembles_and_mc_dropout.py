"""The Committee Room."""

from collections.abc import Iterable

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

import uqcourse as uq
from uqcourse._internal.checks import Floats, Ints
from uqcourse.datasets import FASHION_CLASSES
from uqcourse.demos.base import Demo, readout
from uqcourse.demos.controls import menu, slider, steps
from uqcourse.plots import DROPOUT, ENSEMBLE, RAW, TRUTH

MEMBERS, PASSES, TRAINING_ROWS, HELD_OUT_ROWS = 8, 40, 2000, 1500
CLASS_ROWS = np.arange(len(FASHION_CLASSES))


def _first(rows: int, split: str, seed: int) -> tuple[Floats, Ints]:
    X, y = uq.datasets.fashion_mnist(split, seed)
    return X[:rows], y[:rows]


def _shrink(images: Floats) -> Floats:
    return images.reshape(-1, 14, 2, 14, 2).mean(axis=(2, 4)).reshape(-1, 196)


class Committee:
    """The averages of the first 1, 2, ... members, scored in advance for the sliders."""

    def __init__(
        self, net: uq.Network, validation: tuple[Floats, Ints], test: tuple[Floats, Ints]
    ) -> None:
        self.votes = net.sample_proba(test[0])
        self.sizes = np.arange(1, len(net) + 1)
        self.averages = self.votes.cumsum(axis=0) / self.sizes[:, None, None]
        held_out = net.sample_proba(validation[0]).cumsum(axis=0)  # softmax ignores the divisor
        fitted = [uq.fit_temperature(np.log(total), validation[1]) for total in held_out]
        self.temperatures = {False: np.ones(len(net)), True: np.array(fitted)}
        self.nll = {
            scaled: [uq.nll(self.probs(size, scaled), test[1]) for size in self.sizes.tolist()]
            for scaled in (False, True)
        }

    def probs(self, size: int, scaled: bool) -> Floats:
        """The mean probabilities of the first `size` members, temperature-scaled if asked."""
        return uq.softmax(np.log(self.averages[size - 1]), self.temperatures[scaled][size - 1])


class CommitteeRoom(Demo):
    """One image, each member's and each pass's vote on it, and test NLL against cost."""

    def __init__(self, seed: int = 0) -> None:
        X, y = _first(TRAINING_ROWS, "train", seed)
        X_val, y_val = _first(HELD_OUT_ROWS, "validation", seed)
        self._photos, self._labels = _first(HELD_OUT_ROWS, "test", seed)
        centre = _shrink(X).mean(axis=0)
        X, X_val, X_test = (2 * (_shrink(images) - centre) for images in (X, X_val, self._photos))
        self._seed, self._training = seed, (X, y)
        self._held_out = (X_val, y_val), (X_test, self._labels)
        self._ensemble = Committee(self._train(MEMBERS, 0.0), *self._held_out)
        self._by_rate: dict[float, Committee] = {}
        # From the images that split the ensemble most to those that split it least.
        self._order = np.argsort(-uq.decompose(self._ensemble.votes).epistemic)
        super().__init__(
            members=slider("members", 3, 1, MEMBERS, 1),
            passes=slider("passes", 10, 1, PASSES, 1),
            rate=steps("dropout rate", 0.3, [0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6], live=False),
            scaled=menu("temperature", [("none", False), ("fitted to the average", True)]),
            photo=steps("image", 1, [*range(1, 31), *range(50, HELD_OUT_ROWS + 1, 50)]),
        )

    def _train(self, members: int, rate: float) -> uq.Network:
        X, y = self._training
        return uq.train_ensemble(
            X, y, members, (64, 64), 20, seed=self._seed, learning_rate=0.008, dropout=rate
        )

    def _dropout(self, rate: float) -> Committee:
        if rate not in self._by_rate:
            thinned = self._train(1, rate).mc_dropout(PASSES, self._seed)
            self._by_rate[rate] = Committee(thinned, *self._held_out)
        return self._by_rate[rate]

    def draw(self, figure: Figure) -> Iterable[Artist]:
        photo, votes, cost = figure.subplots(1, 3, width_ratios=[1, 2.7, 3])
        self._photo = photo.imshow(np.zeros((28, 28)), "gray_r", vmin=0, vmax=1, origin="upper")
        self._photo.set_interpolation("nearest")
        photo.set_axis_off()
        votes.set_yticks(CLASS_ROWS, FASHION_CLASSES)
        votes.set(xlim=(-0.04, 1.04), ylim=(9.6, -0.6), xlabel="probability")
        votes.set_title("Votes (dots), average (bar)")
        (self._truth,) = votes.plot([], [], color=TRUTH, alpha=0.1, lw=20, solid_capstyle="butt")
        (self._single,) = cost.plot([], [], "--", color=RAW, lw=1.2, label="one plain network")
        self._lines = [
            (
                *votes.plot([], [], "o", color=color, alpha=0.6, markersize=4.5, mew=0),
                *votes.plot([], [], "|", color=TRUTH, markersize=9, mew=2),
                *cost.plot([], [], "o-", color=color, markersize=9, markevery=[], label=name),
            )
            for name, color in [("ensemble", ENSEMBLE), ("MC dropout", DROPOUT)]
        ]
        cost.set(xscale="log", xlim=(0.88, PASSES * 1.15), ylim=(0.4, 1.15), ylabel="test NLL")
        cost.set_xticks([1, 2, 5, 10, 20, 40], ["1", "2", "5", "10", "20", "40"])
        cost.minorticks_off()
        cost.set(xlabel="members or passes", title="What does more computing buy?")
        cost.legend(loc="upper right")
        lines = [line for method in self._lines for line in method]
        return [self._photo, self._truth, self._single, *lines]

    def update(self) -> str:
        row, scaled = self._order[self["photo"] - 1], self["scaled"]
        self._photo.set_data(self._photos[row].reshape(28, 28))
        self._truth.set_data([-1, 2], [self._labels[row]] * 2)
        self._single.set_data([0.5, 2 * PASSES], [self._ensemble.nll[scaled][0]] * 2)
        methods = [
            ("ensemble", self._ensemble, self["members"], -0.2),
            ("MC dropout", self._dropout(self["rate"]), self["passes"], 0.2),
        ]
        numbers = {}
        for (name, committee, size, shift), lines in zip(methods, self._lines, strict=True):
            dots, bars, curve = lines
            probs, votes = committee.probs(size, scaled), committee.votes[:size, row]
            visible = votes > 0.01  # hundreds of dots at zero would say nothing
            dots.set_data(votes[visible], np.nonzero(visible)[1] + shift)
            bars.set_data(probs[row], CLASS_ROWS + shift)
            curve.set_data(committee.sizes, committee.nll[scaled])
            curve.set_markevery([size - 1])
            numbers[f"{name}:"] = (
                f"NLL {committee.nll[scaled][size - 1]:.3f}, "
                f"accuracy {uq.accuracy(probs, self._labels):.1%}, "
                f"T = {committee.temperatures[scaled][size - 1]:.2f}"
            )
        truth = FASHION_CLASSES[self._labels[row]]
        return readout(numbers, f"The grey row is this image's label: {truth}.")
