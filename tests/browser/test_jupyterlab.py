"""The course as a learner meets it."""

import re
import urllib.error
import urllib.request
from pathlib import Path

import live_lab
import pytest
from playwright.sync_api import expect

import uqcourse as uq
from uqcourse.demos.l02_two_uncertainties import UncertaintyExplorer
from uqcourse.report import audit
from uqcourse.working_copy.finding import lectures_address

pytestmark = pytest.mark.slow


def number(readout, name):
    return float(re.search(rf"{name} ([\d.]+)", readout.inner_text())[1])


def test_the_server_is_on_loopback_and_wants_its_token(record):
    assert record["hostname"] == "127.0.0.1"
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="403"):
        direct.open(f"{record['url']}api/contents")


def test_it_opens_on_the_start_page_with_its_pictures(open_notebook):
    page = open_notebook().page
    expect(page.locator(".jp-Notebook h1")).to_contain_text("I don't know")
    expect(page.locator(".jp-OutputArea img").first).to_be_visible()
    page.wait_for_timeout(3000)  # the prompt came a moment after the notebook
    expect(page.get_by_text("Jupyter news")).to_have_count(0)


def test_an_answer_stays_hidden_after_run_all_until_the_reader_asks(open_notebook):
    notebook = open_notebook("notebooks/00_start_here.ipynb")
    notebook.run_all()
    page = notebook.page
    cell = notebook.cell("# Train ten networks on 20 points")
    explanation = page.locator(".jp-RenderedMarkdown").get_by_text("need different actions")
    expect(cell).to_be_hidden()
    expect(explanation).to_be_hidden()
    page.locator(".jp-showHiddenCellsButton").first.click()
    expect(cell.locator(".jp-OutputArea img")).to_be_visible()
    expect(explanation).to_be_visible()
    expect(cell.locator(".jp-InputPlaceholder")).to_be_visible()  # the code is still collapsed


def test_dragging_the_workshops_temperature_repairs_the_network(open_notebook):
    notebook = open_notebook("notebooks/03_calibration.ipynb")
    notebook.run_all()
    readout, picture = (notebook.page.locator(f".uq-picture {part}") for part in ("> div", "img"))
    expect(readout).to_contain_text("ECE")
    ece, accuracy, source = (
        number(readout, "ECE"),
        number(readout, "accuracy"),
        picture.get_attribute("src"),
    )
    notebook.drag("temperature", 0.46)
    expect(readout).to_contain_text(re.compile(r"ECE 0\.0[0-2]"))
    assert ece > 0.05
    assert number(readout, "accuracy") == accuracy
    assert picture.get_attribute("src") != source
    assert picture.evaluate("image => image.decode().then(() => image.naturalWidth)") == 880


def test_a_click_puts_the_explorers_probe_on_that_very_point(open_notebook, record):
    source = "from uqcourse.demos.l02_two_uncertainties import *; UncertaintyExplorer()"
    live_lab.write_notebook(record, "explorer.ipynb", [source])
    notebook = open_notebook("explorer.ipynb")
    notebook.run_all()
    page, demo = notebook.page, UncertaintyExplorer()
    across, up = demo.figure.transFigure.inverted().transform(
        demo.click_axes.transData.transform((-1.5, 1.0))
    )
    picture = page.locator(".uq-picture img")
    expect(picture).to_have_js_property("naturalWidth", 900)
    box = picture.bounding_box()
    assert box["width"] < 900  # so the click has to allow for the scaling
    picture.click(position={"x": across * box["width"], "y": (1 - up) * box["height"]})
    expect(page.locator(".uq-picture")).to_contain_text("The members agree")
    shown = page.locator(".widget-readout").all_inner_texts()[:2]
    probe = [float(text.replace("−", "-")) for text in shown]
    assert probe == pytest.approx([-1.5, 1.0], abs=0.04)
    page.get_by_role("button", name="Add class 1").click()
    expect(page.locator(".uq-picture")).to_contain_text("added points 1")


def test_an_exercise_goes_from_blank_to_wrong_to_right(open_notebook):
    notebook = open_notebook("exercises/03_calibration.ipynb")
    notebook.run_all()
    page, check = notebook.page, notebook.cell('exercise.check("confidence_gap")')
    expect(check).to_contain_text("Not attempted")
    expect(page.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)
    gap = "probs.max(1).mean() - (probs.argmax(1) == labels).mean()"
    for answer, feedback in [(f"abs({gap})", "you drop the sign"), (gap, "Correct.")]:
        source = f"def confidence_gap(probs, labels): return {answer}"
        notebook.type_and_run(notebook.cell("def confidence_gap"), source)
        notebook.run(check)
        expect(check).to_contain_text(feedback)


def test_a_passing_answer_that_is_then_broken_is_not_called_correct(open_notebook):
    notebook = open_notebook("exercises/07_bayesian_networks.ipynb")
    notebook.run_all()
    answer, check = (notebook.cell(text) for text in ("def wild_m", 'check("wild_measurement")'))
    right = "def wild_measurement(): return 'a'"
    for source, feedback in [
        (right, "Correct."),
        ("def wild_measurement() return 'b'", "SyntaxError"),
        (right, "Correct."),
        ("def wild_masurement(): return 'b'", "no longer does"),
        (f"1 / 0\n{right}", "ZeroDivisionError"),
    ]:
        notebook.type_and_run(answer, source)
        notebook.run(check)
        expect(check).to_contain_text(feedback)
    progress = notebook.page.locator(".jp-CodeCell").filter(has_text="exercise.progress()").last
    notebook.run(progress)
    expect(progress).to_contain_text("ZeroDivisionError")


def test_saved_work_is_scored_in_a_new_terminal_and_from_a_cell(open_notebook, record):
    notebook = open_notebook("exercises/01_overconfidence.ipynb")
    answer = notebook.cell("def louder_network")
    notebook.type_and_run(answer, "def louder_network(): return 'b'")
    notebook.save()
    exercises = str(Path(record["root_dir"], "exercises"))

    notebook.type_and_run(notebook.cell("def lead_needed"), "!uqcourse check 01_*")
    expect(notebook.cell("!uqcourse")).to_contain_text("1 of 13 points")
    said = notebook.in_new_terminal("echo in $PWD.; uqcourse check", until="last saved|not found")
    assert f"in {record['root_dir']}" in said.partition("01_")[0]
    assert "01_overconfidence.ipynb: 1 of 13 points" in said
    assert f"Scored the notebooks in {exercises}," in said


def test_a_saved_reports_links_open_their_lecture_on_any_port(open_notebook, record):
    page_file = Path(record["root_dir"], "audit.html")
    audit(*uq.datasets.simulated_logits(200), "logits").save(page_file)
    from_another_day = re.sub(
        r'href="http://[^/]*', 'href="http://127.0.0.1:1', page_file.read_text("utf-8")
    )
    page_file.write_text(from_another_day, "utf-8")
    page = open_notebook("notebooks/00_start_here.ipynb").page
    page.locator(".jp-BreadCrumbs-home").click()
    page.locator(".jp-DirListing-item").filter(has_text="audit.html").dblclick()
    report = page.frame_locator(".jp-HTMLViewer iframe")
    expect(page.locator(".jp-HTMLViewer iframe")).to_have_attribute("sandbox", "allow-same-origin")
    report.get_by_role("link", name="(lecture 6)").click()
    expect(page.locator(".jp-Notebook h1:visible")).to_contain_text("6. ")
    page.get_by_role("tab", name="audit.html").click()
    expect(report.locator("h1")).to_contain_text("Audit of")


def test_outside_jupyterlab_a_report_links_to_the_running_server(record, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(Path(record["root_dir"]).parent / "data"))
    assert lectures_address() == f"{record['url']}lab/tree/notebooks"
