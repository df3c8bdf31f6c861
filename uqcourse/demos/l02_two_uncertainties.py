"""The Uncertainty Explorer."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from math import ceil
from typing import NamedTuple

import numpy as np
from contourpy import contour_generator
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke

import uqcourse as uq
from uqcourse._internal.checks import Floats, Ints
from uqcourse.demos.base import Demo, readout
from uqcourse.demos.controls import menu, slider, steps
from uqcourse.plots import CLASSES, MUTED, TRUTH, Grid
from uqcourse.plots.decomposition import KINDS, ArchArtists, VoteArtists, map_values
from uqcourse.plots.plane import SCALES, class_markers
from uqcourse.plots.style import MAPS

GRID = Grid(reach=3.0, side=140)
MEMBERS, STEPS, LARGEST_BATCH = 10, 400, 200
HEADINGS = {
    "prediction": "Prediction: the members' mean",
    "aleatoric": "Aleatoric: each member is unsure",
    "epistemic": "Epistemic: the members disagree",
    "total": "Total: unsure for either reason",
}
Label = tuple[float, float, int]  # x1, x2, class


class Fit(NamedTuple):
    """A model, its training data and its maps."""

    X: Floats
    y: Ints
    model: uq.Network
    maps: dict[str, Floats]
    boundaries: list[Floats]  # the curves along which a member says 50%


@lru_cache(maxsize=16)
def fit(method: str, rows: int, noise: float, added: tuple[Label, ...], seed: int) -> Fit:
    """Train the model. The start is always the same, so any change comes from the data."""
    X, y = uq.datasets.two_moons(rows, noise, seed)
    extra = np.reshape(added, (-1, 3))
    inputs, labels = np.vstack([X, extra[:, :2]]), np.append(y, extra[:, 2]).astype(int)
    # Equal batches: an added point must not end up in a tiny last batch, with a step of its own.
    batches = ceil(rows / LARGEST_BATCH)
    ensemble = method == "ensemble"
    model = uq.train_ensemble(
        inputs,
        labels,
        members=MEMBERS if ensemble else 1,
        hidden=(32, 32) if ensemble else (64, 64),
        epochs=STEPS // batches,
        batch_size=ceil(len(inputs) / batches),
        seed=seed,
        dropout=0.0 if ensemble else 0.2,
    )
    if not ensemble:
        model = model.mc_dropout(MEMBERS, seed)
    logits = model.sample_logits(GRID.points).astype(np.float64)
    ticks = GRID.points[: GRID.side, 0]
    margins = (logits[..., 1] - logits[..., 0]).reshape(-1, GRID.side, GRID.side)
    curves = [contour_generator(ticks, ticks, margin).lines(0) for margin in margins]
    boundaries = [np.asarray(piece) for curve in curves for piece in curve]
    return Fit(X, y, model, map_values(uq.softmax(logits)), boundaries)


class UncertaintyExplorer(Demo):
    """Uncertainty maps of two moons, beside each member's prediction at a probe and their split."""

    size = (9.0, 5.1)

    def __init__(self, seed: int = 0) -> None:
        self._seed = seed
        self.memory: tuple[Label, ...] = ()
        rows, noise = 400, 0.3
        # The probe starts where there is most to see.
        inner = np.abs(GRID.points).max(axis=1) < 2.2
        disagreement = fit("ensemble", rows, noise, (), seed).maps["epistemic"]
        x1, x2 = GRID.points[np.argmax(disagreement * inner)].round(2).tolist()
        kinds = menu("map", KINDS)
        kinds.value = "epistemic"
        super().__init__(
            map=kinds,
            method=menu("method", ["ensemble", "MC dropout"]),
            x1=slider("probe x₁", x1, -GRID.reach, GRID.reach, 0.01),
            x2=slider("probe x₂", x2, -GRID.reach, GRID.reach, 0.01),
            noise=steps("noise", noise, [0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5], live=False),
            rows=steps("data size", rows, [10, 20, 50, 100, 200, 400, 1000], live=False),
            add_0=self.button("● Add class 0 at the probe", lambda: self._add(0)),
            add_1=self.button("▲ Add class 1 at the probe", lambda: self._add(1)),
            clear=self.button("Clear added points", self._clear),
        )

    def _add(self, label: int) -> None:
        self.memory = tuple(sorted([*self.memory, (self["x1"], self["x2"], label)]))

    def _clear(self) -> None:
        self.memory = ()

    def click(self, x: float, y: float) -> None:
        self.controls["x1"].value, self.controls["x2"].value = round(x, 2), round(y, 2)

    def _on_click(self, _: object, place: Mapping[str, float], buffers: object) -> None:
        for kind, box in self._boxes.items():
            if box.contains(place["x"], place["y"]):
                self.controls["map"].value = kind
        super()._on_click(_, place, buffers)

    def _axes(self, figure: Figure, left: float, bottom: float, width: float, tall: float) -> Axes:
        """Placed in inches, since the maps have to be square and to line up."""
        across, up = self.size
        return figure.add_axes((left / across, bottom / up, width / across, tall / up))

    def draw(self, figure: Figure) -> Iterable[Artist]:
        figure.set_layout_engine("none")
        self.backdrop_key = None
        self.backdrop = [*self._draw_thumbnails(figure), *self._draw_map(figure)]
        assert self.click_axes is not None
        halo = [withStroke(linewidth=4.5, foreground="white")]
        (self._probe,) = self.click_axes.plot(
            [], [], "o", mfc="none", mec="black", mew=2, ms=17, path_effects=halo, clip_on=False
        )
        votes, arch = (self._axes(figure, 6.35, low, 2.55, 1.65) for low in (3.08, 0.52))
        self._votes, self._arch = VoteArtists(votes, MEMBERS), ArchArtists(arch)
        self._truth = votes.axhline(0, color=TRUTH, linewidth=1.2, linestyle="--", label="truth")
        votes.set_title("At the probe", weight="bold")
        votes.legend(
            loc="lower right", bbox_to_anchor=(1, 1), ncols=2, fontsize=8.5, handlelength=1.4,
            borderaxespad=0, borderpad=0.5, columnspacing=0.8, handletextpad=0.4,
        )  # fmt: skip
        arch.set_title("Why it is unsure", weight="bold")
        return [*self.backdrop, self._probe, self._truth, *self._votes.moving, *self._arch.moving]

    def _draw_thumbnails(self, figure: Figure) -> list[Artist]:
        self._thumbnails, self._frames, self._boxes = {}, {}, {}
        for row, kind in enumerate(KINDS):
            ax = self._axes(figure, 0.1, 3.81 - 1.2 * row, 0.92, 0.92)
            self._thumbnails[kind] = GRID.draw(np.zeros(GRID.side**2), kind, ax)
            self._frames[kind] = _frame(ax)
            self._boxes[kind] = ax.get_position()
            ax.set_axis_off()
            ax.set_title(kind, fontsize=9.5, loc="center", pad=4)
        return [*self._thumbnails.values(), *self._frames.values()]

    def _draw_map(self, figure: Figure) -> list[Artist]:
        ax = self.click_axes = self._axes(figure, 1.45, 0.73, 4.0, 4.0)
        self._map = GRID.draw(np.zeros(GRID.side**2), "epistemic", ax)
        self._map.set(interpolation="bilinear", interpolation_stage="data")
        ax.set(xlabel="", ylabel="", xticks=[-2, 0, 2], yticks=[-2, 0, 2])
        self._boundaries = LineCollection([], color=TRUTH, linewidth=0.6, alpha=0.45)
        ax.add_collection(self._boundaries, autolim=False)
        self._data = class_markers(np.empty((0, 2)), [], ax, size=20)
        self._new = class_markers(np.empty((0, 2)), [], ax, size=95)
        for markers in self._new:
            markers.set(edgecolor="black", linewidth=1.2)
        self._heading = ax.text(0, 1.021, "", transform=ax.transAxes, size=11, weight="bold")
        keys = [Line2D([], [], ls="", marker="o^"[k], color=CLASSES[k]) for k in (0, 1)]
        figure.legend(
            [*keys, Line2D([], [], color=TRUTH, linewidth=0.6)],
            ["class 0", "class 1", "a member's 50% line"],
            loc="center", bbox_to_anchor=(0.385, 0.028), ncols=3, fontsize=9, handletextpad=0.3,
        )  # fmt: skip
        scale = self._axes(figure, 2.55, 0.33, 1.8, 0.1)
        self._scale = scale.imshow(np.linspace(0, 1, 64)[None], aspect="auto")
        scale.set_axis_off()
        self._ends = [
            scale.text(x, 0.45, "", transform=scale.transAxes, ha=side, va="center", size=9)
            for x, side in [(-0.03, "right"), (1.03, "left")]
        ]
        markers_and_text = [*self._data, *self._new, self._heading, *self._ends]
        return [
            self._map,
            self._boundaries,
            *markers_and_text,
            self._scale,
            _frame(ax),
            _frame(scale),
        ]

    def update(self) -> str:
        settings = self["method"], self["rows"], self["noise"], self.memory, self._seed
        fitted = fit(*settings)
        if self.backdrop_key != (self["map"], settings):
            self.backdrop_key = self["map"], settings
            self._show_maps(fitted, self["map"])
        probe = np.array([[self["x1"], self["x2"]]])
        p = fitted.model.sample_proba(probe)[:, 0, 1]
        truth = uq.datasets.two_moons_truth(probe, self["noise"])[0]
        self._probe.set_data(*probe.T)
        self._truth.set_ydata([truth[1]] * 2)
        self._votes.show(p)
        total, aleatoric, epistemic = (float(part[0]) for part in self._arch.show(p))
        numbers = {
            "probability of class 1": f"{p.mean():.1%}",
            "total": f"{total:.3f}",
            "= aleatoric": f"{aleatoric:.3f}",
            "+ epistemic": f"{epistemic:.3f}",
            "true noise": f"{uq.entropy(truth):.3f} nats",
            "added points": str(len(self.memory)),
        }
        known = np.vstack([fitted.X, np.reshape(self.memory, (-1, 3))[:, :2]])
        far = np.linalg.norm(known - probe, axis=1).min() > 0.7
        return readout(numbers, _remark(aleatoric, epistemic, far))

    def _show_maps(self, fitted: Fit, shown: str) -> None:
        for kind, thumbnail in self._thumbnails.items():
            thumbnail.set_data(fitted.maps[kind].reshape(GRID.side, GRID.side))
            color, width = (TRUTH, 2.2) if kind == shown else (MUTED, 0.8)
            self._frames[kind].set(edgecolor=color, linewidth=width)
        self._map.set(
            data=self._thumbnails[shown].get_array(), cmap=MAPS[shown], clim=SCALES[shown][1:]
        )
        self._scale.set_cmap(MAPS[shown])
        self._heading.set_text(HEADINGS[shown])
        ends = ("class 0", "class 1") if shown == "prediction" else ("0", "log 2 nats")
        self._boundaries.set_segments(fitted.boundaries)
        added = np.reshape(self.memory, (-1, 3))
        size = min(280 / len(fitted.X) ** 0.5, 36)  # a crowd of markers must not hide the map
        for k in (0, 1):
            self._ends[k].set_text(ends[k])
            self._data[k].set(offsets=fitted.X[fitted.y == k], sizes=[size])
            self._new[k].set_offsets(added[added[:, 2] == k, :2])


def _frame(ax: Axes) -> Rectangle:
    frame = Rectangle((0, 0), 1, 1, transform=ax.transAxes, fill=False, clip_on=False)
    frame.set(edgecolor=MUTED, linewidth=0.8)
    ax.add_artist(frame)
    return frame


def _remark(aleatoric: float, epistemic: float, far: bool) -> str:
    if aleatoric + epistemic < 0.15:
        if far:
            return "The members are sure, with no data nearby. Agreement does not show knowledge."
        return "The members agree, and they are sure."
    if epistemic > aleatoric:
        return "Mostly epistemic: the members contradict each other. A label here should help."
    if epistemic > aleatoric / 4:
        return "Some of each: members are unsure, and they also differ."
    if far:
        return "The members call it noise, but they have no data nearby to tell them so."
    return "Mostly aleatoric: the members agree that either class can occur here."
