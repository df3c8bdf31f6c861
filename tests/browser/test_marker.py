"""Two markers in a real JupyterLab, and the pages that they produce on a phone."""

import csv
import json
import shutil
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from uqcourse.cli import main

pytestmark = pytest.mark.slow

QUICK = Path(__file__).parents[1] / "grading" / "quick_assignment.py"
RIGHT = "def middle(x):\n    return x.mean()\ndef largest(x):\n    return x.max()"
ANSWER = (
    "It is **proper**: $\\frac{a}{b} < 1$. <img src=x onerror='window.ran=1'> "
    "<script>window.ran=1</script> [here](https://example.org) ![](https://example.org/a.png)\n\n"
    f"$${'+'.join(['x^2'] * 40)}$$\n\n{'long' * 150}"
)


@pytest.fixture(scope="module")
def out(record):
    root = Path(record["root_dir"])
    (root / "in").mkdir()
    for number, code in enumerate([RIGHT, RIGHT, RIGHT.replace("x.mean", "100 * x.mean")], 11):
        cells = [{"cell_type": "code", "source": code}]
        cells.append({"cell_type": "markdown", "id": "why", "source": ANSWER})
        (root / "in" / f"lee_{number}_501_x.ipynb").write_text(
            json.dumps({"cells": cells}), "utf-8"
        )
    words = ["grade", root / "in", "--out", root / "marks", "--assignment", QUICK, "--no-sandbox"]
    assert main(list(map(str, words))) == 0
    return root / "marks"


def column(path, *names):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return sorted(tuple(row[name] for name in names) for row in csv.DictReader(file))


def start(notebook):
    notebook.page.get_by_text("(ipykernel) | Idle").wait_for()  # or the cell is not run
    widget = notebook.page.locator(".uq-marker")
    widget.evaluate_all("old => old.forEach(each => each.remove())")
    notebook.run(notebook.cell("Marker"))
    widget.locator(".keys").click()
    return widget


def open_marker(open_notebook, name):
    notebook = open_notebook(f"marks/{name}")
    return notebook.page, start(notebook)


def test_two_markers_mark_a_class_by_keyboard(open_notebook, out):
    shutil.copy(out / "marking.ipynb", out / "second.ipynb")  # for a kernel of its own
    page, widget = open_marker(open_notebook, "marking.ipynb")
    other_page, other = open_marker(open_notebook, "second.ipynb")

    said = widget.locator(".said")
    expect(said.locator("strong")).to_have_text("proper")
    top, bottom = (part.bounding_box() for part in said.locator("mfrac > *").all())
    assert top["y"] < bottom["y"]
    expect(said.locator("img, script, a")).to_have_count(0)
    expect(widget.locator("[data-pane=code]")).to_contain_text("def largest(x):")
    expect(widget.locator("[data-pane=code]")).to_contain_text("_501_x.ipynb")
    expect(widget.get_by_text("More below")).to_be_visible()
    for _ in range(5):
        page.keyboard.press("PageDown")
    expect(widget.get_by_text("More below")).to_be_hidden()
    page.keyboard.type("cNever mind.")
    page.keyboard.press("Escape")
    expect(widget.get_by_label("Comment")).to_have_value("")
    widget.get_by_label("Hide names").check()
    expect(widget).not_to_contain_text("lee_")
    assert said.evaluate("box => box.scrollTop") > 0  # it keeps its place when it is drawn again

    page.keyboard.type("12cSays 1 thing, ok.\n\ncShort.\n2")  # all ahead of the kernel's replies
    expect(widget.get_by_role("status")).to_have_text("1 of 3 waiting")
    page.keyboard.press("Shift+Digit1")
    expect(widget.get_by_label("Comment")).to_have_value("Short.\nSays 1 thing, ok.")
    expect(page.locator(".jp-MarkdownCell")).to_have_count(0)  # JupyterLab saw none of the keys

    other_page.keyboard.type("0\n0")
    expect(other).to_contain_text("another marker has changed this")
    other_page.keyboard.press("Escape")
    other_page.keyboard.type("\nm0.5\n")
    expect(other.get_by_role("status")).to_have_text("0 of 3 waiting")
    assert column(out / "marking.csv", "mark", "ticks", "comment") == [
        ("0.5", "", ""),
        ("1", "2", "Short.\nSays 1 thing, ok."),
        ("2", "1 2", "Says 1 thing, ok."),
    ]

    widget.get_by_label("Question").select_option("quick: needs review")
    expect(widget).to_contain_text("is in percent")
    widget.get_by_label("Comment").fill("Not in percent.")
    widget.get_by_role("button", name="Keep the mark").click()
    widget.get_by_role("button", name="Update grades").click()
    expect(widget).to_contain_text("up to date")
    assert column(out / "grades.csv", "status") == [("graded",)] * 3
    assert ("middle", "0", "Not in percent.") in column(
        out / "overrides.csv", "item", "mark", "comment"
    )
    assert page.evaluate("window.ran") is None


def test_it_shows_only_what_is_saved_and_loses_no_text(open_notebook, out):
    folder = out.with_name("fresh")
    words = ["grade", out.with_name("in"), "--out", folder, "--assignment", QUICK, "--no-sandbox"]
    assert main(list(map(str, words))) == 0
    notebook = open_notebook("fresh/marking.ipynb")
    page = notebook.page
    page.set_viewport_size({"width": 1366, "height": 768})
    widget = start(notebook)
    comment, unsaved = widget.get_by_label("Comment"), widget.locator(".unsaved")

    def saved():
        return max(column(folder / "marking.csv", "comment", "mark"))

    def put_back_and_save():
        widget.get_by_role("button", name="Put it back").first.click()
        page.keyboard.press("Enter")
        expect(widget.locator(".saving")).to_have_text("Saved")

    for part in (widget.locator(".said"), widget.locator(".choice").last, comment):
        expect(part).to_be_in_viewport(ratio=1)

    page.keyboard.type("m7\ncOne")  # a mark that is out of range, and then a comment
    page.keyboard.press("Shift+Enter")
    page.keyboard.type("two.\n")
    expect(unsaved).to_contain_text("the comment “One\ntwo.”")
    expect(comment).to_have_value("")
    unsaved.locator("p", has_text="the mark “7”").get_by_text("Discard").click()
    put_back_and_save()
    assert saved() == ("One\ntwo.", "")

    page.keyboard.type("c Three.")
    page.reload()
    notebook.wait_until_idle()
    start(notebook)
    expect(unsaved).to_contain_text("Three.")
    put_back_and_save()
    assert saved() == ("One\ntwo. Three.", "")

    notebook.menu("Kernel", "Restart Kernel…")
    page.get_by_role("button", name="Confirm Kernel Restart").click()
    page.get_by_text("(ipykernel) | Idle").wait_for()
    widget.locator(".keys").click()
    page.keyboard.type("m1\ncFour.\n")
    expect(unsaved).to_contain_text("The kernel is not answering")
    expect(widget.locator("[name=give]")).to_have_value("")
    expect(comment).to_have_value("One\ntwo. Three.")
    start(notebook)
    expect(unsaved).not_to_contain_text("The kernel")
    for _ in range(2):
        put_back_and_save()
    assert saved() == ("One\ntwo. Three.\nFour.", "1")
    expect(unsaved).to_be_hidden()


def test_canvas_feedback_shows_in_a_notebook(open_notebook, out):
    assert main(["merge", str(out), "--feedback", "--include-unfinished"]) == 0
    zipfile.ZipFile(out / "feedback.zip").extractall(out.with_name("returned"))
    page = open_notebook("returned/lee_13_501_x.ipynb").page
    expect(page.locator(".jp-OutputArea")).to_contain_text("of 10 points")
    page.locator(".jp-OutputArea mjx-mfrac").first.wait_for()
    assert page.evaluate("window.ran") is None


@pytest.mark.parametrize("name", ["class.html", "feedback/lee_13.html"])
def test_a_page_fits_a_phone(browser, out, name):
    page = browser.new_page(viewport={"width": 360, "height": 740})
    page.goto((out / name).as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("mfrac").count() == name.startswith("feedback")
    page.close()
