"""The marking widget. Output folders hold a notebook that imports `Marker` from here."""

from pathlib import Path
from typing import Any

import anywidget
import traitlets
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from uqcourse.grading.marker.state import SHARES, State
from uqcourse.grading.write.pages import templates

PANES = ("bar", "answer", "rubric", "reuse", "code")


class Marker(anywidget.AnyWidget):
    """Marks the written answers and settles the reviews of a folder that was graded."""

    _esm = Path(__file__).with_name("marker.js").read_text("utf-8")
    _css = Path(__file__).with_name("marker.css").read_text("utf-8")
    view = traitlets.Dict().tag(sync=True)

    def __init__(self, folder: str | Path = ".", hide_names: bool = False) -> None:
        self._state = State(Path(folder).resolve(), hide_names)
        self._saved: list[str] = []  # the ids of typed texts, which the browser may now forget
        super().__init__(view=self._view(step=0))
        self.on_msg(self._act)

    def _act(self, _: object, message: dict[str, Any], buffers: object) -> None:
        self._state.do(message["action"], *message["arguments"])
        if message.get("draft") and not self._state.halt:
            self._saved = [*self._saved[-20:], message["draft"]]
        self.view = self._view(message["step"])

    def _view(self, step: int) -> dict[str, Any]:
        """`step` tells the browser which of its actions this follows."""
        names = {"state": self._state, "SHARES": SHARES, "coloured": _coloured}
        panes = templates().get_template("marker.html").make_module(names)
        view = {name: str(getattr(panes, name)) for name in PANES}
        progress = {"step": step, "saved": self._saved, "halted": bool(self._state.halt)}
        return view | self._state.fields() | progress


def _coloured(code: str) -> Markup:
    return Markup(highlight(code, PythonLexer(), HtmlFormatter(nowrap=True)))
