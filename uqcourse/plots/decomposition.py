"""Members' predictions at one input, and the split of their uncertainty."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from numpy.typing import ArrayLike

from uqcourse._internal.checks import Floats
from uqcourse.plots.plane import Grid, plane_map, points
from uqcourse.plots.style import ALEATORIC, CLASSES, EPISTEMIC, MAPS, MUTED, TRUTH, axes_or_new
from uqcourse.uncertainty import Decomposition, decompose, entropy

KINDS = ("prediction", "aleatoric", "epistemic", "total")


def both_classes(p: ArrayLike) -> Floats:
    """Turn probabilities of class 1 into pairs (1 - p, p), on a new last axis."""
    return np.stack([1 - np.asarray(p), np.asarray(p)], axis=-1)


def map_values(member_probs: Floats) -> dict[str, Floats]:
    """Compute the values of each map in `KINDS`, from (M, N, 2) probabilities."""
    return {"prediction": member_probs[:, :, 1].mean(axis=0)} | decompose(member_probs)._asdict()


class VoteArtists:
    """A column for each member, shared between the classes. `show` sets the `moving` parts."""

    def __init__(self, ax: Axes, members: int) -> None:
        numbers = np.arange(1, members + 1)
        ax.bar(numbers, 1, 0.8, color=MAPS["prediction"](0.0))
        self.columns = PolyCollection([], facecolor=MAPS["prediction"](1.0), linewidth=0)
        ax.add_collection(self.columns, autolim=False)
        (self.tips,) = ax.plot([], [], "o", color=CLASSES[1], mec="white", ms=6, clip_on=False)
        self.mean = ax.axhline(0.5, color=TRUTH, linewidth=1.5, label="mean")
        ax.set(xlim=(0.4, members + 0.6), ylim=(-0.02, 1.02), xticks=numbers, yticks=[0, 0.5, 1])
        ax.set(xlabel="member", ylabel="probability of class 1")
        self.moving: list[Artist] = [self.columns, self.mean, self.tips]

    def show(self, p: Floats) -> None:
        """Set the columns to the members' probabilities of class 1."""
        sides = [(m - 0.4, m + 0.4, top) for m, top in enumerate(p, 1)]
        self.columns.set_verts([[(a, 0), (a, top), (b, top), (b, 0)] for a, b, top in sides])
        self.tips.set_data(np.arange(1, len(p) + 1), p)
        self.mean.set_ydata([p.mean()] * 2)


class ArchArtists:
    """Members as dots on the entropy curve, and the split as a pillar under it at their mean."""

    def __init__(self, ax: Axes) -> None:
        p = np.linspace(0, 1, 201)
        ax.fill_between(p, entropy(both_classes(p)), color=MUTED, alpha=0.12, linewidth=0)
        ax.plot(p, entropy(both_classes(p)), color=MUTED, linewidth=1.5)
        colors = {"aleatoric": ALEATORIC, "epistemic": EPISTEMIC}
        self.parts = [ax.plot([], c=c, lw=13, solid_capstyle="butt")[0] for c in colors.values()]
        (self.dots,) = ax.plot(
            [], [], "o", color=TRUTH, mec="white", mew=0.4, ms=6.5, clip_on=False
        )
        ax.set(xlim=(-0.04, 1.04), ylim=(0, 0.9), xticks=[0, 0.5, 1])
        ax.set_yticks([0, 0.25, 0.5, np.log(2)], ["0", "0.25", "0.5", "log 2"])
        ax.set(xlabel="probability of class 1", ylabel="entropy (nats)")
        keys = [PolyCollection([], facecolor=color, label=name) for name, color in colors.items()]
        ax.legend(handles=keys, loc="upper center", ncols=2, handlelength=1, borderaxespad=0)
        self.moving: list[Artist] = [*self.parts, self.dots]

    def show(self, p: Floats) -> Decomposition:
        """Place the members on the curve, and return the split of their entropy."""
        split = decompose(both_classes(p)[:, None])
        self.parts[0].set_data([p.mean()] * 2, [0, split.aleatoric[0]])
        self.parts[1].set_data([p.mean()] * 2, [split.aleatoric[0], split.total[0]])
        self.dots.set_data(p, entropy(both_classes(p)))
        return split


def member_votes(p: ArrayLike, *, title: str = "", ax: Axes | None = None) -> Axes:
    """Each member's probability of class 1 at one input, with a line at their mean."""
    ax = axes_or_new(ax)
    VoteArtists(ax, np.size(p)).show(np.asarray(p))
    ax.set_title(title)
    return ax


def entropy_arch(p: ArrayLike, *, title: str = "", ax: Axes | None = None) -> Axes:
    """The entropy split for members whose probabilities of class 1 are `p`."""
    ax = axes_or_new(ax)
    ArchArtists(ax).show(np.asarray(p))
    ax.set_title(title)
    return ax


def lettered_points(places: ArrayLike, letters: str, *, ax: Axes) -> Axes:
    """Rings on a map, each with its letter beside it."""
    for (x1, x2), letter in zip(np.asarray(places), letters, strict=True):
        ax.plot(x1, x2, "o", mfc="none", mec="black", mew=1.8, ms=10)
        offset = (-16 if x1 > 0 else 16, -14 if x2 > 2 else 14)  # towards the middle of the map
        badge = {"boxstyle": "circle,pad=0.2", "color": "black"}
        ax.annotate(
            letter, (x1, x2), offset, textcoords="offset points", bbox=badge,
            color="white", weight="bold", ha="center", va="center",
        )  # fmt: skip
    return ax


def four_maps(
    grid: Grid, member_probs: Floats, X: ArrayLike, y: ArrayLike, *, axes: Sequence[Axes]
) -> Sequence[Axes]:
    """The maps of `KINDS` with the training data on top, from probabilities at `grid.points`."""
    values = map_values(member_probs)
    for ax, kind in zip(axes, KINDS, strict=True):
        plane_map(grid, values[kind], kind, colorbar=False, title=kind, ax=ax)
        points(X, y, size=4, ax=ax).set(xlabel="", ylabel="", xticks=[], yticks=[])
        ax.spines[:].set(visible=True, color=MUTED)
        scale = ax.inset_axes((0, -0.08, 1, 0.045))
        label = "probability of class 1" if kind == "prediction" else "nats"
        ax.figure.colorbar(ax.images[0], cax=scale, orientation="horizontal", label=label)
    return axes


def split_against_size(
    sizes: Sequence[int], aleatoric: ArrayLike, epistemic: ArrayLike, truth: float, *, ax: Axes
) -> Axes:
    """The two parts, stacked, against the amount of data, with a line at the true noise."""
    names = ["aleatoric", "epistemic"]
    ax.stackplot(sizes, aleatoric, epistemic, colors=[ALEATORIC, EPISTEMIC], labels=names)
    ax.axhline(truth, color=TRUTH, linestyle="--", linewidth=1.5, label="true noise")
    ax.set(xscale="log", xlim=(sizes[0], sizes[-1]), ylabel="entropy (nats)")
    ax.set_xticks(sizes, [f"{size:,}" for size in sizes])
    ax.minorticks_off()
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), reverse=True)
    return ax
