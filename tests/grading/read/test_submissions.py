"""Whose file it is, which counts, and what is refused. Nothing runs here."""

import errno
import json
import zipfile

import pytest

from uqcourse.grading.read import downloads, notebooks, read_download
from uqcourse.grading.work import Mark
from uqcourse.tasks.engine.catalogue import load_assignments

ATTEMPT = "Week_3_{}_attempt_2026-03-0{}-10-00-00"
LAYOUTS = {
    "canvas": (
        ["studenta_11_501_work.ipynb", "studentb_LATE_12_502_03_1_x.ipynb", "anon_k9Z_5_a.ipynb"],
        ["anon_k9Z", "studenta_11", "studentb_12"],
    ),
    "moodle": (
        [
            "Student A_7_assignsubmission_file_/a.ipynb",
            "Student B_8_assignsubmission_file/deep/b.ipynb",
            "Student C_9_assignsubmission_file_c.ipynb",
        ],
        ["Student A_7", "Student B_8", "Student C_9"],
    ),
    "one in moodle": (["Student A_7_assignsubmission_file/a.ipynb"], ["Student A_7"]),
    "canvas groups": (
        [
            "team_1_4242_901_a.ipynb",
            "team_2_LATE_4243_902_a.ipynb",
            "owls_3_4244_903_a.ipynb",
            "group_101_44_77_a.ipynb",
            "studenta_4245_904_10_conformal_prediction.ipynb",
            "studentb_12_905_10_conformal_prediction.ipynb",
            "studentc_4246_906_20260301_a.ipynb",
        ],
        [
            "group_101_44",
            "owls_3_4244",
            "studenta_4245",
            "studentb_12",
            "studentc_4246",
            "team_1_4242",
            "team_2_4243",
        ],
    ),
    "canvas groups with no letters": (
        ["7_103_90001_hw.ipynb", "_109_90004_hw.ipynb", "_LATE_110_90005_a.ipynb"],
        ["7_103", "_109", "_110"],
    ),
    "moodle groups": (
        ["Owls_7_assignsubmission_file/a.ipynb", "Default group_assignsubmission_file_a.ipynb"],
        ["Default group", "Owls_7"],
    ),
    "brightspace": (
        [
            "101-55 - Student A - Oct 9, 2025 922 PM/a.ipynb",
            "101-55 - Student A - Oct 10, 2025 122 AM/a.ipynb",
            "102-55 - Student B-C - 9 October 2025 2122 - a - b.ipynb",
            "103-55 - Student D - 9 oct. 2025 2122 - a.ipynb",
            "103-55 - Student D - 10 octobre 2025 21h22/a.ipynb",
            "103-55 - Student D - 2025年10月11日 下午922 - a.ipynb",
        ],
        ["Student A_101", "Student B-C_102", "Student D_103"],
    ),
    "no name of its own": (["1-5 - A - Oct 9, 2025 922 PM.ipynb"], ["A_1"]),
    "one in brightspace": (["w/1-5 - A - Oct 9, 2025 922 PM/a.ipynb"], ["A_1"]),
    "blackboard": (
        [f"{ATTEMPT.format(user, 1)}_x.ipynb" for user in ("a_one", "b2")],
        ["a_one", "b2"],
    ),
    "folders": (["a/x.ipynb", "a/.ipynb_checkpoints/x.ipynb", "b/c/x.ipynb.txt"], ["a", "b"]),
    "one folder": (["a/x.ipynb"], ["a"]),
    "wrapped": (["all/a/x.ipynb", "all/b/x.ipynb", "__MACOSX/all/a/._x.ipynb"], ["a", "b"]),
    "flat": (["week_03_1_a.ipynb", "week_03_2_b.ipynb"], ["week_03_1_a", "week_03_2_b"]),
}


def zipped(folder, files):
    with zipfile.ZipFile(folder / "class.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return folder / "class.zip"


def read(kit, source):
    """Each student's mark before anything is run, and the warnings."""
    submissions, warnings = read_download(source, load_assignments([kit.QUICK]))
    return {work.student.label: Mark(work) for work, _ in submissions}, tuple(warnings)


@pytest.mark.parametrize("pack", [True, False])
@pytest.mark.parametrize(("names", "students"), LAYOUTS.values(), ids=LAYOUTS)
def test_each_layout(kit, tmp_path, names, students, pack):
    files = dict.fromkeys(names, kit.notebook()) | {"index.html": "stray"}
    entries, _ = read(kit, (zipped if pack else kit.lay)(tmp_path, files))
    assert sorted(entries) == students
    assert {(entry.status, entry.work.assignment.name) for entry in entries.values()} == {
        ("graded", "quick")
    }


def test_a_blackboard_receipt_gives_the_username(kit, tmp_path):
    name = ATTEMPT.format("student_a", 1)
    files = {f"{name}_x.ipynb": kit.notebook(), f"{name}.txt": "Name: Student A (student_a)\r\n"}
    assert list(read(kit, zipped(tmp_path, files))[0]) == ["student_a"]


def test_the_latest_counts_unless_it_is_blank(kit, tmp_path):
    files = {
        "a_1_99_x.ipynb": kit.notebook(kit.MIDDLE),
        "a_LATE_1_100_x.ipynb": kit.notebook(),
        "a_LATE_1_101_x.ipynb": kit.notebook("def middle(x):\n    raise NotImplementedError()"),
    }
    entry = read(kit, zipped(tmp_path, files))[0]["a_1"]
    assert (entry.work.file, entry.work.late, entry.status) == (
        "a_LATE_1_100_x.ipynb",
        True,
        "graded",
    )
    assert "a_1_99_x.ipynb" in entry.for_marker


def test_differing_copies_in_no_known_order_need_review(kit, tmp_path):
    files = {"a/1.ipynb": kit.notebook(kit.MIDDLE), "a/2.ipynb": kit.notebook()}
    assert read(kit, kit.lay(tmp_path, files))[0]["a"].status == "needs_review"


@pytest.mark.parametrize(
    ("name", "student"),
    [("a_1_9_w.zip", "a_1"), ("A_7_assignsubmission_file/w.zip", "A_7"), ("a.zip", "a")],
)
def test_a_student_may_zip_the_notebook(kit, tmp_path, name, student):
    inside = {"w/x.ipynb": kit.notebook(), "__MACOSX/w/._x.ipynb": "", "w/data.csv": ""}
    files = {name: zipped(tmp_path, inside).read_bytes(), "b.zip": "cut"}
    entries, _ = read(kit, zipped(tmp_path, files))
    assert (entries[student].status, entries[student].work.file) == ("graded", f"{name}/w/x.ipynb")
    assert "b.zip: cannot be unpacked" in entries["b"].for_marker


@pytest.mark.parametrize("limit", ["MAX_STUDENT_ZIP_BYTES", "MAX_STUDENT_ZIP_ENTRIES"])
def test_an_oversized_later_zip_is_not_passed_over(kit, tmp_path, monkeypatch, limit):
    monkeypatch.setattr(downloads, limit, 0)
    later = zipped(tmp_path, {"x.ipynb": kit.notebook()}).read_bytes()
    files = {"a_1_8_x.ipynb": kit.notebook(), "a_1_9_x.zip": later}
    assert read(kit, zipped(tmp_path, files))[0]["a_1"].status == "needs_review"


REFUSALS = {
    "cut": ('{"cells": [', "not valid JSON"),
    "deep": ("[" * 90_000, "nested too deeply"),
    "list": ("[]", "no list of cells"),
    "odd": ('{"cells": [{"source": 3}]}', "not text"),
    "many": (f'{{"cells": {[0] * 2001}}}', "over 2,000 cells"),
    "large": (" " * 1_000_001, "larger than 1 MB"),
    "other": ('{"cells": []}', "not one of the assignments"),
}


@pytest.mark.parametrize(("text", "reason"), REFUSALS.values(), ids=REFUSALS)
def test_a_bad_notebook_is_named_and_the_rest_go_on(kit, tmp_path, monkeypatch, text, reason):
    monkeypatch.setattr(downloads, "MAX_NOTEBOOK_BYTES", 1_000_000)
    entries, _ = read(kit, zipped(tmp_path, {"a.ipynb": text, "b.ipynb": kit.notebook()}))
    assert (entries["a"].status, entries["a"].score) == ("unreadable", None)
    assert reason in entries["a"].for_marker
    assert "a.ipynb" in entries["a"].for_marker
    assert entries["b"].status == "graded"


def test_entries_that_point_outside_are_refused(kit, tmp_path):
    files = dict.fromkeys(["../x.ipynb", "a/../../y.ipynb", "b/z.ipynb"], kit.notebook())
    entries, refused = read(kit, zipped(tmp_path, files))
    assert refused == ("Refused ../x.ipynb: points outside its folder.",)
    assert "a/../../y.ipynb: points outside" in entries["a"].for_marker
    assert entries["b"].status == "graded"


def test_a_link_to_a_classmate_is_refused(kit, tmp_path):
    kit.lay(tmp_path, {"a.ipynb": kit.notebook()})
    kit.link(tmp_path / "b.ipynb", "a.ipynb")
    assert "is a link" in read(kit, tmp_path)[0]["b"].for_marker


@pytest.mark.parametrize(("limit", "cause"), [("MAX_FILES", "files"), ("MAX_DOWNLOAD_BYTES", "GB")])
def test_an_oversized_archive_is_refused(kit, tmp_path, monkeypatch, limit, cause):
    monkeypatch.setattr(downloads, limit, 1)
    with pytest.raises(ValueError, match=rf"class\.zip .*over .* {cause}"):
        read(kit, zipped(tmp_path, {"a.ipynb": "", "b.ipynb": ""}))


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Oct 9, 2025 1122 PM", "Oct 10, 2025 122 AM"),
        ("Oct 9, 2025 1222 PM", "Oct 9, 2025 122 PM"),
        ("Sep 30, 2025 922 AM", "Oct 1, 2025 922 AM"),
        ("9 October 2025 922", "9 October 2025 1004"),
    ],
)
def test_the_later_brightspace_upload_counts(kit, tmp_path, earlier, later):
    files = {
        f"1-5 - A - {later}/x.ipynb": kit.notebook(),
        f"1-5 - A - {earlier}/x.ipynb": kit.notebook(kit.MIDDLE),
    }
    entry = read(kit, zipped(tmp_path, files))[0]["A_1"]
    assert (entry.work.file, entry.status) == (f"1-5 - A - {later}/x.ipynb", "graded")


@pytest.mark.parametrize("form", ["folder", "zip", "own zip"])
def test_environments_are_passed_over(kit, tmp_path, monkeypatch, form):
    monkeypatch.setattr(downloads, "MAX_FILES", 10)
    folders = [".venv/lib", "env/share", "env/Lib", "node_modules/x", "other/site-packages"]
    files = {f"a/{folder}/{n}.ipynb": "" for folder in folders for n in range(11)}
    files |= {"a/env/pyvenv.cfg": "", "a/lib/work.ipynb": kit.notebook()}
    source = kit.lay(tmp_path, files) if form == "folder" else zipped(tmp_path, files)
    if form == "own zip":
        source = zipped(tmp_path, {"a.zip": source.read_bytes()})
    entries, warnings = read(kit, source)
    assert (entries["a"].status, entries["a"].work.refusals, warnings) == ("graded", (), ())


def test_brackets_count_only_outside_text(kit, tmp_path, monkeypatch):
    monkeypatch.setattr(notebooks, "MAX_CONTAINERS", 100)
    files = {"a.ipynb": kit.notebook(answer='\\"[{' * 200), "b.ipynb": json.dumps([[]] * 200)}
    entries, _ = read(kit, kit.lay(tmp_path, files))
    assert entries["a"].status == "graded"
    assert "over 100 lists" in entries["b"].for_marker


def test_a_fault_of_the_machine_does_not_make_a_notebook_unreadable():
    def no_descriptors():
        raise OSError(errno.EMFILE, "Too many open files")

    with pytest.raises(OSError, match=r"a\.ipynb could not be read \(Too many"):
        downloads.File(("a.ipynb",), 1, "", no_descriptors).notebook()
