"""Firefox, and WebKit, which is Safari's engine. `make test-browsers` runs these.

Playwright drives only its own builds of these browsers, so the system's are driven by Selenium.
"""

import csv
import json
import os
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import live_lab
import pytest
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

from uqcourse.cli import main

pytestmark = pytest.mark.browsers

ROOT = Path(__file__).parents[2]
CSS = "css selector"


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    return found or pytest.fail(f"These tests need {names[0]} on the PATH.")


def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("-headless")
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


def webkit():
    service = webdriver.WebKitGTKService(program("WebKitWebDriver"))
    return webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service)


class Window:
    """A browser's window, whose methods wait for the page."""

    def __init__(self, driver):
        self.driver = driver
        self.script = driver.execute_script

    def wait(self, condition):
        ignored = [StaleElementReferenceException]
        waiting = WebDriverWait(self.driver, live_lab.PATIENCE / 1000, 0.25, ignored)
        return waiting.until(lambda _: condition())

    def find(self, selector, text="", within=None):
        def matches():
            elements = (within or self.driver).find_elements(CSS, selector)
            return [each for each in elements if text in each.get_property("textContent")]

        return self.wait(matches)[0]

    def type(self, *keys):
        ActionChains(self.driver, 0).send_keys(*keys).perform()

    def menu(self, name, item):
        self.find(".lm-MenuBar-itemLabel", name).click()
        self.find(".lm-Menu-itemLabel", item).click()

    def open_and_run(self, record, path):
        self.driver.get(f"{record['url']}lab/tree/{path}?reset&token={record['token']}")
        self.find(".jp-StatusBar-TextItem", "(ipykernel) | Idle")
        self.wait(lambda: not self.driver.find_elements(CSS, "#jupyterlab-splash"))
        self.menu("Run", "Run All Cells")

    def screenshot(self, name):
        if folder := os.environ.get("UQCOURSE_SCREENSHOTS"):
            self.driver.save_screenshot(f"{folder}/{self.driver.name}-{name}.png")


@pytest.fixture(scope="module", params=[firefox, webkit])
def window(request):
    with request.param() as driver:
        driver.set_window_size(1280, 1000)
        yield Window(driver)


@pytest.fixture(scope="module")
def site():
    folder = ROOT / "build/site"
    assert (folder / "index.html").exists(), "Build the site first, with `make site`."
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def open_demo(window, address):
    """Gives a page's first demo, and a function that finds its parts."""
    window.driver.get(address)
    demo = window.find("uq-demo")
    window.script("arguments[0].scrollIntoView({block: 'center', behavior: 'instant'})", demo)
    return demo, partial(window.find, within=demo.shadow_root)


def test_a_new_sample_keeps_the_readers_model(window, site):
    _, find = open_demo(window, f"{site}/notebooks/03_calibration.html")
    assert not find("button", "new sample").is_enabled()  # at the full sample size, as it is live
    Select(find("select")).select_by_visible_text("simulated, calibrated")
    find("[aria-label='sample size']").send_keys(Keys.HOME, Keys.ARROW_RIGHT)
    readouts = set()
    for _ in range(3):
        find("button", "new sample").click()
        readouts.add(find(".readout").text)
    assert len(readouts) == 3
    assert find("select").get_property("value") == "simulated, calibrated"
    assert find("label", "sample size").text.endswith("100")


def test_a_recorded_demo(window, site):
    demo, find = open_demo(window, f"{site}/notebooks/00_start_here.html")
    find(".readout", "added points 0")
    assert window.script("return arguments[0].getBBox().width", find(".picture use")) > 600
    # The marked places are drawn in a hidden original, so the click is aimed by their numbers.
    picture = find(".picture svg")
    x, y = window.script(
        "return ['cx', 'cy'].map((name) => arguments[0][name].baseVal.value)", find(".mark")
    )
    width, height = window.script("return arguments[0].recording.size", demo)
    scale = picture.rect["width"] / width
    offset = round((x - width / 2) * scale), round((y - height / 2) * scale)
    ActionChains(window.driver, 0).move_to_element_with_offset(picture, *offset).click().perform()
    find("button", "Add class 0").click()
    find(".readout", "added points 1")
    slider = find("input")
    assert slider.get_property("value") == "-2.4"
    window.screenshot("recorded")
    slider.send_keys(Keys.END)
    assert slider.get_property("value") == "2.4"
    find(".readout", "added points 1")


def test_a_page_with_maths(window, site):
    window.driver.get(f"{site}/notebooks/05_ensembles_and_mc_dropout.html")
    window.find(".formula svg")
    window.script("return MathJax.startup.promise.then(() => true)")
    checks = (ROOT / "scripts/page_faults.js").read_text("utf-8")
    assert window.script(f"{checks}; return [...faultsOfAnyPage(), ...unreadableParts()]") == []
    formula = window.find(".formula", "∫")
    window.script("arguments[0].scrollIntoView({block: 'center', behavior: 'instant'})", formula)
    assert 30 < formula.rect["height"] < 120
    window.screenshot("maths")


def test_a_live_demo(window, record):
    name = f"{window.driver.name}.ipynb"
    source = "from uqcourse.demos.l04_temperature_scaling import *; TemperatureValley()"
    live_lab.write_notebook(record, name, [source])
    window.open_and_run(record, name)
    window.find(".uq-picture", "your T 1.00")
    picture = window.find(".uq-picture img")
    window.wait(lambda: picture.get_property("naturalWidth") == 880)
    first = picture.get_property("src")
    window.find(".noUi-handle[aria-label=temperature]").send_keys(Keys.ARROW_RIGHT)
    window.find(".uq-picture", "your T 1.01")
    assert picture.get_property("src") != first
    ActionChains(window.driver, 0).move_to_element_with_offset(picture, -60, 0).click().perform()
    window.wait(lambda: "your T 1.0" not in window.find(".uq-picture").text)
    window.find(".uq-demo button", "Fit T").click()
    window.find(".uq-picture", "test ECE 0.0")
    window.screenshot("live")
    window.menu("Kernel", "Shut Down Kernel")
    window.find(".uq-demo [role=alert]", "This demo has stopped")


def test_the_marking_widget(window, record):
    folder = Path(record["root_dir"], window.driver.name)
    (folder / "in").mkdir(parents=True)
    cells = [
        {"cell_type": "code", "source": "def middle(x):\n    return x.mean()"},
        {"cell_type": "markdown", "id": "why", "source": r"It is $\frac{a}{b} < 1$."},
    ]
    (folder / "in/lee_11_501_x.ipynb").write_text(json.dumps({"cells": cells}), "utf-8")
    words = ["grade", folder / "in", "--out", folder / "marks", "--no-sandbox", "--assignment"]
    assert main(list(map(str, [*words, ROOT / "tests/grading/quick_assignment.py"]))) == 0

    window.open_and_run(record, f"{folder.name}/marks/marking.ipynb")
    top, bottom = window.find(".uq-marker .said mfrac").find_elements(CSS, "mi")
    assert top.rect["y"] < bottom.rect["y"]
    window.find(".uq-marker .keys").click()
    window.type("12cTrès bien.", Keys.ENTER)

    def saved():
        with (folder / "marks/marking.csv").open(encoding="utf-8-sig", newline="") as file:
            return [(row["mark"], row["comment"]) for row in csv.DictReader(file)]

    window.wait(lambda: saved() == [("2", "Très bien.")])
    window.screenshot("marker")
    window.menu("Kernel", "Shut Down Kernel")
