"""Controls of one size, two to a row."""

from collections.abc import Iterable
from typing import Any

import ipywidgets


def _look(label: str) -> dict[str, Any]:
    return {
        "description": label,
        "style": {"description_width": "120px"},
        "layout": {"width": "400px"},
    }


def slider(label: str, value: float, low: float, high: float, step: float) -> ipywidgets.Widget:
    """A slider over a range. It gives whole numbers if `step` is an int."""
    kind = ipywidgets.IntSlider if isinstance(step, int) else ipywidgets.FloatSlider
    return kind(value=value, min=low, max=high, step=step, **_look(label))


def steps(label: str, value: Any, options: Iterable[Any], live: bool = True) -> ipywidgets.Widget:
    """A slider over listed values. One that retrains is not `live`: it answers when let go."""
    return ipywidgets.SelectionSlider(
        value=value, options=list(options), continuous_update=live, **_look(label)
    )


def menu(label: str, options: Iterable[Any]) -> ipywidgets.Widget:
    """A drop-down menu that starts at its first option."""
    return ipywidgets.Dropdown(options=list(options), **_look(label))
