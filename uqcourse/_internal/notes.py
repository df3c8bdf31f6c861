"""A short coloured message in a notebook, and plain text anywhere else."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape

TONES = {
    "good": ("✓", "#009E73"),
    "bad": ("✗", "#D55E00"),
    "waiting": ("○", "#8A8A8A"),
    "info": ("→", "#3C91C9"),
}


def as_html(text: str) -> str:
    """Escapes `text`; `backticks` become code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))


def as_bars(systems: Mapping[str, Mapping[str, float]] | None) -> str:
    """A small bar chart for each measure. The first system stands out."""
    if not systems:
        return ""
    first = next(iter(systems))
    charts = []
    for measure in systems[first]:
        values = {name: numbers[measure] for name, numbers in systems.items()}
        sizes = {name: abs(value) if math.isfinite(value) else 0 for name, value in values.items()}
        longest = max(sizes.values()) or 1
        rows = [f'<b style="grid-column:1/4">{escape(measure)}</b>']
        for name, value in values.items():
            colour = TONES["info" if name == first else "waiting"][1]
            bar = f"height:0.9em;width:{sizes[name] / longest:.1%};background:{colour}"
            rows.append(f'<span>{escape(name)}</span><i style="{bar}"></i><span>{value:.4g}</span>')
        grid = "display:grid;grid-template-columns:auto 1fr auto;gap:2px 8px;align-items:center"
        charts.append(f'<div style="{grid};flex:1 1 17em;max-width:28em">{"".join(rows)}</div>')
    side_by_side = "display:flex;flex-wrap:wrap;gap:10px 28px;margin:8px 0;white-space:normal"
    return f'<div style="{side_by_side}">{"".join(charts)}</div>'


@dataclass(frozen=True, repr=False)
class Note:
    """A message in one of the `TONES`, with bar charts of any measures by system."""

    tone: str
    text: str
    bars: Mapping[str, Mapping[str, float]] | None = None

    def __repr__(self) -> str:
        return f"{TONES[self.tone][0]} {self.text}"

    def _repr_html_(self) -> str:
        mark, colour = TONES[self.tone]
        style = f"border-left:4px solid {colour};background:{colour}18;padding:3px 10px"
        # The classes keep MathJax away from dollar signs in the text.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" style="{style};white-space:pre-wrap">'
            f'<b style="color:{colour}">{mark}</b> {as_html(self.text)}{as_bars(self.bars)}</div>'
        )

    def show(self) -> None:
        """Display it below the current cell."""
        from IPython.display import display  # here, so that `import uqcourse` stays light

        display(self)
