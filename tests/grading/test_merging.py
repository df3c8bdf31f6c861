import io
import json
import re
import shutil
import zipfile

import nbformat
import pytest

from uqcourse.cli import main


def test_merging_gives_what_grading_again_would(kit, inbox, out, merge, tmp_path):
    kit.type_in(out / "marking.csv", "b", mark="2", comment="Good.")
    kit.type_in(out / "overrides.csv", "d", mark="4")
    other = shutil.copytree(out, tmp_path / "other")
    kit.grade(inbox, other)
    shutil.rmtree(inbox)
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
        assert 'b, why: kept your 2; the copy has 0 with "Thin."' in said
        assert ('007, why: took 1 with "Half."' in said) == bool(taken)
        assert f"from {copy}: {taken}." in said
    assert "Half." in kit.page(out, "007")


def test_a_copys_mark_for_a_replaced_answer_needs_review(kit, inbox, out, again, merge, tmp_path):
    copy = shutil.copytree(out, tmp_path / "copy")
    kit.type_in(copy / "marking.csv", "b", mark="2")
    kit.lay(inbox, {"b.ipynb": kit.notebook(answer="Another answer.")})
    again()
    assert "needs_review: b. why: The answer changed" in merge(out, "--from", copy)[1]


def test_a_copy_neither_undoes_a_correction_nor_slips_a_removed_override_back(kit, out, merge):
    export = kit.export(out.parent, "B,1,b")
    kit.type_in(out / "marking.csv", "b", mark="0")
    kit.type_in(out / "overrides.csv", "b", mark="1")
    copy = shutil.copytree(out, out.with_name("copy"))
    kit.type_in(out / "marking.csv", "b", mark="2")
    kit.type_in(out / "overrides.csv", "b", mark="")
    said = merge(out, "--from", copy, "--gradebook", export)[1]
    assert "b, why: kept your 2; the copy has 0." in said
    assert "b, total: took 1. It needs your review." in said
    assert kit.uploaded(out) == [""]
    kit.type_in(out / "overrides.csv", "b", mark="")
    merge(out, "--gradebook", export)
    assert kit.uploaded(out) == ["7"]


def test_a_review_that_the_other_marker_settled_is_settled_here(kit, out, merge):
    copy = shutil.copytree(out, out.with_name("copy"))
    kit.type_in(copy / "overrides.csv", "'=c", item="largest", mark="4")
    assert "needs_review" in merge(out)[1]
    assert "needs_review" not in merge(out, "--from", copy)[1]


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
    kit.type_in(tmp_path / "out" / "marking.csv", "lee_11", mark="0")
    assert "is not marked: anon_x9K; kim_14" in merge(tmp_path / "out", "--feedback")[1]
    assert list(returned(tmp_path / "out")) == names[:1]
    _, said = merge(tmp_path / "out", "--feedback", "--include-unfinished")
    files = returned(tmp_path / "out")
    assert sorted(files) == sorted([*names, "kim_14_505_hw.zip"])
    assert "send their page yourself: roe_15" in said
    assert "Included but unfinished, since a written answer is not marked: anon_x9K" in said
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
    out, other = tmp_path / "out", kit.tasks_file(tmp_path, ("uick", "uiet"))
    for assignment in (kit.QUICK, other):
        kit.grade(kit.lay(tmp_path / "in", files), out, assignments=[assignment])
    assert "which one you mean: " in merge(out, "--feedback", code=2)[1]
    merge(out, "--feedback", "--assignment", "quick", "--include-unfinished")
    # Moodle reads five parts: the name, the id, the plugin's type and name, and the file.
    parts = {tuple(name.split("_", 4)[1:]): page for name, page in returned(out).items()}
    assert list(parts) == [(id, "assignsubmission", "file", "feedback.html") for id in ("11", "7")]
    ann, team = parts.values()
    assert (b"Quick" in ann, b"Quiet" in ann, b"not valid JSON" in team) == (True, False, True)


def test_a_plain_folder_has_no_zip(out, merge):
    assert "Only a Canvas or Moodle download" in merge(out, "--feedback", code=2)[1]


STUDENTS = ["A,11,a", "B,12,b", "C,13,c", "D,14,d"]
GROUPS = [
    "name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id\n"
    "A,11,,a,One,Team 1,5,\nB,12,,b,One,Team 1,5,\nC,13,,c,One,,,\nD,14,,d,One,Team 2,6,\n",
    "Student;Group\nb;Team 1\nA;team 1\n",
]


@pytest.mark.parametrize("groups", GROUPS)
def test_a_canvas_groups_mark_reaches_each_member(kit, merge, tmp_path, groups):
    files = {"team1_12_501_x.ipynb": kit.notebook(answer="")}
    files["c_13_502_x.ipynb"] = kit.notebook("middle = np.sum", kit.LARGEST, answer="")
    out, export = tmp_path / "out", kit.export(kit.lay(tmp_path, {"g.csv": groups}), *STUDENTS)
    rows, _ = kit.grade(kit.lay(tmp_path / "in", files), out, gradebook=export)
    assert rows["A_11"]["status"] == "missing"
    totals, said = merge(out, "--gradebook", export, "--groups", tmp_path / "g.csv")
    assert kit.uploaded(out) == ["8", "8", "5", ""]
    assert (list(totals), "No single row" in said) == (["c_13", "D_14", "team1_12"], False)
    kit.lay(tmp_path, {"g.csv": "student,group\nnobody,Team 1\n"})
    said = merge(out, "--gradebook", export, "--groups", tmp_path / "g.csv", code=2)[1]
    assert "row 2: 'nobody'" in said


def test_groups_whose_names_have_no_letters_are_told_apart(kit, merge, tmp_path):
    files = {
        "_12_501_x.ipynb": kit.notebook(answer=""),
        "7_14_503_x.ipynb": kit.notebook(answer=""),
    }
    files["_13_502_x.ipynb"] = kit.notebook("middle = np.sum", kit.LARGEST, answer="")
    groups = kit.lay(tmp_path, {"g.csv": "student,group\na,🦉\nb,🦉\nc,🐙\nd,7\ne,7\n"}) / "g.csv"
    kit.grade(kit.lay(tmp_path / "in", files), tmp_path / "out")
    export = kit.export(tmp_path, *STUDENTS, "E,15,e")
    merge(tmp_path / "out", "--gradebook", export, "--groups", groups)
    assert kit.uploaded(tmp_path / "out") == ["8", "8", "5", "8", "8"]


def test_a_mark_and_a_comment_fill_their_cells_apart(kit, out, merge):
    copy = shutil.copytree(out, out.with_name("copy"))
    kit.type_in(out / "marking.csv", "007", mark="2")
    kit.type_in(copy / "marking.csv", "007", comment="Clear.")
    kit.type_in(out / "marking.csv", "b", comment="Mine.")
    kit.type_in(copy / "marking.csv", "b", mark="1", comment="Theirs.")
    assert 'kept your 1 with "Mine."' in merge(out, "--from", copy)[1]
    cells = {r["student"]: (r["mark"], r["comment"]) for r in kit.rows(out / "marking.csv")}
    assert (cells["b"], cells["7"]) == (("1", "Mine."), ("2", "Clear."))


def test_a_copy_does_not_bring_back_a_zero_for_a_file_that_was_fixed(kit, inbox, out, again, merge):
    copy = shutil.copytree(out, out.with_name("copy"))
    kit.type_in(copy / "overrides.csv", "d", mark="0")
    kit.lay(inbox, {"d.ipynb": kit.notebook(kit.MIDDLE)})
    again()
    assert "d. total: This override was given before" in merge(out, "--from", copy)[1]


def test_a_zero_for_being_missing_and_work_that_comes_later_wait_for_a_person(kit, merge, tmp_path):
    out, export = tmp_path / "out", kit.export(tmp_path, *STUDENTS)
    kit.grade(kit.lay(tmp_path / "in", {"c_13_502_x.ipynb": kit.notebook()}), out, export)
    kit.type_in(out / "overrides.csv", "A_11", mark="0")
    merge(out, "--gradebook", export)
    assert kit.uploaded(out)[0] == "0"
    kit.grade(kit.lay(tmp_path / "late", {"a_11_503_x.ipynb": kit.notebook(answer="")}), out)
    for mark, cell in [("0", ""), ("", "8")]:
        kit.type_in(out / "overrides.csv", "A_11", mark=mark)
        merge(out, "--gradebook", export, "--include-unfinished")
        assert kit.uploaded(out)[0] == cell


def test_an_upload_is_retired_when_a_mark_changes_and_only_then(kit, out, merge):
    export = kit.export(out.parent, "B,1,b")
    kit.type_in(out / "marking.csv", "b", mark="2")
    merge(out, "--gradebook", export)
    merge(out)
    assert kit.uploaded(out) == ["7"]
    kit.type_in(out / "marking.csv", "b", mark="1")
    assert "gradebook.csv was out of date" in merge(out)[1]
    assert not (out / "gradebook.csv").exists()


def test_a_copy_does_not_slip_back_a_zero_for_being_missing(kit, out, merge):
    export = kit.export(out.parent, "Z,2,z")
    merge(out, "--gradebook", export)
    copy = shutil.copytree(out, out.with_name("copy"))
    kit.type_in(copy / "overrides.csv", "Z_2", mark="0")
    merge(out, "--from", copy, "--gradebook", export)
    assert kit.uploaded(out) == [""]
