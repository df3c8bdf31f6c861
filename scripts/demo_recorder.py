"""Plans which states of a demo to keep for pages that have no kernel, and records them.

A state is the value of every control, and the demo's `memory` of what its buttons have done.
"""

from collections.abc import Callable, Iterable
from itertools import product
from types import SimpleNamespace
from typing import Any, NamedTuple

import ipywidgets
from demo_layers import Layers, panels
from matplotlib import rc_context
from matplotlib.axes import Axes

from uqcourse.demos import Demo

State = dict[str, Any]


class Place(NamedTuple):
    """A point of the picture, in fractions from its top left, and what a click there sets."""

    x: float
    y: float
    values: State


class Plan:
    """The states to record. The demo is of no other use afterwards."""

    def __init__(self, demo: Demo) -> None:
        self.demo = demo
        self.buttons = {name: c for name, c in demo.controls.items() if hasattr(c, "action")}
        self.dials = {name: c for name, c in demo.controls.items() if name not in self.buttons}
        # Plain objects take the widgets' place. They redraw nothing, and are far quicker to set.
        demo.controls = {
            name: SimpleNamespace(value=getattr(control, "value", None), disabled=False)
            for name, control in demo.controls.items()
        }
        self.start = self._current()
        self.states: list[State] = []
        self._numbers: dict[tuple[Any, ...], int] = {}
        self.places: list[Place] = []
        self.marked_for = ""  # a button; the places at which it works are marked on the picture
        self.click_presses = False  # whether a click also presses that button
        # Random draws start again after the last one: for a button, the memory to press it from.
        self.repeats: dict[str, Callable[[Any], Any]] = {}
        # Two ways to save drawing: values that make no difference to a state's picture,
        self.same_with: Callable[[State], State] = lambda state: {}
        self.backdrop_menu = ""  # and a menu that changes nothing but the backdrop
        self.add()

    def add(self, *names: str, **values: Iterable[Any]) -> None:
        """Adds every combination. A control in `names` takes all its values.

        The other controls stay as they start. The last name changes fastest.
        """
        lists = {name: self.choices(name) for name in names} | values
        for combination in product(*lists.values()):
            state = self.start | dict(zip(lists, combination, strict=True))
            if self._numbers.setdefault(_key(state), len(self.states)) == len(self.states):
                self.states.append(state)

    def choices(self, name: str) -> list[Any]:
        """Every value that a control can take."""
        dial = self.dials[name]
        if hasattr(dial, "options"):
            return list(dial._options_values)
        count = round((dial.max - dial.min) / dial.step) + 1
        return [round(dial.min + stop * dial.step, 6) for stop in range(count)]

    def stops(self, name: str) -> list[Any]:
        """The values of a control that have been added so far."""
        return sorted({state[name] for state in self.states})

    def place(self, at: Iterable[float], ax: Axes | None = None, **values: Any) -> None:
        """Notes that a click at these data coordinates sets these controls."""
        pixel = (ax or self.demo.click_axes).transData.transform(tuple(at))
        x, y = self.demo.figure.transFigure.inverted().transform(pixel).round(4).tolist()
        self.places.append(Place(x, round(1 - y, 4), values))

    def number(self, state: State) -> int | None:
        """The position of a state in the plan, or None if it is not planned."""
        return self._numbers.get(_key(state))

    def after(self, button: str, state: State) -> State:
        """The state that the live demo's button leads to."""
        self.enter(state)
        if button in self.repeats:
            self.demo.memory = self.repeats[button](self.demo.memory)
        self.buttons[button].action()
        return self._current()

    def enter(self, state: State) -> None:
        """Puts the demo into a state, and draws nothing."""
        for name in self.dials:
            self.demo.controls[name].value = state[name]
        self.demo.memory = state["memory"]

    def _current(self) -> State:
        return {name: self.demo[name] for name in self.dials} | {"memory": self.demo.memory}


def _key(state: State) -> tuple[Any, ...]:
    return tuple(state.values())


def record(plan: Plan) -> dict[str, Any]:
    """Draws every planned state, and gives all that docs/site/player.js needs."""
    demo = plan.demo
    # With a fixed salt, the same drawing gets the same ids.
    with rc_context({"svg.hashsalt": "uqcourse", "path.simplify_threshold": 0.25}):
        layers = Layers(demo.figure)
        background = _background(demo, layers)
        frames = Frames(plan, layers)
        shown = [frames.of(state) for state in plan.states]
        background = layers.finish() + background
    backdrops, fronts, readouts, disabled = zip(*shown, strict=True)
    return {
        "alt": demo.picture.alt,
        "size": list(demo.figure.bbox.size),
        "panels": panels(demo.figure),
        "background": background,
        "layers": list(layers.drawings),
        # From here on, a column has an entry for each frame.
        "backdrop": _column(backdrops),
        "front": _column(fronts),
        "readout": _column(readouts),
        "disabled": _column(disabled),
        "memory": _column([state["memory"] for state in plan.states])["index"],
        "dials": [_dial(plan, name) for name in plan.dials],
        "buttons": [_button(plan, name) for name in plan.buttons],
        "places": [[x, y, _positions(plan, values)] for x, y, values in plan.places],
        # Clicks further right than this, in points, are on panels that do not take them.
        "clickEdge": demo.click_axes and demo.click_axes.bbox.x1,
        "markedFor": plan.marked_for,
        "clickPresses": plan.click_presses,
    }


class Frames:
    """Draws states, each part only once."""

    def __init__(self, plan: Plan, layers: Layers) -> None:
        self._plan, self._demo, self._layers = plan, plan.demo, layers
        self._front = [each for each in plan.demo.moving if each not in plan.demo.backdrop]
        self._backdrops: dict[Any, tuple[int, ...]] = {}
        self._fronts: dict[Any, tuple[Any, ...]] = {}

    def of(self, state: State) -> tuple[Any, ...]:
        """A state's backdrop, its front, its readout and the names of its disabled controls."""
        plan, menu = self._plan, self._plan.backdrop_menu
        state = state | plan.same_with(state)
        twin = state | {menu: plan.start[menu]} if menu else state
        if _key(twin) not in self._fronts:
            self._fronts[_key(twin)] = self._draw_front(twin)
        backdrop_key, *front = self._fronts[_key(twin)]
        if (key := (backdrop_key, state.get(menu))) not in self._backdrops:
            plan.enter(state)
            self._demo.update()
            self._backdrops[key] = self._layers.numbers(self._demo.backdrop)
        return self._backdrops[key], *front

    def _draw_front(self, state: State) -> tuple[Any, ...]:
        self._plan.enter(state)
        readout = self._demo.update()
        disabled = tuple(name for name, each in self._demo.controls.items() if each.disabled)
        return self._demo.backdrop_key, self._layers.numbers(self._front), readout, disabled


def _background(demo: Demo, layers: Layers) -> str:
    visible = [artist for artist in demo.moving if artist.get_visible()]
    for artist in visible:  # matplotlib would draw an image, though it is marked as moving
        artist.set_visible(False)
    background = layers.draw(demo.figure)
    for artist in visible:
        artist.set_visible(True)
    return background


def _column(entries: Iterable[Any]) -> dict[str, list[Any]]:
    """Each different value once, and for each entry the index of its value."""
    values: dict[Any, int] = {}
    index = [values.setdefault(entry, len(values)) for entry in entries]
    return {"values": list(values), "index": index}


def _positions(plan: Plan, values: State) -> dict[str, float]:
    return {name: _position(plan.dials[name], value) for name, value in values.items()}


def _position(dial: ipywidgets.Widget, value: Any) -> float:
    """A slider's value, or the index of an option."""
    return dial._options_values.index(value) if hasattr(dial, "options") else float(value)


def _dial(plan: Plan, name: str) -> dict[str, Any]:
    dial = plan.dials[name]
    described = {
        "name": name,
        "label": dial.description,
        "isMenu": isinstance(dial, ipywidgets.Dropdown),
        "positions": [_position(dial, state[name]) for state in plan.states],
    }
    if hasattr(dial, "options"):
        return described | {"min": 0, "max": len(dial.options) - 1, "options": dial._options_labels}
    return described | {"min": dial.min, "max": dial.max}


def _button(plan: Plan, name: str) -> dict[str, Any]:
    numbers = (plan.number(plan.after(name, state)) for state in plan.states)
    # Distances repeat where frames' numbers do not, so they pack better.
    jumps = [None if to is None else to - start for start, to in enumerate(numbers)]
    return {"name": name, "label": plan.buttons[name].description, "jumps": jumps}
