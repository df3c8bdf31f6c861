"""Plays a demo, and keeps what it shows for pages that have no kernel.

A frame is the picture and readout for one setting of the controls. A button may change more than
the controls, by drawing a new sample, say, so pressing one starts a new scene of frames.
"""

import time
from collections.abc import Callable, Hashable, Iterable
from itertools import combinations, product
from math import prod
from typing import Any, NamedTuple

import ipywidgets
import numpy as np
from demo_layers import POINTS_PER_INCH, layers

from uqcourse.demos import Demo

# For a demo that does not say what to record.
SLIDER_STOPS, PRESSES, FULL_SWEEP_FRAMES, CPU_SECONDS = 21, 3, 1500, 6.0
Setting = tuple[float, ...]  # of each dial: a slider's value, or the index of an option


class Frame(NamedTuple):
    scene: int
    setting: Setting
    layers: tuple[int, ...]
    readout: str


class Press(NamedTuple):
    button: str
    before: int  # frames, by number
    after: int


class Recorder:
    """Moves a demo's controls and keeps its frames. The demo is of no other use afterwards."""

    def __init__(self, demo: Demo) -> None:
        self.demo = demo
        self.dials = {name: each for name, each in demo.controls.items() if _is_dial(each)}
        self.frames: list[Frame] = []
        self.layers: dict[str, int] = {}
        self.presses: list[Press] = []
        self.swept: set[str] = set()
        self.clicks: list[list[Setting]] = []  # where a click puts the dials; rows from the top
        self.note = ""  # for the reader, on what the recording cannot do
        self._scene = 0
        self._numbers: dict[tuple[int, Setting], int] = {}
        self._backdrops: dict[Hashable, list[int]] = {}
        demo._changing = True  # so that it draws nothing of its own accord
        demo.figure.set_dpi(POINTS_PER_INCH)
        self.background = self._draw_background()
        self.show()

    def show(self, **values: Any) -> int:
        """Sets some controls, and records the result. Gives the frame's number."""
        self._set(values)
        readout, key = self.demo.update(), (self._scene, self._setting())
        if key not in self._numbers:
            self._keep(Frame(*key, self._draw(), readout))
        return self._numbers[key]

    def sweep(self, *names: str, shortcuts: Iterable[str] = (), **values: Iterable[Any]) -> None:
        """Records every combination, the last control changing fastest, and then puts them back.

        A control in `names` takes all its values. `shortcuts` are buttons that only move controls;
        each is pressed at every combination.
        """
        lists = {name: _choices(self.dials[name]) for name in names}
        lists |= {name: list(each) for name, each in values.items()}
        start = self._values()
        self.swept |= {name for name, each in lists.items() if len(each) > 1}
        for combination in product(*lists.values()):
            chosen = start | dict(zip(lists, combination, strict=True))
            before = self.show(**chosen)
            for button in shortcuts:
                self.demo.controls[button].action()
                after = self._numbers.get((self._scene, self._setting()))
                self.presses.append(Press(button, before, self.show() if after is None else after))
                self._set(chosen)
        self._set(start)

    def press(self, button: str, then: Callable[[], None] = lambda: None) -> None:
        """Presses a button, and calls `then` before the result is recorded."""
        before = self.show()
        self.demo.controls[button].action()
        then()
        readout = self.demo.update()
        new = Frame(1 + max(f.scene for f in self.frames), self._setting(), self._draw(), readout)
        # A button that undoes another leads back to an earlier scene.
        frame = next((old for old in self.frames if old[1:] == new[1:]), new)
        if frame is new:
            self._keep(new)
        self._scene = frame.scene
        self.presses.append(Press(button, before, self._numbers[frame.scene, frame.setting]))

    def click_everywhere(self, across: int = 60, up: int = 60) -> None:
        """Notes where a click puts the controls. It is for clicks that do nothing else."""
        start = self._values()
        self.clicks = [
            [self._click((column + 0.5) / across, 1 - (row + 0.5) / up) for column in range(across)]
            for row in range(up)
        ]
        self._set(start)

    def everything(self) -> None:
        """Each control alone, then all together or in pairs while time lasts, then the buttons."""
        deadline = time.process_time() + CPU_SECONDS
        # Menus, and sliders that answer when let go, may retrain: they change least often.
        names = sorted(self.dials, key=lambda n: getattr(self.dials[n], "continuous_update", False))
        stops = {name: _thinned(self.dials[name]) for name in names}
        for name in names:
            self.sweep(**{name: stops[name]})
        is_small = prod(map(len, stops.values())) <= FULL_SWEEP_FRAMES
        for first, *rest in [names] if names and is_small else combinations(names, 2):
            for value in stops[first]:
                if time.process_time() < deadline:
                    self.sweep(**{first: [value]}, **{name: stops[name] for name in rest})
        for name, control in self.demo.controls.items():
            if hasattr(control, "action"):
                for _ in range(PRESSES):
                    self.press(name)
        if self.demo.click_axes is not None and self._a_click_only_moves_controls():
            self.click_everywhere()

    def _a_click_only_moves_controls(self) -> bool:
        start, setting = self._values(), self._setting()
        shown = self.demo.update(), self._draw()
        has_moved = self._click(0.31, 0.72) != setting
        self._set(start)
        return has_moved and shown == (self.demo.update(), self._draw())

    def _click(self, across: float, up: float) -> Setting:
        axes = self.demo.click_axes
        assert axes is not None
        pixel = axes.transAxes.transform((across, up))
        self.demo.click(*axes.transData.inverted().transform(pixel).tolist())
        return self._setting()

    def _values(self) -> dict[str, Any]:
        return {name: dial.value for name, dial in self.dials.items()}

    def _set(self, values: dict[str, Any]) -> None:
        for name, value in values.items():
            if self.dials[name].value != value:
                self.dials[name].value = value

    def _setting(self) -> Setting:
        return tuple(round(float(getattr(d, "index", d.value)), 6) for d in self.dials.values())

    def _keep(self, frame: Frame) -> None:
        self._numbers[frame.scene, frame.setting] = len(self.frames)
        self.frames.append(frame)

    def _draw_background(self) -> str:
        visible = [artist for artist in self.demo.moving if artist.get_visible()]
        for artist in visible:  # matplotlib would draw an image, though it is marked as moving
            artist.set_visible(False)
        background = "".join(layers(self.demo.figure, [self.demo.figure]))
        for artist in visible:
            artist.set_visible(True)
        return background

    def _draw(self) -> tuple[int, ...]:
        demo = self.demo
        if demo.backdrop_key not in self._backdrops:
            self._backdrops[demo.backdrop_key] = self._numbered(demo.backdrop)
        front = self._numbered([each for each in demo.moving if each not in demo.backdrop])
        return (*self._backdrops[demo.backdrop_key], *front)

    def _numbered(self, artists: list[Any]) -> list[int]:
        drawn = layers(self.demo.figure, artists)
        return [self.layers.setdefault(layer, len(self.layers)) for layer in drawn]


def _is_dial(control: ipywidgets.Widget) -> bool:
    is_slider = isinstance(control, ipywidgets.IntSlider | ipywidgets.FloatSlider)
    is_switch = isinstance(getattr(control, "value", None), bool)
    return is_slider or is_switch or isinstance(getattr(control, "index", None), int)


def _choices(dial: ipywidgets.Widget) -> list[Any]:
    if hasattr(dial, "options"):
        return list(dial._options_values)
    if isinstance(dial.value, bool):
        return [False, True]
    count = round((dial.max - dial.min) / dial.step) + 1
    return [round(dial.min + stop * dial.step, 6) for stop in range(count)]


def _thinned(dial: ipywidgets.Widget) -> list[Any]:
    choices = _choices(dial)
    if not hasattr(dial, "continuous_update"):  # a menu keeps every option
        return choices
    places = np.linspace(0, len(choices) - 1, SLIDER_STOPS).round().astype(int)
    return list(dict.fromkeys([dial.value, *(choices[place] for place in places)]))
