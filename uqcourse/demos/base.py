"""What every demo shares: controls above one persistent figure, of which only parts are redrawn."""

import io
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Any, ClassVar

import anywidget
import ipywidgets
import matplotlib.style
import traitlets
from IPython.core.getipython import get_ipython
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from uqcourse.jupyter.stills import DEMO_LABEL
from uqcourse.plots.style import STYLE

# For each cell: the request that last ran it, and the demos that this run made.
_made_by_cell: dict[str, tuple[str, list["Demo"]]] = {}


class Picture(anywidget.AnyWidget):
    """The widget that shows a demo's image and readout, and reports clicks."""

    _esm = Path(__file__).with_name("picture.js").read_text(encoding="utf-8")
    encoded = traitlets.Bytes().tag(sync=True)
    readout = traitlets.Unicode().tag(sync=True)
    alt = traitlets.Unicode().tag(sync=True)
    clickable = traitlets.Bool().tag(sync=True)


class Demo(ABC):
    """A live figure with controls. A subclass prepares its data, then calls this constructor.

    Its docstring's first line is the picture's text alternative.
    """

    size: ClassVar[tuple[float, float]] = (8.8, 3.9)  # inches, at 100 pixels each
    # What the buttons have done, such as the number of samples drawn. It is hashable, and `update`
    # depends only on it and on the controls, so that the site can play a recording.
    memory: Any = 0

    def __init__(self, **controls: ipywidgets.Widget) -> None:
        self.controls = controls
        self.click_axes: Axes | None = None  # `draw` sets it in a demo that takes clicks
        # `draw` may name the rearmost of its artists, if they are slow to draw and seldom change.
        # They are then drawn again only when `update` changes `backdrop_key`.
        self.backdrop: list[Artist] = []
        self.backdrop_key: Hashable = None
        self._painted: dict[Hashable, Any] = {}  # the latest backdrop's pixels, under its key
        self._changing = False
        with matplotlib.style.context(STYLE):
            self.figure = Figure(self.size, dpi=100)
            self._canvas = FigureCanvasAgg(self.figure)
            self.moving = list(self.draw(self.figure))
            for artist in self.moving:
                artist.set_animated(True)
            self._canvas.draw()
        self.figure.set_layout_engine("none")
        self._background = self._canvas.copy_from_bbox(self.figure.bbox)
        alt = (self.__doc__ or "").split("\n")[0]
        self.picture = Picture(alt=alt, clickable=self.click_axes is not None)
        self.picture.on_msg(self._on_click)
        for control in controls.values():
            if isinstance(control, ipywidgets.ValueWidget):
                control.observe(self.refresh, "value")
        row = ipywidgets.HBox(list(controls.values()), layout={"flex_flow": "row wrap"})
        self.widget = ipywidgets.VBox([row, self.picture], layout={"max_width": "900px"})
        self.widget.add_class("uq-demo")
        self.refresh()
        _close_when_its_cell_runs_again(self)

    @abstractmethod
    def draw(self, figure: Figure) -> Iterable[Artist]:
        """Lays out the figure, once. Returns the artists that `update` changes, back to front."""

    @abstractmethod
    def update(self) -> str:
        """Moves the artists to match the controls. Returns the readout, from `readout(...)`."""

    def click(self, x: float, y: float) -> None:
        """Handles a click at data coordinates of `click_axes`. A refresh follows."""
        raise NotImplementedError

    def close(self) -> None:
        """Frees everything, since Jupyter keeps both the widgets and each cell's last value."""
        _close_with_parts(self.widget)
        self.figure.clear()
        vars(self).clear()

    def __getitem__(self, control: str) -> Any:
        return self.controls[control].value

    def count_press(self) -> None:
        """The action of a button that only asks for another random draw."""
        self.memory += 1

    def button(self, label: str, action: Any) -> ipywidgets.Button:
        """A button that runs `action()` and then refreshes."""

        def press(_: object) -> None:
            with self.one_refresh():
                action()

        button = ipywidgets.Button(description=label, layout={"width": "auto"})
        button.on_click(press)
        button.action = action  # for the recorder, which wants no redraw
        return button

    @contextmanager
    def one_refresh(self) -> Iterator[None]:
        """Lets several controls be set for the price of one redraw."""
        self._changing = True
        try:
            yield
        finally:
            self._changing = False
        self.refresh()

    def refresh(self, _: object = None) -> None:
        """Redraw the picture and the readout to match the controls."""
        if self._changing:
            return
        text = self.update()
        self._paint_backdrop()
        for artist in self.moving:
            if artist not in self.backdrop:
                self.figure.draw_artist(artist)
        with self.picture.hold_sync():
            # At this quality JPEG looks the same as PNG, and takes a fraction of the time.
            self.picture.encoded = self._encode("JPEG", quality=95, subsampling=0)
            self.picture.readout = text

    def _paint_backdrop(self) -> None:
        kept = self._painted.get(self.backdrop_key)
        self._canvas.restore_region(self._background if kept is None else kept)
        if kept is None and self.backdrop:
            for artist in self.backdrop:
                self.figure.draw_artist(artist)
            self._painted = {self.backdrop_key: self._canvas.copy_from_bbox(self.figure.bbox)}

    def _encode(self, kind: str, **options: Any) -> bytes:
        pixels, stream = self._canvas.buffer_rgba(), io.BytesIO()
        image = Image.frombytes("RGB", self._canvas.get_width_height(), pixels, "raw", "RGBX")
        image.save(stream, kind, **options)
        return stream.getvalue()

    def _on_click(self, _: object, place: Mapping[str, float], buffers: object) -> None:
        pixel = self.figure.transFigure.transform((place["x"], place["y"]))
        if self.click_axes is not None and self.click_axes.bbox.contains(*pixel):
            with self.one_refresh():
                self.click(*self.click_axes.transData.inverted().transform(pixel).tolist())

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        # The still picture is what readers see where no kernel runs.
        still = {"image/png": self._encode("PNG"), "text/plain": DEMO_LABEL + self.picture.alt}
        return self.widget._repr_mimebundle_(**options) | still, {}


def _close_when_its_cell_runs_again(demo: Demo) -> None:
    """Close the demos of this cell's earlier run, which are no longer on the screen."""
    request = getattr(get_ipython(), "parent_header", None)
    if not request or request["header"]["msg_type"] != "execute_request":
        return
    cell = request["metadata"].get("cellId") or request["content"]["code"]
    run = request["header"]["msg_id"]
    last_run, demos = _made_by_cell.get(cell, (run, []))
    while demos and last_run != run:
        demos.pop().close()
    _made_by_cell[cell] = run, [*demos, demo]


def _close_with_parts(widget: ipywidgets.Widget) -> None:
    looks = [getattr(widget, name, None) for name in ("layout", "style")]
    for part in [*getattr(widget, "children", ()), *looks]:
        if part is not None:
            _close_with_parts(part)
    widget.close()


def readout(values: Mapping[str, str], remark: str = "") -> str:
    """Named numbers under the picture, and a sentence on what they mean."""
    style = "display:inline-block;margin-right:1.6em"
    cells = (
        f'<span style="{style}">{escape(k)} <b>{escape(v)}</b></span>' for k, v in values.items()
    )
    return f"{' '.join(cells)}<div>{escape(remark)}</div>"
