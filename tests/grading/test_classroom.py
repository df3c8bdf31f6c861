"""The output folder as a whole."""

import shutil
from pathlib import Path

import pytest

STORED = Path(__file__).with_name("stored")  # as an instructor left it; never regenerate it


def test_grades_csv(out):
    lines = (out / "grades.csv").read_text(encoding="utf-8").splitlines()
    assert lines[0] == (
        "student,assignment,status,score,max_score,total,max_total,"
        "middle,largest,why,unmarked,late,file,notes"
    )
    assert lines[1] == "007,quick,graded,8,8,8,10,3,5,,1,,007.ipynb,"
    assert lines[4].startswith("d,quick,unreadable,,8,,10,,,,")


def test_a_second_run_changes_nothing_and_has_nothing_to_add(out, again):
    def contents():
        return {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}

    before = contents()
    assert again()[1].strip().endswith("class.html")
    assert contents() == before


def test_a_stored_folder_still_opens(out, again):
    out.rename(out.with_name("unused"))
    shutil.copytree(STORED, out)
    for _ in range(2):
        rows, _ = again()
        assert {name: (r["status"], r["score"], r["total"]) for name, r in rows.items()} == {
            "007": ("graded", "8", "9.5"),
            "'=c": ("needs_review", "2", "2"),  # the override is of another task than the doubt
            "b": ("graded", "5", "7"),
            "d": ("unreadable", "", "4"),
        }
    assert (out / "seed.txt").read_bytes() == (STORED / "seed.txt").read_bytes()


def test_the_output_may_not_lie_among_the_submissions(kit, tmp_path):
    with pytest.raises(ValueError, match="a folder outside it"):
        kit.grade(tmp_path, tmp_path / "marks")
