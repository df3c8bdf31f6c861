"""What a reader of the Explorer sees: no stale pictures, small maps that click, added labels."""

import pytest

from uqcourse.demos.l02_two_uncertainties import UncertaintyExplorer


@pytest.fixture
def demo():
    return UncertaintyExplorer()


def test_moving_the_probe_leaves_no_trail(demo):
    first, start = demo.picture.encoded, demo["x1"]
    demo.controls["x1"].value = -start
    assert demo.picture.encoded != first
    demo.controls["x1"].value = start
    assert demo.picture.encoded == first


def test_the_picture_depends_on_the_settings_and_not_on_the_way_to_them(demo):
    settings = [
        (rows, kind) for rows in (10, 20, 50) for kind in ("prediction", "total", "aleatoric")
    ]

    def picture_at(rows, kind):
        with demo.one_refresh():
            demo.controls["rows"].value, demo.controls["map"].value = rows, kind
        return demo.picture.encoded

    forwards = [picture_at(*setting) for setting in settings]
    assert len(set(forwards)) == len(settings)
    assert [picture_at(*setting) for setting in settings[::-1]] == forwards[::-1]


def test_a_click_on_a_small_map_enlarges_it(demo):
    (small_map,) = (ax for ax in demo.figure.axes if ax.get_title() == "total")
    probe, (x, y) = (demo["x1"], demo["x2"]), small_map.get_position().get_points().mean(axis=0)
    demo.picture._handle_custom_msg({"x": x, "y": y}, [])  # as the browser reports a click
    assert (demo["map"], demo["x1"], demo["x2"]) == ("total", *probe)


def test_one_label_settles_a_dispute_and_clearing_undoes_it(demo):
    first, pictures = demo.picture.encoded, set()
    for label in (0, 1):
        assert "Mostly epistemic" in demo.picture.readout
        demo.controls[f"add_{label}"].click()
        assert "Mostly epistemic" not in demo.picture.readout
        pictures.add(demo.picture.encoded)
        demo.controls["clear"].click()
        assert demo.picture.encoded == first
    assert len(pictures) == 2
