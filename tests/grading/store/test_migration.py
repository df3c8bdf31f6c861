"""Folders that earlier releases wrote, with typed marks. Never regenerate them."""

import shutil
from pathlib import Path

import pytest

from uqcourse.grading.store import migration

FOLDERS = Path(__file__).with_name("folders")
SECOND = ["Ann", "Bo", "Cy", "Di", "Ed", "Fay", "Gil", "Hal"]
AS_LEFT = {
    "'=c": ("needs_review", "3"),
    "a_11": ("graded", "9.5"),
    "b": ("graded", "9"),
    "d": ("unreadable", "4"),
}


@pytest.fixture(params=["first_edition", "format_1"])
def old(request, tmp_path):
    return shutil.copytree(FOLDERS / request.param, tmp_path / "out")


@pytest.fixture
def download(kit, tmp_path):
    files = {
        "a_LATE_11_501_x.ipynb": kit.notebook(answer="- A list."),
        "b.ipynb": kit.notebook("middle = np.sum", kit.LARGEST),
        "=c.ipynb": kit.notebook(kit.MIDDLE),
        "d.ipynb": "{",
    }
    return kit.lay(tmp_path / "in", files)


def standing(rows):
    return {name: (row["status"], row["total"]) for name, row in rows.items()}


def test_it_opens_whole_without_its_download_and_then_with_it(kit, old, download, tmp_path):
    late = kit.lay(tmp_path / "late", {"e.ipynb": kit.notebook()})
    export = kit.export(tmp_path, "A,11,")
    for source, cell in [(late, ""), (late, ""), (download, "9.5")]:
        rows, _ = kit.grade(source, old, gradebook=export)
        assert standing(rows) == AS_LEFT | {"e": ("graded", "8")}
        assert rows["a_11"]["late"] == "yes"
        assert kit.uploaded(old) == [cell]
        assert "Divide by the count." in kit.page(old, "b")
        assert "Good." in kit.page(old, "a_11")


def test_a_resubmission_outdates_only_its_own_override(kit, old, download):
    kit.lay(download, {"b.ipynb": kit.notebook()})
    for _ in range(2):
        assert standing(kit.grade(download, old)[0]) == AS_LEFT | {"b": ("needs_review", "9")}


@pytest.mark.parametrize("old", ["first_edition"], indirect=True)
def test_the_first_editions_marks_do_not_need_its_cache(kit, old, tmp_path):
    shutil.rmtree(old / "record")
    rows, _ = kit.grade(kit.lay(tmp_path / "late", {"e.ipynb": kit.notebook()}), old)
    assert standing(rows) == AS_LEFT | {"e": ("graded", "8")}


@pytest.mark.parametrize("old", ["first_edition"], indirect=True)
def test_marks_for_an_assignment_that_cannot_be_loaded_are_not_overwritten(kit, old, download):
    before = (old / "grades.csv").read_bytes()
    with pytest.raises(ValueError, match="holds marks for quick"):
        kit.grade(download, old, assignments=["03_calibration"])
    assert (old / "grades.csv").read_bytes() == before


def test_the_second_editions_folder_opens_whole(kit, merge, tmp_path):
    out = shutil.copytree(FOLDERS / "second_edition", tmp_path / "out")
    export = kit.export(tmp_path, *(f"{name},{n}," for n, name in enumerate(SECOND, 11)))
    before = kit.rows(out / "grades.csv")
    said = merge(out, "--gradebook", export)[1]
    for old, new in zip(before, kit.rows(out / "grades.csv"), strict=True):
        assert old | {"notes": ""} == new | {"notes": ""}
    assert kit.uploaded(out) == ["9", "", "8.5", "4", "6", "10", "0", ""]
    assert "Gone or changed" not in said
    for text in ("Très bien.", "✗ Says what.", "✓ Says why."):
        assert text in kit.page(out, "ann_11")

    first = {"ann_11_501_x.ipynb": kit.notebook(), "fay_16_506_x.ipynb": kit.notebook()}
    first["bo_12_502_x.ipynb"] = kit.notebook("middle = np.sum", kit.LARGEST, answer="Draft.")
    rows, said = kit.grade(kit.lay(tmp_path / "first", first), out, export)
    assert standing(rows) == {row["student"]: (row["status"], row["total"]) for row in before}
    assert kit.uploaded(out) == ["9", "", "", "4", "", "10", "0", ""]
    assert "grade their download: " in said


def test_marks_that_the_second_edition_gave_under_two_keys_are_not_uploaded(kit, merge, tmp_path):
    out = shutil.copytree(FOLDERS / "two_keys", tmp_path / "out")
    totals, _ = merge(out, "--gradebook", kit.export(tmp_path, "Ann,11,", "Bo,12,"))
    assert (list(totals.values()), kit.uploaded(out)) == (["3", "8"], ["", ""])


def test_a_migration_runs_once(merge, tmp_path, monkeypatch):
    out = shutil.copytree(FOLDERS / "both_editions", tmp_path / "out")
    totals, _ = merge(out)
    monkeypatch.setattr(migration, "Sheet", None)
    assert merge(out)[0] == totals
