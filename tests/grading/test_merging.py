import io
import json
import re
import shutil
import zipfile

import nbformat
import pytest

from uqcourse.cli import main
from uqcourse.grading.files import key_of
from uqcourse.grading.marker.desk import Desk
from uqcourse.grading.run import confinement


@pytest.fixture
def merge(kit, capsys, monkeypatch, runs):
    """On a system that cannot confine. Gives the totals, and what was said."""

    def run(out, *options, code=0):
        before = len(runs)
        with monkeypatch.context() as patch:
            patch.setattr(confinement, "obstacle", lambda: "only Linux has Landlock")
            assert main(["merge", *map(str, (out, *options))]) == code
        assert len(runs) == before
        rows = kit.rows(out / "grades.csv")
        return {row["student"]: row["total"] for row in rows}, "".join(capsys.readouterr())

    return run


def test_merging_gives_what_grading_again_would(kit, inbox, out, merge, tmp_path):
    kit.type_in(out / "marking.csv", "b", mark="2", comment="Good.")
    kit.type_in(out / "overrides.csv", "d", mark="4")
    other = shutil.copytree(out, tmp_path / "other")
    kit.grade(inbox, other)
    shutil.rmtree(inbox)
    shutil.rmtree(out / "record")
    assert merge(out)[0] == {"007": "8", "'=c": "0", "b": "7", "d": "4"}
    for name in ("grades.csv", "marking.csv", "overrides.csv", "class.html", "feedback/b.html"):
        assert (out / name).read_bytes() == (other / name).read_bytes()


def test_a_folder_that_was_not_graded_is_left_alone(tmp_path, capsys):
    assert main(["merge", str(tmp_path)]) == 2
    assert "not a folder that" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_second_markers_copy_fills_the_gaps_and_overwrites_nothing(kit, out, merge, tmp_path):
    copy = shutil.copytree(out, tmp_path / "copy")
    kit.type_in(out / "marking.csv", "b", mark="2")
    kit.type_in(copy / "marking.csv", "007", mark="1", comment="Half.")
    kit.type_in(copy / "marking.csv", "b", mark="0", comment="Thin.")
    kit.type_in(copy / "overrides.csv", "d", item="middle", mark="3")
    for taken in (2, 0):
        totals, said = merge(out, "--from", copy)
        assert (totals["b"], totals["007"], totals["d"]) == ("7", "9", "3")
        assert f'b, why: kept 2; {copy} has 0 with "Thin."' in said
        assert f"from {copy}: {taken}." in said
    assert "Half." in kit.page(out, "007")


def test_a_copys_mark_for_a_replaced_answer_needs_review(kit, inbox, out, again, merge, tmp_path):
    copy = shutil.copytree(out, tmp_path / "copy")
    kit.type_in(copy / "marking.csv", "b", mark="2")
    kit.lay(inbox, {"b.ipynb": kit.notebook(answer="Another answer.")})
    again()
    assert "needs_review: b. why: The answer changed" in merge(out, "--from", copy)[1]


@pytest.mark.parametrize("sheet", ["marking.csv", "overrides.csv"])
@pytest.mark.parametrize("is_replaced_again", [False, True])
def test_a_mark_that_the_other_marker_kept_settles_the_review_of_that_work_alone(
    kit, inbox, out, again, merge, tmp_path, sheet, is_replaced_again
):
    kit.type_in(out / sheet, "b", mark="2")
    again()
    kit.lay(inbox, {"b.ipynb": kit.notebook(answer="Another answer.")})
    again()
    copy = shutil.copytree(out, tmp_path / "copy")
    assert "needs_review: b." in merge(out, "--from", copy)[1]
    kit.type_in(copy / sheet, "b", version="")
    merge(copy)
    if is_replaced_again:
        kit.lay(inbox, {"b.ipynb": kit.notebook(answer="A third answer.")})
        again()
    assert ("needs_review: b." in merge(out, "--from", copy)[1]) == is_replaced_again
    assert f"from {copy}: 0." in merge(out, "--from", copy)[1]


def returned(out):
    with zipfile.ZipFile(out / "feedback.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_canvas_gets_each_file_back_under_its_own_name_and_type(kit, merge, tmp_path):
    names = ["lee_LATE_11_502_hw.ipynb", "team_1_13_503_hw.ipynb", "anon_x9K_504_hw.ipynb"]
    files = dict.fromkeys([*names, "lee_11_501_hw.ipynb"], kit.notebook(answer="As $x^2$."))
    source = kit.lay(tmp_path / "in", files | {"roe_15_506_hw.ipynb": "{"})
    with zipfile.ZipFile(source / "kim_14_505_hw.zip", "w") as archive:
        archive.writestr("work/hw.ipynb", kit.notebook())
    kit.grade(source, tmp_path / "out")
    _, said = merge(tmp_path / "out", "--feedback")
    files = returned(tmp_path / "out")
    assert sorted(files) == sorted([*names, "kim_14_505_hw.zip"])
    assert "feedback.zip is from an earlier run" in merge(tmp_path / "out")[1]
    assert "send their page yourself: roe_15" in said
    assert "awaiting a review or a written mark: anon_x9K" in said
    assert zipfile.ZipFile(io.BytesIO(files["kim_14_505_hw.zip"])).namelist() == ["feedback.html"]
    notebook = json.loads(files[names[0]])
    nbformat.validate(notebook)
    page = notebook["cells"][0]["outputs"][0]["data"]["text/html"]
    assert re.search(r"8 of 10 points.*lee_LATE_11_502.*As \$x\^2\$", page, re.S)


def test_moodle_gets_a_page_for_each_participant_and_only_this_assignments(kit, merge, tmp_path):
    files = {
        "Ann Lee_11_assignsubmission_file/hw.ipynb": kit.notebook(),
        "Team_1_7_assignsubmission_file_/hw.ipynb": "{",
    }
    out, other = tmp_path / "out", tmp_path / "other.py"
    other.write_text((kit.ROOT / kit.QUICK).read_text().replace("uick", "uiet"))
    for assignment in (kit.QUICK, str(other)):
        kit.grade(kit.lay(tmp_path / "in", files), out, assignments=[assignment])
    assert "which to hand back: " in merge(out, "--feedback", code=2)[1]
    merge(out, "--feedback", "--assignment", "quick")
    # Moodle reads five parts: the name, the id, the plugin's type and name, and the file.
    parts = {tuple(name.split("_", 4)[1:]): page for name, page in returned(out).items()}
    assert list(parts) == [(id, "assignsubmission", "file", "feedback.html") for id in ("11", "7")]
    ann, team = parts.values()
    assert (b"Quick" in ann, b"Quiet" in ann, b"not valid JSON" in team) == (True, False, True)


def test_a_plain_folder_has_no_zip(out, merge):
    assert "Only a Canvas or Moodle download" in merge(out, "--feedback", code=2)[1]


EXPORT = "Student,ID,SIS Login ID,Quick (1)\nA,11,a,\nB,12,b,\nC,13,c,\nD,14,d,\n"
GROUPS = [
    "name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id\n"
    "A,11,,a,One,Team 1,5,\nB,12,,b,One,Team 1,5,\nC,13,,c,One,,,\nD,14,,d,One,Team 2,6,\n",
    "Student;Group\nb;Team 1\nA;team 1\n",
]


@pytest.mark.parametrize("groups", GROUPS)
def test_a_canvas_groups_mark_reaches_each_member(kit, merge, tmp_path, groups):
    files = {"team1_12_501_x.ipynb": kit.notebook(), "c_13_502_x.ipynb": kit.notebook(kit.MIDDLE)}
    out, export = tmp_path / "out", kit.lay(tmp_path, {"e.csv": EXPORT, "g.csv": groups}) / "e.csv"
    rows, _ = kit.grade(kit.lay(tmp_path / "in", files), out, gradebook=export)
    assert rows["A_11"]["status"] == "missing"
    totals, said = merge(out, "--gradebook", export, "--groups", tmp_path / "g.csv")
    assert [row["Quick (1)"] for row in kit.rows(out / "gradebook.csv")] == ["8", "8", "3", ""]
    assert (list(totals), "No single row" in said) == (["c_13", "D_14", "team1_12"], False)
    kit.lay(tmp_path, {"g.csv": "student,group\nnobody,Team 1\n"})
    said = merge(out, "--gradebook", export, "--groups", tmp_path / "g.csv", code=2)[1]
    assert "row 2: 'nobody'" in said


def step(folder, student, *steps):
    desk = Desk(folder)
    desk.go(f"{key_of(student, 'quick')} why")
    for each in steps:
        desk.do(*each)
    assert not desk.halt


@pytest.mark.parametrize("in_widget", [True, False])
@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged", "is_clash"),
    [
        ("0", "", "0", "", False),
        ("1", "2", "1", "2", False),
        ("1", "1", "2", "2", False),
        ("1", "1", "", "", False),
        ("", "2", "2", "2", False),
        ("1", "2", "0", "2", True),
        ("1", "", "2", "", True),
    ],
)
def test_only_what_the_copy_changed_is_taken_in(
    kit, out, merge, tmp_path, base, ours, theirs, merged, is_clash, in_widget
):
    def give(folder, mark):
        if in_widget:
            step(folder, "b", ("give", mark))
        else:
            kit.type_in(folder / "marking.csv", "b", mark=mark)

    give(out, base)
    merge(out)
    copy = shutil.copytree(out, tmp_path / "copy")
    give(out, ours)
    give(copy, theirs)
    for _ in range(2):
        totals, said = merge(out, "--from", copy)
        assert (totals["b"], "why: kept" in said) == (str(5 + int(merged or 0)), is_clash)
        assert f"Gone or changed in {copy}" not in said
    if not is_clash:  # what was taken in once does not come back
        give(out, "")
        assert merge(out, "--from", copy)[0]["b"] == "5"


def test_a_mark_and_a_comment_are_merged_apart_and_round_by_round(kit, out, merge, tmp_path):
    copy = shutil.copytree(out, tmp_path / "copy")
    step(out, "b", ("comment", "Mine."))
    step(copy, "b", ("tick", 1))
    assert merge(out, "--from", copy)[0]["b"] == "6"
    step(copy, "b", ("tick", 2))
    totals, said = merge(out, "--from", copy)
    assert (totals["b"], 'changed 1 with "Mine." to 2 with "Mine."' in said) == ("7", True)


def test_the_same_first_tick_in_both_is_no_shared_past(out, merge, tmp_path):
    copy = shutil.copytree(out, tmp_path / "copy")
    step(out, "b", ("tick", 1))
    step(copy, "b", ("tick", 1), ("tick", 2))
    assert "b, why: kept 1" in merge(out, "--from", copy)[1]


def test_a_copy_without_a_sheet_clears_nothing(out, merge, tmp_path):
    step(out, "b", ("tick", 1))
    copy = shutil.copytree(out, tmp_path / "copy")
    (copy / "marking.csv").unlink()
    assert merge(out, "--from", copy)[0]["b"] == "6"


def test_a_copy_does_not_bring_back_a_zero_for_a_mended_file(kit, inbox, out, again, merge):
    kit.type_in(out / "overrides.csv", "d", mark="0")
    copy = shutil.copytree(out, out.with_name("copy"))
    kit.lay(inbox, {"d.ipynb": kit.notebook()})
    again()
    assert merge(out, "--from", copy)[0]["d"] == "8"


def test_a_zero_for_being_missing_is_uploaded_only_if_confirmed(kit, merge, tmp_path):
    out, export = tmp_path / "out", kit.lay(tmp_path, {"e.csv": EXPORT}) / "e.csv"
    kit.grade(kit.lay(tmp_path / "in", {"c_13_502_x.ipynb": kit.notebook()}), out, export)
    kit.type_in(out / "overrides.csv", "A_11", mark="0")
    kit.grade(kit.lay(tmp_path / "late", {"a_11_503_x.ipynb": kit.notebook()}), out)
    for cells, filled in [({}, "8"), ({}, "8"), ({"version": ""}, "0")]:
        kit.type_in(out / "overrides.csv", "A_11", **cells)
        merge(out, "--gradebook", export)
        assert kit.rows(out / "gradebook.csv")[0]["Quick (1)"] == filled
