"""Stock nbgrader releases a solution notebook, and agrees with our marks."""

import shutil
import subprocess
import sys

import nbformat
import pytest
from nbgrader.api import Gradebook

from uqcourse.grading.run.protocol import Settings

NAME = "03_calibration.ipynb"


@pytest.mark.slow
def test_nbgrader_gives_the_same_marks(kit, tmp_path):
    def nbgrader(command):
        arguments = [sys.executable, "-m", "nbgrader", command, "week3"]
        done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr

    (tmp_path / "source" / "week3").mkdir(parents=True)
    shutil.copy(kit.ROOT / "solutions" / NAME, tmp_path / "source" / "week3")
    nbgrader("generate_assignment")
    right = {cell.id: cell.source for cell in nbformat.read(kit.ROOT / "solutions" / NAME, 4).cells}
    partly = {
        "equal_mass_ece": right["equal_mass_ece"],
        "repaired_ece": "repaired_ece = colleague_ece",
    }
    for student, answers in {"right": right, "partly": partly, "blank": {}}.items():
        notebook = nbformat.read(tmp_path / "release" / "week3" / NAME, 4)
        for cell in notebook.cells:
            if cell.metadata.get("nbgrader", {}).get("solution"):
                cell.source = answers.get(cell.id, cell.source)
        kit.lay(tmp_path / "submitted" / student / "week3", {NAME: nbformat.writes(notebook)})
    nbgrader("autograde")

    with Gradebook(f"sqlite:///{tmp_path / 'gradebook.db'}") as book:
        theirs = {s.student_id: s.code_score for s in book.assignment_submissions("week3")}
    options = {"assignments": [], "settings": Settings(jobs=1)}
    rows, _ = kit.grade(tmp_path / "submitted", tmp_path / "marks", **options)
    assert {student: float(row["score"]) for student, row in rows.items()} == theirs
    assert theirs == {"right": float(rows["right"]["max_score"]), "partly": 2, "blank": 0}
