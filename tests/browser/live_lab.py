"""A real `uqcourse lab` in a real Chromium, for the browser tests and the demo benchmark."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import sysconfig
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import nbformat
from playwright.sync_api import expect, sync_playwright

PATIENCE = 120_000  # milliseconds


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    return os.environ.get("UQCOURSE_CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium())


@contextmanager
def server(scratch, command=(sys.executable, "-m", "uqcourse"), start=None):
    """Serves `scratch`/course, with none of the user's settings. Yields the server's own record."""
    settings = scratch / "config/lab/user-settings/@jupyterlab/notebook-extension"
    settings.mkdir(parents=True, exist_ok=True)
    # By default JupyterLab leaves cells that are out of view out of the page.
    (settings / "tracker.jupyterlab-settings").write_text('{"windowingMode": "none"}', "utf-8")
    places = {"JUPYTER_CONFIG_DIR": "config", "JUPYTER_DATA_DIR": "data", "IPYTHONDIR": "ipython"}
    environment = os.environ | {name: str(scratch / place) for name, place in places.items()}
    # As under `make lab`, the environment is not activated.
    scripts = sysconfig.get_path("scripts")
    environment["PATH"] = os.pathsep.join(part for part in os.get_exec_path() if part != scripts)
    log = scratch / "server.log"
    with log.open("w", encoding="utf-8") as stream:
        words = [*command, "lab", str(scratch / "course"), "--no-browser"]
        process = subprocess.Popen(words, cwd=start, env=environment, stdout=stream, stderr=stream)
    try:
        deadline = time.monotonic() + PATIENCE / 1000
        while "is running at" not in log.read_text("utf-8"):
            assert process.poll() is None, log.read_text("utf-8")
            assert time.monotonic() < deadline, log.read_text("utf-8")
            time.sleep(0.1)
        (record,) = (scratch / "data/runtime").glob("jpserver-*.json")
        running = json.loads(record.read_text("utf-8"))
        while not is_listening(running["port"]):  # the log line comes a moment before the socket
            assert time.monotonic() < deadline, log.read_text("utf-8")
            time.sleep(0.1)
        yield running
    finally:
        process.terminate()
        process.wait(30)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def write_notebook(record, name, sources):
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = nbformat.v4.new_notebook(cells=cells, metadata=kernel)
    nbformat.write(notebook, Path(record["root_dir"], name))


class Notebook:
    """One notebook, open in a window 1280 pixels wide."""

    def __init__(self, browser, record, path="", height=900):
        self.page = browser.new_page(viewport={"width": 1280, "height": height})
        self.page.set_default_timeout(PATIENCE)
        expect.set_options(timeout=PATIENCE)
        self.requests = []
        self.page.on("request", lambda request: self.requests.append(request.url))
        place = f"lab/tree/{path}?reset&" if path else "?"
        self.page.goto(f"{record['url']}{place}token={record['token']}")
        self.wait_until_idle()

    def wait_until_idle(self):
        self.page.locator(".jp-Notebook-ExecutionIndicator[data-status=idle]:visible").wait_for()

    def menu(self, *labels):
        self.page.get_by_role("menuitem", name=labels[0], exact=True).click()
        for label in labels[1:]:
            self.page.locator(".lm-Menu-itemLabel").get_by_text(label, exact=True).click()

    def run_all(self):
        # Stored outputs already have numbers, so clear them to see when the new run has ended.
        self.menu("Edit", "Clear Outputs of All Cells")
        prompts = self.page.locator(".jp-CodeCell .jp-InputPrompt")
        # On a busy machine the command is now and then dropped, just after the notebook opens.
        for _ in range(5):
            self.menu("Run", "Run All Cells")
            with suppress(AssertionError):
                expect(prompts.first).not_to_have_text("[ ]:", timeout=15_000)
                break
        expect(prompts.first).not_to_have_text("[ ]:")
        expect(prompts.filter(has_text="*")).to_have_count(0)

    def save(self):
        with self.page.expect_response(
            lambda response: response.request.method == "PUT" and "api/contents" in response.url
        ):
            self.page.keyboard.press("ControlOrMeta+s")

    def cell(self, text):
        return self.page.locator(".jp-CodeCell").filter(has_text=text).first

    def type_and_run(self, cell, source):
        cell.locator(".cm-content").click()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(source)
        self.page.keyboard.press("Shift+Enter")

    def run(self, cell):
        cell.locator(".jp-InputPrompt").click()
        self.page.keyboard.press("Shift+Enter")

    def in_new_terminal(self, command, until):
        """Types a command after File > New > Terminal, and gives what the terminal received."""
        received = []

        def keep(frame):
            kind, *content = json.loads(frame)
            if kind == "stdout":
                received.append(content[0])

        with self.page.expect_websocket(lambda channel: "terminals" in channel.url) as opened:
            self.menu("File", "New", "Terminal")
        opened.value.on("framereceived", keep)  # the terminal itself is drawn on a canvas
        self.page.locator(".jp-Terminal .xterm").click()
        self.page.keyboard.type(f"{command}\n")
        deadline = time.monotonic() + PATIENCE / 1000
        while not re.search(until, "".join(received)):
            assert time.monotonic() < deadline, "".join(received)
            self.page.wait_for_timeout(100)
        return "".join(received)

    def drag(self, label, fraction):
        """Drags the slider with this label to a fraction of its length."""
        slider = self.page.locator(".widget-slider").filter(has_text=label).first
        slider.locator(".noUi-handle").hover()
        track = slider.locator(".noUi-base").bounding_box()
        self.page.mouse.down()
        self.page.mouse.move(track["x"] + fraction * track["width"], track["y"], steps=5)
        self.page.mouse.up()

    def close(self):
        self.page.close()
