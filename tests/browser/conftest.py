import os
from pathlib import Path

import live_lab
import pytest


@pytest.fixture(scope="module")
def browser():
    if not live_lab.find_chromium():
        outcome = pytest.fail if os.environ.get("UQCOURSE_REQUIRE_BROWSER") else pytest.skip
        outcome("No browser: install Chromium, or set UQCOURSE_CHROMIUM to its path.")
    with live_lab.chromium() as opened:
        yield opened


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    clone = Path(__file__).parents[2]  # it has folders of the same names as the copy's
    with live_lab.server(tmp_path_factory.mktemp("lab"), start=clone) as running:
        yield running


@pytest.fixture
def open_notebook(browser, record):
    opened = []

    def open_one(path="", **options):
        opened.append(live_lab.Notebook(browser, record, path, **options))
        return opened[-1]

    yield open_one
    for notebook in opened:
        outside = [url for url in notebook.requests if url.startswith("http")]
        assert [url for url in outside if not url.startswith(record["url"])] == []
        notebook.close()
