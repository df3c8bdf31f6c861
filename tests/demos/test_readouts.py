"""What the first demos say in words agrees with what they draw."""

import numpy as np
import pytest

from uqcourse.demos.l01_overconfidence import MODELS, WalkAway
from uqcourse.demos.l03_calibration import CalibrationWorkshop
from uqcourse.demos.l04_temperature_scaling import TemperatureValley


@pytest.mark.parametrize("model", MODELS)
def test_the_lead_stays_in_its_panel_and_its_axis_gives_the_scale(model):
    demo = WalkAway()
    with demo.one_refresh():
        demo.controls["model"].value = model
        demo.controls["distance"].value = 8
    curve = demo._curves[0]
    top_lead = float(demo._lead_labels[1].get_text())
    for direction in range(0, 360, 45):
        demo.controls["direction"].value = direction
        assert np.abs(curve.get_ydata()).max() < curve.axes.get_ylim()[1]
        assert f"<b>{curve.get_ydata()[-1] * top_lead:+.1f}</b>" in demo.picture.readout


def test_the_walker_is_said_to_hesitate_only_when_it_is_unsure():
    demo = WalkAway()
    demo.controls["distance"].value = 5
    hesitant = []
    for direction in range(50, 90):  # across the border between the classes
        demo.controls["direction"].value = direction
        if "It is unsure" in demo.picture.readout:
            hesitant.append(demo._dots[2].get_ydata()[0])
    assert 0.5 <= max(hesitant) <= 0.75


def test_the_valleys_scores_stand_beside_the_temperature_that_gave_them():
    numbers, remark = TemperatureValley().picture.readout.split("<div>")
    assert "your T <b>1.00</b>" in numbers
    assert "fitted T" not in numbers
    assert "fitted T" in remark


def test_a_new_sample_needs_a_smaller_size_and_moves_no_control():
    demo = CalibrationWorkshop()
    assert demo.controls["resample"].disabled
    assert "lower the sample size" in demo.picture.readout
    demo.controls["rows"].value = 100
    before = demo.picture.readout
    assert not demo.controls["resample"].disabled
    demo.controls["resample"].click()
    assert demo.picture.readout != before
    assert demo["rows"] == 100


def test_the_fit_button_shows_one_temperature():
    demo = TemperatureValley()
    demo.controls["fit"].click()
    assert f"Their fitted T is {demo['temperature']:.2f}." in demo.picture.readout
