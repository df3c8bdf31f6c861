"""Every demo in a laptop's window, by mouse and by keyboard."""

import os
import re
from functools import partial

import live_lab
import pytest
from playwright.sync_api import expect

from uqcourse.demos import all_demos

pytestmark = pytest.mark.slow

COMMAND_KEYS = ["m", "r", "a", "b", "x", "d", "d", "1", "j", "k"]


def source_of(demo):
    return f"from {demo.__module__} import {demo.__name__}\n{demo.__name__}()"


@pytest.fixture
def run_alone(open_notebook, record, request):
    def run(*sources, **options):
        name = re.sub(r"\W", "_", request.node.name) + ".ipynb"
        live_lab.write_notebook(record, name, sources)
        notebook = open_notebook(name, **options)
        notebook.run_all()
        expect(notebook.page.locator(".uq-picture img")).to_have_js_property("complete", True)
        return notebook, name

    yield run


@pytest.fixture(scope="module")
def shared_notebook(browser, record):
    """All the demos take turns in one cell, since opening JupyterLab costs more than they do."""
    live_lab.write_notebook(record, "shared.ipynb", ["'here'", "'below'"])
    notebook = live_lab.Notebook(browser, record, "shared.ipynb", height=720)
    notebook.run_all()
    yield notebook
    notebook.close()


@pytest.mark.parametrize("demo", all_demos(), ids=lambda demo: demo.__name__)
def test_it_fits_and_every_control_has_a_name_and_works(shared_notebook, demo):
    page = shared_notebook.page
    shared_notebook.type_and_run(page.locator(".jp-CodeCell").first, source_of(demo))
    expect(page.get_by_role("img", name=demo.__doc__.split("\n")[0])).to_be_visible()
    widget, picture = page.locator(".uq-demo"), page.locator(".uq-picture img")

    def redraws(action):
        before = picture.get_attribute("src"), page.locator(".uq-picture").inner_text()
        action()
        page.wait_for_function(
            """([source, text]) => document.querySelector(".uq-picture img").src != source
                || document.querySelector(".uq-picture").innerText != text""",
            arg=before,
        )
        page.wait_for_timeout(50)
        room = page.locator(".jp-WindowedPanel-outer:visible").bounding_box()
        assert widget.bounding_box()["height"] <= room["height"]

    expect(widget.locator(".noUi-handle:not([aria-label])")).to_have_count(0)
    controls = re.findall(r"- (?:slider|combobox|button|textbox)(.*)", widget.aria_snapshot())
    assert controls
    assert [each for each in controls if not re.match(r' "[^"]', each)] == []
    for button in widget.locator("button:enabled").all():
        redraws(partial(button.press, "Enter"))
    for menu in widget.locator("select").all():
        menu.focus()
        for _ in range(menu.evaluate("menu => menu.length - 1 - menu.selectedIndex")):
            redraws(lambda: page.keyboard.press("ArrowDown"))
        expect(menu).to_be_focused()
    for handle in widget.locator(".noUi-handle").all():
        handle.focus()
        for key in ["ArrowUp", "ArrowDown", *COMMAND_KEYS[:2]]:
            page.keyboard.press(key)
        expect(handle).to_be_focused()
    for menu in widget.locator("select").all():
        menu.focus()
        for key in COMMAND_KEYS:
            page.keyboard.press(key)
    expect(page.locator(".jp-Cell")).to_have_count(2)
    expect(page.locator(".jp-CodeCell")).to_have_count(2)
    expect(page.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)
    if folder := os.environ.get("UQCOURSE_SCREENSHOTS"):
        widget.scroll_into_view_if_needed()
        page.screenshot(path=f"{folder}/{demo.__name__}.png")


def test_a_demo_says_when_its_kernel_has_gone(run_alone):
    notebook, _ = run_alone(source_of(all_demos()[0]))
    page = notebook.page
    notice = page.locator(".uq-demo").get_by_role("alert")
    expect(page.get_by_role("slider", name="temperature")).to_be_visible()
    expect(notice).to_have_count(0)
    notebook.menu("Kernel", "Restart Kernel…")
    page.get_by_role("button", name="Confirm Kernel Restart").click()
    expect(notice).to_contain_text("This demo has stopped")
    expect(page.locator(".uq-demo .widget-hbox")).to_have_js_property("inert", True)

    page.get_by_text("(ipykernel) | Idle").wait_for()
    notebook.run_all()
    expect(page.get_by_role("slider", name="temperature")).to_be_visible()
    expect(notice).to_have_count(0)
    notebook.menu("Kernel", "Shut Down Kernel")
    expect(notice).to_contain_text("This demo has stopped")


def test_a_saved_demo_reopens_as_its_picture(run_alone, open_notebook):
    notebook, name = run_alone(source_of(all_demos()[0]))
    notebook.save()
    notebook.menu("Kernel", "Shut Down Kernel")
    reopened = open_notebook(name)
    outputs = reopened.page.locator(".jp-OutputArea")
    expect(outputs).to_contain_text("To wake it")
    expect(outputs.locator("img")).to_be_visible()
    assert "model not found" not in outputs.inner_text()
    reopened.menu("Run", "Run All Cells")
    expect(outputs.locator(".uq-picture img")).to_be_visible()
    expect(outputs).not_to_contain_text("To wake it")


def test_a_demo_run_many_times_leaks_nothing(run_alone):
    count = """import gc, ipywidgets, matplotlib.backends.backend_agg as agg
gc.collect()
canvases = sum(isinstance(each, agg.RendererAgg) for each in gc.get_objects())
print("alive", canvases, len(ipywidgets.widgets.widget._instances))"""
    notebook, _ = run_alone(source_of(all_demos()[3]), count)
    demo, counter = notebook.cell("from uqcourse"), notebook.cell("gc.collect")
    at_first = counter.locator(".jp-OutputArea").inner_text()
    for run in range(3, 8):
        notebook.run(demo)
        expect(demo.locator(".jp-InputPrompt")).to_have_text(f"[{run}]:")
    notebook.run(counter)
    expect(counter.locator(".jp-InputPrompt")).to_have_text("[8]:")
    assert counter.locator(".jp-OutputArea").inner_text() == at_first
