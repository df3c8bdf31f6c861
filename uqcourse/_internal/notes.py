"""A short coloured message in a notebook, and plain text anywhere else."""

import re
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


@dataclass(frozen=True, repr=False)
class Note:
    """A message in one of the `TONES`. A notebook also shows its `picture`, which is HTML."""

    tone: str
    text: str
    picture: str = ""

    def __repr__(self) -> str:
        return f"{TONES[self.tone][0]} {self.text}"

    def _repr_html_(self) -> str:
        mark, colour = TONES[self.tone]
        style = f"border-left:4px solid {colour};background:{colour}18;padding:3px 10px"
        # The classes keep MathJax away from dollar signs in the text.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" style="{style};white-space:pre-wrap">'
            f'<b style="color:{colour}">{mark}</b> {as_html(self.text)}{self.picture}</div>'
        )

    def show(self) -> None:
        """Display it below the current cell."""
        from IPython.display import display  # here, so that `import uqcourse` stays light

        display(self)
