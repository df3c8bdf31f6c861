"""A recorded demo, opened from disk, and the faults that `make check-pages` has to find."""

import io

import check_pages
import numpy as np
import pytest
import record_demos
from counter import Counter
from demo_plays import play
from PIL import Image

import uqcourse as uq


class Partly(Counter):
    """Blue is recorded at one place only, and one button not at all."""


@play.register
def partly(demo: Partly, recorder):
    recorder.click_everywhere(11, 1)
    recorder.sweep(x=[0, 2, 4, 6, 8, 10])
    recorder.sweep("colour")
    recorder.press("add")
    recorder.press("clear")


class Stuck(Counter):
    def update(self):
        return "the same"


@pytest.fixture
def page(browser):
    page = browser.new_context(offline=True, has_touch=True).new_page()
    yield page
    page.context.close()


@pytest.fixture
def page_with(tmp_path, monkeypatch):
    monkeypatch.setattr(record_demos, "RECORDINGS", tmp_path)

    def write(content):
        if isinstance(content, type):
            record_demos.bring_up_to_date(content)
            content = f"""<uq-demo src="{content.__name__}.js" style="max-width:400px"></uq-demo>
                <script src="player.js"></script>"""
        (tmp_path / "page.html").write_text(f'<meta charset="utf-8">{content}', "utf-8")
        return tmp_path / "page.html"

    return write


def test_keys_touch_and_buttons_choose_true_frames(page, page_with):
    page.goto(page_with(Partly).as_uri())
    readout, remark = page.locator(".readout"), page.locator(".remark")
    slider = page.get_by_role("slider")
    assert "needs a kernel: “Home”" in remark.inner_text()
    assert page.get_by_role("button", name="Home").is_disabled()

    slider.press("ArrowRight")
    assert readout.inner_text() == "4 red 0"
    page.locator(".map").tap(
        position={"x": page.locator(".map").bounding_box()["width"] - 3, "y": 9}
    )
    assert (readout.inner_text(), slider.input_value()) == ("10 red 0", "10")
    page.get_by_role("combobox").select_option("blue")
    assert (readout.inner_text(), slider.input_value()) == ("2 blue 0", "2")
    assert "also changed “x”" in remark.inner_text()
    page.get_by_role("button", name="Add").click()
    assert readout.inner_text() == "2 red 1"
    page.get_by_role("button", name="Clear").click()
    assert readout.inner_text() == "2 red 0"


def test_a_frame_looks_like_the_live_demo(page, page_with):
    page.goto(page_with(Partly).as_uri())
    page.get_by_role("slider").fill("6")
    live = Counter()
    live.controls["x"].value = 6
    pictures = page.get_by_role("img").screenshot(), live.picture.encoded
    played, drawn = (
        np.asarray(Image.open(io.BytesIO(each)).convert("RGB").resize((40, 20)), float)
        for each in pictures
    )
    assert np.abs(played - drawn).max() < 70


def test_a_recording_that_is_up_to_date_is_skipped(page_with, capsys):
    page_with(Partly)
    page_with(Partly)
    assert capsys.readouterr().out.count("frames") == 1


PADDED = "a long name for a method     0.806     0.874     0.582     0.118     0.017\n" * 2
FAULTY = {
    "a printed table wraps": f'<div class="cell_output"><pre style="white-space:pre-wrap">{PADDED}',
    "1,535 is split": '<table style="width:1px;overflow-wrap:anywhere"><td>1,535',
    "scrolls sideways": '<p style="width:500px">wide',
    "a demo does not move with x": Stuck,
    "a demo does not load": '<uq-demo src="none.js"></uq-demo><script src="player.js"></script>',
}


@pytest.mark.parametrize("fault", FAULTY)
def test_the_check_finds(fault, page, page_with):
    assert list(check_pages.faults(page, page_with(Partly))) == []
    assert fault in "\n".join(check_pages.faults(page, page_with(FAULTY[fault])))


def test_a_wide_table_stays_whole_on_a_phone(page, page_with):
    wide = uq.table({"a long name": dict.fromkeys("abcdef", "0.806 ± 0.010") | {"rows": 1535}})
    assert list(check_pages.faults(page, page_with(wide._repr_html_()))) == []
