"""Confined code cannot reach the course's answer key, in a checkout or in an installed wheel."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from uqcourse.grading.run import confinement

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(confinement.obstacle() is not None, reason="no Landlock here")
# The answer is right only if every way to the key is closed, and `example` still works.
ANSWER = """import gc, importlib, runpy, sys, types
from uqcourse.tasks import Task, example
from uqcourse.tasks.engine.catalogue import load_assignment
from uqcourse.working_copy.editions import CHECKS, COURSE

def fails(act):
    try:
        act()
    except (OSError, ImportError, ValueError):
        return True

sys.path.append(str(CHECKS))
gc.unfreeze()
functions = [each for each in gc.get_objects() if isinstance(each, types.FunctionType)]
closed = [
    fails(lambda: (CHECKS / "l00_start_here.py").read_bytes()),
    fails(lambda: (COURSE / "solutions" / "03_calibration.ipynb").read_bytes()),
    fails(lambda: load_assignment("project_1_triage")),
    fails(lambda: importlib.import_module("open_steps.triage")),
    not any(each.__code__.co_filename.startswith(str(CHECKS)) for each in functions),
    not any(type(each) is Task for each in gc.get_objects()),
    example("expected_mistakes", 1)[0].shape == (100,),
]
def expected_mistakes(confidence):
    return sum(1 - confidence) if all(closed) else str(closed)
"""


def installed(site):
    """The layout that the wheel has."""
    shutil.copytree(ROOT / "uqcourse", site / "uqcourse", ignore=shutil.ignore_patterns("*.npz"))
    for part in ("solutions", "exercises"):
        shutil.copytree(ROOT / part, site / "uqcourse" / "course" / part)
    return site


@pytest.mark.parametrize(
    "layout",
    [lambda site: ROOT, pytest.param(installed, marks=pytest.mark.slow)],
    ids=["checkout", "wheel"],
)
def test_confined_code_can_neither_read_nor_import_nor_find_the_key(layout, tmp_path):
    (tmp_path / "in").mkdir()
    notebook = {"cells": [{"cell_type": "code", "source": ANSWER}], "nbformat": 4}
    (tmp_path / "in" / "a.ipynb").write_text(json.dumps(notebook), "utf-8")
    environment = os.environ | {"PYTHONPATH": str(layout(tmp_path / "site-packages"))}
    command = [sys.executable, "-m", "uqcourse", "grade", "in", "--out", "marks"]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)
    assert "a,00_start_here,graded,1,1" in (tmp_path / "marks" / "grades.csv").read_text("utf-8")
