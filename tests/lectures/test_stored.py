"""The stored notebooks meet the course's standard. nbval is what runs them."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from uqcourse.jupyter.stills import HOW_TO_WAKE

ROOT = Path(__file__).parents[2]
LECTURES = sorted((ROOT / "notebooks").glob("*.ipynb"))
SOLUTIONS = sorted((ROOT / "solutions").glob("*.ipynb"))
EXERCISES = sorted((ROOT / "exercises").glob("*.ipynb"))


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda p: f"{p.parent.name}/{p.stem}")


def cells(path, kind):
    return [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == kind]


def pictures(cell):
    return [output.data for output in cell.outputs if "image/png" in output.get("data", {})]


@each([path for path in LECTURES if not path.name.startswith("00")])
def test_it_is_a_full_lecture(path):
    prose, code = cells(path, "markdown"), cells(path, "code")
    labels = [picture["text/plain"] for cell in code for picture in pictures(cell)]
    demos = sum(label.startswith("Demo:") for label in labels)
    assert sum(len(cell.source.split()) for cell in prose) >= 1500
    assert demos >= 1
    assert len(labels) - demos >= 5
    assert sum(cell.source.count("uq.claim(") for cell in code) >= 5
    assert path.name in [solution.name for solution in SOLUTIONS]


@each(LECTURES + SOLUTIONS)
def test_it_is_stored_after_one_clean_run(path):
    code = cells(path, "code")
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert all(cell.metadata.get("alt") for cell in code if pictures(cell))
    assert path.stat().st_size < 1_000_000
    text = path.read_text(encoding="utf-8")
    assert "widget-view" not in text
    labels = [picture["text/plain"] for cell in code for picture in pictures(cell)]
    assert sum(label.startswith("Demo: ") for label in labels) == text.count(f'"{HOW_TO_WAKE}"')
    assert "Not in this run" not in text


@each(SOLUTIONS)
def test_a_stored_solution_has_full_marks(path):
    (total,) = (cell for cell in cells(path, "code") if cell.source == "exercise.progress()")
    assert re.search(r": (\d+) of \1 points", total.outputs[0].data["text/plain"])


@each(LECTURES + SOLUTIONS)
def test_links_lead_to_notebooks_that_exist(path):
    prose = "\n".join(cell.source for cell in cells(path, "markdown"))
    links = re.findall(r"\]\(([^):#]+\.ipynb)", prose)
    assert links
    assert [link for link in links if not (path.parent / link).exists()] == []


def test_exercises_are_fresh():
    assert [path.name for path in EXERCISES] == [path.name for path in SOLUTIONS]
    command = [sys.executable, ROOT / "scripts" / "make_exercises.py", "--check", *SOLUTIONS]
    result = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stdout + result.stderr
