"""A recorded demo, opened from disk, and the faults that `make check-pages` has to find."""

import io
import shutil

import check_pages
import numpy as np
import pytest
import record_demos
from counter import Counter
from demo_plays import fill
from PIL import Image

import uqcourse as uq


class Partly(Counter):
    """Blue is recorded at one place only, and green nowhere."""


@fill.register
def partly(demo: Partly, plan):
    plan.add(x=[0, 2, 4, 6, 8, 10], memory=[0, 1])
    plan.add(colour=["blue"])
    for x in plan.stops("x"):
        plan.place((x, 1), x=x)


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
    shutil.copy(record_demos.PLAYER, tmp_path)

    def write(content):
        if isinstance(content, type):
            record_demos.bring_up_to_date(content)
            content = f"""<uq-demo src="{content.__name__}.js" style="max-width:600px"></uq-demo>
                <script src="player.js"></script>"""
        (tmp_path / "page.html").write_text(f'<meta charset="utf-8">{content}', "utf-8")
        return tmp_path / "page.html"

    return write


def test_no_control_moves_another_and_what_cannot_follow_says_so(page, page_with):
    page.goto(page_with(Partly).as_uri())
    readout, remark = page.locator(".readout"), page.locator(".remark")
    slider, menu = page.get_by_role("slider"), page.get_by_role("combobox")
    add, clear, again = (
        page.get_by_role("button", name=name) for name in ("Add", "Clear", "again")
    )
    assert readout.inner_text() == "2 red 0"
    assert menu.locator(":disabled").all_inner_texts() == ["green (not recorded)"]
    assert clear.is_disabled()  # as in the live demo
    assert "Not recorded" not in remark.inner_text()

    for key, x in [("ArrowRight", 4), ("End", 10), ("ArrowRight", 10), ("Home", 0)]:
        slider.press(key)
        assert (readout.inner_text(), slider.input_value()) == (f"{x} red 0", str(x))
    assert menu.is_disabled()
    assert "Not recorded with these settings: “colour”" in remark.inner_text()
    page.locator(".picture").tap(position={"x": 570, "y": 90})
    add.click()
    assert readout.inner_text() == "10 red 1"
    assert add.is_disabled()
    clear.click()
    assert readout.inner_text() == "10 red 0"

    again.click()
    menu.select_option("blue")
    assert readout.inner_text() == "2 blue 0"
    assert "Not recorded with these settings: “x”, “Add”" in remark.inner_text()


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
    "a table is cut off": '<div style="overflow-x:auto"><table width=900><td>wide',
    "a formula is too small": '<p class="math"><svg width="100ex" style="max-width:100%"></svg>',
    "a demo does not move with x": Stuck,
    "a demo does not load": '<uq-demo src="none.js"></uq-demo><script src="player.js"></script>',
}


@pytest.mark.parametrize("fault", FAULTY)
def test_the_check_finds(fault, page, page_with):
    assert fault in "\n".join(check_pages.faults(page, page_with(FAULTY[fault])))


def test_the_check_passes_a_sound_demo(page, page_with):
    assert list(check_pages.faults(page, page_with(Partly))) == []


def test_a_wide_table_stays_whole_on_a_phone(page, page_with):
    wide = uq.table({"a long name": dict.fromkeys("abcdef", "0.806 ± 0.010") | {"rows": 1535}})
    static = (check_pages.ROOT / "docs/site/static").as_uri()
    head = f'<link rel="stylesheet" href="{static}/course.css"><script src="{static}/course.js">'
    path = page_with(f'{head}</script><div class="bd-article">{wide._repr_html_()}')
    assert list(check_pages.faults(page, path)) == []
