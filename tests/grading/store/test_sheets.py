"""Nothing that a marker typed is lost or outdated in silence."""

import re
import shutil

import pytest


def standing(row):
    return row["status"], row["total"]


def test_a_mark_survives_excel_a_newcomer_and_a_regrade(kit, inbox, out, again):
    kit.type_in(out / "marking.csv", "007", "cp1252", ";", mark="1,5", comment="Good; brief.")
    kit.lay(inbox, {"e.ipynb": kit.notebook()})
    assert again()[0]["007"]["total"] == "9.5"
    rows, said = again(regrade=True)
    assert (rows["007"]["total"], "Gone" in said) == ("9.5", False)
    assert "Good; brief." in kit.page(out, "007")
    assert any(b"1,5" in path.read_bytes() for path in (out / "backups").iterdir())


def test_a_mark_outlasts_the_withdrawal_of_its_work(kit, out, again, merge):
    kit.type_in(out / "marking.csv", "b", mark="2")
    assert "kept but not counted" in merge(out, "--withdraw", "b")[1]
    assert again()[0]["b"]["total"] == "7"


def test_a_changed_answer_keeps_its_mark_and_asks_for_a_look(kit, inbox, out, again):
    kit.type_in(out / "marking.csv", "b", mark="2")
    kit.lay(inbox, {"b.ipynb": kit.notebook("middle = np.sum", kit.LARGEST, answer="Other.")})
    for _ in range(2):
        assert standing(again()[0]["b"]) == ("needs_review", "7")
    assert "Other." in [row["answer"] for row in kit.rows(out / "marking.csv")]
    assert "marking.csv" in kit.page(out)
    assert "marking.csv" not in kit.page(out, "b")
    kit.type_in(out / "marking.csv", "b", version="")
    assert again()[0]["b"]["status"] == "graded"


@pytest.mark.parametrize("merged_first", [True, False])
@pytest.mark.parametrize(("item", "total"), [("total", "1"), ("middle", "6")])
def test_a_resubmission_outdates_an_override(kit, inbox, out, again, item, total, merged_first):
    kit.type_in(out / "overrides.csv", "b", item=item, mark="1")
    if merged_first:
        assert standing(again()[0]["b"]) == ("graded", total)
    kit.lay(inbox, {"b.ipynb": kit.notebook()})
    for _ in range(2):
        assert standing(again()[0]["b"]) == ("needs_review", total)
    kit.type_in(out / "overrides.csv", "b", version="")
    assert standing(again()[0]["b"]) == ("graded", total)


@pytest.mark.parametrize(("item", "status"), [("total", "needs_review"), ("middle", "graded")])
def test_a_later_written_mark_outdates_only_an_overridden_total(kit, out, again, item, status):
    kit.type_in(out / "overrides.csv", "b", item=item, mark="1")
    again()
    kit.type_in(out / "marking.csv", "b", mark="2")
    assert again()[0]["b"]["status"] == status
    kit.type_in(out / "overrides.csv", "b", mark="3")
    assert again()[0]["b"]["status"] == "graded"


def test_marks_typed_in_one_sitting_do_not_outdate_each_other(kit, out, again):
    kit.type_in(out / "overrides.csv", "b", mark="9")
    kit.type_in(out / "marking.csv", "b", mark="2")
    assert standing(again()[0]["b"]) == ("graded", "9")


@pytest.mark.parametrize("cells", [{}, {"version": ""}])
def test_an_override_for_an_unreadable_file_needs_review_once_that_is_fixed(
    kit, inbox, out, again, cells
):
    kit.type_in(out / "overrides.csv", "d", item="Largest", mark="4", comment="PDF.", **cells)
    kit.lay(inbox, {"d.ipynb": kit.notebook()})
    assert standing(again()[0]["d"]) == ("needs_review", "7")
    assert "PDF." in kit.page(out, "d")
    kit.type_in(out / "overrides.csv", "d", mark="")
    assert standing(again()[0]["d"]) == ("graded", "8")


@pytest.mark.parametrize(("item", "status"), [("largest", "needs_review"), ("middle", "graded")])
def test_a_changed_key_reopens_the_overrides_that_it_bears_on(kit, out, again, item, status):
    kit.type_in(out / "overrides.csv", "b", item=item, mark="1")
    rows, _ = again(assignments=[kit.tasks_file(out.parent, ("np.max", "np.min"))])
    assert rows["b"]["status"] == status


def test_a_comment_that_lost_letters_reaches_no_student(kit, out, again):
    kit.type_in(out / "marking.csv", "b", "cp1252", mark="2", comment="Très bien")
    row = again()[0]["b"]
    assert (row["status"], "CSV UTF-8" in row["notes"]) == ("needs_review", True)
    assert "s bien" not in kit.page(out, "b")


def test_an_outdated_total_hides_no_unread_answer(kit, inbox, out, again):
    kit.type_in(out / "overrides.csv", "b", mark="1")
    kit.lay(inbox, {"b.ipynb": kit.notebook(answer="New.")})
    assert again()[0]["b"]["unmarked"] == "1"


def test_forgetting_the_assignment_changes_nothing(out, again):
    before = {path: path.read_bytes() for path in out.rglob("*.*")}
    with pytest.raises(ValueError, match="your own assignment quick"):
        again(assignments=[])
    assert {path: path.read_bytes() for path in out.rglob("*.*")} == before


@pytest.mark.parametrize("older", [{}, {"mark": "1"}, {"mark": "2"}])
def test_an_older_sheet_saved_over_a_merged_one_is_said_and_recoverable(kit, out, again, older):
    sheet = out / "marking.csv"
    kit.type_in(sheet, "b", **older)
    old = sheet.read_bytes()
    kit.type_in(sheet, "b", mark="2", comment="Fine.")
    again()
    sheet.write_bytes(old)
    said = again()[1]
    assert "b, why, had 2 Fine." in said
    assert (": b from 7" in said) == (older != {"mark": "2"})
    shutil.copy(re.search(r"which was (.+): b, why", said)[1], sheet)
    assert again()[0]["b"]["total"] == "7"


def test_a_mark_typed_into_grades_csv_is_not_lost_in_silence(kit, out, again):
    kit.type_in(out / "grades.csv", "b", total="9")
    assert "b from 9 to 5" in again()[1]
    assert any(b",9," in path.read_bytes() for path in out.glob("backups/grades-*"))


@pytest.mark.parametrize("mark", ["3", "-1", "1/2", "01. Mai", "nan"])
def test_a_mark_that_is_no_mark_stops_the_run(kit, out, again, mark):
    kit.type_in(out / "marking.csv", "b", mark=mark)
    before = (out / "marking.csv").read_bytes()
    with pytest.raises(ValueError, match=r"marking.csv, row 2: the mark .* from 0 to 2"):
        again()
    assert (out / "marking.csv").read_bytes() == before


def test_a_row_copied_with_another_students_key_stops_the_run(kit, out, again):
    others = kit.rows(out / "overrides.csv")[0]["key"]
    kit.type_in(out / "overrides.csv", "b", key=others, mark="1")
    with pytest.raises(ValueError, match="another student's"):
        again()


def test_two_marks_for_one_item_stop_the_run(kit, out, again):
    kit.type_in(out / "marking.csv", "b", mark="2")
    kit.type_in(out / "overrides.csv", "b", item="why", mark="1")
    with pytest.raises(ValueError, match="already has another mark"):
        again()


def test_a_title_above_a_sheet_and_a_remark_beside_it_are_kept(kit, out, merge):
    sheet = out / "marking.csv"
    text = "Week 3\nstudent,item,mark\nb,why,{},See Ann\n"
    kit.lay(out, {sheet.name: text.format(9)})
    assert "marking.csv, row 3: the mark '9'" in merge(out, code=2)[1]
    kit.lay(out, {sheet.name: text.format(2)})
    assert merge(out)[0]["b"] == "7"
    title, header, row, *_ = sheet.read_text("utf-8").splitlines()
    assert (title, header[:30]) == ("Week 3", "student,item,mark,,assignment,")
    assert row.startswith("b,why,2,See Ann,")


def test_a_very_long_comment_is_read(kit, out, again):
    kit.type_in(out / "marking.csv", "b", mark="2", comment="x" * 140_000)
    assert again()[0]["b"]["total"] == "7"
