import sys

import pytest

from uqcourse.grading.files import locked, save


def test_a_failed_write_names_the_file_and_leaves_the_old_one(tmp_path):
    resource = pytest.importorskip("resource", reason="Windows has no limit on a file's size")
    save(tmp_path / "grades.csv", "old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(OSError, match=r"grades.csv could not be written \(File too large"):
            save(tmp_path / "grades.csv", "new" * 100)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {path.name: path.read_text("utf-8") for path in tmp_path.iterdir()} == {
        "grades.csv": "old"
    }


def test_a_second_run_is_turned_away_until_the_first_ends(out, again, monkeypatch):
    monkeypatch.setattr("uqcourse.grading.files.LOCK_WAIT_SECONDS", 0.1)
    with locked(out), pytest.raises(OSError, match="Another run is using"):
        again()
    assert len(again()[0]) == 4


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permissions")
def test_a_sheet_stays_a_link_and_stays_private(kit, inbox, out, again):
    shared = (out / "marking.csv").rename(out.with_name("shared.csv"))
    shared.chmod(0o600)
    (out / "marking.csv").symlink_to(shared)
    kit.lay(inbox, {"e.ipynb": kit.notebook()})
    again()
    assert (out / "marking.csv").is_symlink()
    assert "e" in [row["student"] for row in kit.rows(shared)]
    copies = [shared, out / "kept" / "marking.csv", *out.glob("backups/marking-*")]
    assert [path.stat().st_mode & 0o777 for path in copies] == [0o600] * 3
    shared.unlink()
    with pytest.raises(ValueError, match=r"link to .* which is not there"):
        again()


def test_a_folder_that_cannot_be_written_is_explained(out, merge):
    (out / ".lock").unlink(missing_ok=True)
    (out / ".lock").mkdir()  # root may write in a read-only folder, but nobody can open this
    assert f"The folder {out} cannot be written" in merge(out, code=2)[1]
