"""Folders from release 0.1.0, whose students have other names now. Never regenerate them."""

import shutil
from pathlib import Path

import pytest

FOLDERS = Path(__file__).with_name("folders")
AS_LEFT = {
    "Ann_101": ("graded", "10"),  # both uploads were marked
    "Bo_102": ("needs_review", "6"),  # only the upload that no longer counts was overridden
    "Cy_103": ("graded", "7"),
    "No group": ("graded", "9"),
    "team_1_13": ("graded", "9.5"),
    "team_2_14": ("unreadable", "4"),
    "Member_13": ("missing", "9"),  # 0.1.0 did not match the group to its member
    "Absent_20": ("missing", "2"),
}


def files(kit):
    right, wrong = kit.notebook(), kit.notebook("middle = np.sum", kit.LARGEST, answer="Draft.")
    return {
        "101-5 - Ann - Jan 5, 2026 1005 AM/x.ipynb": wrong,
        "101-5 - Ann - Jan 5, 2026 205 PM/x.ipynb": right,
        "102-5 - Bo - Jan 5, 2026 905 AM - x.ipynb": wrong,
        "102-5 - Bo - Jan 6, 2026 905 AM - x.ipynb": right,
        "103-5 - Cy - 5 janvier 2026 10h05/x.ipynb": right,
        "No group_assignsubmission_file/x.ipynb": right,
        "team_1_13_502_x.ipynb": right,
        "team_2_14_503_x.ipynb": "{",
    }


@pytest.fixture(params=["first_edition_names", "both_editions"])
def old(request, tmp_path):
    return shutil.copytree(FOLDERS / request.param, tmp_path / "out")


@pytest.fixture
def download(kit, tmp_path):
    return kit.lay(tmp_path / "in", files(kit))


def standing(rows):
    return {
        name: (rows[name]["status"], rows[name]["total"]) for name in rows.keys() - {"One_1", "e"}
    }


@pytest.mark.parametrize("has_grades", [True, False])  # 0.1.0 rewrote grades.csv for each week
def test_marks_follow_students_to_their_new_names(kit, old, download, tmp_path, has_grades):
    if not has_grades:
        (old / "grades.csv").unlink()
    export = kit.export(tmp_path, "One,1,", "Member,13,", "Absent,20,")
    for _ in range(2):
        rows, said = kit.grade(download, old, gradebook=export)
        assert standing(rows) == AS_LEFT
        assert kit.uploaded(old) == ["", "", "2"]
        assert "or withdraw one work: Member_13; team_1_13." in said
        assert said.count("kept but not counted") == 1
        assert "Gone or changed" not in said
    assert "Typed then." in kit.page(old, "Ann_101")
    kit.type_in(old / "overrides.csv", "Bo_102", version="")
    assert kit.grade(download, old)[0]["Bo_102"]["status"] == "graded"


def test_they_count_without_their_download_or_gradebook(kit, old, download, tmp_path):
    late = kit.lay(tmp_path / "late", {"e.ipynb": kit.notebook()})
    for source in (late, download):
        assert standing(kit.grade(source, old)[0]) == AS_LEFT
