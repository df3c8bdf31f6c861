"""Maps over a two-dimensional input space."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.image import AxesImage
from numpy.typing import ArrayLike

from uqcourse._internal import checks
from uqcourse._internal.checks import Floats
from uqcourse.plots.style import CLASSES, MAPS, axes_or_new

SCALES = {
    "prediction": ("probability of class 1", 0, 1),
    "confidence": ("confidence", 0.5, 1),
    "aleatoric": ("aleatoric (nats)", 0, np.log(2)),
    "epistemic": ("epistemic (nats)", 0, np.log(2)),
    "total": ("total (nats)", 0, np.log(2)),
}


@dataclass(frozen=True)
class Grid:
    """The centres of side x side cells that cover the square from -reach to reach."""

    reach: float = 3.0
    side: int = 100

    @property
    def points(self) -> Floats:
        """The (side * side, 2) coordinates of the cells' centres."""
        ticks = self.reach * ((2 * np.arange(self.side) + 1) / self.side - 1)
        return np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2)

    def draw(self, values: ArrayLike, kind: str, ax: Axes) -> AxesImage:
        """Draw one value for each point as an image, in the colours of that `kind` of map."""
        _, low, high = SCALES[checks.option(kind, "kind", SCALES)]
        extent = (-self.reach, self.reach, -self.reach, self.reach)
        ax.set(xlabel="$x_1$", ylabel="$x_2$", xlim=extent[:2], ylim=extent[2:])
        picture = np.reshape(values, (self.side, self.side))
        return ax.imshow(picture, MAPS[kind], vmin=low, vmax=high, extent=extent, origin="lower")


def plane_map(
    grid: Grid,
    values: ArrayLike,
    kind: str = "prediction",
    *,
    colorbar: bool = True,
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """Draw a map of one value for each of `grid.points`, on the fixed scale for its `kind`.

    The kinds are "prediction", "confidence", "aleatoric", "epistemic" and "total".
    """
    ax = axes_or_new(ax, (5.4, 4.2))
    image = grid.draw(values, kind, ax)
    if colorbar:
        ax.figure.colorbar(image, cax=ax.inset_axes((1.04, 0, 0.05, 1)), label=SCALES[kind][0])
    ax.set_title(title)
    return ax


def class_markers(X: ArrayLike, y: ArrayLike, ax: Axes, size: float = 14) -> list[PathCollection]:
    """Scatter each of the two classes, and return their markers."""
    (x1, x2), y = np.asarray(X).T[:2], np.asarray(y)
    look: dict[str, Any] = {"s": size, "edgecolors": "white", "linewidths": 0.3}
    return [
        ax.scatter(x1[y == k], x2[y == k], c=CLASSES[k], marker=shape, label=f"class {k}", **look)
        for k, shape in enumerate("o^")
    ]


def points(X: ArrayLike, y: ArrayLike, *, size: float = 14, ax: Axes | None = None) -> Axes:
    """Two-class data: class 0 as brown dots, class 1 as teal triangles."""
    ax = axes_or_new(ax)
    class_markers(X, y, ax, size)
    ax.set(xlabel="$x_1$", ylabel="$x_2$", aspect="equal")
    return ax
