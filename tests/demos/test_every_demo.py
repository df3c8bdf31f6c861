"""Every control of every demo is moved to its ends, and has to change what is shown."""

import io

import ipywidgets
import matplotlib.style
import pytest
from PIL import Image

from uqcourse import plots
from uqcourse.demos import all_demos

pytestmark = pytest.mark.slow  # it trains every demo's networks again, as the lectures do


@pytest.fixture(params=all_demos(), ids=lambda demo: demo.__name__)
def demo(request, monkeypatch):
    # ipywidgets logs a callback's exception and goes on, unless its dispatcher is bypassed.
    def dispatch(self, *arguments):
        for callback in self.callbacks:
            callback(*arguments)

    monkeypatch.setattr(ipywidgets.CallbackDispatcher, "__call__", dispatch)
    return request.param()


def shown(demo):
    assert "nan" not in demo.picture.readout.replace("nant", "").replace("nanc", "")
    return demo.picture.encoded, demo.picture.readout


def click(demo, across, up):
    box = demo.click_axes.get_position()
    place = {"x": box.x0 + across * box.width, "y": box.y0 + up * box.height}
    demo.picture._handle_custom_msg(place, [])


def settings(control):
    if hasattr(control, "options"):
        last = len(control.options) - 1
        return "index", range(last + 1) if isinstance(control, ipywidgets.Dropdown) else [0, last]
    return "value", [control.min, control.max] if hasattr(control, "min") else [True, False]


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_every_control_has_an_effect(demo):
    if demo.click_axes:
        before = shown(demo)
        click(demo, 0.31, 0.72)
        assert shown(demo) != before
    for name, control in demo.controls.items():
        before = shown(demo)
        if isinstance(control, ipywidgets.Button):
            if control.disabled:  # there is no new sample of all the examples
                demo.controls["rows"].index = 0
                before = shown(demo)
            control.click()
            assert shown(demo) != before, name
            continue
        trait, values = settings(control)
        start = getattr(control, trait)
        for value in [*(value for value in values if value != start), start]:
            before = shown(demo)
            setattr(control, trait, value)
            assert shown(demo) != before, (name, value)

    for end in (0, -1):  # all controls at one end together
        with demo.one_refresh():
            for control in demo.controls.values():
                if not isinstance(control, ipywidgets.Button):
                    trait, values = settings(control)
                    setattr(control, trait, values[end])
        assert Image.open(io.BytesIO(shown(demo)[0])).width <= 900

    bundle, _ = demo._repr_mimebundle_()
    assert bundle["image/png"].startswith(b"\x89PNG")
    assert "application/vnd.jupyter.widget-view+json" in bundle


def test_a_dark_style_that_was_set_before_changes_nothing():
    usual = all_demos()[0]().picture.encoded
    with matplotlib.style.context("dark_background"):
        assert all_demos()[0]().picture.encoded == usual
        plots.use_style()
        assert matplotlib.rcParams["text.color"] == "black"
