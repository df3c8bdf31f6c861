"""One look for the whole course. The colours are Okabe and Ito's, and each keeps its meaning."""

from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

# On top of the defaults, or a dark style that was set before would leave white text on our white.
STYLE = ["default", str(Path(__file__).with_name("course.mplstyle"))]

RAW = "#D55E00"  # one network as trained, and its confidence
CALIBRATED = "#0072B2"  # after a repair, or honest from the start
TRUTH = "#333333"  # accuracy, the ideal, the known answer
ENSEMBLE = "#009E73"
DROPOUT = "#56B4E9"
ALEATORIC = "#E69F00"
EPISTEMIC = "#CC79A7"
MUTED = "#A6A6A6"  # counts, chance and baselines
CLASSES = ("#8C510A", "#01665E")  # classes 0 and 1 of a two-class problem

MAPS = {
    name: LinearSegmentedColormap.from_list(name, colours)
    for name, colours in {
        "prediction": ["#D8B365", "white", "#5AB4AC"],
        "confidence": ["white", "#F2A672"],
        "aleatoric": ["white", ALEATORIC],
        "epistemic": ["white", EPISTEMIC, "#9E3D74"],
        "total": ["white", "#8A8A8A"],
    }.items()
}


def use_style() -> None:
    """Give all later matplotlib figures the course's style."""
    plt.style.use(STYLE)


def panels(columns: int, title: str = "", height: float = 3.7, **subplots: Any) -> list[Axes]:
    """A row of axes as wide as the page, under a title that states the finding."""
    figure, axes = plt.subplots(
        1, columns, figsize=(min(3.2 + 3.2 * columns, 10), height), squeeze=False, **subplots
    )
    if title:
        figure.suptitle(title, x=0.01, ha="left")
    return list(axes[0])


def axes_or_new(ax: Axes | None, size: tuple[float, float] | None = None) -> Axes:
    """Return `ax`, or the axes of a new figure if it is None."""
    return plt.subplots(figsize=size)[1] if ax is None else ax
